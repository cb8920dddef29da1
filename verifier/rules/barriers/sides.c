/* Gathers the accesses on the two sides of a barrier, and says whether any of them conflict. */
#include "rules/barriers/adviser.h"

#include "rules/lds/in_flight.h"
#include "value/overlap.h"

#include <stdlib.h>

enum { WORK_PER_COMPARISON = 8, WORK_PER_BORDER = 4 };

void side_clear(BarrierSide *side) {
    g_clear_pointer(&side->lds, g_hash_table_unref);
    g_clear_pointer(&side->borders, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BarrierSide, side_clear)

static void add_access(BarrierSide *side, Site site) {
    side->global_uses |= side->adviser->global_uses[site.index];
    if (side->adviser->representatives[site.index])
        g_hash_table_add(side->lds, side->adviser->representatives[site.index]);
}

static BarrierSide *kept_before(const Adviser *adviser, const BarrierSite *barrier) {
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
    const BarrierSide *side = context;
    budget_spend(side->adviser->search->budget, WORK_PER_BORDER);
    if (border->is_removed)
        search_add(side->adviser->search, (Path){.site = {border->block, border->arrival}});
    return border->is_removed || border == side->barrier;
}

/* Spares a second search behind a needless barrier. */
static bool take_over(BarrierSide *side, BarrierSide *kept) {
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

static Course gather(void *context, Path *path) {
    Site site = path->site;
    BarrierSide *side = context;
    const Code *code = side->adviser->facts->code;
    BarrierSite *other = side->adviser->barriers->at[site.index];
    if (other && other != side->barrier &&
        site.index == (side->direction == FORWARD ? other->wait : other->arrival)) {
        if (!other->is_removed) {
            g_hash_table_add(side->borders, other);
            return PATH_ENDS;
        }
        if (side->direction == BACKWARD && take_over(side, kept_before(side->adviser, other)))
            return PATH_ENDS;
    }

    side->counters |=
        awaited_counters(code, site.index) | counters_of(code->isa, class_at(code, site.index));
    add_access(side, site);
    return PATH_GOES_ON;
}

static BarrierSide side_of(const Adviser *adviser, const BarrierSite *barrier,
                           Direction direction) {
    BarrierSide side = {adviser, barrier, direction, .lds = g_hash_table_new(NULL, NULL),
                        .borders = g_hash_table_new(NULL, NULL)};
    /* What lies between the two halves of the barrier is on both sides. */
    Site start = {barrier->block, direction == FORWARD ? barrier->arrival : barrier->wait};
    adviser->search->next_event = direction == FORWARD ? adviser->next_event : NULL;
    search_run(adviser->search, direction, (Path){.site = start}, gather, &side);
    if (adviser->search->meets_caller)
        side.global_uses |= ANYTHING;
    return side;
}

/* An earlier barrier does not order what is outstanding there and is awaited only later. */
static void add_late_finishers(BarrierSide *before) {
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

/* A representative in a list that is in the order of their lowest bytes. */
typedef struct Listed {
    const Representative *representative;
    uint32_t reach; /* the highest byte of this one and those before it */
} Listed;

static int compare_listed(const void *first, const void *second) {
    uint32_t a = ((const Listed *)first)->representative->extent.low,
             b = ((const Listed *)second)->representative->extent.low;
    return (a > b) - (a < b);
}

static Listed *list_in_order(GHashTable *representatives) {
    Listed *list = g_new(Listed, g_hash_table_size(representatives)), *end = list;
    GHashTableIter members;
    g_hash_table_iter_init(&members, representatives);
    for (gpointer representative; g_hash_table_iter_next(&members, &representative, NULL);)
        (end++)->representative = representative;
    qsort(list, end - list, sizeof *list, compare_listed);
    uint32_t reach = 0;
    for (Listed *next = list; next < end; next++)
        next->reach = reach = MAX(reach, next->representative->extent.high);
    return list;
}

/* Once the budget is spent, it does. */
static bool conflicts_with_any(const Adviser *adviser, const Representative *representative,
                               const Listed *list, uint32_t count, bool is_earlier) {
    uint32_t begin = 0;
    while (begin < count) {
        uint32_t middle = begin + (count - begin) / 2;
        if (list[middle].representative->extent.low <= representative->extent.high)
            begin = middle + 1;
        else
            count = middle;
    }
    budget_spend(adviser->search->budget, WORK_PER_COMPARISON);
    while (count-- > 0 && list[count].reach >= representative->extent.low) {
        const Representative *first = is_earlier ? representative : list[count].representative,
                             *second = is_earlier ? list[count].representative : representative;
        if (!budget_spend(adviser->search->budget, WORK_PER_COMPARISON) ||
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
    BarrierSide before = side_of(adviser, barrier, BACKWARD);
    g_auto(BarrierSide) after = side_of(adviser, barrier, FORWARD);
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
