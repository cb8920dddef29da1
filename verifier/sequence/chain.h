/* An automaton for the steps on one side of an access: cache operations, each behind a set of
 * waits.
 *
 *     waits 0, operation 0, waits 1, operation 1, ... last waits, deadline
 *
 * A set of waits, or gate, is open when nothing that the chain orders is outstanding in its
 * counters. No wait is ever matched as text, so waits may move, merge or go. */
#ifndef FENCELINE_SEQUENCE_CHAIN_H
#define FENCELINE_SEQUENCE_CHAIN_H

#include "flow/counters.h"

typedef struct Breach {
    RuleId rule;
    const Step *step;
    uint32_t due;     /* the instruction that the step had to come before, or the access itself */
    uint32_t culprit; /* what is outstanding, too weak or out of order; or NO_INSTRUCTION */
} Breach;

typedef struct Breaches {
    unsigned count;
    Breach list[MAX_STEPS]; /* at most one for each step */
} Breaches;

/* Makes the list if it is NULL. */
void breaches_add(Breaches **breaches, Breach breach);

typedef struct Chain {
    const Step *steps[MAX_STEPS]; /* waits and cache operations */
    uint8_t link_of[MAX_STEPS];   /* the gate of a wait, or the place of a cache operation */
    const Step *operations[MAX_STEPS];
    uint8_t step_count, length;
    uint8_t kept_by_loads; /* leading write-backs, which only a later store undoes */
    bool awaits_writes;    /* a gate stands before one of those, and is only for what they push */
    uint8_t issue_orders;  /* those of Isa.orders that hold back the access that it leads to */
} Chain;

/* What holds on every path. The places are from one path on which it fails. */
typedef struct Progress {
    uint8_t done;     /* operations issued in order, each through an open gate */
    uint8_t in_order; /* the same, whatever the gates */
    uint32_t issued;  /* bit n: operation n was issued at all */
    uint32_t misplaced;
    Breach blocked; /* why `done` fell behind */
    InFlight accesses, cache_operations;
    InFlight writes; /* those of `accesses` that can leave a line dirty, if the chain awaits them */
} Progress;

#define NO_PROGRESS ((Progress){.misplaced = NO_INSTRUCTION})

/* The step is a wait or a cache operation. */
void chain_append(Chain *chain, const Isa *isa, const Step *step);

/* Says that the chain is due at an access of this effect. */
void chain_lead_to(Chain *chain, const Isa *isa, Effect access);

/* Steps over one instruction. `ordered` says that the chain must come after it, and `awaited` that
 * its waits must cover it. */
void progress_advance(const Code *code, const Chain *chain, Progress *progress, uint32_t index,
                      bool ordered, bool awaited);

/* As the `merge` of an Analysis. */
bool progress_merge(void *context, void *state, const void *arriving);

bool progress_is_complete(const Code *code, const Chain *chain, const Progress *progress);

/* Gives a breach with no step when none of the accesses is outstanding in the wait's counter. */
Breach breach_of_wait(const Isa *isa, const InFlight *accesses, const Step *wait, uint32_t due);

/* Adds a breach for each step that is not met at the instruction `due`. */
void progress_check_deadline(const Code *code, const Chain *chain, const Progress *progress,
                             uint32_t due, Breaches **breaches);

#endif
