/* Banded alignment: bounds on where in the code each node can lie, as the band of an edit distance
 * bounds its table. All that leads to a node must fit before its event, and all that follows after.
 *
 *     update; update; update     The second needs one update before it and one after, so of
 *                                three in the code it is tried against the middle one alone.
 *
 * The other arm of a branch may lie before a node or after it. Where that sibling is large, the
 * band has a hole, since it lies on one side as a whole.
 */
#ifndef FENCELINE_MATCH_POSITION_BOUNDS_H
#define FENCELINE_MATCH_POSITION_BOUNDS_H

#include "match/machine_events.h"

enum { MOST_SIBLINGS = 3 };

typedef struct Amounts {
    int64_t of[MEASURE_COUNT];
} Amounts;

/* All zero rules nothing out. */
typedef struct PositionBounds {
    Amounts before, after;           /* neither counts the node itself */
    int64_t siblings[MOST_SIBLINGS]; /* their sizes in all measures, outermost first; or 0 */
    bool is_in_loop;
    bool opens_arm; /* its block is the first to have the last of the siblings */
} PositionBounds;

/* A new array with the bounds of each of `nodes`, which stand in for the routine's own. */
PositionBounds *position_bounds_new(const Routine *routine, const Node *nodes,
                                    const MachineEvents *events);

/* Whether too little lies before the event, or after it, even with `slack` more accesses. */
bool bounds_are_ahead(const PositionBounds *bounds, const MachineEvents *events,
                      const MachineEvent *event, unsigned slack);
bool bounds_are_behind(const PositionBounds *bounds, const MachineEvents *events,
                       const MachineEvent *event, unsigned slack);

/* Whether the event lies within a sibling, by more than a margin. */
bool bounds_have_hole(const PositionBounds *bounds, const MachineEvents *events,
                      const MachineEvent *event, int64_t margin);

#endif
