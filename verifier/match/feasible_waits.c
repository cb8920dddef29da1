/* Puts a missing wait to the search of feasible paths. The obligations join all paths, and so find
 * one missing in `if c: store; if c: wait; release`, though no wave can skip only the second arm.
 */
#include "match/match.h"

typedef struct Chase {
    const Cfg *graph;
    const Breach *breach;
    unsigned queue;
    bool has_arrived;
} Chase;

/* The stage of a path is the age of the culprit. */
static uint32_t carry(void *context, Arrival *arrival) {
    Chase *chase = context;
    const Block *block = &chase->graph->blocks[arrival->block];
    uint8_t age = arrival->from ? arrival->stage : 0;
    for (uint32_t i = arrival->from ? block->first : chase->breach->culprit + 1; i < block->end;
         i++) {
        chase->has_arrived |= i == chase->breach->due;
        if (chase->has_arrived || !in_flight_outlasts(chase->graph->code, i, chase->queue, &age))
            return NO_STAGE;
    }
    return age;
}

static bool may_arrive(Match *match, const Breach *breach) {
    Facts *facts = match->reporter.facts;
    Chase chase = {facts_cfg(facts), breach, 0, false};
    if (breach->step->action != ACTION_WAIT || breach->culprit == NO_INSTRUCTION)
        return true;
    uint32_t block = cfg_block_of(chase.graph, breach->culprit);
    InFlight own = {.queues = class_at(facts->code, breach->culprit)->queues};
    int queue = in_flight_queue_in(&own, facts->code->isa, breach->step->counter);
    if (queue < 0 ||
        (breach->culprit < breach->due && breach->due < chase.graph->blocks[block].end))
        return true;
    PathSearch *search = &match->search;
    if (!search->paths) {
        search->budget = budget_for(facts->code);
        search->is_wanted =
            memset(g_new(bool, chase.graph->block_count), true, chase.graph->block_count);
        search->conditions = conditions_new(facts->function, chase.graph, DETAIL_PATHS,
                                            search->is_wanted, &search->budget);
        search->paths = paths_new(search->conditions, NULL);
    }
    chase.queue = queue;
    return !paths_run(search->paths, block, NO_STAGE - 1, carry, &chase) || chase.has_arrived;
}

bool breaches_are_feasible(Match *match, const Breaches *breaches) {
    for (unsigned i = 0; i < breaches->count; i++)
        if (may_arrive(match, &breaches->list[i]))
            return true;
    return false;
}

void path_search_clear(PathSearch *search) {
    g_clear_pointer(&search->paths, paths_free);
    g_clear_pointer(&search->conditions, conditions_free);
    g_free(search->is_wanted);
}
