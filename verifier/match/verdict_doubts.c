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

/* Counts that agree prove little once the addresses are known not to. */
static bool strays_from_the_ir(const Match *match) {
    const Constraints *constraints = &match->constraints;
    return constraints->relaxation == RELAX_ANY ||
           (match->events.has_addresses && !constraints->by_address &&
            constraints->relaxation < RELAX_LOADS && !constraints->may_lose);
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
    FOR_EACH(const Intent, intent, match->routine->intents) {
        if (is_judged(match, intent) &&
            (intent->problem ||
             (intent->cell.ordering && !intent_cell(intent, match->prover.profile))))
            report_unmatched(&match->reporter, intent, 0, why_no_sequence(intent));
    }
}
