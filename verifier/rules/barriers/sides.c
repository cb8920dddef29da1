/* Gathers the accesses on the two sides of a barrier, and says whether any of them conflict. */
#include "rules/barriers/adviser.h"

#include "rules/lds/window.h"
#include "value/overlap.h"

#include <stdlib.h>

enum { WORK_PER_COMPARISON = 8, WORK_PER_BORDER = 4 };

void side_clear(Side *side) {
    g_clear_pointer(&side->lds, g_hash_table_unref);
    g_clear_pointer(&side->borders, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static void add_access(Side *side, Site site) {
    side->global_uses |= side->adviser->global_uses[site.index];
    if (side->adviser->models[site.index])
        g_hash_table_add(side->lds, side->adviser->models[site.index]);
}

static Side *kept_before(const Adviser *adviser, const BarrierSite *barrier) {
    return &adviser->befores[barrier - &g_array_index(adviser->barriers->list, BarrierSite, 0)];
}

/* Leaves the union in `into`, at the cost of the smaller set. */
static void merge_sets(GHashTable **into, GHashTable **from) {
    if (g_hash_table_size(*into) < g_hash_table_size(*from)) {
        GHashTable *larger = *from;
        *from = *into;
        *into = larger;
    }
    GHashTableIter members;
    g_hash_table_iter_init(&members, *from);
    for (gpointer member; g_hash_table_iter_next(&members, &member, NULL);)
        g_hash_table_add(*into, member);
}

/* Where a border has gone since, the search goes on from there. */
static gboolean resume_if_open(gpointer key, G_GNUC_UNUSED gpointer value, gpointer context) {
    const BarrierSite *border = key;
    const Side *side = context;
    side->adviser->barriers->work += WORK_PER_BORDER;
    if (border->is_removed)
        barrier_sites_resume(side->adviser->barriers, (Site){border->block, border->arrival});
    return border->is_removed || border == side->barrier;
}

/* Spares a second search behind a needless barrier. */
static bool take_over(Side *side, Side *kept) {
    if (!kept->lds)
        return false;
    g_hash_table_foreach_remove(kept->borders, resume_if_open, side);
    side->global_uses |= kept->global_uses;
    side->counters |= kept->counters;
    merge_sets(&side->lds, &kept->lds);
    merge_sets(&side->borders, &kept->borders);
    side_clear(kept);
    return true;
}

static bool gather(Site site, void *context) {
    Side *side = context;
    const Code *code = side->adviser->facts->code;
    BarrierSite *other = side->adviser->barriers->at[site.index];
    if (other && other != side->barrier &&
        site.index == (side->direction == FORWARD ? other->wait : other->arrival)) {
        if (!other->is_removed) {
            g_hash_table_add(side->borders, other);
            return false;
        }
        if (side->direction == BACKWARD && take_over(side, kept_before(side->adviser, other)))
            return false;
    }
    side->counters |=
        awaited_counters(code, site.index) | counters_of(code->isa, class_at(code, site.index));
    add_access(side, site);
    return true;
}

static Side side_of(const Adviser *adviser, const BarrierSite *barrier, Direction direction) {
    Side side = {adviser, barrier, direction, .lds = g_hash_table_new(NULL, NULL),
                 .borders = g_hash_table_new(NULL, NULL)};
    if (barrier_sites_visit_side(adviser->barriers, barrier, direction, gather, &side))
        side.global_uses |= ANYTHING;
    return side;
}

/* An earlier barrier does not order what is outstanding there and is awaited only later. */
static void add_late_finishers(Side *before) {
    const Code *code = before->adviser->facts->code;
    GHashTableIter borders;
    g_hash_table_iter_init(&borders, before->borders);
    for (gpointer border; g_hash_table_iter_next(&borders, &border, NULL);) {
        const GArray *pending = ((BarrierSite *)border)->pending;
        for (unsigned k = 0; pending && k < pending->len; k++) {
            Site site = g_array_index(pending, Site, k);
            if (counters_of(code->isa, class_at(code, site.index)) & before->counters)
                add_access(before, site);
        }
    }
}

bool adviser_is_within_limit(const Adviser *adviser) {
    return adviser->barriers->work + adviser->addresses->evaluator.work <
           work_limit(adviser->facts->code);
}

/* A model in a list that is in the order of their lowest bytes. */
typedef struct Listed {
    const Model *model;
    uint32_t reach; /* the highest byte of this one and those before it */
} Listed;

static int compare_listed(const void *first, const void *second) {
    uint32_t a = ((const Listed *)first)->model->extent.low,
             b = ((const Listed *)second)->model->extent.low;
    return (a > b) - (a < b);
}

static Listed *list_in_order(GHashTable *models) {
    Listed *list = g_new(Listed, g_hash_table_size(models)), *end = list;
    GHashTableIter members;
    g_hash_table_iter_init(&members, models);
    for (gpointer model; g_hash_table_iter_next(&members, &model, NULL);)
        (end++)->model = model;
    qsort(list, end - list, sizeof *list, compare_listed);
    uint32_t reach = 0;
    for (Listed *next = list; next < end; next++)
        next->reach = reach = MAX(reach, next->model->extent.high);
    return list;
}

/* Past the limit on work, it does. */
static bool conflicts_with_any(const Adviser *adviser, const Model *model, const Listed *list,
                               uint32_t count, bool is_earlier) {
    uint32_t begin = 0;
    while (begin < count) {
        uint32_t middle = begin + (count - begin) / 2;
        if (list[middle].model->extent.low <= model->extent.high)
            begin = middle + 1;
        else
            count = middle;
    }
    adviser->barriers->work += WORK_PER_COMPARISON;
    while (count-- > 0 && list[count].reach >= model->extent.low) {
        const Model *first = is_earlier ? model : list[count].model,
                    *second = is_earlier ? list[count].model : model;
        adviser->barriers->work += WORK_PER_COMPARISON;
        if (!adviser_is_within_limit(adviser) ||
            ((first->writes || second->writes) &&
             addresses_overlap(adviser->addresses, first->site, second->site, OTHER_WAVES)
                 .certainty))
            return true;
    }
    return false;
}

/* The smaller side is sorted, since the other may have grown over many needless barriers. */
static bool lds_conflicts(const Adviser *adviser, GHashTable *before, GHashTable *after) {
    bool sorts_after = g_hash_table_size(after) < g_hash_table_size(before);
    uint32_t count = g_hash_table_size(sorts_after ? after : before);
    if (!count)
        return false;
    g_autofree Listed *list = list_in_order(sorts_after ? after : before);
    GHashTableIter others;
    g_hash_table_iter_init(&others, sorts_after ? before : after);
    for (gpointer other; g_hash_table_iter_next(&others, &other, NULL);)
        if (conflicts_with_any(adviser, other, list, count, sorts_after))
            return true;
    return false;
}

bool barrier_is_needed(const Adviser *adviser, const BarrierSite *barrier) {
    Side before = side_of(adviser, barrier, BACKWARD);
    g_auto(Side) after = side_of(adviser, barrier, FORWARD);
    add_late_finishers(&before);
    /* A later barrier with no invalidate of its own relies on the one that follows this. */
    bool is_relied_on = false;
    GHashTableIter borders;
    g_hash_table_iter_init(&borders, after.borders);
    for (gpointer border; g_hash_table_iter_next(&borders, &border, NULL);)
        is_relied_on |= !invalidates_after(adviser, border);
    if (is_relied_on && before.global_uses & WRITES && invalidates_after(adviser, barrier))
        after.global_uses |= adviser->uses_beyond[FORWARD][barrier->arrival];
    bool conflicts = uses_conflict(before.global_uses, after.global_uses) ||
                     lds_conflicts(adviser, before.lds, after.lds);
    if (conflicts)
        side_clear(&before);
    *kept_before(adviser, barrier) = before;
    return conflicts;
}
