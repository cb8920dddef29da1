#include "match/match.h"

enum { MOST_PRUNING_ROUNDS = 8, NO_OWNER = -1, MANY_OWNERS = -2 };

bool pairing_takes_point(const Match *match, const Pairing *pairing) {
    return pairing_has_place(pairing) && pairing_node(match, pairing)->kind != NODE_FENCE;
}

static void note_owner(int64_t *owner, uint32_t candidate) {
    *owner = *owner == NO_OWNER || *owner == candidate ? (int64_t)candidate : MANY_OWNERS;
}

static uint64_t most_of(const Match *match, Measure measure) {
    uint64_t most = 0;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++)
        most += routine_node(match->routine, i)->most[measure];
    return most;
}

/* Where the totals agree, nothing was merged or repeated. Then an instruction that is an
 * operation's only choice is nobody else's, and an operation that is an instruction's only choice
 * has no other. Gives the pairings that this cuts. */
static void cut_rivals(Match *match, const bool *is_even, GPtrArray *cut) {
    const Reading *reading = &match->reading;
    uint32_t node_count = match->routine->nodes->len, point_count = match->points.count;
    g_autofree int64_t *all = g_new(int64_t, 2 * (size_t)(node_count + point_count));
    int64_t *point_of = all, *node_of = point_of + node_count;
    int64_t *forced_point = node_of + point_count, *forced_node = forced_point + node_count;
    memset(all, NO_OWNER, 2 * (size_t)(node_count + point_count) * sizeof *all);
    for (unsigned pass = 0; pass < 3; pass++)
        for (uint32_t i = 0; i < reading->pairings->len; i++) {
            Pairing *pairing = reading_pairing(reading, i);
            const Point *point = &match->points.list[pairing->point];
            const Node *node = pairing_node(match, pairing);
            if (!pairing->is_alive || !pairing_takes_point(match, pairing))
                continue;
            bool is_single = node->kind != NODE_RUN && node->least[point->measure] &&
                             node->most[point->measure] == point->amount;
            if (pass == 0) {
                note_owner(&point_of[pairing->node], pairing->point);
                note_owner(&node_of[pairing->point], pairing->node);
            } else if (pass == 1 && is_single && is_even[point->measure]) {
                if (point_of[pairing->node] >= 0)
                    note_owner(&forced_node[pairing->point], pairing->node);
                if (node_of[pairing->point] >= 0 && !point->is_optional)
                    note_owner(&forced_point[pairing->node], pairing->point);
            } else if (pass == 2 && ((forced_node[pairing->point] >= 0 &&
                                      forced_node[pairing->point] != pairing->node) ||
                                     (forced_point[pairing->node] >= 0 &&
                                      forced_point[pairing->node] != pairing->point))) {
                pairing->is_cut = true;
                g_ptr_array_add(cut, pairing);
            }
        }
}

static void prune(Match *match) {
    bool is_even[MEASURE_COUNT];
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        is_even[measure] =
            !match->is_short[measure] && match->points.totals[measure] <= most_of(match, measure);
    for (unsigned round = 0; round < MOST_PRUNING_ROUNDS; round++) {
        g_autoptr(GPtrArray) cut = g_ptr_array_new();
        cut_rivals(match, is_even, cut);
        if (cut->len && reading_solve(&match->reading))
            continue;
        for (unsigned i = 0; i < cut->len; i++)
            ((Pairing *)cut->pdata[i])->is_cut = false;
        return;
    }
}

/* The band only saves time and doubt, and a repeated block can fall outside it. */
static bool try_terms(Match *match, Leeway leeway, bool may_lose) {
    match->terms.leeway = leeway;
    match->terms.may_lose = may_lose;
    unsigned attempts = match->terms.keeps_to_trials ? 1 : 2;
    for (unsigned attempt = 0; attempt < attempts && !match->reading.is_too_large; attempt++) {
        match->terms.by_band = !attempt;
        reading_clear(&match->reading);
        match->reading = reading_explore(match->routine, &match->points, &match->terms);
        if (!match->reading.is_too_large && reading_solve(&match->reading))
            return true;
    }
    /* Moves, and the lack of a band, multiply the readings; other terms may still leave few. */
    match->reading.is_too_large &= match->terms.by_band && !terms_allow_moves(&match->terms);
    return false;
}

static bool try_each_leeway(Match *match) {
    /* A merged instruction bears the line of only one of its operations. */
    bool may_lose = !match->terms.by_line;
    match->terms.by_address = match->points.has_addresses;
    for (Leeway leeway = 0; match->terms.by_address && leeway < LEEWAY_LOADS; leeway++)
        if (try_terms(match, leeway, false))
            return true;
    match->terms.by_address = false;
    for (Leeway leeway = 0; leeway < LEEWAY_ANY; leeway++)
        if ((leeway != LEEWAY_FLOATING || match->routine->floating_bytes) &&
            try_terms(match, leeway, false))
            return true;
    return (may_lose &&
            (try_terms(match, LEEWAY_NONE, true) || try_terms(match, LEEWAY_SUNK, true))) ||
           try_terms(match, LEEWAY_ANY, false) || (may_lose && try_terms(match, LEEWAY_ANY, true));
}

bool match_allow_move(Match *match) {
    if (!try_terms(match, LEEWAY_MOVED, false))
        return false;
    prune(match);
    return true;
}

const char *match_find(Match *match) {
    Terms *terms = &match->terms;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        match->is_short[measure] = is_short_of(match->routine, &match->points, measure);
        match->lacks_some[measure] = match->points.totals[measure] < most_of(match, measure);
    }
    terms->by_address = match->points.has_addresses;
    terms->by_line = match->points.has_lines;
    terms->by_trial = match->points.has_trials;
    terms->by_form = true;
    /* A quick first try. It could miss the place of a fence, which no instruction pins down. */
    terms->keeps_to_trials = terms->by_trial && !match->points.has_fences;
    bool is_found = terms->keeps_to_trials && try_terms(match, LEEWAY_NONE, false);
    terms->keeps_to_trials = false;
    while (!is_found && !try_each_leeway(match)) {
        if (match->reading.is_too_large)
            return "the code can be read as the IR in too many ways";
        if (!terms->by_form)
            return "the code of its function does not follow the IR";
        if (terms->by_line)
            terms->by_line = false;
        else if (terms->by_trial)
            terms->by_trial = false;
        else
            terms->by_form = false;
    }
    prune(match);
    return NULL;
}
