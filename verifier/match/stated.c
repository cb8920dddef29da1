/* Checks a virtual instruction set against its IR. An atomic there is marked as one, so operations
 * and instructions of a kind pair off in order when they are equally many. Where branches may have
 * changed that order, an error needs more: that no instruction at all serves the operation. */
#include "match/stated.h"

#include "match/findings.h"
#include "match/intent.h"

#define PLACE_UNKNOWN "its place among the accesses cannot be told"
#define LIKE_OTHERS "it cannot be told from the others of its kind"
#define MAY_BE_ACQUIRED "it may have become a reduction that a later fence is to acquire through"
#define MAY_BE_DEAD "the compiler may have proved that it never runs"

/* One cell, claimed at every instruction of its kind. */
typedef struct Candidates {
    SiteClaim *claims;
    unsigned count;
    unsigned passed; /* claims that can serve no later fence of straight code */
    bool any_serves;
} Candidates;

typedef struct Checker {
    Facts *facts;
    const Layout *layout;
    GHashTable *by_cell; /* of Candidates */
} Checker;

/* A fence that only lacks a storage class is in error, but its place can still be judged. */
static bool serves(const SiteClaim *claim) {
    const Breaches *breaches = claim->breaches;
    return !breaches || (breaches->count == 1 && breaches->list->rule == RULE_UNFENCED_STORAGE);
}

/* A generic pointer may have been found to lead to one space. */
static SiteClaim claim_at(const Checker *checker, const Cell *cell, uint32_t site) {
    const InstructionClass *class = class_at(checker->facts->code, site);
    const Cell *own = is_access(class) ? cell_at(cell, class, false) : cell;
    const Sequence *sequence = own ? sequence_of(checker->layout->profile, own) : NULL;
    return (SiteClaim){.sequence =
                           sequence ? sequence : sequence_of(checker->layout->profile, cell),
                       .site = site};
}

/* Leaves each claim with the breaches of its recommended sequence, unless an alternative holds. */
static void judge_alternatives(const Checker *checker, SiteClaim *claims, unsigned count) {
    const Cfg *graph = facts_cfg(checker->facts);
    g_autofree SiteClaim *others = g_memdup2(claims, count * sizeof *claims);
    obligations_judge(graph, checker->layout->roles, checker->layout->profile, claims, count);
    /* The spaces of one cell have equally many alternatives. */
    while (count && others->sequence->alternative) {
        for (unsigned i = 0; i < count; i++)
            others[i] = (SiteClaim){
                .sequence = sequence_alternative(checker->layout->profile, others[i].sequence),
                .site = others[i].site};
        obligations_judge(graph, checker->layout->roles, checker->layout->profile, others, count);
        for (unsigned i = 0; i < count; i++) {
            if (!others[i].breaches && !others[i].is_undecided)
                g_clear_pointer(&claims[i].breaches, g_free);
            g_free(others[i].breaches);
        }
    }
}

static void candidates_free(gpointer data) {
    g_autofree Candidates *candidates = data;
    for (unsigned i = 0; i < candidates->count; i++)
        g_free(candidates->claims[i].breaches);
    g_free(candidates->claims);
}

/* Its last claim is on a plain access, if there is one. */
static Candidates *candidates_of(const Checker *checker, const Cell *cell) {
    Candidates *candidates = g_hash_table_lookup(checker->by_cell, cell);
    if (candidates)
        return candidates;
    const GArray *sites = checker->layout->sites[cell_effect(cell)];
    uint32_t plain = checker->layout->plain[cell_effect(cell)];
    g_hash_table_insert(checker->by_cell, (gpointer)cell, candidates = g_new0(Candidates, 1));
    candidates->count = sites->len + (plain != NO_INSTRUCTION);
    candidates->claims = g_new(SiteClaim, candidates->count);
    for (unsigned i = 0; i < candidates->count; i++)
        candidates->claims[i] =
            claim_at(checker, cell, i < sites->len ? g_array_index(sites, uint32_t, i) : plain);
    if (candidates->count)
        judge_alternatives(checker, candidates->claims, candidates->count);
    for (unsigned i = 0; i < candidates->count; i++)
        candidates->any_serves |= serves(&candidates->claims[i]);
    return candidates;
}

static void report(const Checker *checker, const Intent *intent, uint32_t site, Finding *finding) {
    facts_report(checker->facts, site, finding);
    finding_set_source(finding, intent->file, intent->source_line);
}

