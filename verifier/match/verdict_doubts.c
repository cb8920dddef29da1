/* The operations that are no error, and yet do not pass. */
#include "match/match.h"

/* Where accesses are missing, an atomic whose code is that of a plain access may be the lost one.
 */
static bool may_be_a_neighbour(const Match *match, const NodePairing *pairing) {
    const Node *node = pairing_node(match, pairing);
    const Obligation *obligation = pairing->obligation;
    Measure measure = match->events.list[pairing->event].measure;
    return match->constraints.relaxation >= RELAX_LOADS && node->kind == NODE_ACCESS &&
           obligation && measure < PLAIN_MEASURES &&
           is_short_of(match->routine, &match->events, measure) &&
           (node[-1].least[measure] || node[1].least[measure]) &&
           sequence_of(match->prover.profile, obligation->cell)->step_count == 1 &&
           !match->code.instructions[obligation->site].bits;
}

/* Loose counts would hide a crossing, and counts that agree prove little once the addresses are
 * known not to. */
static bool strays_from_the_ir(const Match *match) {
    const Constraints *constraints = &match->constraints;
    return constraints->relaxation >= RELAX_LOADS || constraints->floats_freely ||
           (match->events.has_addresses && !constraints->by_address && !constraints->may_lose);
}

/* Why the operation of a node is undecided, or NULL. */
static const char *doubt_of(const Match *match, const Ranking *ranking, bool is_settled) {
    const Cell *cell =
        node_ordering(match->routine, pairing_node(match, ranking->best), &match->events);
    if (ranking->worst->faults &&
        (pairing_node(match, ranking->best)->kind != NODE_FENCE || !is_settled))
        return "it can be several instructions, and not all of them are sound for it";
    if (barrier_likeness(match, ranking->best) == MAY_DIFFER)
        return "its number or its count of threads is not a constant";
    if (may_be_a_neighbour(match, ranking->best))
        return "either it or a plain access beside it has no instruction";
    return strays_from_the_ir(match) && (cell_acquires(cell) || cell_releases(cell))
               ? DOES_NOT_FOLLOW
               : NULL;
}

static bool has_one_way_in(const Cfg *graph, uint32_t site) {
    Neighbours from = cfg_predecessors(graph, cfg_block_of(graph, site));
    return from.end - from.first == 1;
}

/* Blocks are merged where paths meet. Anywhere else, two operations on one instruction may mean
 * that one of them has vanished. */
static void doubt_shared_instruction(Match *match, const NodePairing *only, const Intent *other) {
    if (intent_name(match->routine, other) !=
            intent_name(match->routine, pairing_intent(match, only)) ||
        has_one_way_in(&match->graph, pairing_site(match, only)) || !match->constraints.by_form)
        pairing_doubt(
            match, only,
            "it shares its instruction with another, so it was merged or one has vanished");
}

static void warn_of_load(Match *match, const Intent *intent, uint32_t site) {
    Finding *finding = finding_new(RULE_UPDATE_BECAME_LOAD,
                                   "%s became a load, and lost its place in the order of "
                                   "writes; that a thread relies on that place is not proved",
                                   intent_name(match->routine, intent));
    finding->cause = g_strdup("");
    finding_set_excerpt(finding, &match->code, site, site, site, NULL);
    report_intent(&match->reporter, intent, site, finding);
}

static uint32_t block_at(const Match *match, const NodePairing *pairing) {
    return cfg_block_of(&match->graph, pairing_site(match, pairing));
}

static gpointer place_key(uint32_t node, uint32_t block) {
    return GSIZE_TO_POINTER((size_t)node << 32 | block);
}

/* Whether both blocks may run, and neither leads to the other but by going round a loop. */
static bool are_alternatives(const Routine *routine, uint32_t one, uint32_t other) {
    enum { MOST_APART = 256 };
    uint32_t first = MIN(one, other), distance = MAX(one, other) - first;
    bool is_reached[MOST_APART] = {true};
    for (uint32_t i = 0; distance < MOST_APART && i < distance; i++) {
        const RoutineBlock *block = routine_block(routine, first + i);
        for (uint32_t k = 0; is_reached[i] && k < block->successor_count; k++)
            if (routine_successor(routine, block, k) - first <= distance)
                is_reached[routine_successor(routine, block, k) - first] = true;
    }
    return (distance >= MOST_APART || !is_reached[distance]) &&
           (!routine->test_count ||
            (routine_block(routine, one)->tests && routine_block(routine, other)->tests));
}

/* A fence passes if it has a sound place. That proves nothing where two fences can each be in the
 * other's arm, and one of them is not sound there. */
static void doubt_exchangeable_fences(Match *match) {
    enum { FAULTY = 1, SOUND };
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autofree const NodePairing **residents =
        g_new0(const NodePairing *, match->graph.block_count);
    for (unsigned pass = 0; pass < 2; pass++)
        FOR_EACH(const NodePairing, pairing, match->product.pairings) {
            const Node *node = pairing_node(match, pairing);
            if (!pairing->was_alive || node->kind != NODE_FENCE || pairing->move != MOVE_MATCH)
                continue;
            uint32_t block = block_at(match, pairing);
            gpointer key = place_key(pairing->node, block);
            unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            const NodePairing *best = match->rankings[pairing->node].best,
                              *rival = residents[block];
            if (pass == 0) {
                g_hash_table_insert(places, key,
                                    GUINT_TO_POINTER(known | (pairing->faults ? FAULTY : SOUND)));
                residents[block] = pairing->faults || (rival && pairing != best) ? rival : pairing;
            } else if (known == FAULTY && rival && !best->faults &&
                       are_alternatives(match->routine, node->block,
                                        pairing_node(match, rival)->block) &&
                       g_hash_table_contains(places,
                                             place_key(rival->node, block_at(match, best)))) {
                pairing_doubt(match, pairing, "its arm cannot be told from that of another fence");
            }
        }
}

void verdict_doubt(Match *match, bool is_settled) {
    g_autofree const Intent **takers = g_new0(const Intent *, match->events.count);
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Ranking *ranking = &match->rankings[i];
        const NodePairing *best = ranking->best;
        const Intent *intent = best ? pairing_intent(match, best) : NULL;
        if (!intent)
            continue;
        const char *why = doubt_of(match, ranking, is_settled);
        if (why)
            pairing_doubt(match, ranking->worst, why);
        if (ranking->choices == 1 && pairing_takes_event(match, best)) {
            if (takers[best->event])
                doubt_shared_instruction(match, best, takers[best->event]);
            takers[best->event] = intent;
        }
        if (intent->is_idempotent && best->move == MOVE_MATCH &&
            match->events.list[best->event].is_plain)
            warn_of_load(match, intent, pairing_site(match, best));
    }
    if (match->routine->totals.has_fence && match->routine->fork_count)
        doubt_exchangeable_fences(match);
    FOR_EACH(const Intent, intent, match->routine->intents) {
        if (is_judged(match, intent) &&
            (intent->problem ||
             (intent->cell.ordering && !intent_cell(intent, match->prover.profile))))
            report_unmatched(&match->reporter, intent, 0, why_no_sequence(intent));
    }
}
