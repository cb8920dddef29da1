/* Judges the operations that keep their places, by cutting the faulty pairings and solving again.
 * An error is a fault under every alignment. An access passes only if each instruction that it can
 * be is sound; a fence, if it has one sound place.
 *
 *     IR: store release     code: a: wait, store     If it can be a alone, it passes; b alone,
 *                                 b: store           it is an error; either, it is unchecked.
 */
#include "match/verdict.h"

/* How many faults are told apart by solving the simulation again. */
enum { MOST_ROUNDS = 24 };

static void judge_obligations(Judge *judge) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < judge->product->pairings->len; i++) {
        const NodePairing *pairing = product_pairing(judge->product, i);
        NodeKind kind = pairing_node(match, pairing)->kind;
        judge->obligation_numbers[i] = NO_OBLIGATION;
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
        judge->obligation_numbers[i] = (int32_t)judge->obligations->len;
        Obligation obligation = match_obligation(match, cell, site);
        g_array_append_val(judge->obligations, obligation);
    }
    obligations_judge(&match->graph, match->roles, match->profile,
                      (Obligation *)judge->obligations->data, judge->obligations->len);
}

static uint8_t faults_of(const Judge *judge, uint32_t pairing) {
    return product_pairing(judge->product, pairing)->faults;
}

/* How unlikely it is that a pairing is what was meant; 0 if it is sound. Lost waits are likelier
 * than an access that crossed, and that is likelier than a lost cache operation. */
static uint8_t weigh(const NodePairing *pairing, const Obligation *obligation) {
    enum { WAIT = 1, MOVED = 3, HOISTED = 4, CACHE_OPERATION = 5 };
    const Breaches *breaches = obligation ? obligation->breaches : NULL;
    uint8_t weight = pairing->move == MOVE_HOIST   ? HOISTED
                     : pairing->move != MOVE_MATCH ? MOVED
                                                   : obligation && obligation->is_undecided;
    for (unsigned i = 0; breaches && i < breaches->count; i++)
        weight += breaches->list[i].step->action == ACTION_WAIT ? WAIT : CACHE_OPERATION;
    return weight + (breaches && pairing->move == MOVE_MATCH && !pairing->is_balanced ? MOVED : 0);
}

static void count_faults(Judge *judge) {
    for (uint32_t i = 0; i < judge->product->pairings->len; i++) {
        NodePairing *pairing = product_pairing(judge->product, i);
        const Obligation *obligation = judge_obligation(judge, i);
        Ranking *ranking = &judge->rankings[pairing->node];
        if (!pairing->is_alive)
            continue;
        ranking->choices++;
        pairing->faults = weigh(pairing, obligation);
        if (ranking->best == NO_PAIRING || pairing->faults <= faults_of(judge, ranking->best))
            ranking->best = i;
        if (ranking->worst == NO_PAIRING || pairing->faults > faults_of(judge, ranking->worst))
            ranking->worst = i;
    }
}

static bool is_faulty(const Judge *judge, uint32_t number) {
    const NodePairing *pairing = product_pairing(judge->product, number);
    return judge->was_alive[number] && pairing->faults && !judge->rankings[pairing->node].is_blamed;
}

/* Cuts the faulty pairings of the moves from `first` to `last`, and says whether there are any. */
static bool cut_faulty(Judge *judge, Move first, Move last) {
    bool any = false;
    for (uint32_t i = 0; i < judge->product->pairings->len; i++) {
        NodePairing *pairing = product_pairing(judge->product, i);
        bool is_in_turn = pairing->move >= first && pairing->move <= last;
        pairing->is_alive = judge->was_alive[i];
        pairing->is_cut = !judge->was_alive[i] || (is_in_turn && is_faulty(judge, i));
        any |= judge->was_alive[i] && pairing->is_cut;
    }
    return any;
}

/* An instruction that only faulty alignments explain shows a fault too, as in one of two arms that
 * are alike. Gives the faulty pairing nearest to such an instruction, or NO_PAIRING. */
static uint32_t find_orphaning_fault(const Judge *judge) {
    const Match *match = judge->match;
    uint32_t count = judge->product->pairings->len, nearest = NO_PAIRING;
    g_autofree bool *is_taken = g_new0(bool, match->events.count);
    const NodePairing *orphan = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const NodePairing *pairing = product_pairing(judge->product, i);
        is_taken[pairing->event] |= pairing->is_alive && pairing_takes_event(match, pairing);
    }
    for (uint32_t i = 0; i < count && !match->routine->has_dead_arms; i++) {
        const NodePairing *pairing = product_pairing(judge->product, i);
        if (judge->was_alive[i] && pairing_takes_event(match, pairing) &&
            !is_taken[pairing->event] && !match->events.list[pairing->event].is_optional &&
            (!orphan || (pairing->event == orphan->event && pairing->faults < orphan->faults)))
            orphan = pairing;
    }
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; orphan && i < count; i++) {
        const NodePairing *pairing = product_pairing(judge->product, i);
        uint64_t distance = (uint64_t)ABS((int64_t)pairing->node - orphan->node) << 40 |
                            (uint64_t)pairing->faults << 32 |
                            ABS((int64_t)pairing->event - orphan->event);
        if (judge->was_alive[i] && pairing->is_cut && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

/* Blames faults until an alignment is left that has no other. False if there are too many to tell.
 */
static bool blame_unavoidable(Judge *judge, Move first, Move last) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        if (!cut_faulty(judge, first, last))
            return true;
        bool has_alignment = product_simulate(judge->product);
        uint32_t cause = has_alignment ? find_orphaning_fault(judge) : judge->product->cause;
        if (cause == NO_PAIRING)
            return has_alignment;
        verdict_blame(judge, cause);
    }
    return false;
}

void judge_ordered(Match *match) {
    uint32_t pairing_count = match->product.pairings->len, node_count = match->routine->nodes->len;
    g_autoptr(GArray) obligations = g_array_new(FALSE, FALSE, sizeof(Obligation));
    g_autofree int32_t *obligation_numbers = g_new0(int32_t, pairing_count + 1);
    g_autofree bool *was_alive = g_new0(bool, pairing_count + 1);
    g_autofree Ranking *rankings = g_new(Ranking, node_count);
    Judge judge = {match, &match->product, obligations, obligation_numbers, was_alive, rankings};
    for (uint32_t i = 0; i < node_count; i++)
        rankings[i] = (Ranking){NO_PAIRING, NO_PAIRING, 0, false};
    judge_obligations(&judge);
    count_faults(&judge);
    for (uint32_t i = 0; i < node_count; i++)
        if (rankings[i].best != NO_PAIRING && faults_of(&judge, rankings[i].best) &&
            routine_node(match->routine, i)->kind != NODE_SEGMENT &&
            !routine_node(match->routine, i)->is_optional)
            verdict_blame(&judge, rankings[i].best);
    bool is_settled = blame_unavoidable(&judge, MOVE_MATCH, MOVE_LOSE);
    blame_unavoidable(&judge, MOVE_SCALAR, MOVE_SCALAR);
    verdict_doubt(&judge, is_settled);
    for (unsigned i = 0; i < obligations->len; i++)
        g_free(g_array_index(obligations, Obligation, i).breaches);
}
