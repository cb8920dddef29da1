/* Judges the operations that a compiler may reorder like plain accesses, such as nontemporal ones.
 * Those of one cell in one run are a pool, and enough of the run's bytes must be sound for it. */
#include "ir/cells.h"
#include "match/match.h"

#include <stdlib.h>

typedef struct Pool {
    const Intent **intents;
    size_t count, first_claim, claim_count;
    uint64_t bytes, needed;
    uint64_t vanishing; /* bytes that may vanish */
    uint32_t widest;
    bool has_neighbour;
} Pool;

static bool is_private(const Intent *intent) {
    return intent->cell.space == space_index("private");
}

/* Private accesses are no part of a reading, so a whole function is their run. */
static int compare_pools(const Intent *a, const Intent *b) {
    if (a->node != b->node &&
        !(is_private(a) && is_private(b) && !a->cell.ordering && !b->cell.ordering))
        return a->node > b->node ? 1 : -1;
    return memcmp(&a->cell.operation, &b->cell.operation,
                  offsetof(Cell, returning) - offsetof(Cell, operation));
}

static int compare_intents(gconstpointer first, gconstpointer second) {
    const Intent *a = *(Intent *const *)first, *b = *(Intent *const *)second;
    int by_run = (is_private(a) && !a->cell.ordering) - (is_private(b) && !b->cell.ordering);
    return by_run ? by_run : compare_pools(a, b);
}

static void add_claim(const Match *match, const Intent *intent, uint32_t site, GArray *claims) {
    const InstructionClass *class = class_at(&match->code, site);
    const Cell *cell =
        class->effect == cell_effect(&intent->cell) ? match_cell(match, intent, site) : NULL;
    if (cell && (class->memories == MEMORY_LOCAL) == (cell->space == space_index("local"))) {
        SiteClaim claim = match_claim(match, cell, site);
        g_array_append_val(claims, claim);
    }
}

/* `taken` holds the pairings of each run. */
static void add_claims(const Match *match, const Intent *intent, GHashTable *taken,
                       GArray *claims) {
    const Code *code = &match->code;
    if (is_private(intent) && !intent->cell.ordering) {
        for (uint32_t i = 0; i < code->count; i++)
            if (class_at(code, i)->stack)
                add_claim(match, intent, i, claims);
        return;
    }
    for (GSList *at = g_hash_table_lookup(taken, GUINT_TO_POINTER(intent->node)); at; at = at->next)
        add_claim(match, intent, pairing_site(match, at->data), claims);
}

/* The bytes of the instructions that a pool's run may take. */
typedef struct Tally {
    uint64_t sound, faulty;
    uint64_t shared; /* of the faulty ones, that a run of another block may take too */
    uint32_t widest_faulty;
    const SiteClaim *culprit;
} Tally;

static Tally tally_claims(const Match *match, const Pool *pool, const SiteClaim *claims,
                          const bool *is_shared) {
    Tally tally = {0};
    for (const SiteClaim *claim = claims; claim < claims + pool->claim_count; claim++) {
        uint32_t bytes = mnemonic_at(&match->code, claim->site).bytes;
        *(claim->breaches ? &tally.faulty : &tally.sound) += bytes;
        if (!claim->breaches)
            continue;
        tally.shared += is_shared[claim->site] ? bytes : 0;
        tally.widest_faulty = MAX(tally.widest_faulty, bytes);
        if (!tally.culprit || claim->breaches->count < tally.culprit->breaches->count ||
            bytes == pool->intents[0]->bytes)
            tally.culprit = claim;
    }
    return tally;
}

/* A hint is lost when its access is merged with a plain one: beside it, at its address, or in
 * another arm. The last two leave the code with fewer bytes than the IR. */
static bool may_be_merged(const Match *match, const Pool *pool, const Tally *tally, Measure measure,
                          uint64_t others) {
    uint64_t unshared = tally->faulty - tally->shared;
    if (!tally->culprit || pool->intents[0]->cell.is_volatile)
        return false;
    if ((others && mnemonic_at(&match->code, tally->culprit->site).bytes > pool->widest) ||
        (pool->has_neighbour && tally->widest_faulty > pool->widest))
        return true;
    return match->lacks_some[measure] &&
           ((pool->vanishing && tally->sound + pool->vanishing >= pool->needed) ||
            (match->routine->fork_count &&
             (match->is_short[measure] || (tally->shared && unshared <= others))));
}

