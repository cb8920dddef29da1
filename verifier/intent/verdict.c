/* Judges the operations that keep their places. An error is a fault under every reading. An access
 * passes only if each instruction that it can be is sound; a fence, if it has one sound place. */
#include "intent/match.h"
#include "report/breach.h"

/* How many faults are told apart by solving the reading again. */
enum { MOST_ROUNDS = 24, NO_CLAIM = -1 };

#define MAY_BE_DEAD "it has no code, but the compiler may have proved that it never runs"

typedef struct Standing {
    uint32_t best;  /* its pairing with the fewest faults, or NO_PAIRING */
    uint32_t worst; /* and the most */
    uint32_t choices;
    bool is_blamed;
} Standing;

typedef struct Judge {
    Match *match;
    Reading *reading;
    GArray *claims;
    int32_t *claim_of;   /* by pairing */
    bool *was_alive;     /* by pairing, before any was cut for its faults */
    Standing *standings; /* by node */
    bool is_short[PLAIN_MEASURES];
} Judge;

static const SiteClaim *claim_of(const Judge *judge, uint32_t pairing) {
    return judge->claim_of[pairing] == NO_CLAIM
               ? NULL
               : &g_array_index(judge->claims, SiteClaim, judge->claim_of[pairing]);
}

static void judge_claims(Judge *judge) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < judge->reading->pairings->len; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        NodeKind kind = pairing_node(match, pairing)->kind;
        judge->claim_of[i] = NO_CLAIM;
        judge->was_alive[i] = pairing->is_alive;
        if (!pairing->is_alive || pairing->move != MOVE_MATCH ||
            (kind != NODE_ACCESS && kind != NODE_FENCE))
            continue;
        const Intent *intent = pairing_intent(match, pairing);
        uint32_t site = pairing_site(match, pairing);
        const Cell *cell = match_cell(match, intent, site);
        if (!cell) {
            match_report_unchecked(match, intent, site,
                                   intent->problem ? intent->problem : NO_SEQUENCE);
            continue;
        }
        judge->claim_of[i] = (int32_t)judge->claims->len;
        SiteClaim claim = match_claim(match, cell, site);
        g_array_append_val(judge->claims, claim);
    }
    obligations_judge(&match->graph, match->roles, match->profile, (SiteClaim *)judge->claims->data,
                      judge->claims->len);
}

static uint8_t faults_of(const Judge *judge, uint32_t pairing) {
    return reading_pairing(judge->reading, pairing)->faults;
}

/* A place that lacks a whole cache operation is less likely to be the one than one that lacks a
 * wait. */
static uint8_t weigh(const Breaches *breaches) {
    uint8_t weight = 0;
    for (unsigned i = 0; i < breaches->count; i++)
        weight += breaches->list[i].step->action == ACTION_WAIT ? 1 : 3;
    return weight;
}

static void count_faults(Judge *judge) {
    for (uint32_t i = 0; i < judge->reading->pairings->len; i++) {
        Pairing *pairing = reading_pairing(judge->reading, i);
        const SiteClaim *claim = claim_of(judge, i);
        Standing *standing = &judge->standings[pairing->node];
        if (!pairing->is_alive)
            continue;
        standing->choices++;
        pairing->faults = claim && claim->breaches
                              ? weigh(claim->breaches)
                              : pairing->move != MOVE_MATCH || (claim && claim->is_undecided);
        if (standing->best == NO_PAIRING || pairing->faults <= faults_of(judge, standing->best))
            standing->best = i;
        if (standing->worst == NO_PAIRING || pairing->faults > faults_of(judge, standing->worst))
            standing->worst = i;
    }
}

/* A compiler drops an arm that it proves is never taken, and the operations in it. */
static bool may_be_dead(const Match *match, const Node *node) {
    const Routine *routine = match->routine;
    return node->block && match->points.fork_count < routine->fork_count;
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
    if (!has_company && may_be_dead(match, node) &&
        !(match->terms.by_trial && routine_block(match->routine, node->block)->trials)) {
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
        finding_new(RULE_ACCESS_CROSSED_FENCE, "%s has moved %s the %s that orders it",
                    measures_stores(pairing->measure) ? "store" : "load", sank ? "below" : "above",
                    intent_name(match->routine, intent));
    finding->cause = g_strdup(sank ? "below" : "above");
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
                    "load after an acquire goes through the scalar cache, which may be stale");
    finding_set_excerpt(finding, &match->code, MIN(start, found), found, found, NULL);
    match_report(match, NULL, found, finding);
    finding_set_source(finding, pairing_node(match, pairing)->file,
                       pairing_node(match, pairing)->source_line);
}

static void blame(Judge *judge, uint32_t number) {
    Match *match = judge->match;
    const Pairing *pairing = reading_pairing(judge->reading, number);
    const SiteClaim *claim = claim_of(judge, number);
    judge->standings[pairing->node].is_blamed = true;
    if (pairing->move == MOVE_LOSE && pairing_node(match, pairing)->is_implied)
        report_lost_signal(judge, pairing);
    else if (pairing->move == MOVE_LOSE)
        report_lost(match, pairing);
    else if (pairing->move == MOVE_SCALAR)
        report_scalar_load(judge, pairing);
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
    for (uint32_t i = 0; i < count && !orphan; i++) {
        const Pairing *pairing = reading_pairing(judge->reading, i);
        if (judge->was_alive[i] && pairing_takes_point(match, pairing) &&
            !is_taken[pairing->point] && !match->points.list[pairing->point].is_optional)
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
        blame(judge, cause);
    }
    return false;
}