static void report_breaches(const Checker *checker, const Intent *intent, const SiteClaim *claim) {
    for (unsigned i = 0; claim->breaches && i < claim->breaches->count; i++) {
        const Breach *breach = &claim->breaches->list[i];
        report(checker, intent, breach->due,
               finding_from_claim(checker->facts->code, checker->layout->profile,
                                  layout_cell(checker->layout, intent), claim, breach));
    }
}

/* Reports a fence of straight code that no instruction serves in its place. */
static bool report_displaced(const Checker *checker, const Intent *intent, Candidates *candidates) {
    Window window = layout_position(checker->layout, intent)->window;
    while (candidates->passed < candidates->count &&
           (candidates->claims[candidates->passed].site < window.first ||
            !serves(&candidates->claims[candidates->passed])))
        candidates->passed++;
    if (candidates->passed < candidates->count &&
        candidates->claims[candidates->passed].site < window.end)
        return false;
    Finding *finding =
        finding_new(RULE_MISSING_FENCE, "%s no longer lies between the accesses that it orders",
                    layout_cell(checker->layout, intent)->name);
    report(checker, intent, window.end == NO_INSTRUCTION ? window.first : window.end, finding);
    return true;
}

static bool is_in_window(const Layout *layout, const Intent *intent, uint32_t site) {
    Window window = layout_position(layout, intent)->window;
    return layout->is_placed && site >= window.first && site < window.end;
}

/* Each judge gives why the operation cannot be judged, or NULL. A release keeps the accesses before
 * it on their side, an acquire those after it, and a barrier both. */
static const char *judge_crossings(const Checker *checker, const Intent *intent, uint32_t site) {
    const Layout *layout = checker->layout;
    bool is_barrier = layout_position(layout, intent)->kind == BARRIERS;
    const bool keeps[FLANK_COUNT] = {is_barrier || cell_releases(&intent->cell),
                                     is_barrier || cell_acquires(&intent->cell)};
    const char *why = NULL;
    for (Flank from = 0; from < FLANK_COUNT; from++)
        for (Flow flow = 0; keeps[from] && flow <= FLOW_STORES; flow++) {
            Crossing crossing =
                traffic_crossing(&layout->asked[intent->node], &layout->found[site], flow, from);
            if (crossing == CROSSING_SHOWN && layout->is_certain) {
                Finding *finding = finding_crossed(layout->routine, intent, flow == FLOW_STORES,
                                                   from == FLANK_BEFORE);
                finding_set_excerpt(finding, layout->code, 0, layout->code->count - 1, site, NULL);
                report(checker, intent, site, finding);
                return NULL;
            }
            if (crossing != CROSSING_NONE)
                why = "an access that it orders may have crossed it";
        }
    return why;
}

static const char *judge_meeting(const Checker *checker, const Intent *intent, uint32_t site) {
    const Layout *layout = checker->layout;
    Meeting found = meeting_at(layout->code, site, intent);
    if (!meetings_differ(intent->meeting, found))
        return meeting_is_known(found) && meeting_is_known(intent->meeting)
                   ? judge_crossings(checker, intent, site)
                   : "its number or its count of threads is not a constant";
    if (!layout->is_certain && layout->wanted[BARRIERS] > 1)
        return LIKE_OTHERS;
    g_autofree char *given = meeting_text(found), *due = meeting_text(intent->meeting);
    Finding *finding = finding_new(RULE_MISSING_BARRIER, "%s stands where %s is due", given, due);
    finding_set_excerpt(finding, layout->code, site, site, site, NULL);
    report(checker, intent, site, finding);
    return NULL;
}

static bool always_runs(const Layout *layout, const Intent *intent) {
    return !routine_node(layout->routine, intent->node)->block;
}

static const char *judge_barrier(const Checker *checker, const Intent *intent) {
    const Layout *layout = checker->layout;
    const GArray *sites = layout->sites[BARRIERS];
    unsigned ordinal = layout_position(layout, intent)->ordinal;
    if (!layout_pairs(layout, BARRIERS)) {
        if (intent->problem && layout->has_call)
            return "it may have stayed a call";
        if (ordinal < sites->len ||
            !(layout->is_certain || (always_runs(layout, intent) && !sites->len)))
            return LIKE_OTHERS;
        report(checker, intent, 0,
               finding_new(RULE_MISSING_BARRIER,
                           "a barrier has vanished: the IR has %u, and the code %u",
                           layout->wanted[BARRIERS], sites->len));
        return NULL;
    }
    uint32_t site = g_array_index(sites, uint32_t, ordinal);
    if (is_in_window(layout, intent, site))
        return intent->problem ? intent->problem : judge_meeting(checker, intent, site);
    if (!layout->is_placed || !layout->is_certain)
        return PLACE_UNKNOWN;
    report(checker, intent, site,
           finding_new(RULE_MISSING_BARRIER,
                       "barrier no longer lies between the accesses that it parts"));
    return NULL;
}

