/* Looks forward from every instruction at once for the next one of some kind. */
#ifndef FENCELINE_ANALYSIS_LOOKAHEAD_H
#define FENCELINE_ANALYSIS_LOOKAHEAD_H

#include "analysis/graph.h"

typedef enum Sighting { SIGHTING_NONE, SIGHTING_FOUND, SIGHTING_STOP } Sighting;

typedef Sighting Sighter(const void *context, uint32_t index);

/* A new array. For each instruction it holds one that is found on some path after it, with no stop
 * in between; or NO_INSTRUCTION. */
uint32_t *look_ahead(const Graph *graph, Sighter *sight, const void *context);

#endif
