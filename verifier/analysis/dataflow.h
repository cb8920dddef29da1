/* Forward dataflow to a fixed point, then one more pass in which the analysis reports. */
#ifndef FENCELINE_ANALYSIS_DATAFLOW_H
#define FENCELINE_ANALYSIS_DATAFLOW_H

#include "analysis/graph.h"

typedef struct Analysis {
    size_t state_size;
    /* Carries a state through a block. `settled` is true once for each reachable block. */
    void (*transfer)(void *context, void *state, const Block *block, bool settled);
    /* Weakens `state` to cover `incoming` too, and says whether that changed it. */
    bool (*merge)(void *context, void *state, const void *incoming);
} Analysis;

/* With no `side_entry_state`, the blocks that the entry does not reach are left out. */
void dataflow_run(const Graph *graph, const Analysis *analysis, const void *entry_state,
                  const void *side_entry_state, void *context);

#endif
