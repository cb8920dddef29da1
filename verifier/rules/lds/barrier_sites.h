/* The work-group barriers of a function, and what lies on each side of one. */
#ifndef FENCELINE_RULES_LDS_BARRIER_SITES_H
#define FENCELINE_RULES_LDS_BARRIER_SITES_H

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
    BarrierSite **at;       /* by instruction */
    uint32_t *seen, search; /* by block: the last search that entered it */
    GArray *waiting;        /* of Site: where that search has yet to go */
    uint64_t work;
    bool is_cut_short; /* the list is empty because of the limit on work */
} BarrierSites;

/* `graph` comes from graph_in_phases, with one phase. The list is empty unless every barrier is one
 * of the whole group, all waves are seen to meet at the same instruction, and no operand comes
 * straight from LDS. */
BarrierSites barrier_sites_find(const Cfg *graph, const Addresses *addresses);
void barrier_sites_clear(BarrierSites *barriers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BarrierSites, barrier_sites_clear)

/* Says whether the search goes on past this instruction. */
typedef bool SideVisitor(Site site, void *context);

/* Visits the instructions on one side of a barrier, and those between its two halves. Says whether
 * it came to a caller's code. */
bool barrier_sites_visit_side(BarrierSites *barriers, const BarrierSite *barrier,
                              Direction direction, SideVisitor *visit, void *context);

/* For a visitor: makes the search go on from this site too. */
void barrier_sites_resume(BarrierSites *barriers, Site site);

/* `marks` has bits for each instruction. Gives a new array that has, for each, its own and all
 * those that lie in one direction from it, past any barrier. A caller's code has `caller_marks`. */
uint8_t *barrier_sites_gather_marks(const BarrierSites *barriers, Direction direction,
                                    const uint8_t *marks, uint8_t caller_marks);

#endif
