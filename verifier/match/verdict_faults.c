/* Puts a faulty pairing into words. */
#include "match/match.h"

/* How many events are searched for the one that moved. It keeps the time linear. */
enum { MOST_SEARCHED = 4096 };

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
           (!routine_block(match->routine, node->block)->tests ||
            match->routine->branches_on_undefined);
}

static void report_lost(Match *match, const NodePairing *pairing) {
    const Node *node = pairing_node(match, pairing);
    bool has_company =
        node[-1].least[MEASURE_STORES] || node[1].least[MEASURE_STORES] ||
        routine_block(match->routine, node->block)->first_node + 1 != pairing->node ||
        !node[1].ends_block;
    bool is_tried = routine_block(match->routine, node->block)->tests;
    const Intent *intent = pairing_intent(match, pairing);
    if (may_be_dead(match, node) && (!is_tried || match->routine->branches_on_undefined ||
                                     (!has_company && !match->constraints.by_test)))
        pairing_doubt(match, pairing, MAY_BE_DEAD);
    else if (node->kind != NODE_ACCESS && match->events.is_virtual)
        report_intent(
            &match->reporter, intent, pairing_site(match, pairing),
            finding_new(node->kind == NODE_FENCE ? RULE_MISSING_FENCE : RULE_MISSING_BARRIER,
                        "%s no longer lies between the accesses that it orders",
                        intent_name(match->routine, intent)));
    else
        report_vanished(&match->reporter, intent, pairing_site(match, pairing));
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

/* A new array by event. An access has moved if its address is foreign to each segment that can take
 * it. Where addresses do not tell, it is one of those of a segment that takes too much. */
static bool *find_moved(const Match *match) {
    typedef struct {
        uint32_t bytes;
        bool has_foreign;
    } Taken;
    g_autofree Taken *taken = g_new0(Taken, (size_t)match->routine->nodes->len * PLAIN_MEASURES);
    g_autofree bool *is_at_home = g_new0(bool, match->events.count);
    bool *has_moved = g_new0(bool, match->events.count);
    for (unsigned pass = 0; pass < 3; pass++)
        FOR_EACH(const NodePairing, pairing, match->product.pairings) {
            const MachineEvent *event = &match->events.list[pairing->event];
            const Node *node = pairing_node(match, pairing);
            if (!pairing->was_alive || pairing->move != MOVE_MATCH || node->kind != NODE_SEGMENT ||
                !event->is_plain || !event->amount)
                continue;
            Taken *own = &taken[(size_t)pairing->node * PLAIN_MEASURES + event->measure];
            if (pass == 0) {
                own->bytes += event->amount;
                is_at_home[pairing->event] |=
                    node->most[event->measure] && !is_foreign_to(node, event);
            } else if (pass == 1) {
                own->has_foreign |= has_moved[pairing->event] = !is_at_home[pairing->event];
            } else {
                has_moved[pairing->event] |=
                    !own->has_foreign && own->bytes > node->most[event->measure];
            }
        }
    return has_moved;
}

/* The nearest access on the wrong side that has moved, or else the nearest of its kind, or NULL. */
static const MachineEvent *find_crossed(Match *match, const NodePairing *pairing) {
    bool sank = pairing->move == MOVE_SINK;
    const MachineEvent *nearest = NULL;
    match->has_moved = match->has_moved ? match->has_moved : find_moved(match);
    for (uint32_t at = pairing->event - !sank, steps = 0;
         at < match->events.count && steps < MOST_SEARCHED; at += sank ? 1 : -1, steps++) {
        const MachineEvent *event = &match->events.list[at];
        if (!event->is_plain || !event->amount || event->measure != pairing->measure)
            continue;
        if (match->has_moved[at] && !(at == pairing->event && pairing_takes_event(match, pairing)))
            return event;
        nearest = nearest || match->prover.roles[event->index] != ROLE_OTHER ? nearest : event;
    }
    return nearest;
}

/* A load that rose belongs to a later segment. If its address fits none, it sank from before. */
static bool may_have_risen(const Match *match, uint32_t from, const MachineEvent *event) {
    uint32_t count = match->routine->nodes->len;
    for (uint32_t i = from; i < MIN(count, from + MOST_SEARCHED); i++) {
        const Node *node = routine_node(match->routine, i);
        if (node->kind == NODE_SEGMENT && node->most[event->measure] && !is_foreign_to(node, event))
            return true;
    }
    return count - from > MOST_SEARCHED;
}

static void report_crossing(Match *match, const NodePairing *pairing) {
    const Intent *intent = pairing_intent(match, pairing);
    const MachineEvent *event = find_crossed(match, pairing);
    bool sank = pairing->move == MOVE_SINK;
    uint32_t site = pairing_site(match, pairing), crossed = event ? event->index : site;
    if (event && event->may_float)
        return pairing_doubt(match, pairing,
                             "a load has crossed it, and cannot be told from those that may");
    if (event && !sank && !measures_stores(pairing->measure) &&
        !may_have_risen(match, pairing->node, event))
        return pairing_doubt(match, pairing, DOES_NOT_FOLLOW);
    if (!measures_stores(pairing->measure) &&
        is_short_of(match->routine, &match->events, pairing->measure))
        return pairing_doubt(match, pairing, "a load that it orders has crossed it, or is gone");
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
    else if (!obligation)
        report_other_barrier(match, pairing);
    else if (is_untried_fence(match, pairing_node(match, pairing)))
        pairing_doubt(match, pairing, MAY_BE_DEAD);
    else if (obligation->breaches && !breaches_are_feasible(match, obligation->breaches))
        pairing_doubt(match, pairing, "the one path that was found to lack a wait cannot be taken");
    else if (obligation->breaches)
        report_breaches(&match->reporter, pairing_intent(match, pairing), obligation->cell,
                        obligation);
    else
        pairing_doubt(match, pairing, "its steps lie too far from it to be followed");
}
