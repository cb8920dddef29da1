/* Puts a faulty pairing into words. */
#include "match/match.h"

#define MAY_BE_DEAD "it has no code, but the compiler may have proved that it never runs"

/* A compiler drops an arm that it proves is never taken, and the operations in it. The signs are
 * too few branches, or that no test was found to reach it though there was room for one. */
static bool may_be_dead(const Match *match, const Node *node) {
    const Routine *routine = match->routine;
    bool is_unreached = routine->test_count && routine->test_count + 2 < MOST_TESTS &&
                        !routine_block(routine, node->block)->tests;
    return node->block && (is_unreached || match->events.fork_count < routine->fork_count);
}

static bool is_untried_fence(const Match *match, const Node *node) {
    return node->kind == NODE_FENCE && may_be_dead(match, node) &&
           !routine_block(match->routine, node->block)->tests;
}

static void report_lost(Match *match, const NodePairing *pairing) {
    const Node *node = pairing_node(match, pairing);
    bool has_company =
        node[-1].least[MEASURE_STORES] || node[1].least[MEASURE_STORES] ||
        routine_block(match->routine, node->block)->first_node + 1 != pairing->node ||
        !node[1].ends_block;
    bool is_tried = routine_block(match->routine, node->block)->tests;
    if (may_be_dead(match, node) && (!is_tried || (!has_company && !match->constraints.by_test)))
        pairing_doubt(match, pairing, MAY_BE_DEAD);
    else
        report_vanished(&match->reporter, pairing_intent(match, pairing),
                        pairing_site(match, pairing));
}

/* Where the wait is gone too, the barrier is reported as a whole. */
static void report_lost_signal(Match *match, const NodePairing *pairing) {
    const NodePairing *wait = match->rankings[pairing_intent(match, pairing)->node].best;
    if (wait && wait->move == MOVE_LOSE)
        return;
    Finding *finding = finding_new(
        RULE_MISSING_ACCESS, "barrier has lost its signal: the wave waits, but never arrives");
    finding->cause = g_strdup("signal");
    report_intent(&match->reporter, pairing_intent(match, pairing), pairing_site(match, pairing),
                  finding);
}

static void report_crossing(Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    const MachineEvents *events = &match->events;
    bool sank = pairing->move == MOVE_SINK;
    uint32_t site = pairing_site(match, pairing), crossed = site;
    for (uint32_t at = pairing->event - !sank; at < events->count; at += sank ? 1 : -1)
        if (events->list[at].is_plain && events->list[at].measure == pairing->measure &&
            match->prover.roles[events->list[at].index] == ROLE_OTHER) {
            crossed = events->list[at].index;
            break;
        }
    Finding *finding =
        finding_crossed(match->routine, intent, measures_stores(pairing->measure), sank);
    finding_set_excerpt(finding, &match->code, MIN(site, crossed), MAX(site, crossed), crossed,
                        NULL);
    report_intent(&match->reporter, intent, crossed, finding);
}

/* The segment's scalar load is the first from the preceding node on, or else the last before it. */
static void report_scalar_load(Match *match, const NodePairing *pairing) {
    const NodePairing *before = pairing->node ? match->rankings[pairing->node - 1].best : NULL;
    uint32_t start = pairing_site(match, before ? before : pairing);
    uint32_t found = NO_INSTRUCTION;
    for (unsigned i = 0; i < match->scalar_loads->len && (found == NO_INSTRUCTION || found < start);
         i++)
        found = g_array_index(match->scalar_loads, uint32_t, i);
    Finding *finding =
        finding_new(RULE_SCALAR_LOAD_AFTER_ACQUIRE,
                    "load after an acquire goes through the scalar cache, which may be stale; that "
                    "another thread writes those bytes is not proved");
    finding_set_excerpt(finding, &match->code, MIN(start, found), found, found, NULL);
    report_intent(&match->reporter, NULL, found, finding);
    finding_set_source(finding, pairing_node(match, pairing)->file,
                       pairing_node(match, pairing)->source_line);
}

/* An access that crosses an instruction does so on every path. If the counts show a crossing on
 * only some paths, several accesses have moved, and an alignment allows for one. */
static bool is_sound_on_some_path(const Match *match, const NodePairing *pairing) {
    return pairing_node(match, pairing)->kind == NODE_ACCESS &&
           !match->rankings[pairing->node].best->faults;
}

void verdict_blame(Match *match, const NodePairing *pairing) {
    const Obligation *obligation = pairing->obligation;
    match->rankings[pairing->node].is_blamed = true;
    if (pairing->move == MOVE_LOSE && pairing_node(match, pairing)->is_implied)
        report_lost_signal(match, pairing);
    else if (pairing->move == MOVE_LOSE)
        report_lost(match, pairing);
    else if (pairing->move == MOVE_SCALAR)
        report_scalar_load(match, pairing);
    else if (pairing->move != MOVE_MATCH && is_sound_on_some_path(match, pairing))
        pairing_doubt(match, pairing, DOES_NOT_FOLLOW);
    else if (pairing->move != MOVE_MATCH)
        report_crossing(match, pairing);
    else if (is_untried_fence(match, pairing_node(match, pairing)))
        pairing_doubt(match, pairing, MAY_BE_DEAD);
    else if (obligation->breaches)
        report_breaches(&match->reporter, pairing_intent(match, pairing), obligation->cell,
                        obligation);
    else
        pairing_doubt(match, pairing, "its steps lie too far from it to be followed");
}