/* Where accesses are missing, one whose code is that of a plain access may be among them. */
static bool may_be_a_neighbour(const Judge *judge, uint32_t number) {
    const Match *match = judge->match;
    const Pairing *pairing = reading_pairing(judge->reading, number);
    const Node *node = pairing_node(match, pairing);
    const SiteClaim *claim = claim_of(judge, number);
    Measure measure = match->points.list[pairing->point].measure;
    return match->terms.leeway >= LEEWAY_LOADS && node->kind == NODE_ACCESS && claim &&
           measure < PLAIN_MEASURES && judge->is_short[measure] &&
           (node[-1].least[measure] || node[1].least[measure]) &&
           claim->sequence->step_count == 1 && !match->code.instructions[claim->site].bits;
}

static void report_doubts(Judge *judge, bool is_settled) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Node *node = routine_node(match->routine, i);
        const Standing *standing = &judge->standings[i];
        if (node->intent == NO_INTENT || standing->best == NO_PAIRING)
            continue;
        const Intent *intent = routine_intent(match->routine, node->intent);
        const Pairing *worst = reading_pairing(judge->reading, standing->worst);
        uint32_t site = pairing_site(match, worst);
        if (worst->faults && (node->kind != NODE_FENCE || !is_settled))
            match_report_unchecked(
                match, intent, site,
                "it can be several instructions, and not all of them are sound for it");
        else if (may_be_a_neighbour(judge, standing->best))
            match_report_unchecked(match, intent, site,
                                   "either it or a plain access beside it has no instruction");
        else if (match->terms.leeway == LEEWAY_ANY &&
                 (cell_acquires(&intent->cell) || cell_releases(&intent->cell)))
            match_report_unchecked(match, intent, site,
                                   "the plain accesses around it do not follow the IR");
    }
}

/* Blocks are merged where paths meet. Anywhere else, two operations on one instruction may mean
 * that one of them has vanished. */
static void doubt_shared_instructions(const Judge *judge) {
    Match *match = judge->match;
    const Graph *graph = &match->graph;
    g_autofree uint32_t *ways_in = g_new0(uint32_t, graph->block_count);
    g_autofree const Intent **takers = g_new0(const Intent *, match->points.count);
    for (uint32_t i = 0; i < 2 * graph->block_count; i++)
        if (graph->blocks[i / 2].successors[i % 2] != NO_BLOCK)
            ways_in[graph->blocks[i / 2].successors[i % 2]]++;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Standing *standing = &judge->standings[i];
        const Pairing *only =
            standing->choices == 1 ? reading_pairing(judge->reading, standing->best) : NULL;
        if (!only || !pairing_intent(match, only) || !pairing_takes_point(match, only))
            continue;
        uint32_t site = pairing_site(match, only);
        const Intent *intent = pairing_intent(match, only), *other = takers[only->point];
        if (other && (intent_name(match->routine, other) != intent_name(match->routine, intent) ||
                      ways_in[graph_block_of(graph, site)] == 1 || !match->terms.by_form))
            match_report_unchecked(
                match, pairing_intent(match, only), site,
                "it shares its instruction with another, so it was merged or one has vanished");
        takers[only->point] = intent;
    }
}

static void warn_of_loads(const Judge *judge) {
    Match *match = judge->match;
    for (uint32_t i = 0; i < match->routine->nodes->len; i++) {
        const Pairing *best = judge->standings[i].best == NO_PAIRING
                                  ? NULL
                                  : reading_pairing(judge->reading, judge->standings[i].best);
        const Intent *intent = best ? pairing_intent(match, best) : NULL;
        if (!intent || !intent->is_idempotent || best->move != MOVE_MATCH ||
            match->points.list[best->point].kind != POINT_PLAIN)
            continue;
        uint32_t site = pairing_site(match, best);
        Finding *finding = finding_new(
            RULE_UPDATE_BECAME_LOAD, "%s became a load, and lost its place in the order of writes",
            intent_name(match->routine, intent));
        finding->cause = g_strdup("");
        finding_set_excerpt(finding, &match->code, site, site, site, NULL);
        match_report(match, intent, site, finding);
    }
}

void judge_ordered(Match *match) {
    uint32_t pairing_count = match->reading.pairings->len, node_count = match->routine->nodes->len;
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(SiteClaim));
    g_autofree int32_t *claim_numbers = g_new0(int32_t, pairing_count + 1);
    g_autofree bool *was_alive = g_new0(bool, pairing_count + 1);
    g_autofree Standing *standings = g_new(Standing, node_count);
    Judge judge = {match, &match->reading, claims, claim_numbers, was_alive, standings, {0}};
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        judge.is_short[measure] = is_short_of(match->routine, &match->points, measure);
    for (uint32_t i = 0; i < node_count; i++)
        standings[i] = (Standing){NO_PAIRING, NO_PAIRING, 0, false};
    judge_claims(&judge);
    count_faults(&judge);
    for (uint32_t i = 0; i < node_count; i++)
        if (standings[i].best != NO_PAIRING && faults_of(&judge, standings[i].best) &&
            routine_node(match->routine, i)->kind != NODE_RUN &&
            !routine_node(match->routine, i)->is_optional)
            blame(&judge, standings[i].best);
    bool is_settled = blame_unavoidable(&judge, MOVE_MATCH, MOVE_LOSE);
    blame_unavoidable(&judge, MOVE_SCALAR, MOVE_SCALAR);
    report_doubts(&judge, is_settled);
    doubt_shared_instructions(&judge);
    warn_of_loads(&judge);
    for (unsigned i = 0; i < claims->len; i++)
        g_free(g_array_index(claims, SiteClaim, i).breaches);
}
