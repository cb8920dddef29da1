/* Judges by counting the operations that a compiler may reorder like plain accesses, such as
 * nontemporal ones. Those of one cell in one segment are a group. If a segment stores 8 nontemporal
 * and 4 plain bytes, any 8 of the code's 12 must have the cache bits.
 *
 * The like groups of a whole function are counted once more, as a pool. That shows where one
 * instruction would have to serve for two groups, and finds the access that has left its segment.
 */
#include "match/match.h"

#define LIKE_THE_PLAIN "it cannot be told from the plain accesses around it"

typedef struct AccessGroup {
    const Intent **intents;
    size_t count, first_obligation, obligation_count;
    uint64_t bytes, needed;
    uint64_t vanishing, unneeded; /* bytes that may vanish, and those of them that need not stay */
    uint32_t widest;
    bool has_neighbour, is_pool;
} AccessGroup;

/* How the alignments read one instruction. */
typedef struct Takers {
    const Node *segment; /* the last that may take it */
    bool is_shared;      /* segments of two blocks may */
    bool is_ordered;     /* another kind of node may */
    const Node *only;    /* the last node of any kind that may */
    bool is_contested;   /* two may */
} Takers;

static Measure measure_for(const Intent *intent) {
    return measure_of(intent->cell.operation == OPERATION_STORE, intent->cell.space == SPACE_LOCAL);
}

static bool is_private(const Intent *intent) {
    return intent->cell.space == SPACE_PRIVATE;
}

/* Private accesses are no part of an alignment, so a whole function is their segment. */
static uint32_t segment_of(const Intent *intent) {
    return is_private(intent) && !intent->cell.ordering ? NO_NODE : intent->node;
}

/* A compiler may find a generic pointer to be a global one. */
static unsigned pool_of(const Intent *intent) {
    const Cell *cell = &intent->cell;
    return cell->form << 16 | cell->operation << 12 | cell->ordering << 8 | cell->is_volatile << 7 |
           cell->nontemporal << 6 | (cell->space == SPACE_GENERIC ? SPACE_GLOBAL : cell->space);
}

static int compare_intents(gconstpointer first, gconstpointer second) {
    const Intent *a = *(Intent *const *)first, *b = *(Intent *const *)second;
    if (pool_of(a) != pool_of(b))
        return pool_of(a) > pool_of(b) ? 1 : -1;
    if (segment_of(a) != segment_of(b))
        return segment_of(a) > segment_of(b) ? 1 : -1;
    if (a->is_copy != b->is_copy)
        return a->is_copy - b->is_copy;
    return memcmp(&a->cell.operation, &b->cell.operation,
                  offsetof(Cell, returning) - offsetof(Cell, operation));
}

static void add_obligation(const Match *match, const Intent *intent, uint32_t site,
                           GArray *obligations) {
    const InstructionClass *class = class_at(&match->code, site);
    bool is_local = intent->cell.space == SPACE_LOCAL;
    if (class->effect == cell_effect(&intent->cell) &&
        (intent->cell.space == SPACE_GENERIC || is_local == (class->memories == MEMORY_LOCAL)))
        match_add_obligation(match, intent, site, obligations);
}

/* The group of some operations, with its obligations. `taken` lists by node the instructions that a
 * segment may take, and is NULL for a pool. */
static AccessGroup group_of(const Match *match, const Intent **intents, size_t count,
                            const Takers *takers, GSList *const *taken, GArray *obligations) {
    AccessGroup group = {intents, count, obligations->len, .is_pool = !taken};
    for (const Intent **next = intents; next < intents + count; next++) {
        group.bytes += (*next)->bytes;
        group.needed += (*next)->is_dispensable ? 0 : (*next)->least_bytes;
        group.vanishing += (*next)->may_vanish ? (*next)->bytes : 0;
        group.unneeded += (*next)->may_vanish && !(*next)->least_bytes ? (*next)->bytes : 0;
        group.has_neighbour |= (*next)->has_neighbour;
        group.widest = MAX(group.widest, (*next)->bytes);
    }
    bool is_anywhere = !taken || segment_of(*intents) == NO_NODE;
    for (uint32_t i = 0; is_anywhere && i < match->code.count; i++)
        if (is_private(*intents) ? class_at(&match->code, i)->stack
                                 : takers[i].segment && !takers[i].is_ordered)
            add_obligation(match, *intents, i, obligations);
    for (const GSList *at = is_anywhere ? NULL : taken[(*intents)->node]; at; at = at->next)
        add_obligation(match, *intents, GPOINTER_TO_UINT(at->data), obligations);
    group.obligation_count = obligations->len - group.first_obligation;
    return group;
}

/* The bytes of the instructions that a group's segment may take. */
typedef struct Tally {
    uint64_t sound, faulty;
    uint64_t shared;    /* of the faulty ones, that a segment of another block may take too */
    uint64_t contested; /* or any other node */
    uint32_t widest_faulty;
    bool shares_sound; /* one of the sound ones may be that too */
    const Obligation *culprit;
} Tally;

