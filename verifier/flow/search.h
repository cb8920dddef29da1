/* Bounded depth-first search along the paths from one instruction, forward or backward. It suits a
 * question about one instruction, where the solver answers for all of them at once.
 *
 *     0: load, branch to 2     From the load, the use is met by the branch with nothing after the
 *     1: store                 load, and then not again by way of the store, since a path on which
 *     2: use                   the load is older can show nothing new.
 */
#ifndef FENCELINE_FLOW_SEARCH_H
#define FENCELINE_FLOW_SEARCH_H

#include "flow/budget.h"
#include "flow/cfg.h"

/* A path enters a block that another has entered only in another stage, or at a lower age. */
typedef struct Path {
    Site site;
    uint8_t stage, age;
    uint32_t note; /* for the caller */
} Path;

typedef enum Course { PATH_GOES_ON, PATH_ENDS, SEARCH_ENDS } Course;

/* Looks at the instruction at the path's site, and may change the path. It may move the site on
 * within its block, past instructions that it has seen to be of no interest. */
typedef Course Stepper(void *context, Path *path);

typedef struct Search {
    const Cfg *cfg;
    Budget *budget;  /* may be NULL */
    unsigned stages; /* with none, no path gives way to another, so only a budget ends a loop */
    /* May be NULL. By instruction: the first from it on that a forward search need look at. */
    const uint32_t *next_event;
    bool meets_caller; /* a path of the last run left the function, or came to its start */

    struct Visit *visits; /* by block and stage */
    Path *waiting;
    uint32_t waiting_count, capacity, run;
} Search;

void search_clear(Search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* Follows a path from its site, which may be just past the end of its block. Says whether every
 * path came to its end, with the budget left and no stepper against it. */
bool search_run(Search *search, Direction direction, Path start, Stepper *step, void *context);

/* For a stepper: one more path to follow. */
void search_add(Search *search, Path path);

#endif