/* Why an operation that its own instruction does not serve may yet be sound, or NULL. */
static const char *excuse(const Layout *layout, const Intent *intent,
                          const Candidates *candidates) {
    Effect effect = cell_effect(&intent->cell);
    bool is_paired = layout_pairs(layout, effect);
    if (intent_is_wide(intent) && layout->sites[EFFECT_ATOMIC]->len)
        return "it may have become an exchange";
    if (intent->is_idempotent ||
        (effect == EFFECT_ATOMIC && layout->has_loop && layout->sites[EFFECT_CACHE]->len))
        return "it may have become a load, or a loop between fences";
    if (candidates->any_serves && !(is_paired && layout->routine->blocks->len == 1))
        return LIKE_OTHERS;
    bool has_some = layout->sites[effect]->len;
    return !always_runs(layout, intent) && (!candidates->count || (!is_paired && has_some))
               ? MAY_BE_DEAD
               : NULL;
}

/* A fence acquires through the atomic reads before it, and a reduction does not count as one. */
static const char *judge_reduction(const Checker *checker, const Intent *intent, uint32_t site) {
    const Layout *layout = checker->layout;
    const Intent *fence = layout_position(layout, intent)->next_acquire;
    if (!fence)
        return layout->has_loop && layout->has_acquire ? MAY_BE_ACQUIRED : NULL;
    const Routine *routine = layout->routine;
    if (routine_node(routine, fence->node)->block != routine_node(routine, intent->node)->block ||
        (routine->blocks->len > 1 && layout->wanted[EFFECT_ATOMIC] > 1))
        return MAY_BE_ACQUIRED;
    Finding *finding = finding_new(
        RULE_MISSING_ACCESS,
        "the operation became a reduction, so the fence after it acquires nothing through it");
    finding_set_excerpt(finding, layout->code, site, site, site, NULL);
    report(checker, intent, site, finding);
    return NULL;
}

static const char *judge_atomic(const Checker *checker, const Intent *intent) {
    const Layout *layout = checker->layout;
    const Cell *cell = layout_cell(layout, intent);
    if (!cell)
        return why_no_sequence(intent);
    Candidates *candidates = candidates_of(checker, cell);
    bool is_fence = cell->operation == OPERATION_FENCE;
    bool is_paired = layout_pairs(layout, cell_effect(cell));
    unsigned own = is_paired ? layout_position(layout, intent)->ordinal : candidates->count - 1;
    const SiteClaim *claim = candidates->count ? &candidates->claims[own] : NULL;
    bool is_served = is_paired && claim && serves(claim);
    if (is_fence && candidates->any_serves && (is_served || !is_paired) && layout->is_placed &&
        layout->is_certain && report_displaced(checker, intent, candidates))
        return NULL;
    const char *why = is_served ? NULL : excuse(layout, intent, candidates);
    if (why)
        return why;
    if (claim)
        report_breaches(checker, intent, claim);
    else
        report(checker, intent, 0, finding_vanished(layout->routine, intent));
    if (!is_served)
        return NULL;
    if (is_reduction(layout->code, claim->site) &&
        (why = judge_reduction(checker, intent, claim->site)))
        return why;
    return is_fence && !is_in_window(layout, intent, claim->site)
               ? PLACE_UNKNOWN
               : judge_crossings(checker, intent, claim->site);
}

unsigned check_stated(Facts *facts, const Routine *routine) {
    const Cfg *graph = facts_cfg(facts);
    g_auto(Layout) layout = layout_build(graph, routine, function_profile(facts->function));
    g_autoptr(GHashTable) by_cell = g_hash_table_new_full(NULL, NULL, NULL, candidates_free);
    Checker checker = {facts, &layout, by_cell};
    unsigned operations = 0;
    for (uint32_t i = 0; i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        unsigned kind = layout.positions[i].kind;
        if (!intent->cell.ordering && !intent->callee)
            continue;
        const char *why = graph->unreadable != NO_INSTRUCTION
                              ? "the code of its function cannot be followed"
                          : kind == KINDS    ? intent->problem
                          : kind == BARRIERS ? judge_barrier(&checker, intent)
                                             : judge_atomic(&checker, intent);
        if (why)
            report(&checker, intent, 0, finding_unmatched(routine, intent, why));
        operations++;
    }
    return operations;
}
