/* Whether an access can be in flight at a place on a path that the branches allow. The accesses of
 * one block and queue are followed together by value/paths.h.
 *
 *     if c: copy      The lists join the arms, and so hold the copy at the read.
 *     if c: wait      Here it is followed with c known, and never skips the wait.
 *     read
 */
#ifndef FENCELINE_RULES_LDS_FEASIBILITY_H
#define FENCELINE_RULES_LDS_FEASIBILITY_H

#include "rules/lds/lists.h"
#include "value/facts.h"
#include "value/overlap.h"
#include "value/paths.h"

/* All but the first three are made on first use, the budget only if none is given. */
typedef struct Feasibility {
    const Addresses *addresses;
    const Facts *facts;
    bool assumes_counts; /* that no loop counts up to a negative bound */
    Budget budget;
    bool *is_wanted;
    Conditions *conditions;
    Paths *paths;
    bool is_settled; /* see paths_settle */
    GHashTable *runs;
} Feasibility;

void feasibility_clear(Feasibility *feasibility);

/* The one that the rules share, which the addresses own. It has a new budget, unless it ran out. */
Feasibility *feasibility_of(Addresses *addresses, const Facts *facts, Budget budget);

/* False only by proof. */
bool can_be_reached(Feasibility *feasibility, uint32_t block);

/* Whether some branch tests if a number is odd, and some loop counts up to a bound. With a negative
 * one it runs once whatever the parity, so `assumes_counts` then matters. */
bool tests_parity(const Addresses *addresses);

/* Each gives OVERLAP_NONE only by proof, and OVERLAP_POSSIBLE where every path passes a test that
 * the conditions are known to misjudge. The first sets the least age that the source can have. */
Certainty can_be_in_flight(Feasibility *feasibility, const Listed *source, Site place,
                           uint8_t *age);

/* Whether one path takes an access past a barrier in flight, and then to a block. */
bool can_follow_pending(Feasibility *feasibility, const Listed *source, uint32_t to);

/* From the end of one block to the start of another. */
Certainty can_follow(Feasibility *feasibility, uint32_t from, uint32_t to,
                     bool before_next_barrier);

/* The same past no whole barrier, from a block that need not end with one. */
Certainty can_follow_unordered(Feasibility *feasibility, uint32_t from, uint32_t to);

#endif
