/* The operations that are no error, and yet do not pass. */
#include "match/verdict.h"

/* Where accesses are missing, an atomic whose code is that of a plain access may be the lost one.
 */
static bool may_be_a_neighbour(const Judge *judge, uint32_t number) {
    const Match *match = judge->match;
    const NodePairing *pairing = product_pairing(judge->product, number);
    const Node *node = pairing_node(match, pairing);
    const Obligation *obligation = judge_obligation(judge, number);
    Measure measure = match->events.list[pairing->event].measure;
    return match->constraints.relaxation >= RELAX_LOADS && node->kind == NODE_ACCESS &&
           obligation && measure < PLAIN_MEASURES && match->is_short[measure] &&
           (node[-1].least[measure] || node[1].least[measure]) &&
           obligation->sequence->step_count == 1 &&
           !match->code.instructions[obligation->site].bits;
}

/* Counts that agree prove little once the addresses are known not to. */
static bool strays_from_the_ir(const Match *match) {
    const Constraints *constraints = &match->constraints;
    return constraints->relaxation == RELAX_ANY ||
           (match->events.has_addresses && !constraints->by_address &&
            constraints->relaxation < RELAX_LOADS && !constraints->may_lose);
}

static void report_doubts(Judge *judge, bool is_settled) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Node *node = routine_node(match->routine, i);
        const Ranking *ranking = &judge->rankings[i];
        if (node->intent == NO_INTENT || ranking->best == NO_PAIRING)
            continue;
        const Intent *intent = routine_intent(match->routine, node->intent);
        const NodePairing *worst = product_pairing(judge->product, ranking->worst);
        uint32_t site = pairing_site(match, worst);
        if (worst->faults && (node->kind != NODE_FENCE || !is_settled))
            match_report_unchecked(
                match, intent, site,
                "it can be several instructions, and not all of them are sound for it");
        else if (may_be_a_neighbour(judge, ranking->best))
            match_report_unchecked(match, intent, site,
                                   "either it or a plain access beside it has no instruction");
        else if (strays_from_the_ir(match) &&
                 (cell_acquires(&intent->cell) || cell_releases(&intent->cell)))
            match_report_unchecked(match, intent, site,
                                   "the plain accesses around it do not follow the IR");
    }
}

static bool has_one_way_in(const Cfg *graph, uint32_t site) {
    Neighbours from = cfg_predecessors(graph, cfg_block_of(graph, site));
    return from.end - from.first == 1;
}

/* Blocks are merged where paths meet. Anywhere else, two operations on one instruction may mean
 * that one of them has vanished. */
static void doubt_shared_instructions(const Judge *judge) {
    Match *match = judge->match;
    g_autofree const Intent **takers = g_new0(const Intent *, match->events.count);
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Ranking *ranking = &judge->rankings[i];
        const NodePairing *only =
            ranking->choices == 1 ? product_pairing(judge->product, ranking->best) : NULL;
        if (!only || !pairing_intent(match, only) || !pairing_takes_event(match, only))
            continue;
        uint32_t site = pairing_site(match, only);
        const Intent *intent = pairing_intent(match, only), *other = takers[only->event];
        if (other && (intent_name(match->routine, other) != intent_name(match->routine, intent) ||
                      has_one_way_in(&match->graph, site) || !match->constraints.by_form))
            match_report_unchecked(
                match, pairing_intent(match, only), site,
                "it shares its instruction with another, so it was merged or one has vanished");
        takers[only->event] = intent;
    }
}

static void warn_of_loads(const Judge *judge) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const NodePairing *best = judge->rankings[i].best == NO_PAIRING
                                      ? NULL
                                      : product_pairing(judge->product, judge->rankings[i].best);
        const Intent *intent = best ? pairing_intent(match, best) : NULL;
        if (!intent || !intent->is_idempotent || best->move != MOVE_MATCH ||
            match->events.list[best->event].kind != EVENT_PLAIN)
            continue;
        uint32_t site = pairing_site(match, best);
        Finding *finding = finding_new(RULE_UPDATE_BECAME_LOAD,
                                       "%s became a load, and lost its place in the order of "
                                       "writes; that a thread relies on that place is not proved",
                                       intent_name(match->routine, intent));
        finding->cause = g_strdup("");
        finding_set_excerpt(finding, &match->code, site, site, site, NULL);
        match_report(match, intent, site, finding);
    }
}

void verdict_doubt(Judge *judge, bool is_settled) {
    report_doubts(judge, is_settled);
    doubt_shared_instructions(judge);
    warn_of_loads(judge);
}
