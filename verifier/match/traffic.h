/* How much is loaded and stored before and after each place of a function, on the path that has
 * most. A compiler may split, merge and reorder accesses and blocks without changing these sums, so
 * an access that crosses an operation shows as a loss on one side and a gain on the other. */
#ifndef FENCELINE_MATCH_TRAFFIC_H
#define FENCELINE_MATCH_TRAFFIC_H

#include "flow/cfg.h"
#include "ir/program.h"

typedef enum Flow { FLOW_LOADS, FLOW_STORES, FLOW_BARRIERS, FLOW_COUNT } Flow;
typedef enum Flank { FLANK_BEFORE, FLANK_AFTER, FLANK_COUNT } Flank;

/* In bytes for PTX, and in instructions for SPIR-V, which moves each value whole. */
typedef struct Volume {
    uint32_t least[FLOW_COUNT], most[FLOW_COUNT];
} Volume;

typedef struct Traffic {
    Volume on[FLANK_COUNT];
} Traffic;

/* New arrays, by node and by instruction. The code is of a virtual instruction set. */
Traffic *traffic_of_routine(const Routine *routine);
Traffic *traffic_of_code(const Cfg *graph, const uint8_t *roles);

/* Whether the code can have on each side what the IR has there. */
bool traffic_agrees(const Traffic *asked, const Traffic *found);

typedef enum Crossing { CROSSING_NONE, CROSSING_POSSIBLE, CROSSING_SHOWN } Crossing;

/* Whether some of a flow has left the side `from` for the other. */
Crossing traffic_crossing(const Traffic *asked, const Traffic *found, Flow flow, Flank from);

#endif
