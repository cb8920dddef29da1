#include "flow/solver.h"

typedef enum Status { UNREACHED, STALE, CURRENT } Status;

/* A rank is a block's place in the order in which this analysis takes them. */
struct Solver {
    const Cfg *cfg;
    const Analysis *analysis;
    void *context;
    char *states;                     /* by block, then one to work in, and one for an edge */
    uint8_t *statuses;                /* by rank */
    uint32_t *reached, reached_count; /* ranks */
    uint32_t cursor;                  /* the first rank that this sweep has not passed */
    uint32_t stale_ahead, stale_behind, first_behind;
};

Solver *solver_new(const Cfg *cfg, const Analysis *analysis, void *context) {
    Solver *solver = g_malloc0(sizeof *solver + cfg->block_count * (sizeof(uint32_t) + 1));
    *solver = (Solver){cfg, analysis, context,
                       .states = g_malloc_n(cfg->block_count + 2, analysis->state_size),
                       .reached = (uint32_t *)(solver + 1)};
    solver->statuses = (uint8_t *)(solver->reached + cfg->block_count);
    return solver;
}

void solver_free(Solver *solver) {
    g_free(solver->states);
    g_free(solver);
}

/* From a position in the graph's order to a rank, or back. */
static uint32_t directed(const Solver *solver, uint32_t place) {
    return solver->analysis->direction == FORWARD ? place : solver->cfg->block_count - 1 - place;
}

static uint32_t rank_of(const Solver *solver, uint32_t block) {
    return directed(solver, solver->cfg->position[block]);
}

static void *state_at(const Solver *solver, uint32_t block) {
    return solver->states + (size_t)block * solver->analysis->state_size;
}

static void *copy_state(const Solver *solver, uint32_t block, const void *state) {
    return memcpy(state_at(solver, block), state, solver->analysis->state_size);
}

static void flow_into(Solver *solver, uint32_t block, const void *state, bool closes_cycle) {
    const Analysis *analysis = solver->analysis;
    uint32_t rank = rank_of(solver, block);
    if (solver->statuses[rank] == UNREACHED) {
        copy_state(solver, block, state);
        solver->reached[solver->reached_count++] = rank;
    } else if (!(closes_cycle && analysis->widen ? analysis->widen : analysis->join)(
                   solver->context, state_at(solver, block), state) ||
               solver->statuses[rank] == STALE) {
        return;
    }
    solver->statuses[rank] = STALE;
    if (rank >= solver->cursor) {
        solver->stale_ahead++;
    } else {
        solver->first_behind = solver->stale_behind ? MIN(solver->first_behind, rank) : rank;
        solver->stale_behind++;
    }
}

void solver_seed(Solver *solver, uint32_t block, const void *state) {
    flow_into(solver, block, state, false);
}

static void flow_along(Solver *solver, uint32_t from, Edge edge, const void *state) {
    const Analysis *analysis = solver->analysis;
    uint32_t to = solver->cfg->blocks[from].successors[edge];
    if (analysis->edge_transfer) {
        void *own = copy_state(solver, solver->cfg->block_count + 1, state);
        if (!analysis->edge_transfer(solver->context, own, from, edge))
            return;
        state = own;
    }
    flow_into(solver, analysis->direction == FORWARD ? to : from, state,
              cfg_retreats(solver->cfg, from, to));
}

void solver_seed_after(Solver *solver, uint32_t block, const void *state) {
    const Cfg *cfg = solver->cfg;
    bool is_forward = solver->analysis->direction == FORWARD;
    for (Neighbours from = is_forward ? (Neighbours){&block, &block + 1}
                                      : cfg_predecessors(cfg, block);
         from.first < from.end; from.first++)
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            uint32_t to = cfg->blocks[*from.first].successors[edge];
            if (is_forward ? to != NO_BLOCK : to == block)
                flow_along(solver, *from.first, edge, state);
        }
}

static void *transfer(Solver *solver, uint32_t block, bool settled) {
    void *state = copy_state(solver, solver->cfg->block_count, state_at(solver, block));
    solver->analysis->transfer(solver->context, state, &solver->cfg->blocks[block], settled);
    return state;
}

/* A sweep covers only the stale stretch, since a chain of back edges takes one sweep for each. */
bool solver_run(Solver *solver, const Budget *budget) {
    for (; solver->stale_ahead || solver->stale_behind; solver->stale_ahead--) {
        if (budget && !budget_lasts(budget))
            return false;
        if (!solver->stale_ahead) {
            solver->cursor = solver->first_behind;
            solver->stale_ahead = solver->stale_behind;
            solver->stale_behind = 0;
        }
        uint8_t *stale = rawmemchr(solver->statuses + solver->cursor, STALE);
        uint32_t block = solver->cfg->order[directed(solver, stale - solver->statuses)];
        *stale = CURRENT;
        solver->cursor = stale + 1 - solver->statuses;
        solver_seed_after(solver, block, transfer(solver, block, false));
    }
    return !budget || budget_lasts(budget);
}

void solver_settle(Solver *solver) {
    for (uint32_t block = 0; block < solver->cfg->block_count; block++)
        if (solver_state(solver, block))
            transfer(solver, block, true);
}

const void *solver_state(const Solver *solver, uint32_t block) {
    return solver->statuses[rank_of(solver, block)] == UNREACHED ? NULL : state_at(solver, block);
}

/* The next seeds all count as behind, so that the first sweep starts at the earliest of them. */
void solver_reset(Solver *solver) {
    while (solver->reached_count)
        solver->statuses[solver->reached[--solver->reached_count]] = UNREACHED;
    solver->stale_ahead = solver->stale_behind = 0;
    solver->cursor = solver->cfg->block_count;
}

void solve(const Cfg *cfg, const Analysis *analysis, const void *first, const void *other,
           void *context) {
    g_autoptr(Solver) solver = solver_new(cfg, analysis, context);
    for (uint32_t id = 0; id < cfg->block_count; id++) {
        const Block *block = &cfg->blocks[id];
        bool is_exit = block->successors[EDGE_TAKEN] == NO_BLOCK &&
                       block->successors[EDGE_NOT_TAKEN] == NO_BLOCK;
        if (analysis->direction == FORWARD ? id == 0 : is_exit)
            solver_seed(solver, id, first);
        else if (other && (analysis->direction == BACKWARD || block->is_side_entry))
            solver_seed(solver, id, other);
    }
    solver_run(solver, NULL);
    solver_settle(solver);
}
