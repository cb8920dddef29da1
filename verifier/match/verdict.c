/* Judges the operations that keep their places. An error is a fault under every reading. An access
 * passes only if each instruction that it can be is sound; a fence, if it has one sound place. */
#include "match/verdict.h"

/* How many faults are told apart by solving the reading again. */
enum { MOST_ROUNDS = 24 };

static void judge_claims(Judge *judge) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < judge->reading->pairings->len; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        NodeKind kind = pairing_node(match, pairing)->kind;
        judge->claim_numbers[i] = NO_CLAIM;
        judge->was_alive[i] = pairing->is_alive;
        if (!pairing->is_alive || !pairing_has_place(pairing) ||
            (kind != NODE_ACCESS && kind != NODE_FENCE))
            continue;
        const Intent *intent = pairing_intent(match, pairing);
        uint32_t site = pairing_site(match, pairing);
        const Cell *cell = match_cell(match, intent, site);
        if (!cell) {
            match_report_unchecked(match, intent, site, why_no_sequence(intent));
            continue;
        }
        judge->claim_numbers[i] = (int32_t)judge->claims->len;
        SiteClaim claim = match_claim(match, cell, site);
        g_array_append_val(judge->claims, claim);
    }
    obligations_judge(&match->graph, match->roles, match->profile, (SiteClaim *)judge->claims->data,
                      judge->claims->len);
}

static uint8_t faults_of(const Judge *judge, uint32_t pairing) {
    return reading_pairing(judge->reading, pairing)->faults;
}

/* How unlikely it is that a pairing is what was meant; 0 if it is sound. Lost waits are likelier
 * than an access that crossed, and that is likelier than a lost cache operation. */
static uint8_t weigh(const Pairing *pairing, const SiteClaim *claim) {
    enum { WAIT = 1, MOVED = 3, HOISTED = 4, CACHE_OPERATION = 5 };
    const Breaches *breaches = claim ? claim->breaches : NULL;
    uint8_t weight = pairing->move == MOVE_HOIST   ? HOISTED
                     : pairing->move != MOVE_MATCH ? MOVED
                                                   : claim && claim->is_undecided;
    for (unsigned i = 0; breaches && i < breaches->count; i++)
        weight += breaches->list[i].step->action == ACTION_WAIT ? WAIT : CACHE_OPERATION;
    return weight + (breaches && pairing->move == MOVE_MATCH && !pairing->is_still ? MOVED : 0);
}

static void count_faults(Judge *judge) {
    for (uint32_t i = 0; i < judge->reading->pairings->len; i++) {
        Pairing *pairing = reading_pairing(judge->reading, i);
        const SiteClaim *claim = judge_claim(judge, i);
        Standing *standing = &judge->standings[pairing->node];
        if (!pairing->is_alive)
            continue;
        standing->choices++;
        pairing->faults = weigh(pairing, claim);
        if (standing->best == NO_PAIRING || pairing->faults <= faults_of(judge, standing->best))
            standing->best = i;
        if (standing->worst == NO_PAIRING || pairing->faults > faults_of(judge, standing->worst))
            standing->worst = i;
    }
}

static bool is_faulty(const Judge *judge, uint32_t number) {
    const Pairing *pairing = reading_pairing(judge->reading, number);
    return judge->was_alive[number] && pairing->faults &&
           !judge->standings[pairing->node].is_blamed;
}

/* Cuts the faulty pairings of the moves from `first` to `last`, and says whether there are any. */
static bool cut_faulty(Judge *judge, Move first, Move last) {
    bool any = false;
    for (uint32_t i = 0; i < judge->reading->pairings->len; i++) {
        Pairing *pairing = reading_pairing(judge->reading, i);
        bool is_in_turn = pairing->move >= first && pairing->move <= last;
        pairing->is_alive = judge->was_alive[i];
        pairing->is_cut = !judge->was_alive[i] || (is_in_turn && is_faulty(judge, i));
        any |= judge->was_alive[i] && pairing->is_cut;
    }
    return any;
}

/* An instruction that only faulty readings explain shows a fault too, as in one of two arms that
 * are alike. Gives the faulty pairing nearest to such an instruction, or NO_PAIRING. */
static uint32_t find_orphaning_fault(const Judge *judge) {
    const Match *match = judge->match;
    uint32_t count = judge->reading->pairings->len, nearest = NO_PAIRING;
    g_autofree bool *is_taken = g_new0(bool, match->points.count);
    const Pairing *orphan = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        is_taken[pairing->point] |= pairing->is_alive && pairing_takes_point(match, pairing);
    }
    for (uint32_t i = 0; i < count && !match->routine->has_dead_arms; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        if (judge->was_alive[i] && pairing_takes_point(match, pairing) &&
            !is_taken[pairing->point] && !match->points.list[pairing->point].is_optional &&
            (!orphan || (pairing->point == orphan->point && pairing->faults < orphan->faults)))
            orphan = pairing;
    }
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; orphan && i < count; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        uint64_t distance = (uint64_t)ABS((int64_t)pairing->node - orphan->node) << 40 |
                            (uint64_t)pairing->faults << 32 |
                            ABS((int64_t)pairing->point - orphan->point);
        if (judge->was_alive[i] && pairing->is_cut && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

/* Blames faults until a reading is left that has no other. False if there are too many to tell. */
static bool blame_unavoidable(Judge *judge, Move first, Move last) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        if (!cut_faulty(judge, first, last))
            return true;
        bool has_reading = reading_solve(judge->reading);
        uint32_t cause = has_reading ? find_orphaning_fault(judge) : judge->reading->cause;
        if (cause == NO_PAIRING)
            return has_reading;
        verdict_blame(judge, cause);
    }
    return false;
}

void judge_ordered(Match *match) {
    uint32_t pairing_count = match->reading.pairings->len, node_count = match->routine->nodes->len;
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(SiteClaim));
    g_autofree int32_t *claim_numbers = g_new0(int32_t, pairing_count + 1);
    g_autofree bool *was_alive = g_new0(bool, pairing_count + 1);
    g_autofree Standing *standings = g_new(Standing, node_count);
    Judge judge = {match, &match->reading, claims, claim_numbers, was_alive, standings};
    for (uint32_t i = 0; i < node_count; i++)
        standings[i] = (Standing){NO_PAIRING, NO_PAIRING, 0, false};
    judge_claims(&judge);
    count_faults(&judge);
    for (uint32_t i = 0; i < node_count; i++)
        if (standings[i].best != NO_PAIRING && faults_of(&judge, standings[i].best) &&
            routine_node(match->routine, i)->kind != NODE_RUN &&
            !routine_node(match->routine, i)->is_optional)
            verdict_blame(&judge, standings[i].best);
    bool is_settled = blame_unavoidable(&judge, MOVE_MATCH, MOVE_LOSE);
    blame_unavoidable(&judge, MOVE_SCALAR, MOVE_SCALAR);
    verdict_doubt(&judge, is_settled);
    for (unsigned i = 0; i < claims->len; i++)
        g_free(g_array_index(claims, SiteClaim, i).breaches);
}