static Tally tally_obligations(const Match *match, const AccessGroup *group,
                               const GArray *obligations, const Takers *takers) {
    Tally tally = {0};
    for (size_t i = 0; i < group->obligation_count; i++) {
        const Obligation *obligation =
            &g_array_index(obligations, Obligation, group->first_obligation + i);
        uint32_t bytes = access_bytes_at(&match->code, obligation->site);
        *(obligation->breaches ? &tally.faulty : &tally.sound) += bytes;
        tally.shares_sound |= !obligation->breaches && takers[obligation->site].is_shared;
        if (!obligation->breaches)
            continue;
        tally.shared += takers[obligation->site].is_shared ? bytes : 0;
        tally.contested += takers[obligation->site].is_contested ? bytes : 0;
        tally.widest_faulty = MAX(tally.widest_faulty, bytes);
        if (!tally.culprit || obligation->breaches->count < tally.culprit->breaches->count ||
            bytes == group->intents[0]->bytes)
            tally.culprit = obligation;
    }
    return tally;
}

/* A hint is lost when its access is merged with a plain one: beside it, at its address, or in
 * another arm. The last two leave the code with fewer bytes than the IR. */
static bool may_be_merged(const Match *match, const AccessGroup *group, const Tally *tally,
                          Measure measure, uint64_t others) {
    uint64_t unshared = tally->faulty - tally->shared;
    if (!tally->culprit || group->intents[0]->cell.is_volatile)
        return false;
    if ((others && access_bytes_at(&match->code, tally->culprit->site) > group->widest) ||
        (group->has_neighbour && tally->widest_faulty > group->widest))
        return true;
    return match->events.totals[measure] +
                   (measure == MEASURE_LOADS ? match->events.floating_bytes : 0) <
               match->reporter.routine->totals.most[measure] &&
           ((group->vanishing && tally->sound + group->vanishing >= group->needed) ||
            (match->routine->fork_count && (is_short_of(match->routine, &match->events, measure) ||
                                            (tally->shared && unshared <= others))));
}

/* A copy may be a loop, so its length says little. What counts is whether more instructions are
 * faulty than the plain accesses beside it explain. */
static void judge_copies(Match *match, const AccessGroup *group, Tally tally) {
    const Intent *intent = group->intents[0];
    const Node *segment = routine_node(match->reporter.routine, intent->node);
    Measure measure = measure_for(intent);
    uint64_t beside = (uint64_t)intent->bytes_beside + segment->sunk[measure] +
                      match->reporter.routine->floating_bytes;
    if (tally.sound >= group->bytes || (tally.sound && tally.faulty <= segment->least[measure]))
        return;
    /* The code of an arm that no test reaches may have gone to the copy. */
    bool is_sure = !match->routine->has_dead_arms;
    for (uint32_t i = 0;
         is_sure && match->routine->fork_count && i < MIN(match->routine->blocks->len, MOST_TESTS);
         i++)
        is_sure = routine_block(match->routine, i)->tests || !match->constraints.by_test;
    if (tally.culprit && (!tally.sound || (is_sure && tally.faulty - tally.contested > beside)))
        report_breaches(&match->reporter, intent, tally.culprit->cell, tally.culprit);
    else if (!group->obligation_count && !segment->block && intent->cell.space != SPACE_CONSTANT)
        report_vanished(&match->reporter, intent, 0);
    else
        for (size_t i = 0; i < group->count; i++)
            report_unmatched(&match->reporter, group->intents[i],
                             tally.culprit ? tally.culprit->site : 0, LIKE_THE_PLAIN);
}

/* What the count of a whole function shows. */
typedef enum Supply { SUPPLY_SHORT, SUPPLY_ENOUGH, SUPPLY_WHOLE } Supply;

/* Where blocks were repeated, a copy could stand in for an access that has lost its bits. */
static Supply supply_of(const Match *match, const AccessGroup *pool, uint64_t sound) {
    Measure measure = measure_for(pool->intents[0]);
    return sound < pool->needed ? SUPPLY_SHORT
           : sound + pool->unneeded >= pool->bytes &&
                   match->events.totals[measure] <= match->routine->totals.most[measure]
               ? SUPPLY_WHOLE
               : SUPPLY_ENOUGH;
}

