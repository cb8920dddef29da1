/* The counters as the hardware has them: which of a set of operations may still be outstanding.
 *
 * In an ordered queue an operation that has not finished keeps all younger ones from finishing, so
 * a wait for N retires it once it has N younger ones. That number is its age.
 *
 *     load A, load B, wait for 1      A has age 1 and is retired; B has age 0 and is not.
 */
#ifndef FENCELINE_FLOW_COUNTERS_H
#define FENCELINE_FLOW_COUNTERS_H

#include "base/bits.h"
#include "target/code.h"

static inline unsigned queue_capacity(const Isa *isa, unsigned queue) {
    return isa->counters[isa->queues[queue].counter].maximum;
}

/* Makes an operation older, as another joins the queues `joined`. Says whether that fills the
 * counter, which holds the new one back until this one is done. */
static inline bool queue_ages(const Isa *isa, unsigned joined, unsigned queue, uint8_t *age) {
    return joined >> queue & 1 && isa->queues[queue].ordered &&
           ++*age >= queue_capacity(isa, queue);
}

static inline bool wait_retires(const uint8_t counts[MAX_COUNTERS], const Queue *queue,
                                unsigned age) {
    FOR_EACH_BIT(counter, queue->drained_by) {
        if (counts[counter] <= age)
            return true;
    }
    return false;
}

/* Only the youngest tracked operation of each queue matters. */
typedef struct InFlight {
    uint16_t queues;             /* those that may hold a tracked operation */
    uint8_t age[MAX_QUEUES];     /* on any path, at least so many came after it */
    uint32_t source[MAX_QUEUES]; /* its index, or NO_INSTRUCTION if it was another function's */
} InFlight;

/* Carries the set past one instruction, which joins it in the queues `tracked`. An operation that
 * is not tracked still pushes the tracked ones along. A callee drains what the calling convention
 * says; a tracked call adds the accesses that it may leave in the other counters. */
void in_flight_step_in(InFlight *in_flight, const Code *code, uint32_t index, unsigned tracked);

/* The same, in all of its queues or in none. */
static inline void in_flight_step(InFlight *in_flight, const Code *code, uint32_t index,
                                  bool tracked) {
    in_flight_step_in(in_flight, code, index, tracked ? ~0U : 0);
}

/* The same for one operation. Says whether it may still be outstanding after the instruction. */
static inline bool in_flight_outlasts(const Code *code, uint32_t index, unsigned queue,
                                      uint8_t *age) {
    const InstructionClass *class = class_at(code, index);
    const Queue *facts = &code->isa->queues[queue];
    return class->effect == EFFECT_WAIT
               ? !wait_retires(code->instructions[index].counts, facts, *age)
           : class->effect == EFFECT_CALL ? facts->pending_after_call || !facts->pending_at_entry
                                          : !queue_ages(code->isa, class->queues, queue, age);
}

/* Tracks the accesses to shared memory that a caller may have left outstanding. */
void in_flight_enter_function(InFlight *in_flight, const Isa *isa);

/* Says whether `in_flight` changed. */
bool in_flight_merge(InFlight *in_flight, const InFlight *incoming);

/* The same, as the `merge` of an Analysis whose state is one InFlight. */
bool in_flight_merge_states(void *context, void *state, const void *incoming);

/* A queue of this counter that may hold a tracked operation, or -1. */
int in_flight_queue_in(const InFlight *in_flight, const Isa *isa, unsigned counter);

/* The dual of InFlight: on any path, each counter holds at most so many operations. */
typedef struct Occupancy {
    uint8_t most[MAX_COUNTERS];
} Occupancy;

/* What another function, or an unknown path, may have left. */
Occupancy occupancy_unknown(const Isa *isa);

/* Carries it past one instruction, and says whether that is a wait that can stall. */
bool occupancy_step(Occupancy *occupancy, const Code *code, uint32_t index);

/* Says whether `occupancy` changed. */
bool occupancy_merge(Occupancy *occupancy, const Occupancy *incoming);

#endif
