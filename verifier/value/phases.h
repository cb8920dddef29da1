/* A graph in which loops are unrolled, so that buffers that take turns stay apart. */
#ifndef FENCELINE_VALUE_PHASES_H
#define FENCELINE_VALUE_PHASES_H

#include "flow/cfg.h"

/* Only the blocks that the entry reaches, numbered in reverse postorder, so that an edge that does
 * not lead to a later block closes a loop. Each innermost loop that holds a barrier or a copy
 * becomes a ring of `phases` turns; several blocks then have the same instructions. */
Cfg graph_in_phases(const Cfg *graph, unsigned phases);

#endif
