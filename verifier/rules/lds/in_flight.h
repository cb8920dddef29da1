/* A bounded search of what can happen while an access is in flight: in its own wave until it is
 * awaited, and in the others until a barrier that it did not straddle.
 *
 *     ds_write        in flight from here
 *     s_barrier       and now exposed to the other waves,
 *     s_waitcnt
 *     ds_read         so this can overtake it, in one of them
 *     s_barrier       until here.
 */
#ifndef FENCELINE_RULES_LDS_IN_FLIGHT_H
#define FENCELINE_RULES_LDS_IN_FLIGHT_H

#include "flow/search.h"
#include "rules/lds/pairing.h"

/* Where an access stands when a later instruction starts. */
typedef struct AccessState {
    bool is_in_flight;
    bool is_exposed;   /* other waves have left a barrier at which it was pending */
    bool is_elsewhere; /* they left it by another instruction, and this is their path */
    uint32_t barrier;  /* the instruction at which its wave last arrived at such a barrier */
} AccessState;

/* Says whether to go on. */
typedef bool InFlightVisitor(Site source, Site later, AccessState state, void *context);

typedef struct InFlightSearch {
    Search search;
    Effect arrival;
    const BarrierPairing *pairing; /* NULL to follow only the access's own path */
    InFlightVisitor *visit;
    void *context;
    Site source;
    unsigned queue;
} InFlightSearch;

/* A new array that marks the instructions that take an operand straight from LDS, or NULL if none
 * does. */
bool *find_direct_reads(const Code *code);

/* A new array for Search.next_event: operations, calls, waits and barriers. Here and below,
 * `direct_reads` comes from find_direct_reads. */
uint32_t *find_next_events(const Code *code, const bool *direct_reads);

InFlightSearch in_flight_search_new(const Cfg *graph, Budget *budget, Effect arrival,
                                    const bool *direct_reads, InFlightVisitor *visit,
                                    void *context);
void in_flight_search_clear(InFlightSearch *walker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InFlightSearch, in_flight_search_clear)

/* Follows an access in one queue, and visits the operations, calls and barriers in its range,
 * some more than once. Says whether it came to the end. */
bool follow_in_flight(InFlightSearch *walker, Site source, unsigned queue);

/* The queue in which the LDS instructions count. */
unsigned lds_queue(const Isa *isa);

static inline unsigned lds_counter(const Isa *isa) {
    return isa->queues[lds_queue(isa)].counter;
}

/* The queue whose counter tells that the class has finished with LDS. */
unsigned lds_queue_of(const Isa *isa, const InstructionClass *class);

bool writes_lds(const Code *code, uint32_t index);

#endif