static void judge_group(Match *match, const AccessGroup *group, Tally tally, Supply supply,
                        GHashTable *blamed) {
    const Intent *intent = group->intents[0];
    if (intent->is_copy && !is_private(intent))
        return judge_copies(match, group, tally);
    const Node *segment = routine_node(match->reporter.routine, intent->node);
    Relaxation relaxation = match->constraints.relaxation;
    Measure measure = measure_for(intent);
    uint64_t sound = tally.sound, faulty = tally.faulty;
    const Obligation *culprit = tally.culprit;
    uint64_t others = is_private(intent)
                          ? UNBOUNDED
                          : segment->most[measure] - MIN(group->bytes, segment->most[measure]);
    bool is_counted_twice =
        supply == SUPPLY_SHORT && tally.shares_sound && (faulty > others || relaxation);
    others += relaxation >= RELAX_SUNK ? segment->sunk[measure] : 0;
    bool may_leave =
        segment->sinking[measure] || (measure == MEASURE_LOADS && segment->floating_most);
    bool may_have_left =
        !is_private(intent) &&
        (relaxation >= RELAX_MOVED || (may_leave && (relaxation || supply != SUPPLY_SHORT)));
    if ((sound >= group->needed && (faulty <= others || sound >= group->bytes) &&
         !is_counted_twice) ||
        (may_have_left && supply == SUPPLY_WHOLE))
        return;
    /* If it became a scalar load, the faulty instructions are those of its neighbours. */
    bool may_be_scalar = intent->is_dispensable && match->constraints.has_scalar_loads && others &&
                         sound >= group->needed;
    /* One instruction is the fault of one group, though several may take it. */
    if (culprit && !may_be_merged(match, group, &tally, measure, others) && !may_have_left &&
        !may_be_scalar && sound + faulty >= group->needed &&
        (g_hash_table_add(blamed, GUINT_TO_POINTER(culprit->site)) || sound < group->needed))
        report_breaches(&match->reporter, intent, culprit->cell, culprit);
    else if (!group->obligation_count && intent->cell.is_volatile && !segment->block)
        report_vanished(&match->reporter, intent, 0);
    else
        for (size_t i = 0; i < group->count; i++)
            report_unmatched(&match->reporter, group->intents[i], culprit ? culprit->site : 0,
                             LIKE_THE_PLAIN);
}

/* An atomic on private memory is a plain access, or none, except where it takes a flat one. */
static bool asks_nothing(Match *match, const Intent *intent) {
    const Cell *cell = intent_cell(intent, match->prover.profile);
    if (intent_only_states(intent))
        return true;
    if (!cell)
        report_unmatched(&match->reporter, intent, 0, why_no_sequence(intent));
    return !cell ||
           (cell->ordering && sequence_of(match->prover.profile, cell)->memories == MEMORY_PRIVATE);
}

/* A new array by instruction. It also lists in `taken` the instructions of each group's segment. */
static Takers *find_takers(const Match *match, const GPtrArray *reorderable, GSList **taken) {
    Takers *takers = g_new0(Takers, match->code.count);
    g_autofree bool *has_group = g_new0(bool, match->routine->nodes->len);
    for (unsigned i = 0; i < reorderable->len; i++)
        has_group[((const Intent *)reorderable->pdata[i])->node] = true;
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        const Node *node = pairing_node(match, pairing);
        uint32_t site = pairing_site(match, pairing);
        Takers *own = &takers[site];
        if (!pairing->is_alive || !pairing_takes_event(match, pairing))
            continue;
        own->is_contested |= own->only && own->only != node;
        own->only = node;
        own->is_ordered |= node->kind != NODE_SEGMENT;
        if (node->kind != NODE_SEGMENT)
            continue;
        own->is_shared |= own->segment && own->segment->block != node->block;
        own->segment = node;
        if (has_group[pairing->node])
            taken[pairing->node] = g_slist_prepend(taken[pairing->node], GUINT_TO_POINTER(site));
    }
    return takers;
}

void judge_reorderable(Match *match) {
    g_autoptr(GPtrArray) reorderable = g_ptr_array_new();
    FOR_EACH(Intent, intent, match->routine->intents) {
        if (intent->is_reorderable && is_judged(match, intent) && !asks_nothing(match, intent))
            g_ptr_array_add(reorderable, intent);
    }
    if (!reorderable->len)
        return;
    g_ptr_array_sort(reorderable, compare_intents);
    g_autofree GSList **taken = g_new0(GSList *, match->routine->nodes->len);
    g_autofree Takers *takers = find_takers(match, reorderable, taken);
    g_autoptr(GArray) obligations = obligations_new();
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(AccessGroup));
    const Intent **intents = (const Intent **)reorderable->pdata;
    for (size_t first = 0, end = 0; first < reorderable->len; first = end) {
        while (end < reorderable->len && pool_of(intents[end]) == pool_of(intents[first]))
            end++;
        AccessGroup group =
            group_of(match, intents + first, end - first, takers, NULL, obligations);
        g_array_append_val(groups, group);
        for (size_t i = first; i < end; first = i) {
            while (i < end && !compare_intents(intents + first, intents + i))
                i++;
            group = group_of(match, intents + first, i - first, takers, taken, obligations);
            g_array_append_val(groups, group);
        }
    }
    for (uint32_t i = 0; i < match->routine->nodes->len; i++)
        g_slist_free(taken[i]);
    obligations_judge(&match->prover, obligations);
    Supply supply = SUPPLY_SHORT;
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    FOR_EACH(const AccessGroup, group, groups) {
        Tally tally = tally_obligations(match, group, obligations, takers);
        if (group->is_pool)
            supply = supply_of(match, group, tally.sound);
        else
            judge_group(match, group, tally, supply, blamed);
    }
}
