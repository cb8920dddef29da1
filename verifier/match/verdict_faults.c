/* Puts a faulty pairing into words. */
#include "match/verdict.h"

#define MAY_BE_DEAD "it has no code, but the compiler may have proved that it never runs"

/* A compiler drops an arm that it proves is never taken, and the operations in it. The signs are
 * too few branches, or that no trial was found to reach it though there was room for one. */
static bool may_be_dead(const Match *match, const Node *node) {
    const Routine *routine = match->routine;
    bool is_unreached = routine->trial_count && routine->trial_count + 2 < MOST_TRIALS &&
                        !routine_block(routine, node->block)->trials;
    return node->block && (is_unreached || match->points.fork_count < routine->fork_count);
}

static bool is_untried_fence(const Match *match, const Node *node) {
    return node->kind == NODE_FENCE && may_be_dead(match, node) &&
           !routine_block(match->routine, node->block)->trials;
}

static void report_lost(Match *match, const Pairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    uint32_t site = pairing_site(match, pairing);
    const Node *node = pairing_node(match, pairing);
    bool has_company =
        node[-1].least[MEASURE_STORES] || node[1].least[MEASURE_STORES] ||
        routine_block(match->routine, node->block)->first_node + 1 != pairing->node ||
        !node[1].ends_block;
    bool is_tried = routine_block(match->routine, node->block)->trials;
    if (may_be_dead(match, node) && (!is_tried || (!has_company && !match->terms.by_trial))) {
        match_report_unchecked(match, intent, site, MAY_BE_DEAD);
        return;
    }
    match_report_vanished(match, intent, site);
}

/* Where the wait is gone too, the barrier is reported as a whole. */
static void report_lost_signal(const Judge *judge, const Pairing *pairing) {
    Match *match = judge->match;
    uint32_t wait = judge->standings[pairing_intent(match, pairing)->node].best;
    if (wait != NO_PAIRING && reading_pairing(judge->reading, wait)->move == MOVE_LOSE)
        return;
    Finding *finding = finding_new(
        RULE_MISSING_ACCESS, "barrier has lost its signal: the wave waits, but never arrives");
    finding->cause = g_strdup("signal");
    match_report(match, pairing_intent(match, pairing), pairing_site(match, pairing), finding);
}

static void report_crossing(Match *match, const Pairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    const Points *points = &match->points;
    bool sank = pairing->move == MOVE_SINK;
    uint32_t site = pairing_site(match, pairing), crossed = site;
    for (uint32_t at = pairing->point - !sank; at < points->count; at += sank ? 1 : -1)
        if (points->list[at].kind == POINT_PLAIN && points->list[at].measure == pairing->measure &&
            match->roles[points->list[at].index] == ROLE_OTHER) {
            crossed = points->list[at].index;
            break;
        }
    Finding *finding =
        finding_crossed(match->routine, intent, measures_stores(pairing->measure), sank);
    finding_set_excerpt(finding, &match->code, MIN(site, crossed), MAX(site, crossed), crossed,
                        NULL);
    match_report(match, intent, crossed, finding);
}

/* The run's scalar load is the first from the node before the run on, or else the last before that.
 */
static void report_scalar_load(const Judge *judge, const Pairing *pairing) {
    Match *match = judge->match;
    uint32_t before = pairing->node ? judge->standings[pairing->node - 1].best : NO_PAIRING;
    uint32_t start = pairing_site(
        match, before == NO_PAIRING ? pairing : reading_pairing(judge->reading, before));
    uint32_t found = NO_INSTRUCTION;
    for (unsigned i = 0; i < match->scalar_loads->len && (found == NO_INSTRUCTION || found < start);
         i++)
        found = g_array_index(match->scalar_loads, uint32_t, i);
    Finding *finding =
        finding_new(RULE_SCALAR_LOAD_AFTER_ACQUIRE,
                    "load after an acquire goes through the scalar cache, which may be stale; that "
                    "another thread writes those bytes is not proved");
    finding_set_excerpt(finding, &match->code, MIN(start, found), found, found, NULL);
    match_report(match, NULL, found, finding);
    finding_set_source(finding, pairing_node(match, pairing)->file,
                       pairing_node(match, pairing)->source_line);
}

/* What crosses an instruction does so on every path. Counts that say so on some alone come from
 * other moves, more than a reading can follow. */
static bool is_sound_on_some_path(const Judge *judge, const Pairing *pairing) {
    return pairing_node(judge->match, pairing)->kind == NODE_ACCESS &&
           !reading_pairing(judge->reading, judge->standings[pairing->node].best)->faults;
}

void verdict_blame(Judge *judge, uint32_t number) {
    Match *match = judge->match;
    const Pairing *pairing = reading_pairing(judge->reading, number);
    const SiteClaim *claim = judge_claim(judge, number);
    judge->standings[pairing->node].is_blamed = true;
    if (pairing->move == MOVE_LOSE && pairing_node(match, pairing)->is_implied)
        report_lost_signal(judge, pairing);
    else if (pairing->move == MOVE_LOSE)
        report_lost(match, pairing);
    else if (pairing->move == MOVE_SCALAR)
        report_scalar_load(judge, pairing);
    else if (pairing->move != MOVE_MATCH && is_sound_on_some_path(judge, pairing))
        match_report_unchecked(match, pairing_intent(match, pairing), pairing_site(match, pairing),
                               "the plain accesses around it do not follow the IR");
    else if (pairing->move != MOVE_MATCH)
        report_crossing(match, pairing);
    else if (is_untried_fence(match, pairing_node(match, pairing)))
        match_report_unchecked(match, pairing_intent(match, pairing), claim->site, MAY_BE_DEAD);
    else if (claim->breaches)
        match_report_breaches(match, pairing_intent(match, pairing), claim);
    else
        match_report_unchecked(match, pairing_intent(match, pairing), claim->site,
                               "its steps lie too far from it to be followed");
}
