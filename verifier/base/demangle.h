#ifndef FENCELINE_BASE_DEMANGLE_H
#define FENCELINE_BASE_DEMANGLE_H

/* For g_free. A name that is not mangled comes back as it is. */
char *demangle_symbol(const char *name);

#endif
