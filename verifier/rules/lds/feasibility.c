#include "rules/lds/feasibility.h"

#include "base/lookup.h"
#include "flow/counters.h"

enum { SEED_STAGE = NO_STAGE - 1, AGE_BITS = 8 };

/* The operations of a queue that were in flight at the end of one block, at the start of another.
 * Those that then had an age up to `oldest` still are, and have grown older by `since`. */
typedef struct Reach {
    uint32_t block;
    uint8_t since, oldest;
} Reach;

typedef struct Run {
    Feasibility *feasibility;
    unsigned queue;
    GArray *reaches;
} Run;

void feasibility_clear(Feasibility *feasibility) {
    g_clear_pointer(&feasibility->runs, g_hash_table_unref);
    g_clear_pointer(&feasibility->paths, paths_free);
    g_clear_pointer(&feasibility->conditions, conditions_free);
    g_free(feasibility->is_wanted);
}

bool can_be_reached(Feasibility *feasibility, uint32_t block) {
    const Cfg *graph = feasibility->addresses->graph;
    if (!feasibility->paths) {
        feasibility->budget = budget_for(graph->code);
        feasibility->is_wanted = memset(g_malloc(graph->block_count), true, graph->block_count);
        feasibility->conditions =
            conditions_new(feasibility->facts->function, graph, DETAIL_SCALARS,
                           feasibility->is_wanted, &feasibility->budget);
        feasibility->paths = paths_new(feasibility->conditions, NULL);
        feasibility->runs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    }
    return paths_usual(feasibility->paths, block);
}

/* Carries them over some instructions, and says whether any is left. */
static bool pass(Feasibility *feasibility, unsigned queue, uint32_t first, uint32_t end,
                 Reach *reach) {
    const Facts *facts = feasibility->facts;
    for (Events events = events_between(facts->events, first, end); events.first < events.end;
         events.first++) {
        uint8_t age = reach->since + reach->oldest;
        while (!in_flight_outlasts(facts->code, *events.first, queue, &age)) {
            if (!reach->oldest--)
                return false;
            age = reach->since + reach->oldest;
        }
        reach->since = age - reach->oldest;
        budget_spend(&feasibility->budget, 1);
    }
    return true;
}

static uint32_t carry(void *context, Arrival *arrival) {
    const Run *run = context;
    const Cfg *graph = run->feasibility->addresses->graph;
    const Queue *queue = &graph->code->isa->queues[run->queue];
    const Block *block = &graph->blocks[arrival->block];
    if (!arrival->from)
        return queue->ordered ? graph->code->isa->counters[queue->counter].maximum - 1 : 0;
    Reach reach = {arrival->block, arrival->stage >> AGE_BITS, arrival->stage};
    g_array_append_val(run->reaches, reach);
    return pass(run->feasibility, run->queue, block->first, block->end, &reach)
               ? (uint32_t)reach.since << AGE_BITS | reach.oldest
               : NO_STAGE;
}

DEFINE_COMPARISON(compare_reaches, Reach, block)

/* In the order of their blocks; NULL if the budget ran out. */
static const GArray *reaches_from(Feasibility *feasibility, uint32_t block, unsigned queue) {
    gpointer key = GSIZE_TO_POINTER((size_t)block * MAX_QUEUES + queue);
    Run run = {feasibility, queue, g_hash_table_lookup(feasibility->runs, key)};
    if (run.reaches)
        return run.reaches;
    run.reaches = g_array_new(FALSE, FALSE, sizeof(Reach));
    g_hash_table_insert(feasibility->runs, key, run.reaches);
    if (!paths_run(feasibility->paths, block, SEED_STAGE, carry, &run))
        return NULL;
    g_array_sort(run.reaches, compare_reaches);
    return run.reaches;
}

unsigned feasible_age(Feasibility *feasibility, const Listed *source, Site place) {
    Site site = source->access->site;
    const Block *blocks = feasibility->addresses->graph->blocks;
    if (!can_be_reached(feasibility, site.block))
        return NO_WAIT;
    if (!budget_lasts(&feasibility->budget) ||
        (site.block == place.block && site.index < place.index))
        return source->age;
    Reach own = {0};
    pass(feasibility, source->queue, site.index + 1, blocks[site.block].end, &own);
    const GArray *all = reaches_from(feasibility, site.block, source->queue);
    if (!all)
        return source->age;
    const Reach *next = (const Reach *)all->data, *end = next + all->len;
    unsigned least = NO_WAIT;
    for (next += PARTITION_POINT(i, all->len, next[i].block < place.block);
         next < end && next->block == place.block && least > source->age; next++) {
        Reach one = {place.block, next->since + own.since, 0};
        if (own.since <= next->oldest &&
            pass(feasibility, source->queue, blocks[place.block].first, place.index, &one))
            least = MIN(least, one.since);
    }
    return least;
}
