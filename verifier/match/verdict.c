/* Judges the operations that keep their places, by cutting the faulty pairings and solving again.
 * An error is a fault under every alignment. An access passes only if each instruction that it can
 * be is sound; a fence, if it has one sound place.
 *
 *     IR: store release     code: a: wait, store     If it can be a alone, it passes; b alone,
 *                                 b: store           it is an error; either, it is unchecked.
 */
#include "flow/loops.h"
#include "match/match.h"

/* How many faults are told apart by solving the simulation again. */
enum { MOST_ROUNDS = 24 };

/* How many updates are judged again, one by one. It keeps the time linear. */
enum { MOST_RETRIED = 256 };

/* In a virtual set, the fence of an update may stand before its whole loop of compare-exchange, and
 * before the load that starts that. Those are its own accesses, which the fence need not follow. */
static bool holds_as_loop(const Match *match, const NodePairing *pairing, Obligation obligation) {
    uint32_t at = pairing->event, block = cfg_block_of(&match->graph, obligation.site);
    uint32_t loop = cfg_loop_of(&match->graph, block);
    while (at && (at == pairing->event || match->events.list[at].effect == EFFECT_OTHER))
        at--;
    uint32_t load = match->events.list[at].index;
    if (match->events.list[at].effect != EFFECT_LOAD ||
        cfg_loop_holds(&match->graph, loop, cfg_block_of(&match->graph, load)))
        return false;
    uint8_t *roles = match->prover.roles, own = roles[obligation.site], first = roles[load];
    roles[obligation.site] = roles[load] = ROLE_UNSHARED;
    obligation.breaches = NULL;
    bool holds = obligation_holds(&match->prover, obligation);
    roles[obligation.site] = own;
    roles[load] = first;
    return holds;
}

/* A new array, into which the pairings point. */
static GArray *judge_obligations(Match *match) {
    GArray *obligations = obligations_new();
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    FOR_EACH(NodePairing, pairing, match->product.pairings) {
        NodeKind kind = pairing_node(match, pairing)->kind;
        const Intent *intent = pairing_intent(match, pairing);
        pairing->was_alive = pairing->is_alive;
        if (!pairing->is_alive || !pairing_has_place(pairing) ||
            (kind != NODE_ACCESS && kind != NODE_FENCE) || !is_judged(match, intent) ||
            intent_only_states(intent))
            continue;
        if (match_add_obligation(match, intent, pairing_site(match, pairing), obligations))
            g_ptr_array_add(owners, pairing);
        else
            pairing_doubt(match, pairing, why_no_sequence(intent));
    }
    obligations_judge(&match->prover, obligations);
    for (unsigned i = 0, retried = 0; i < owners->len; i++) {
        NodePairing *pairing = owners->pdata[i];
        Obligation *obligation = &g_array_index(obligations, Obligation, i);
        pairing->obligation = obligation;
        if (!obligation->breaches || !match->events.is_virtual ||
            cell_effect(obligation->cell) != EFFECT_ATOMIC ||
            cfg_loop_of(&match->graph, cfg_block_of(&match->graph, obligation->site)) == NO_BLOCK)
            continue;
        obligation->is_undecided = ++retried > MOST_RETRIED;
        if (obligation->is_undecided || holds_as_loop(match, pairing, *obligation))
            g_clear_pointer(&obligation->breaches, g_free);
    }
    return obligations;
}

/* How unlikely it is that a pairing is what was meant; 0 if it is sound. Lost waits and storage
 * classes are likelier than an access that crossed, and that is likelier than a lost cache
 * operation. */
static uint8_t weigh(const Match *match, const NodePairing *pairing) {
    enum { WAIT = 1, MOVED = 3, HOISTED = 4, CACHE_OPERATION = 5 };
    const Obligation *obligation = pairing->obligation;
    const Breaches *breaches = obligation ? obligation->breaches : NULL;
    uint8_t weight = pairing->move == MOVE_HOIST   ? HOISTED
                     : pairing->move != MOVE_MATCH ? MOVED
                                                   : obligation && obligation->is_undecided;
    weight += barrier_likeness(match, pairing) == DIFFERENT ? CACHE_OPERATION : 0;
    for (unsigned i = 0; breaches && i < breaches->count; i++)
        weight += breaches->list[i].step->action == ACTION_WAIT ||
                          breaches->list[i].rule == RULE_UNFENCED_STORAGE
                      ? WAIT
                      : CACHE_OPERATION;
    return weight + (breaches && pairing->move == MOVE_MATCH && !pairing->is_balanced ? MOVED : 0);
}