static void judge_pool(Match *match, const Pool *pool, Tally tally, unsigned stray_hints) {
    const Intent *intent = pool->intents[0];
    const Node *run = routine_node(match->routine, intent->node);
    Measure measure = measure_of(intent->cell.operation == OPERATION_STORE,
                                 intent->cell.space == space_index("local"));
    uint64_t sound = tally.sound, faulty = tally.faulty;
    const SiteClaim *culprit = tally.culprit;
    uint64_t others =
        is_private(intent) ? UNBOUNDED : run->most[measure] - MIN(pool->bytes, run->most[measure]);
    others += match->terms.leeway >= LEEWAY_SUNK ? run->sunk[measure] : 0;
    if (sound >= pool->needed && (faulty <= others || sound >= pool->bytes))
        return;
    bool may_have_left =
        (match->terms.leeway >= (run->sinking[measure] ? LEEWAY_SUNK : LEEWAY_MOVED) ||
         (run->sinking[measure] && stray_hints >> measure & 1)) &&
        !is_private(intent);
    /* If it became a scalar load, the faulty instructions are those of its neighbours. */
    bool may_be_scalar =
        intent->is_dispensable && match->terms.has_scalar_loads && others && sound >= pool->needed;
    if (culprit && !may_be_merged(match, pool, &tally, measure, others) && !may_have_left &&
        !may_be_scalar && sound + faulty >= pool->needed)
        match_report_breaches(match, intent, culprit);
    else if (!pool->claim_count && intent->cell.is_volatile && !run->block)
        match_report_vanished(match, intent, 0);
    else
        for (size_t i = 0; i < pool->count; i++)
            match_report_unchecked(match, pool->intents[i], culprit ? culprit->site : 0,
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
    for (uint32_t i = 0; i < match->reading.pairings->len; i++) {
        const Pairing *pairing = reading_pairing(&match->reading, i);
        const Node *node = pairing_node(match, pairing);
        uint32_t site = pairing_site(match, pairing);
        if (!pairing->is_alive || pairing->move != MOVE_MATCH || node->kind != NODE_RUN)
            continue;
        is_shared[site] |= takers[site] && takers[site]->block != node->block;
        takers[site] = node;
    }
    return is_shared;
}

/* Bit n: an instruction of measure n has cache bits, though it is read as plain in every way. */
static unsigned find_stray_hints(const Match *match, const GPtrArray *pooled) {
    g_autofree bool *has_pool = g_new0(bool, match->routine->nodes->len);
    g_autofree bool *is_plain = g_new0(bool, match->points.count);
    g_autofree bool *is_claimed = g_new0(bool, match->points.count);
    unsigned measures = 0;
    for (unsigned i = 0; i < pooled->len; i++)
        has_pool[((const Intent *)pooled->pdata[i])->node] = true;
    for (uint32_t i = 0; i < match->reading.pairings->len; i++) {
        const Pairing *pairing = reading_pairing(&match->reading, i);
        bool claims = has_pool[pairing->node] || pairing_intent(match, pairing);
        if (pairing->is_alive && pairing_takes_point(match, pairing))
            (claims ? is_claimed : is_plain)[pairing->point] = true;
    }
    for (uint32_t i = 0; i < match->points.count; i++) {
        const Point *point = &match->points.list[i];
        if (is_plain[i] && !is_claimed[i] && match->code.instructions[point->index].bits)
            measures |= 1U << point->measure;
    }
    return measures;
}

static GHashTable *pairings_by_run(const Match *match) {
    GHashTable *taken = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    for (uint32_t i = 0; i < match->reading.pairings->len; i++) {
        Pairing *pairing = reading_pairing(&match->reading, i);
        gpointer key = GUINT_TO_POINTER(pairing->node), list = NULL;
        if (!pairing->is_alive || pairing->move != MOVE_MATCH ||
            pairing_node(match, pairing)->kind != NODE_RUN)
            continue;
        g_hash_table_steal_extended(taken, key, NULL, &list);
        g_hash_table_insert(taken, key, g_slist_prepend(list, pairing));
    }
    return taken;
}

void judge_pools(Match *match) {
    g_autoptr(GPtrArray) pooled = g_ptr_array_new();
    for (uint32_t i = 0; i < match->routine->intents->len; i++) {
        Intent *intent = routine_intent(match->routine, i);
        if (intent->is_pooled && !asks_nothing(match, intent))
            g_ptr_array_add(pooled, intent);
    }
    if (!pooled->len)
        return;
    g_ptr_array_sort(pooled, compare_intents);
    g_autoptr(GHashTable) taken = pairings_by_run(match);
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(SiteClaim));
    g_autoptr(GArray) pools = g_array_new(FALSE, FALSE, sizeof(Pool));
    const Intent **intents = (const Intent **)pooled->pdata;
    for (size_t i = 0; i < pooled->len;) {
        Pool pool = {intents + i, .first_claim = claims->len};
        for (; i < pooled->len && !compare_intents(pool.intents, intents + i); i++, pool.count++) {
            pool.bytes += intents[i]->bytes;
            pool.needed += intents[i]->is_dispensable ? 0 : intents[i]->least_bytes;
            pool.vanishing += intents[i]->may_vanish ? intents[i]->bytes : 0;
            pool.has_neighbour |= intents[i]->has_neighbour;
            pool.widest = MAX(pool.widest, intents[i]->bytes);
        }
        add_claims(match, pool.intents[0], taken, claims);
        pool.claim_count = claims->len - pool.first_claim;
        g_array_append_val(pools, pool);
    }
    obligations_judge(&match->graph, match->roles, match->profile, (SiteClaim *)claims->data,
                      claims->len);
    g_autofree bool *is_shared = find_shared(match);
    unsigned stray_hints = find_stray_hints(match, pooled);
    for (unsigned i = 0; i < pools->len; i++) {
        const Pool *pool = &g_array_index(pools, Pool, i);
        judge_pool(
            match, pool,
            tally_claims(match, pool, (SiteClaim *)claims->data + pool->first_claim, is_shared),
            stray_hints);
    }
    for (unsigned i = 0; i < claims->len; i++)
        g_free(g_array_index(claims, SiteClaim, i).breaches);
}
