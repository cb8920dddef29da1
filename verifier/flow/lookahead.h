/* Looks forward from every instruction at once for the next one of some kind. */
#ifndef FENCELINE_FLOW_LOOKAHEAD_H
#define FENCELINE_FLOW_LOOKAHEAD_H

#include "flow/cfg.h"

typedef enum Sighting { SIGHTING_NONE, SIGHTING_FOUND, SIGHTING_STOP } Sighting;

typedef Sighting Sighter(const void *context, uint32_t index);

/* A new array. For each instruction it holds one that is found on some path after it, with no stop
 * in between; or NO_INSTRUCTION. */
uint32_t *look_ahead(const Cfg *graph, Sighter *sight, const void *context);

#endif
