#include "analysis/dataflow.h"

typedef enum Progress { UNREACHED, STALE, CURRENT } Progress;

typedef struct Solver {
    const Graph *graph;
    const Analysis *analysis;
    void *context;
    char *states;        /* at the start of each block, then one to work in */
    uint32_t *positions; /* of each block in the graph's order */
    uint8_t *progress;   /* by position */
    uint32_t cursor;     /* the first position that this sweep has not passed */
    uint32_t stale_ahead, stale_behind, first_behind;
} Solver;

static void *state_at(const Solver *solver, uint32_t block) {
    return solver->states + (size_t)block * solver->analysis->state_size;
}

static void flow_into(Solver *solver, uint32_t block, const void *state) {
    uint32_t position = solver->positions[block];
    if (solver->progress[position] == UNREACHED)
        memcpy(state_at(solver, block), state, solver->analysis->state_size);
    else if (!solver->analysis->merge(solver->context, state_at(solver, block), state) ||
             solver->progress[position] == STALE)
        return;
    solver->progress[position] = STALE;
    if (position >= solver->cursor) {
        solver->stale_ahead++;
    } else {
        solver->first_behind =
            solver->stale_behind ? MIN(solver->first_behind, position) : position;
        solver->stale_behind++;
    }
}

static void *transfer(Solver *solver, uint32_t block, bool settled) {
    void *state = state_at(solver, solver->graph->block_count);
    memcpy(state, state_at(solver, block), solver->analysis->state_size);
    solver->analysis->transfer(solver->context, state, &solver->graph->blocks[block], settled);
    return state;
}

/* A sweep covers only the stale stretch, since a chain of back edges takes one sweep for each. */
static void sweep(Solver *solver) {
    const Graph *graph = solver->graph;
    for (; solver->stale_ahead; solver->stale_ahead--) {
        uint8_t *stale = rawmemchr(solver->progress + solver->cursor, STALE);
        uint32_t block = graph->order[stale - solver->progress];
        *stale = CURRENT;
        solver->cursor = stale + 1 - solver->progress;
        const void *state = transfer(solver, block, false);
        for (unsigned k = 0; k < 2; k++)
            if (graph->blocks[block].successors[k] != NO_BLOCK)
                flow_into(solver, graph->blocks[block].successors[k], state);
    }
    solver->cursor = solver->first_behind;
    solver->stale_ahead = solver->stale_behind;
    solver->stale_behind = 0;
}

void dataflow_run(const Graph *graph, const Analysis *analysis, const void *entry_state,
                  const void *side_entry_state, void *context) {
    g_autofree char *states = g_malloc_n(graph->block_count + 1, analysis->state_size);
    g_autofree uint32_t *positions = g_new(uint32_t, graph->block_count);
    g_autofree uint8_t *progress = g_new0(uint8_t, graph->block_count);
    Solver solver = {.graph = graph,
                     .analysis = analysis,
                     .context = context,
                     .states = states,
                     .positions = positions,
                     .progress = progress};
    for (uint32_t i = 0; i < graph->block_count; i++)
        positions[graph->order[i]] = i;
    flow_into(&solver, 0, entry_state);
    for (uint32_t i = graph->reachable_count; side_entry_state && i < graph->block_count; i++)
        if (graph->blocks[graph->order[i]].is_side_entry)
            flow_into(&solver, graph->order[i], side_entry_state);
    while (solver.stale_ahead)
        sweep(&solver);
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (progress[positions[block]] != UNREACHED)
            transfer(&solver, block, true);
}
