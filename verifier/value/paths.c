#include "value/paths.h"

/* So many changes may come round a loop before its facts are widened. */
enum { EXACT_CHANGES = 1, ARRIVAL_COST = 64 };

/* The arrivals that one run may keep, beside one for each block. */
enum { MOST_ARRIVALS = 1 << 16 };

/* The arrivals of one run. */
typedef struct Arrivals {
    const bool *is_followed; /* by block */
    Arrival **at_block;
    GPtrArray *all;
} Arrivals;

struct Paths {
    const Conditions *conditions;
    Arrivals usual, own;
    GPtrArray *queue; /* a binary heap, by the place of the block in the order */
    bool is_sure;     /* `usual` came to its fixed point */
};

static bool comes_first(const Paths *paths, const Arrival *a, const Arrival *b) {
    const uint32_t *position = paths->conditions->cfg->position;
    return position[a->block] < position[b->block];
}

static void enqueue(Paths *paths, Arrival *arrival) {
    if (arrival->is_queued)
        return;
    arrival->is_queued = true;
    g_ptr_array_add(paths->queue, arrival);
    Arrival **heap = (Arrival **)paths->queue->pdata;
    unsigned at = paths->queue->len - 1;
    for (; at && comes_first(paths, arrival, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = arrival;
}

static Arrival *dequeue(Paths *paths) {
    Arrival **heap = (Arrival **)paths->queue->pdata, *first = heap[0];
    unsigned count = paths->queue->len - 1, at = 0;
    for (unsigned child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(paths, heap[child + 1], heap[child]);
        if (!comes_first(paths, heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    g_ptr_array_set_size(paths->queue, (int)count);
    first->is_queued = false;
    return first;
}

static void keep_relations(Arrival *arrival, const Relations *relations) {
    if (relations_size(relations) > arrival->capacity) {
        arrival->capacity = relations_size(relations);
        arrival->relations = g_realloc(arrival->relations, arrival->capacity);
    }
    memcpy(arrival->relations, relations, relations_size(relations));
}

static void arrive(Paths *paths, Arrivals *arrivals, Arrival next, const Relations *relations) {
    const Conditions *conditions = paths->conditions;
    Arrival *known = arrivals->at_block[next.block];
    for (; known && known->stage != next.stage; known = known->other)
        budget_spend(conditions->domain.budget, 1);
    if (known) {
        Relations both;
        memcpy(&both, known->relations, relations_size(known->relations));
        bool closes_cycle =
            next.from && cfg_retreats(conditions->cfg, next.from->block, next.block);
        if (!relations_join(&conditions->domain, &both, relations,
                            closes_cycle && known->changes >= EXACT_CHANGES))
            return;
        known->changes += closes_cycle;
        keep_relations(known, &both);
    } else {
        next.other = arrivals->at_block[next.block];
        known = arrivals->at_block[next.block] = g_memdup2(&next, sizeof next);
        g_ptr_array_add(arrivals->all, known);
        keep_relations(known, relations);
        bool fits = arrivals->all->len < MOST_ARRIVALS + conditions->cfg->block_count;
        budget_spend(conditions->domain.budget,
                     fits ? ARRIVAL_COST + known->capacity : conditions->domain.budget->limit);
    }
    enqueue(paths, known);
}

static void leave(Paths *paths, Arrivals *arrivals, const Arrival *arrival) {
    const Conditions *conditions = paths->conditions;
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        uint32_t to = conditions->cfg->blocks[arrival->block].successors[edge];
        if (to == NO_BLOCK || !arrivals->is_followed[to])
            continue;
        Relations relations;
        memcpy(&relations, arrival->relations, relations_size(arrival->relations));
        if (conditions_follow(conditions, &relations, arrival->block, edge))
            arrive(paths, arrivals,
                   (Arrival){to, arrival->next_stage, arrival, edge, .other = NULL}, &relations);
    }
}

static bool follow(Paths *paths, Arrivals *arrivals, Carrier *carry, void *context) {
    Budget *budget = paths->conditions->domain.budget;
    while (paths->queue->len && budget_spend(budget, ARRIVAL_COST)) {
        Arrival *arrival = dequeue(paths);
        if (!arrival->is_carried && carry)
            arrival->next_stage = carry(context, arrival);
        arrival->is_carried = true;
        if (arrival->next_stage != NO_STAGE)
            leave(paths, arrivals, arrival);
    }
    g_ptr_array_set_size(paths->queue, 0);
    return budget_lasts(budget);
}

static void arrival_free(gpointer arrival) {
    g_free(((Arrival *)arrival)->relations);
    g_free(arrival);
}

static Arrivals arrivals_new(const Cfg *cfg, const bool *is_followed) {
    return (Arrivals){is_followed, g_new0(Arrival *, cfg->block_count),
                      g_ptr_array_new_with_free_func(arrival_free)};
}

static void arrivals_clear(Arrivals *arrivals) {
    g_free(arrivals->at_block);
    g_ptr_array_unref(arrivals->all);
}

static const Relations nothing_known;

Paths *paths_unsettled(const Conditions *conditions, const bool *is_followed) {
    Paths *paths = g_new(Paths, 1);
    *paths =
        (Paths){conditions, arrivals_new(conditions->cfg, conditions->is_wanted),
                arrivals_new(conditions->cfg, is_followed ? is_followed : conditions->is_wanted),
                g_ptr_array_new(), false};
    return paths;
}

void paths_settle(Paths *paths) {
    arrive(paths, &paths->usual, (Arrival){0}, &nothing_known);
    paths->is_sure = follow(paths, &paths->usual, NULL, NULL);
}

Paths *paths_new(const Conditions *conditions, const bool *is_followed) {
    Paths *paths = paths_unsettled(conditions, is_followed);
    paths_settle(paths);
    return paths;
}

void paths_free(Paths *paths) {
    arrivals_clear(&paths->usual);
    arrivals_clear(&paths->own);
    g_ptr_array_unref(paths->queue);
    g_free(paths);
}

const Relations *paths_usual(const Paths *paths, uint32_t block) {
    const Arrival *arrival = paths->usual.at_block[block];
    if (!paths->is_sure || !paths->conditions->is_wanted[block] ||
        !cfg_reaches(paths->conditions->cfg, block))
        return &nothing_known;
    return arrival ? arrival->relations : NULL;
}

bool paths_run(Paths *paths, uint32_t block, uint32_t stage, Carrier *carry, void *context) {
    Arrivals *own = &paths->own;
    for (unsigned i = 0; i < own->all->len; i++)
        own->at_block[((const Arrival *)own->all->pdata[i])->block] = NULL;
    g_ptr_array_set_size(own->all, 0);
    if (paths_usual(paths, block))
        arrive(paths, own, (Arrival){block, stage, .other = NULL}, paths_usual(paths, block));
    return follow(paths, own, carry, context);
}
