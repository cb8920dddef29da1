/* The counters as the hardware has them: which of a set of operations may still be outstanding.
 *
 * In an ordered queue an operation that has not finished keeps all younger ones from finishing, so
 * a wait for N retires it once it has N younger ones. Only the youngest tracked one matters. */
#ifndef FENCELINE_FLOW_COUNTERS_H
#define FENCELINE_FLOW_COUNTERS_H

#include "target/code.h"

typedef struct Pending {
    uint16_t queues;             /* those that may hold a tracked operation */
    uint8_t younger[MAX_QUEUES]; /* on any path, at least so many came after it */
    uint32_t source[MAX_QUEUES]; /* its index, or NO_INSTRUCTION if it was another function's */
} Pending;

/* Carries the set past one instruction, which joins it if `tracked`. An operation that is not
 * tracked still pushes the tracked ones along. A callee drains what the calling convention says; a
 * tracked call adds the accesses that it may leave in the other counters. */
void pending_step(Pending *pending, const Code *code, uint32_t index, bool tracked);

/* Tracks the accesses to shared memory that a caller may have left outstanding. */
void pending_enter_function(Pending *pending, const Isa *isa);

/* Says whether `pending` changed. */
bool pending_merge(Pending *pending, const Pending *incoming);

/* The same, as the `merge` of an Analysis whose state is one Pending. */
bool pending_merge_states(void *context, void *state, const void *incoming);

/* A queue of this counter that may hold a tracked operation, or -1. */
int pending_queue_in(const Pending *pending, const Isa *isa, unsigned counter);

#endif
