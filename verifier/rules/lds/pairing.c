#include "rules/lds/pairing.h"

#include "flow/solver.h"

/* Arrivals are numbered from 1, and a set has a bit for each. */
enum { FUNCTION_END = 0, WORD_BITS = 64, WORK_PER_WORD = 32, WORK_PER_PAIR = 256 };

typedef struct Pair {
    uint32_t first, second;
} Pair;

typedef struct Matcher {
    const Cfg *graph;
    GArray *arrivals;              /* of Site, by number */
    const uint32_t *first_arrival; /* by block, or 0 */
    size_t words;                  /* in a set */
    /* Sets: what can come next from the start of each block; then by arrival, what comes next
     * after it, and what it pairs with. */
    uint64_t *next, *after, *paired;
    GArray *pairs;
    Budget *budget;
} Matcher;

static gpointer key_of(Site site) {
    return GSIZE_TO_POINTER((uint64_t)site.block << 32 | site.index);
}

static Site arrival_at(const Matcher *matcher, uint32_t number) {
    return g_array_index(matcher->arrivals, Site, number);
}

static uint64_t *set_at(const Matcher *matcher, uint64_t *sets, size_t index) {
    return sets + index * matcher->words;
}

static void add_member(uint64_t *set, uint32_t number) {
    set[number / WORD_BITS] |= (uint64_t)1 << number % WORD_BITS;
}

static bool unite(void *context, void *state, const void *incoming) {
    const Matcher *matcher = context;
    uint64_t *set = state, added = 0;
    for (size_t i = 0; i < matcher->words; i++) {
        added |= ((const uint64_t *)incoming)[i] & ~set[i];
        set[i] |= ((const uint64_t *)incoming)[i];
    }
    budget_spend(matcher->budget, matcher->words);
    return added;
}

static void pass_arrivals(void *context, void *state, const Block *block, bool settled) {
    Matcher *matcher = context;
    uint32_t id = block - matcher->graph->blocks, first = matcher->first_arrival[id], end = first;
    size_t size = matcher->words * sizeof(uint64_t);
    while (end && end < matcher->arrivals->len && arrival_at(matcher, end).block == id)
        end++;
    while (end-- > first) {
        memcpy(set_at(matcher, matcher->after, end), state, size);
        add_member(memset(state, 0, size), end);
        budget_spend(matcher->budget, matcher->words);
    }
    if (settled)
        memcpy(set_at(matcher, matcher->next, id), state, size);
}

static void find_next(Matcher *matcher) {
    Analysis analysis = {matcher->words * sizeof(uint64_t), pass_arrivals, unite,
                         .direction = BACKWARD};
    g_autoptr(Solver) solver = solver_new(matcher->graph, &analysis, matcher);
    g_autofree uint64_t *seed = g_new0(uint64_t, matcher->words);
    for (uint32_t id = 0; id < matcher->graph->block_count; id++) {
        const uint32_t *successors = matcher->graph->blocks[id].successors;
        seed[0] = (successors[0] == NO_BLOCK && successors[1] == NO_BLOCK) << FUNCTION_END;
        solver_seed(solver, id, seed);
    }
    solver_run(solver, matcher->budget);
    solver_settle(solver);
}

static void pair_with(Matcher *matcher, uint32_t first, const uint64_t *seconds) {
    uint64_t *paired = set_at(matcher, matcher->paired, first);
    for (size_t i = 0; i < matcher->words; i++) {
        for (uint64_t fresh = seconds[i] & ~paired[i]; fresh; fresh &= fresh - 1) {
            Pair pair = {first, i * WORD_BITS + __builtin_ctzll(fresh)};
            if (pair.second != FUNCTION_END && pair.second != first)
                g_array_append_val(matcher->pairs, pair);
            budget_spend(matcher->budget, WORK_PER_PAIR);
        }
        paired[i] |= seconds[i];
    }
    budget_spend(matcher->budget, matcher->words);
}

static void pair_sets(Matcher *matcher, const uint64_t *firsts, const uint64_t *seconds) {
    for (size_t i = 0; i < matcher->words; i++)
        for (uint64_t left = firsts[i]; left && budget_lasts(matcher->budget); left &= left - 1)
            if (i * WORD_BITS + __builtin_ctzll(left) != FUNCTION_END)
                pair_with(matcher, i * WORD_BITS + __builtin_ctzll(left), seconds);
    budget_spend(matcher->budget, matcher->words);
}

