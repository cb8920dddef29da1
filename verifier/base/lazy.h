/* Libraries that only rare inputs need are loaded on first use, since loading one at every start
 * would take longer than checking a small kernel. gen/package/deb.sh has the package depend on
 * them. */
#ifndef FENCELINE_BASE_LAZY_H
#define FENCELINE_BASE_LAZY_H

/* Gives up if the library or the function is missing. */
void *lazy_function(void *_Atomic *known, const char *soname, const char *name);

/* A function that is declared but not linked, to be called in its place. */
#define LAZY(soname, name)                                                                         \
    ({                                                                                             \
        static void *_Atomic known;                                                                \
        (__typeof__(&(name)))lazy_function(&known, soname, #name);                                 \
    })

#endif
