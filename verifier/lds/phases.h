/* A graph in which loops are unrolled, so that buffers that take turns stay apart. */
#ifndef FENCELINE_LDS_PHASES_H
#define FENCELINE_LDS_PHASES_H

#include "analysis/graph.h"

/* Only the blocks that the entry reaches, numbered in reverse postorder, so that an edge that does
 * not lead to a later block closes a loop. Each innermost loop that holds a barrier or a copy
 * becomes a ring of `phases` turns; several blocks then have the same instructions. */
Graph graph_in_phases(const Graph *graph, unsigned phases);

#endif
