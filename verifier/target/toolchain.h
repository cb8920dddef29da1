/* What the generator says of compilers, of the languages that they take and of their targets. */
#ifndef FENCELINE_TARGET_TOOLCHAIN_H
#define FENCELINE_TARGET_TOOLCHAIN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Architecture {
    const char *name, *triple;
    bool is_amdgpu; /* `processors` are of this one */
} Architecture;

typedef struct Language {
    const char *name, *title, *extension;
    const char *function, *kernel, *opening, *closing; /* each may be NULL */
} Language;

typedef struct CompilerKind {
    const char *name, *version_says, *helper, *list_targets, *renames, *feature, *refusals,
        *overrides;
} CompilerKind;

typedef struct CompilerInput {
    const CompilerKind *kind;
    const Language *language;
    uint32_t architectures; /* bit n: `architectures[n]` */
    const char *suites;     /* one space apart; NULL for all */
    const char *arguments;
} CompilerInput;

typedef struct CompilerStep {
    const CompilerKind *kind;
    const char *product, *command;
} CompilerStep;

/* A row of compiler-faults.csv that concerns LLVM's back end. */
typedef struct KnownFault {
    const char *name, *title;
    unsigned first, last; /* releases; 0 where there is no bound */
    bool is_of_target;    /* it covers any error on a target that those releases had not finished */
    const char *targets, *rules, *probes, *says; /* patterns, one slash apart */
} KnownFault;

extern const KnownFault known_faults[];
extern const unsigned known_faults_count;
extern const Architecture architectures[];
extern const Language languages[];
extern const CompilerKind compilers[];
extern const CompilerInput compiler_inputs[];
extern const CompilerStep compiler_steps[];
extern const unsigned architectures_count, languages_count, compilers_count, compiler_inputs_count,
    compiler_steps_count;

/* Each gives NULL for a name that the tables lack. Letter case does not matter. */
const Architecture *architecture_named(const char *name);
const Language *language_named(const char *name);

const Architecture *amdgpu_architecture(void);

static inline uint32_t architecture_bit(const Architecture *architecture) {
    return 1U << (architecture - architectures);
}

static inline uint32_t language_bit(const Language *language) {
    return 1U << (language - languages);
}

/* NULL when that kind of compiler does not take the language for the architecture and the suite. */
const CompilerInput *compiler_input(const CompilerKind *kind, const Language *language,
                                    const Architecture *architecture, const char *suite);

/* The step after `step` in making a product, or the first one for NULL. NULL after the last. */
const CompilerStep *compiler_next_step(const CompilerKind *kind, const char *product,
                                       const CompilerStep *step);

#endif
