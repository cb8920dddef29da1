#include "analysis/dataflow.h"

typedef enum Progress { UNREACHED, STALE, CURRENT } Progress;

typedef struct Solver {
    const Graph *graph;
    const Analysis *analysis;
    void *context;
    char *states; /* at the start of each block, then one to work in */
    uint8_t *progress;
    uint32_t stale_count;
} Solver;

static void *state_at(const Solver *solver, uint32_t block) {
    return solver->states + (size_t)block * solver->analysis->state_size;
}

static void flow_into(Solver *solver, uint32_t block, const void *state) {
    if (solver->progress[block] == UNREACHED)
        memcpy(state_at(solver, block), state, solver->analysis->state_size);
    else if (!solver->analysis->merge(solver->context, state_at(solver, block), state))
        return;
    solver->stale_count += solver->progress[block] != STALE;
    solver->progress[block] = STALE;
}

static void *transfer(Solver *solver, uint32_t block, bool settled) {
    void *state = state_at(solver, solver->graph->block_count);
    memcpy(state, state_at(solver, block), solver->analysis->state_size);
    solver->analysis->transfer(solver->context, state, &solver->graph->blocks[block], settled);
    return state;
}

void dataflow_run(const Graph *graph, const Analysis *analysis, const void *entry_state,
                  const void *side_entry_state, void *context) {
    g_autofree char *states = g_malloc_n(graph->block_count + 1, analysis->state_size);
    g_autofree uint8_t *progress = g_new0(uint8_t, graph->block_count);
    Solver solver = {graph, analysis, context, states, progress, 0};
    flow_into(&solver, 0, entry_state);
    for (uint32_t i = graph->reachable_count; side_entry_state && i < graph->block_count; i++)
        if (graph->blocks[graph->order[i]].is_side_entry)
            flow_into(&solver, graph->order[i], side_entry_state);
    while (solver.stale_count) {
        for (uint32_t i = 0; i < graph->block_count; i++) {
            uint32_t block = graph->order[i];
            if (progress[block] != STALE)
                continue;
            progress[block] = CURRENT;
            solver.stale_count--;
            const void *state = transfer(&solver, block, false);
            for (unsigned k = 0; k < 2; k++)
                if (graph->blocks[block].successors[k] != NO_BLOCK)
                    flow_into(&solver, graph->blocks[block].successors[k], state);
        }
    }
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (progress[block] != UNREACHED)
            transfer(&solver, block, true);
}
