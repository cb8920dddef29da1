/* Iterative dataflow analysis, with a worklist in reverse postorder, or in postorder going
 * backward. It runs to a fixed point, and then makes one more pass in which the analysis reports.
 *
 *     0: load, branch to 2     With "may be outstanding" as the state and `or` as the join,
 *     1: wait                  2 gets yes from 0 and no from 1. So the use is reported.
 *     2: use
 */
#ifndef FENCELINE_FLOW_SOLVER_H
#define FENCELINE_FLOW_SOLVER_H

#include "flow/budget.h"
#include "flow/cfg.h"

typedef struct Analysis {
    size_t state_size;
    /* Carries a state through a block. `settled` is true once for each block that was reached. */
    void (*transfer)(void *context, void *state, const Block *block, bool settled);
    /* Weakens `state` to cover `incoming` too, and says whether that changed it. */
    bool (*join)(void *context, void *state, const void *incoming);
    /* May be NULL. Carries a state along an edge, and says whether the edge can be taken. */
    bool (*edge_transfer)(void *context, void *state, uint32_t from, Edge edge);
    /* May be NULL. Stands in for `join` on an edge that closes a cycle, and cannot change a state
     * for ever. */
    bool (*widen)(void *context, void *state, const void *incoming);
    Direction direction;
} Analysis;

typedef struct Solver Solver;

Solver *solver_new(const Cfg *cfg, const Analysis *analysis, void *context);
void solver_free(Solver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solver, solver_free)

/* Each joins a state in: where the analysis enters a block, or along the edges by which it leaves.
 */
void solver_seed(Solver *solver, uint32_t block, const void *state);
void solver_seed_after(Solver *solver, uint32_t block, const void *state);

/* Says whether it came to the fixed point. `budget` may be NULL; else the analysis spends from it.
 */
bool solver_run(Solver *solver, const Budget *budget);

/* The last pass, in the order of the instructions. */
void solver_settle(Solver *solver);

/* The state with which the analysis enters a block, or NULL if it never did. */
const void *solver_state(const Solver *solver, uint32_t block);

/* Forgets every state, at a cost that grows only with the blocks that were reached. */
void solver_reset(Solver *solver);

/* All of that in one call. Going forward, `first` is the state at the entry and `other` that at
 * each side entry. Going backward, `first` is the state at each exit, and `other` seeds every other
 * block, since a loop may have no exit. With no `other`, those blocks get no seed. */
void solve(const Cfg *cfg, const Analysis *analysis, const void *first, const void *other,
           void *context);

#endif
