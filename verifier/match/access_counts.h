/* Longest paths in the graph without its back edges: how much is loaded and stored before and after
 * each place. A compiler may split, merge and reorder accesses and blocks without changing these
 * sums, so an access that crosses an operation shows as a loss on one side and a gain on the other.
 *
 *     IR:   store 4; store 4; fence     8 before and 0 after
 *     code: store 4; fence; store 4     4 before and 4 after: a store has sunk
 */
#ifndef FENCELINE_MATCH_ACCESS_COUNTS_H
#define FENCELINE_MATCH_ACCESS_COUNTS_H

#include "flow/cfg.h"
#include "ir/program.h"

typedef enum Counted { COUNTED_LOADS, COUNTED_STORES, COUNTED_BARRIERS, COUNTED_KINDS } Counted;
typedef enum PathSide { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } PathSide;

/* In bytes for PTX, and in instructions for SPIR-V, which moves each value whole. */
typedef struct CountRange {
    uint32_t least[COUNTED_KINDS], most[COUNTED_KINDS];
} CountRange;

typedef struct AccessCounts {
    CountRange on[SIDE_COUNT];
} AccessCounts;

/* New arrays, by node and by instruction. The code is of a virtual instruction set. */
AccessCounts *counts_of_routine(const Routine *routine);
AccessCounts *counts_of_code(const Cfg *graph, const uint8_t *roles);

/* Whether the code can have on each side what the IR has there. */
bool counts_agree(const AccessCounts *asked, const AccessCounts *found);

typedef enum Crossing { CROSSING_NONE, CROSSING_POSSIBLE, CROSSING_SHOWN } Crossing;

/* Whether some of what is counted has left the side `from` for the other. */
Crossing counts_crossing(const AccessCounts *asked, const AccessCounts *found, Counted counted,
                         PathSide from);

#endif
