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
#include "value/paths.h"

/* All but the first two are made on first use. */
typedef struct Feasibility {
    const Addresses *addresses;
    const Facts *facts;
    Budget budget;
    bool *is_wanted;
    Conditions *conditions;
    Paths *paths;
    GHashTable *runs;
} Feasibility;

void feasibility_clear(Feasibility *feasibility);

/* False only by proof. */
bool can_be_reached(Feasibility *feasibility, uint32_t block);

/* The least age that it can have there, or NO_WAIT if it cannot be in flight. */
unsigned feasible_age(Feasibility *feasibility, const Listed *source, Site place);

#endif
