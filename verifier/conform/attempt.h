/* Probes of a batch that were compiled together, and the judging of what came back. */
#ifndef FENCELINE_CONFORM_ATTEMPT_H
#define FENCELINE_CONFORM_ATTEMPT_H

#include "conform/batch.h"
#include "target/code.h"

typedef struct Attempt {
    const Target *target;
    ProbeOutcome *open[BATCH_SIZE];
    Probe probes[BATCH_SIZE];
    unsigned count;
    GHashTable *by_symbol;
} Attempt;

/* Takes the outcomes from `first` up to `end` that are not settled. */
void attempt_start(Attempt *attempt, const Target *target, ProbeOutcome *first, ProbeOutcome *end);
void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* The outcome of the probe with this symbol, unless it is settled. `symbol` may be NULL. */
ProbeOutcome *attempt_find_open(const Attempt *attempt, const char *symbol);

void attempt_judge_code(const Attempt *attempt, ProbeOutcome *outcome, Code *code);

/* Settles every probe from a product that is text, such as assembly. */
void attempt_judge_text(const Attempt *attempt, const char *text, size_t size);

/* The first error among a compiler's messages that names no probe, as a new string; or NULL. */
char *attempt_stray_error(const Attempt *attempt, const char *messages);

/* Settles the probes that a compiler's messages decline by name, and says whether there were any.
 * If they `are_alike`, a refusal holds for them all. */
bool attempt_settle_declined(const Attempt *attempt, const CompilerKind *kind, const char *messages,
                             bool are_alike);

/* Leaves whatever is still open unchecked. `cause` groups the findings, and may be NULL. */
void attempt_settle_rest(const Attempt *attempt, RuleId rule, const char *message,
                         const char *cause);

#endif