/* Where both ways lead to the same barriers, a later branch chooses among them. */
static bool pair_arms(Matcher *matcher, uint32_t id) {
    const uint32_t *successors = matcher->graph->blocks[id].successors;
    const uint64_t *taken = set_at(matcher, matcher->next, successors[0]);
    const uint64_t *other = set_at(matcher, matcher->next, successors[1]);
    if (!memcmp(taken, other, matcher->words * sizeof *taken))
        return false;
    pair_sets(matcher, taken, other);
    pair_sets(matcher, other, taken);
    return true;
}

static void add_partner(BarrierPairing *pairing, Site arrival, Site partner) {
    GArray *partners = g_hash_table_lookup(pairing->partners, key_of(arrival));
    if (!partners) {
        partners = g_array_new(FALSE, FALSE, sizeof(Site));
        g_hash_table_insert(pairing->partners, key_of(arrival), partners);
    }
    g_array_append_val(partners, partner);
}

static void match(Matcher *matcher, const Addresses *addresses, BarrierPairing *pairing) {
    find_next(matcher);
    for (uint32_t id = 0; id < matcher->graph->block_count; id++)
        if (addresses_diverge(addresses, id))
            pairing->diverges |= pair_arms(matcher, id);
    /* Waves that are out of step go on from barrier to barrier, each on its own path. */
    for (unsigned i = 0; i < matcher->pairs->len && budget_lasts(matcher->budget); i++) {
        Pair pair = g_array_index(matcher->pairs, Pair, i);
        add_partner(pairing, arrival_at(matcher, pair.first), arrival_at(matcher, pair.second));
        pair_sets(matcher, set_at(matcher, matcher->after, pair.first),
                  set_at(matcher, matcher->after, pair.second));
    }
}

/* Settles most code with no sets: after each branch at which waves part, the two ways join before
 * any barrier. */
static bool reconverges(const Addresses *addresses, const uint32_t *first_arrival) {
    const Cfg *graph = addresses->graph;
    /* By block: one from which the same barriers come next, or NO_BLOCK for the function's end. */
    g_autofree uint32_t *alike = g_new(uint32_t, graph->block_count);
    for (uint32_t id = graph->block_count; id-- > 0;) {
        const uint32_t *successors = graph->blocks[id].successors;
        uint32_t ways[2];
        for (unsigned k = 0; k < 2; k++) {
            uint32_t next = successors[successors[k] == NO_BLOCK ? 1 - k : k];
            ways[k] = next > id && next != NO_BLOCK ? alike[next] : next;
        }
        if (ways[0] != ways[1] && addresses_diverge(addresses, id))
            return false;
        alike[id] = first_arrival[id] || ways[0] != ways[1] ? id : ways[0];
    }
    return true;
}

BarrierPairing pairing_find(const Addresses *addresses, Effect arrival) {
    const Cfg *graph = addresses->graph;
    BarrierPairing pairing = {
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), false, true};
    g_autoptr(GArray) arrivals = g_array_new(FALSE, TRUE, sizeof(Site));
    g_array_set_size(arrivals, 1);
    g_autofree uint32_t *first_arrival = g_new0(uint32_t, graph->block_count);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (Site site = {id, graph->blocks[id].first}; site.index < graph->blocks[id].end;
             site.index++)
            if (class_at(graph->code, site.index)->effect == arrival) {
                first_arrival[id] = first_arrival[id] ? first_arrival[id] : arrivals->len;
                g_array_append_val(arrivals, site);
            }
    if (reconverges(addresses, first_arrival))
        return pairing;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    /* It has a budget of its own, so that the hazards on each wave's own path are found anyway. */
    Budget budget = budget_for(graph->code);
    Matcher matcher = {graph,          arrivals,
                       first_arrival,  arrivals->len / WORD_BITS + 1,
                       .pairs = pairs, .budget = &budget};
    size_t set_count = graph->block_count + 2 * (size_t)arrivals->len;
    if (budget_spend(&budget, set_count * matcher.words * WORK_PER_WORD)) {
        g_autofree uint64_t *sets = g_new0(uint64_t, set_count * matcher.words);
        matcher.next = sets;
        matcher.after = set_at(&matcher, sets, graph->block_count);
        matcher.paired = set_at(&matcher, matcher.after, arrivals->len);
        match(&matcher, addresses, &pairing);
    }
    pairing.is_whole = budget_lasts(&budget);
    return pairing;
}

void pairing_clear(BarrierPairing *pairing) {
    g_clear_pointer(&pairing->partners, g_hash_table_unref);
}

const GArray *pairing_partners(const BarrierPairing *pairing, Site arrival) {
    return g_hash_table_lookup(pairing->partners, key_of(arrival));
}
