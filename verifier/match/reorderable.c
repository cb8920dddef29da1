/* Judges by counting the operations that a compiler may reorder like plain accesses, such as
 * nontemporal ones. Those of one cell in one segment are a group. If a segment stores 8 nontemporal
 * and 4 plain bytes, any 8 of the code's 12 must have the cache bits. */
#include "ir/cells.h"
#include "match/match.h"

#include <stdlib.h>

typedef struct AccessGroup {
    const Intent **intents;
    size_t count, first_obligation, obligation_count;
    uint64_t bytes, needed;
    uint64_t vanishing; /* bytes that may vanish */
    uint32_t widest;
    bool has_neighbour;
} AccessGroup;

static bool is_private(const Intent *intent) {
    return intent->cell.space == space_index("private");
}

/* Private accesses are no part of an alignment, so a whole function is their segment. */
static int compare_groups(const Intent *a, const Intent *b) {
    if (a->node != b->node &&
        !(is_private(a) && is_private(b) && !a->cell.ordering && !b->cell.ordering))
        return a->node > b->node ? 1 : -1;
    return memcmp(&a->cell.operation, &b->cell.operation,
                  offsetof(Cell, returning) - offsetof(Cell, operation));
}

static int compare_intents(gconstpointer first, gconstpointer second) {
    const Intent *a = *(Intent *const *)first, *b = *(Intent *const *)second;
    int by_segment = (is_private(a) && !a->cell.ordering) - (is_private(b) && !b->cell.ordering);
    return by_segment ? by_segment : compare_groups(a, b);
}

static void add_obligation(const Match *match, const Intent *intent, uint32_t site,
                           GArray *obligations) {
    const InstructionClass *class = class_at(&match->code, site);
    const Cell *cell =
        class->effect == cell_effect(&intent->cell) ? match_cell(match, intent, site) : NULL;
    if (cell && (class->memories == MEMORY_LOCAL) == (cell->space == space_index("local"))) {
        Obligation obligation = match_obligation(match, cell, site);
        g_array_append_val(obligations, obligation);
    }
}

/* `taken` holds the pairings of each segment. */
static void add_obligations(const Match *match, const Intent *intent, GHashTable *taken,
                            GArray *obligations) {
    const Code *code = &match->code;
    if (is_private(intent) && !intent->cell.ordering) {
        for (uint32_t i = 0; i < code->count; i++)
            if (class_at(code, i)->stack)
                add_obligation(match, intent, i, obligations);
        return;
    }
    for (GSList *at = g_hash_table_lookup(taken, GUINT_TO_POINTER(intent->node)); at; at = at->next)
        add_obligation(match, intent, pairing_site(match, at->data), obligations);
}

/* The bytes of the instructions that a group's segment may take. */
typedef struct Tally {
    uint64_t sound, faulty;
    uint64_t shared; /* of the faulty ones, that a segment of another block may take too */
    uint32_t widest_faulty;
    const Obligation *culprit;
} Tally;

