/* Compiles a batch of probes and judges each. A failure is narrowed down to the probes at fault. */
#ifndef FENCELINE_CONFORM_BATCH_H
#define FENCELINE_CONFORM_BATCH_H

#include "conform/compiler.h"
#include "target/code.h"

#include <stdatomic.h>

enum { BATCH_SIZE = 400 };

typedef struct ProbeOutcome {
    Probe probe;
    char *symbol;
    bool is_settled, is_judged;
    bool is_hidden;        /* it shares a file with those that were asked for */
    uint32_t instructions; /* 0 unless its code was read */
    GPtrArray *findings;   /* or NULL */
    char *unsupported;     /* why, or NULL */
} ProbeOutcome;

/* Probes of one target that go together. */
typedef struct Batch {
    Target target;
    const char *stem; /* of its file in a folder of probes, or NULL */
    char *output;     /* the file that it was judged from, or NULL */
    unsigned count;
    ProbeOutcome outcomes[BATCH_SIZE];
} Batch;

/* What the batches of one run share. */
typedef struct Driver {
    const Compiler *compiler;
    double time_limit; /* for one probe, in seconds */
    atomic_uint microseconds_per_probe;
    atomic_uint timeouts;
} Driver;

Batch *batch_new(const Target *target);
void batch_free(Batch *batch);

/* The batch must have room. */
ProbeOutcome *batch_add(Batch *batch, Probe probe);

/* Settles every outcome that is still open. */
void batch_run(Batch *batch, Driver *driver);

/* Whether the compiler takes the target's processor, mode and language. If not, gives a new string
 * that says why, and sets `is_refusal` when it says that it lacks them, rather than fails. */
char *driver_try_target(Driver *driver, const Target *target, const Probe *example,
                        bool *is_refusal);

/* features.c: two probes of each feature, tried before the batches so that those of a feature that
 * the compiler lacks need not be isolated one by one. A feature is a scope, or one kind of
 * operation on one address space. */
typedef struct Witnesses {
    Batch *batch;
    GHashTable *first, *last; /* from a feature to a ProbeOutcome */
} Witnesses;

Witnesses witnesses_try(Driver *driver, const Target *target, const Probe *probes, unsigned count);
void witnesses_clear(Witnesses *witnesses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Witnesses, witnesses_clear)

/* As driver_try_target, for a cell. A feature is lacking when the compiler declines both its
 * witnesses, or crashes on both. */
char *witnesses_find_lack(const Witnesses *witnesses, const Cell *cell, bool *is_refusal);

/* attempt.c: probes of a batch that were compiled together, and the judging of what came back. */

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
