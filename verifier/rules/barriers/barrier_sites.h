/* The work-group barriers of a function. */
#ifndef FENCELINE_RULES_BARRIERS_BARRIER_SITES_H
#define FENCELINE_RULES_BARRIERS_BARRIER_SITES_H

#include "value/addresses.h"

typedef struct BarrierSite {
    uint32_t block;
    uint32_t arrival, wait; /* one instruction, unless it is split */
    bool is_removed;
    GArray *pending; /* of Site: the accesses that can be outstanding at its arrival; or NULL */
} BarrierSite;

typedef struct BarrierSites {
    const Cfg *graph;
    GArray *list;
    BarrierSite **at; /* by instruction */
    Budget *budget;
    bool is_cut_short; /* the list is empty because the budget ran out */
} BarrierSites;

/* No loop of the graph is unrolled. The list is empty unless every barrier is one
 * of the whole group, all waves are seen to meet at the same instruction, and no operand comes
 * straight from LDS. */
BarrierSites barrier_sites_find(const Addresses *addresses, Effect arrival);
void barrier_sites_clear(BarrierSites *barriers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BarrierSites, barrier_sites_clear)

#endif
