/* What the rules on hand-overs between work-groups share. */
#ifndef FENCELINE_RULES_RACES_HANDOVERS_H
#define FENCELINE_RULES_RACES_HANDOVERS_H

#include "flow/search.h"
#include "rules/races/signals.h"
#include "value/paths.h"

/* The stage of a path from a signal has a bit for each invalidate that it has passed, and this one
 * once it has made a write or a stale load. */
enum { MOST_OPERATIONS = 2, HAS_MOVED_ON = 1 << MOST_OPERATIONS };

/* A sequence for global memory. */
typedef struct Recipe {
    const Cell *cell;
    const Step *access, *operations[MOST_OPERATIONS];
    const Step *waits[MAX_COUNTERS]; /* by counter */
    unsigned operation_count;
} Recipe;

enum { POLL, STREAMING, ACQUIRE, RELEASE, GROUP_RELEASE, RECIPE_COUNT };

struct Unreleased;

/* The rules run first on the guessed parts, where they only say whether they suspect anything. */
typedef struct Handovers {
    Facts *facts;
    const Code *code;
    const Profile *profile;
    Recipe recipes[RECIPE_COUNT];
    uint8_t *parts;
    Signals *signals; /* NULL in that first run */
    bool suspects;
    Budget budget, path_budget;
    Search search;
    uint32_t *reached_from; /* by block: 1 + the last signal from which a feasible path comes */
    void (*on_early)(struct Handovers *handovers, const struct Unreleased *state, uint32_t flag);
    bool *holds_suspect; /* by block */
    bool *is_feasible;   /* by flag: a path that can be taken comes to it early */
    GArray *stages;      /* of Unreleased, for the feasible paths */
    bool *is_reported;   /* by instruction */

    /* Of one search. */
    uint32_t signal;
    GArray *stale;         /* the loads that some path reaches with no invalidate */
    uint32_t *fresh_after; /* by load: 1 + the last signal from which a path has one */
    const char *doubt;     /* that holds for every load */
} Handovers;

/* Bit n: the instruction serves as cache operation n of the recipe. */
static inline unsigned serves(const Code *code, const Recipe *recipe, uint32_t index) {
    const CacheOperation *operation = code_cache_operation(code, index);
    unsigned served = 0;
    for (unsigned i = 0; operation && i < recipe->operation_count; i++)
        served |= (operation->satisfies >> recipe->operations[i]->cache_operation & 1) << i;
    return served;
}

static inline unsigned all_operations(const Recipe *recipe) {
    return (1U << recipe->operation_count) - 1;
}

static inline void add_line(GString *fix, const Step *step) {
    g_string_append_printf(fix, fix->len ? "\n%s" : "%s", string_at(step->text));
}

/* Takes the finding and the fix, which goes before `fix_at`. The excerpt begins at `first`. */
void report_handover(Handovers *handovers, Finding *finding, const Recipe *recipe, const Step *step,
                     uint32_t first, uint32_t place, uint32_t fix_at, GString *fix);

/* Compilers lay the arms of a choice end to end, so the graph has paths from one arm into the next.
 * Says whether all the feasible paths from a block to the wanted ones were followed; if not, every
 * path counts. */
bool follow_feasible_paths(Handovers *handovers, uint32_t block, bool *is_wanted, Carrier *carry);

void check_acquires(Handovers *handovers);
void check_releases(Handovers *handovers);

#endif