static void count_faults(Match *match) {
    FOR_EACH(NodePairing, pairing, match->product.pairings) {
        Ranking *ranking = &match->rankings[pairing->node];
        if (!pairing->is_alive)
            continue;
        ranking->choices++;
        pairing->faults = weigh(match, pairing);
        if (!ranking->best || pairing->faults <= ranking->best->faults)
            ranking->best = pairing;
        if (!ranking->worst || pairing->faults > ranking->worst->faults)
            ranking->worst = pairing;
    }
}

/* Cuts the faulty pairings of the moves from `first` to `last`, and says whether there are any. */
static bool cut_faulty(Match *match, Move first, Move last) {
    bool any = false;
    FOR_EACH(NodePairing, pairing, match->product.pairings) {
        bool is_faulty = pairing->faults && !match->rankings[pairing->node].is_blamed;
        pairing->is_alive = pairing->was_alive;
        pairing->is_cut =
            !pairing->was_alive || (is_faulty && pairing->move >= first && pairing->move <= last);
        any |= pairing->was_alive && pairing->is_cut;
    }
    return any;
}

/* An instruction that only faulty alignments explain shows a fault too, as in one of two arms that
 * are alike. Gives the faulty pairing nearest to such an instruction, or NULL. */
static const NodePairing *find_orphaning_fault(const Match *match) {
    if (match->routine->has_dead_arms)
        return NULL;
    g_autofree bool *is_taken = g_new0(bool, match->events.count);
    const NodePairing *orphan = NULL, *nearest = NULL;
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        is_taken[pairing->event] |= pairing->is_alive && pairing_takes_event(match, pairing);
    }
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        if (pairing->was_alive && pairing_takes_event(match, pairing) &&
            !is_taken[pairing->event] &&
            !event_may_be_left(&match->constraints, &match->events.list[pairing->event]) &&
            (!orphan || (pairing->event == orphan->event && pairing->faults < orphan->faults)))
            orphan = pairing;
    }
    if (!orphan)
        return NULL;
    uint64_t least = UINT64_MAX;
    FOR_EACH(const NodePairing, pairing, match->product.pairings) {
        uint64_t distance = (uint64_t)ABS((int64_t)pairing->node - orphan->node) << 40 |
                            (uint64_t)pairing->faults << 32 |
                            ABS((int64_t)pairing->event - orphan->event);
        if (pairing->was_alive && pairing->is_cut && distance < least) {
            least = distance;
            nearest = pairing;
        }
    }
    return nearest;
}

/* Blames faults until an alignment is left that has no other. False if there are too many to tell.
 */
static bool blame_unavoidable(Match *match, Move first, Move last) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        if (!cut_faulty(match, first, last))
            return true;
        bool has_alignment = product_simulate(&match->product);
        const NodePairing *cause =
            has_alignment ? find_orphaning_fault(match) : match->product.cause;
        if (!cause)
            return has_alignment;
        verdict_blame(match, cause);
    }
    return false;
}

void judge_ordered(Match *match) {
    uint32_t node_count = match->routine->nodes->len;
    g_autofree Ranking *rankings = match->rankings = g_new0(Ranking, node_count);
    g_autoptr(GArray) obligations G_GNUC_UNUSED = judge_obligations(match);
    count_faults(match);
    for (uint32_t i = 0; i < node_count; i++)
        if (rankings[i].best && rankings[i].best->faults &&
            routine_node(match->routine, i)->kind != NODE_SEGMENT &&
            !routine_node(match->routine, i)->is_optional)
            verdict_blame(match, rankings[i].best);
    bool is_settled = blame_unavoidable(match, MOVE_MATCH, MOVE_LOSE);
    blame_unavoidable(match, MOVE_SCALAR, MOVE_SCALAR);
    verdict_doubt(match, is_settled);
    g_clear_pointer(&match->has_moved, g_free);
}
