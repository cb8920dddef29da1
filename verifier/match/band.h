/* Bounds on where in the code each node can lie, as the band of an edit distance bounds its table.
 * All that leads to a node must fit before its point, and all that follows from it after. */
#ifndef FENCELINE_MATCH_BAND_H
#define FENCELINE_MATCH_BAND_H

#include "match/points.h"

typedef struct Bounds {
    int64_t before[MEASURE_COUNT], after[MEASURE_COUNT]; /* neither counts the node itself */
    bool is_in_loop;
} Bounds;

/* A new array with the bounds of each of `nodes`, which stand in for the routine's own. */
Bounds *band_new(const Routine *routine, const Node *nodes, const Points *points);

/* Whether too little lies before the point, or after it, even with `leeway` more accesses. */
bool bounds_are_ahead(const Bounds *bounds, const Point *point, unsigned leeway);
bool bounds_are_behind(const Bounds *bounds, const Points *points, const Point *point,
                       unsigned leeway);

#endif
