/* The counters as the hardware has them: which of a set of operations may still be outstanding.
 *
 * In an ordered queue an operation that has not finished keeps all younger ones from finishing, so
 * a wait for N retires it once it has N younger ones. Only the youngest tracked one matters. */
#ifndef FENCELINE_ANALYSIS_PENDING_H
#define FENCELINE_ANALYSIS_PENDING_H

#include "model/isa.h"

typedef struct Pending {
    uint16_t queues;             /* those that may hold a tracked operation */
    uint8_t younger[MAX_QUEUES]; /* on any path, at least so many came after it */
    uint32_t source[MAX_QUEUES]; /* its index, or NO_INSTRUCTION if it was another function's */
} Pending;

/* An operation that is not tracked still pushes the tracked ones along. */
void pending_issue(Pending *pending, const Isa *isa, const InstructionClass *class, uint32_t index,
                   bool tracked);

void pending_wait(Pending *pending, const Isa *isa, const Instruction *wait);

/* Tracks the accesses to shared memory that a caller may have left outstanding. */
void pending_enter_function(Pending *pending, const Isa *isa);

/* A callee drains what the calling convention says, and may leave its own accesses in the rest. */
void pending_return_from_call(Pending *pending, const Isa *isa, bool track_callee);

/* Says whether `pending` changed. */
bool pending_merge(Pending *pending, const Pending *incoming);

/* A queue of this counter that may hold a tracked operation, or -1. */
int pending_queue_in(const Pending *pending, const Isa *isa, unsigned counter);

#endif
