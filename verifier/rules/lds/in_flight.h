/* Two dataflow analyses over lists of LDS accesses. One goes forward, and carries what is in flight
 * in each queue. The other goes backward, and gathers what a wave does from one barrier to the
 * next.
 *
 *     ds_write        in flight from here,
 *     s_barrier       and so pending at this barrier;
 *     s_waitcnt
 *     ds_read         this follows that barrier, and can overtake the write of another wave
 *     s_barrier
 */
#ifndef FENCELINE_RULES_LDS_IN_FLIGHT_H
#define FENCELINE_RULES_LDS_IN_FLIGHT_H

#include "rules/lds/lists.h"
#include "value/facts.h"

/* `later` starts while `source` is in flight in its wave, and may take effect first. One of them
 * writes, and their extents meet. The youngest sources of a queue come first. */
typedef void RaceVisitor(void *context, const Listed *source, const Listed *later);

/* A wait that is not in the code, just before an arrival at a barrier. */
typedef struct AddedWait {
    uint32_t place;
    uint8_t queue, count;
} AddedWait;

/* A new array by block: what is in flight at its end. `added` is an array of AddedWait in the order
 * of their places. It may be NULL, and so may `visit`. */
const AccessList **find_in_flight(Lists *lists, const Facts *facts, const GArray *added,
                                  RaceVisitor *visit, void *context);

/* The accesses that come before a wait, and so follow no barrier yet. */
typedef struct Leading {
    const AccessList *first; /* from the entry on */
    const AccessList **gaps; /* the caller's, by block that ends with a signal: up to its wait */
} Leading;

/* A new array by block. For one that ends with an arrival at a barrier: the accesses that a wave
 * can make once that barrier lets it go, and before the next one does. `leading` may be NULL. */
const AccessList **find_following(Lists *lists, Effect arrival, Leading *leading);

/* The queue in which the LDS instructions count. */
unsigned lds_queue(const Isa *isa);

static inline unsigned lds_counter(const Isa *isa) {
    return isa->queues[lds_queue(isa)].counter;
}

/* The queue whose counter tells that the class has finished with LDS. */
unsigned lds_queue_of(const Isa *isa, const InstructionClass *class);

#endif
