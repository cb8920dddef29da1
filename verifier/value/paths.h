/* A search of the feasible paths, by property simulation (Das, Lerner and Seigle's ESP). The caller
 * gives each path a stage, such as what it has in flight. Paths that come to a block in one stage
 * are joined, and those in different stages keep their own conditions.
 *
 *     if c: load       After this there is a path in the stage "loading", on which c holds, and one
 *     if c: wait       in no stage. The first cannot skip the wait,
 *     use              so no path comes here loading.
 */
#ifndef FENCELINE_VALUE_PATHS_H
#define FENCELINE_VALUE_PATHS_H

#include "value/conditions.h"

#define NO_STAGE UINT32_MAX
#define SEED_STAGE (NO_STAGE - 1) /* for a first arrival */

/* A block in one stage, with what holds on all the paths that come to it. */
typedef struct Arrival {
    uint32_t block, stage;
    const struct Arrival *from; /* on the first of those paths; NULL where that begins */
    Edge edge;                  /* by which it left there */
    Relations *relations;
    uint32_t note; /* for the caller */

    uint32_t next_stage, changes, capacity;
    bool is_queued, is_carried;
    struct Arrival *other; /* at the same block */
} Arrival;

/* Gives the stage in which a path leaves a block, or NO_STAGE if it ends there. It is called once
 * for each arrival, whose relations may yet weaken. */
typedef uint32_t Carrier(void *context, Arrival *arrival);

typedef struct Paths Paths;

/* Works out what holds at each wanted block whatever the stage. Runs keep to the blocks that are
 * followed, which may be more than those; with NULL they are the same. */
Paths *paths_new(const Conditions *conditions, const bool *is_followed);

/* The two halves of that. Until the second, each run starts out knowing nothing. */
Paths *paths_unsettled(const Conditions *conditions, const bool *is_followed);
void paths_settle(Paths *paths);

void paths_free(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

/* That, or NULL where no feasible path comes. Code that no branch is seen to reach may still run,
 * and nothing is known there. */
const Relations *paths_usual(const Paths *paths, uint32_t block);

/* Follows all feasible paths from a block. Its first arrival is in a stage that no other may be in.
 * The arrivals last until the next run. False if the budget ran out, and then nothing is proved. */
bool paths_run(Paths *paths, uint32_t block, uint32_t stage, Carrier *carry, void *context);

#endif
