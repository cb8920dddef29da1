/* One thing that is wrong, wasteful or undecided, with all that a report says of it. */
#ifndef FENCELINE_TARGET_FINDING_H
#define FENCELINE_TARGET_FINDING_H

#include "target/code.h"

/* A few instructions around a finding, and the change that would mend them. */
typedef struct Excerpt {
    GPtrArray *lines; /* of strings */
    char *fix;        /* goes before line `fix_at`; NULL when none is offered */
    unsigned fix_at;
    bool replaces; /* line `fix_at` is to go */
} Excerpt;

/* Another instruction that a finding's fix mends. */
typedef struct Mended {
    uint32_t line; /* in text; else 0 */
    uint64_t address;
} Mended;

/* Strings that are not const belong to the finding. What does not apply is NULL or 0. */
typedef struct Finding {
    RuleId rule;
    Severity severity;
    bool may_be_error; /* a warning that the metadata which its listing lacks may prove */
    char *message;
    char *cause; /* findings with one rule, target and cause are one group in text */

    char *file, *function, *instruction;
    const char *instruction_class; /* by name; not set for a probe */
    char *object;                  /* the file, and the way to the code inside it */
    uint32_t line;                 /* in text */
    bool has_address;
    bool stands_at_source; /* a report gives the source's place first, and then this one */
    uint64_t address;
    char *source_file;
    unsigned source_line;
    uint32_t record; /* its index in the function's Code */
    const Processor *processor;
    const char *architecture; /* the target of a finding with no processor */
    const Mode *mode;

    const char *producer; /* the class of the operation that is still outstanding, by name */
    uint8_t awaited;      /* bit n: counter n of the processor's Isa must be awaited */

    bool is_loop_carried; /* that operation is of the turn before */
    const struct KnownFault *known_fault;

    const Cell *cell;
    const Profile *profile; /* gives the cell's expected sequence */
    const Step *step;
    char *expected; /* where no step says it */
    char *given;    /* the bits, strength or number in place of those that are due */
    const char *table_row;
    const Edition *allowed_until; /* the newest older edition that allows it */
    Excerpt excerpt;
    Mended *mended; /* in the order of the code */
    uint32_t mended_count;

    const char *probe_shape[3]; /* the words of its symbol after the cell and the mode */
    const char *language;       /* of a probe in source */
    char *reproducer;           /* a command line */

    /* The report sets these. */
    struct Square *square;
    bool is_accepted;     /* by the baseline */
    uint64_t known_alike; /* of one that is not: how many like it are */
} Finding;

Finding *finding_new(RuleId rule, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_free(gpointer finding);

/* Appends a finding to an array of them, which is made if it is NULL. */
GPtrArray *findings_add(GPtrArray *findings, Finding *finding);

/* For code with copies: keeps one of the findings that copies of one instruction share. Advice must
 * hold for all of them. Takes the array, and gives another or NULL. */
GPtrArray *findings_merge_copies(GPtrArray *findings, const Code *code);

static inline const char *finding_target(const Finding *finding) {
    return finding->processor ? finding->processor->name : finding->architecture;
}

/* A new string: the names of the counters in `awaited`, a space apart. */
char *finding_counters(const Finding *finding);

/* Says in the message that an older edition allows it. `edition` may be NULL. */
void finding_allow_until(Finding *finding, const Edition *edition);

/* Shows the accesses, waits and cache operations from `first` to `last`, and offers `fix` at the
 * instruction `fix_at`. The finding takes `fix`. */
void finding_set_excerpt(Finding *finding, const Code *code, uint32_t first, uint32_t last,
                         uint32_t fix_at, char *fix);

#endif