static Tally tally_obligations(const Match *match, const AccessGroup *group,
                               const Obligation *obligations, const bool *is_shared) {
    Tally tally = {0};
    for (const Obligation *obligation = obligations;
         obligation < obligations + group->obligation_count; obligation++) {
        uint32_t bytes = access_bytes_at(&match->code, obligation->site);
        *(obligation->breaches ? &tally.faulty : &tally.sound) += bytes;
        if (!obligation->breaches)
            continue;
        tally.shared += is_shared[obligation->site] ? bytes : 0;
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
    return match->lacks_some[measure] &&
           ((group->vanishing && tally->sound + group->vanishing >= group->needed) ||
            (match->routine->fork_count &&
             (match->is_short[measure] || (tally->shared && unshared <= others))));
}

static void judge_group(Match *match, const AccessGroup *group, Tally tally, unsigned stray_hints) {
    const Intent *intent = group->intents[0];
    const Node *segment = routine_node(match->routine, intent->node);
    Measure measure = measure_of(intent->cell.operation == OPERATION_STORE,
                                 intent->cell.space == space_index("local"));
    uint64_t sound = tally.sound, faulty = tally.faulty;
    const Obligation *culprit = tally.culprit;
    uint64_t others = is_private(intent)
                          ? UNBOUNDED
                          : segment->most[measure] - MIN(group->bytes, segment->most[measure]);
    others += match->constraints.relaxation >= RELAX_SUNK ? segment->sunk[measure] : 0;
    if (sound >= group->needed && (faulty <= others || sound >= group->bytes))
        return;
    bool may_have_left =
        (match->constraints.relaxation >= (segment->sinking[measure] ? RELAX_SUNK : RELAX_MOVED) ||
         (segment->sinking[measure] && stray_hints >> measure & 1)) &&
        !is_private(intent);
    /* If it became a scalar load, the faulty instructions are those of its neighbours. */
    bool may_be_scalar = intent->is_dispensable && match->constraints.has_scalar_loads && others &&
                         sound >= group->needed;
    if (culprit && !may_be_merged(match, group, &tally, measure, others) && !may_have_left &&
        !may_be_scalar && sound + faulty >= group->needed)
        match_report_breaches(match, intent, culprit);
    else if (!group->obligation_count && intent->cell.is_volatile && !segment->block)
        match_report_vanished(match, intent, 0);
    else
        for (size_t i = 0; i < group->count; i++)
            match_report_unchecked(match, group->intents[i], culprit ? culprit->site : 0,
                                   "it cannot be told from the plain accesses around it");
}

/* An atomic on private memory is a plain access, or none, except where it takes a flat one. */
static bool asks_nothing(Match *match, const Intent *intent) {
    const Cell *cell = intent_cell(intent);
    const Sequence *sequence = cell ? sequence_of(match->profile, cell) : NULL;
    if (!sequence)
        match_report_unchecked(match, intent, 0, why_no_sequence(intent));
    return !sequence || (intent->cell.ordering && sequence->memories == MEMORY_PRIVATE);
}

/* A new array by instruction. */
static bool *find_shared(const Match *match) {
    bool *is_shared = g_new0(bool, match->code.count);
    g_autofree const Node **takers = g_new0(const Node *, match->code.count);
    for (uint32_t i = 0; i < match->product.pairings->len; i++) {
        const NodePairing *pairing = product_pairing(&match->product, i);
        const Node *node = pairing_node(match, pairing);
        uint32_t site = pairing_site(match, pairing);
        if (!pairing->is_alive || pairing->move != MOVE_MATCH || node->kind != NODE_SEGMENT)
            continue;
        is_shared[site] |= takers[site] && takers[site]->block != node->block;
        takers[site] = node;
    }
    return is_shared;
}

/* Bit n: an instruction of measure n has cache bits, though it is read as plain in every way. */
static unsigned find_stray_hints(const Match *match, const GPtrArray *reorderable) {
    g_autofree bool *has_group = g_new0(bool, match->routine->nodes->len);
    g_autofree bool *is_plain = g_new0(bool, match->events.count);
    g_autofree bool *is_marked = g_new0(bool, match->events.count);
    unsigned measures = 0;
    for (unsigned i = 0; i < reorderable->len; i++)
        has_group[((const Intent *)reorderable->pdata[i])->node] = true;
    for (uint32_t i = 0; i < match->product.pairings->len; i++) {
        const NodePairing *pairing = product_pairing(&match->product, i);
        bool obligations = has_group[pairing->node] || pairing_intent(match, pairing);
        if (pairing->is_alive && pairing_takes_event(match, pairing))
            (obligations ? is_marked : is_plain)[pairing->event] = true;
    }
    for (uint32_t i = 0; i < match->events.count; i++) {
        const MachineEvent *event = &match->events.list[i];
        if (is_plain[i] && !is_marked[i] && match->code.instructions[event->index].bits)
            measures |= 1U << event->measure;
    }
    return measures;
}

static GHashTable *pairings_by_segment(const Match *match) {
    GHashTable *taken = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    for (uint32_t i = 0; i < match->product.pairings->len; i++) {
        NodePairing *pairing = product_pairing(&match->product, i);
        gpointer key = GUINT_TO_POINTER(pairing->node), list = NULL;
        if (!pairing->is_alive || pairing->move != MOVE_MATCH ||
            pairing_node(match, pairing)->kind != NODE_SEGMENT)
            continue;
        g_hash_table_steal_extended(taken, key, NULL, &list);
        g_hash_table_insert(taken, key, g_slist_prepend(list, pairing));
    }
    return taken;
}

void judge_reorderable(Match *match) {
    g_autoptr(GPtrArray) reorderable = g_ptr_array_new();
    for (uint32_t i = 0; i < match->routine->intents->len; i++) {
        Intent *intent = routine_intent(match->routine, i);
        if (intent->is_reorderable && !asks_nothing(match, intent))
            g_ptr_array_add(reorderable, intent);
    }
    if (!reorderable->len)
        return;
    g_ptr_array_sort(reorderable, compare_intents);
    g_autoptr(GHashTable) taken = pairings_by_segment(match);
    g_autoptr(GArray) obligations = g_array_new(FALSE, FALSE, sizeof(Obligation));
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(AccessGroup));
    const Intent **intents = (const Intent **)reorderable->pdata;
    for (size_t i = 0; i < reorderable->len;) {
        AccessGroup group = {intents + i, .first_obligation = obligations->len};
        for (; i < reorderable->len && !compare_intents(group.intents, intents + i);
             i++, group.count++) {
            group.bytes += intents[i]->bytes;
            group.needed += intents[i]->is_dispensable ? 0 : intents[i]->least_bytes;
            group.vanishing += intents[i]->may_vanish ? intents[i]->bytes : 0;
            group.has_neighbour |= intents[i]->has_neighbour;
            group.widest = MAX(group.widest, intents[i]->bytes);
        }
        add_obligations(match, group.intents[0], taken, obligations);
        group.obligation_count = obligations->len - group.first_obligation;
        g_array_append_val(groups, group);
    }
    obligations_judge(&match->graph, match->roles, match->profile, (Obligation *)obligations->data,
                      obligations->len);
    g_autofree bool *is_shared = find_shared(match);
    unsigned stray_hints = find_stray_hints(match, reorderable);
    for (unsigned i = 0; i < groups->len; i++) {
        const AccessGroup *group = &g_array_index(groups, AccessGroup, i);
        judge_group(match, group,
                    tally_obligations(match, group,
                                      (Obligation *)obligations->data + group->first_obligation,
                                      is_shared),
                    stray_hints);
    }
    for (unsigned i = 0; i < obligations->len; i++)
        g_free(g_array_index(obligations, Obligation, i).breaches);
}
