/* Checks a virtual instruction set against its IR, by ordinal matching. An atomic there is marked
 * as one, so operations and instructions of a kind pair off in order when they are equally many:
 * the second atomic load of the IR is the second `ld` with an ordering. Where branches may have
 * changed that order, an error needs more: that no instruction at all serves the operation. */
#include "match/virtual.h"

#include "match/intent.h"

#define PLACE_UNKNOWN "its place among the accesses cannot be told"
#define LIKE_OTHERS "it cannot be told from the others of its kind"
#define MAY_BE_ACQUIRED "it may have become a reduction that a later fence is to acquire through"
#define MAY_BE_DEAD "the compiler may have proved that it never runs"

/* The obligations of one cell, at every instruction of its kind. */
typedef struct Candidates {
    GArray *obligations;
    unsigned passed; /* obligations that can serve no later fence of straight code */
    bool any_serves;
} Candidates;

typedef struct Checker {
    Reporter reporter;
    const VirtualLayout *layout;
    GHashTable *by_cell; /* of Candidates */
} Checker;

/* A fence that only lacks a storage class is in error, but its place can still be judged. */
static bool serves(const Obligation *obligation) {
    const Breaches *breaches = obligation->breaches;
    return !breaches || (breaches->count == 1 && breaches->list->rule == RULE_UNFENCED_STORAGE);
}

/* A generic pointer may have been found to lead to one space. */
static void add_candidate(const Prover *prover, const Cell *cell, uint32_t site,
                          GArray *obligations) {
    const InstructionClass *class = class_at(prover->code, site);
    const Cell *own = is_access(class) ? cell_at(cell, class, false) : NULL;
    Obligation obligation = {own && sequence_of(prover->profile, own) ? own : cell, .site = site};
    g_array_append_val(obligations, obligation);
}

static void candidates_free(gpointer data) {
    g_autofree Candidates *candidates = data;
    g_array_unref(candidates->obligations);
}

/* Its last obligation is on a plain access, if there is one. */
static Candidates *candidates_of(const Checker *checker, const Cell *cell) {
    Candidates *candidates = g_hash_table_lookup(checker->by_cell, cell);
    if (candidates)
        return candidates;
    const VirtualLayout *layout = checker->layout;
    Effect effect = cell_effect(cell);
    g_hash_table_insert(checker->by_cell, (gpointer)cell, candidates = g_new0(Candidates, 1));
    GArray *obligations = candidates->obligations = obligations_new();
    FOR_EACH(const uint32_t, site, layout->sites[effect]) {
        add_candidate(&layout->prover, cell, *site, obligations);
    }
    if (layout->plain[effect] != NO_INSTRUCTION)
        add_candidate(&layout->prover, cell, layout->plain[effect], obligations);
    obligations_judge(&layout->prover, obligations);
    FOR_EACH(const Obligation, obligation, obligations) {
        candidates->any_serves |= serves(obligation);
    }
    return candidates;
}

/* Reports a fence of straight code that no instruction serves in its place. */
static bool report_displaced(const Checker *checker, const Intent *intent, Candidates *candidates) {
    AllowedSpan placement = layout_position(checker->layout, intent)->placement;
    for (; candidates->passed < candidates->obligations->len; candidates->passed++) {
        const Obligation *next =
            &g_array_index(candidates->obligations, Obligation, candidates->passed);
        if (next->site < placement.first || !serves(next))
            continue;
        if (next->site < placement.end)
            return false;
        break;
    }
    Finding *finding =
        finding_new(RULE_MISSING_FENCE, "%s no longer lies between the accesses that it orders",
                    intent_name(checker->layout->routine, intent));
    report_intent(&checker->reporter, intent,
                  placement.end == NO_INSTRUCTION ? placement.first : placement.end, finding);
    return true;
}

static bool is_in_place(const VirtualLayout *layout, const Intent *intent, uint32_t site) {
    AllowedSpan placement = layout_position(layout, intent)->placement;
    return layout->is_placed && site >= placement.first && site < placement.end;
}

/* Each judge gives why the operation cannot be judged, or NULL. A release keeps the accesses before
 * it on their side, an acquire those after it, and a barrier both. */
static const char *judge_crossings(const Checker *checker, const Intent *intent, uint32_t site) {
    const VirtualLayout *layout = checker->layout;
    bool is_barrier = layout_position(layout, intent)->kind == BARRIERS;
    const bool keeps[SIDE_COUNT] = {is_barrier || cell_releases(&intent->cell),
                                    is_barrier || cell_acquires(&intent->cell)};
    const char *why = NULL;
    for (PathSide from = 0; from < SIDE_COUNT; from++)
        for (Counted counted = 0; keeps[from] && counted <= COUNTED_STORES; counted++) {
            Crossing crossing =
                counts_crossing(&layout->asked[intent->node], &layout->found[site], counted, from);
            if (crossing == CROSSING_SHOWN && layout->is_certain) {
                Finding *finding = finding_crossed(layout->routine, intent,
                                                   counted == COUNTED_STORES, from == SIDE_BEFORE);
                finding_set_excerpt(finding, layout->code, 0, layout->code->count - 1, site, NULL);
                report_intent(&checker->reporter, intent, site, finding);
                return NULL;
            }
            if (crossing != CROSSING_NONE)
                why = "an access that it orders may have crossed it";
        }
    return why;
}

static const char *judge_barrier_operands(const Checker *checker, const Intent *intent,
                                          uint32_t site) {
    const VirtualLayout *layout = checker->layout;
    BarrierOperands found = barrier_operands_at(layout->code, site, intent);
    if (!barriers_differ(intent->barrier, found))
        return barrier_is_known(found) && barrier_is_known(intent->barrier)
                   ? judge_crossings(checker, intent, site)
                   : "its number or its count of threads is not a constant";
    if (!layout->is_certain && layout->wanted[BARRIERS] > 1)
        return LIKE_OTHERS;
    g_autofree char *given = barrier_operands_text(found),
                    *due = barrier_operands_text(intent->barrier);
    Finding *finding = finding_new(RULE_MISSING_BARRIER, "%s stands where %s is due", given, due);
    finding_set_excerpt(finding, layout->code, site, site, site, NULL);
    report_intent(&checker->reporter, intent, site, finding);
    return NULL;
}

static bool always_runs(const VirtualLayout *layout, const Intent *intent) {
    return !routine_node(layout->routine, intent->node)->block;
}

static const char *judge_barrier(const Checker *checker, const Intent *intent) {
    const VirtualLayout *layout = checker->layout;
    const GArray *sites = layout->sites[BARRIERS];
    unsigned ordinal = layout_position(layout, intent)->ordinal;
    if (!layout_pairs(layout, BARRIERS)) {
        if (intent->problem && layout->has_call)
            return "it may have stayed a call";
        if (ordinal < sites->len ||
            !(layout->is_certain || (always_runs(layout, intent) && !sites->len)))
            return LIKE_OTHERS;
        report_intent(&checker->reporter, intent, 0,
                      finding_new(RULE_MISSING_BARRIER,
                                  "a barrier has vanished: the IR has %u, and the code %u",
                                  layout->wanted[BARRIERS], sites->len));
        return NULL;
    }
    uint32_t site = g_array_index(sites, uint32_t, ordinal);
    if (is_in_place(layout, intent, site))
        return intent->problem ? intent->problem : judge_barrier_operands(checker, intent, site);
    if (!layout->is_placed || !layout->is_certain)
        return PLACE_UNKNOWN;
    report_intent(&checker->reporter, intent, site,
                  finding_new(RULE_MISSING_BARRIER,
                              "barrier no longer lies between the accesses that it parts"));
    return NULL;
}

/* Why an operation that its own instruction does not serve may yet be sound, or NULL. */
static const char *excuse(const VirtualLayout *layout, const Intent *intent,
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
    return !always_runs(layout, intent) &&
                   (!candidates->obligations->len || (!is_paired && has_some))
               ? MAY_BE_DEAD
               : NULL;
}

/* A fence acquires through the atomic reads before it, and a reduction does not count as one. */
static const char *judge_reduction(const Checker *checker, const Intent *intent, uint32_t site) {
    const VirtualLayout *layout = checker->layout;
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
    report_intent(&checker->reporter, intent, site, finding);
    return NULL;
}

static const char *judge_atomic(const Checker *checker, const Intent *intent) {
    const VirtualLayout *layout = checker->layout;
    const Cell *cell = intent_cell(intent, layout->prover.profile);
    if (!cell)
        return why_no_sequence(intent);
    Candidates *candidates = candidates_of(checker, cell);
    bool is_fence = cell->operation == OPERATION_FENCE;
    bool is_paired = layout_pairs(layout, cell_effect(cell));
    unsigned own =
        is_paired ? layout_position(layout, intent)->ordinal : candidates->obligations->len - 1;
    const Obligation *obligation = candidates->obligations->len
                                       ? &g_array_index(candidates->obligations, Obligation, own)
                                       : NULL;
    bool is_served = is_paired && obligation && serves(obligation);
    if (is_fence && candidates->any_serves && (is_served || !is_paired) && layout->is_placed &&
        layout->is_certain && report_displaced(checker, intent, candidates))
        return NULL;
    const char *why = is_served ? NULL : excuse(layout, intent, candidates);
    if (why)
        return why;
    if (obligation)
        report_breaches(&checker->reporter, intent, cell, obligation);
    else
        report_vanished(&checker->reporter, intent, 0);
    if (!is_served)
        return NULL;
    if (is_reduction(layout->code, obligation->site) &&
        (why = judge_reduction(checker, intent, obligation->site)))
        return why;
    return is_fence && !is_in_place(layout, intent, obligation->site)
               ? PLACE_UNKNOWN
               : judge_crossings(checker, intent, obligation->site);
}

unsigned check_virtual(Facts *facts, const Routine *routine) {
    const Cfg *graph = facts_cfg(facts);
    g_auto(VirtualLayout) layout = layout_build(graph, routine, function_profile(facts->function));
    g_autoptr(GHashTable) by_cell = g_hash_table_new_full(NULL, NULL, NULL, candidates_free);
    Checker checker = {{facts, routine, &layout.prover, NULL}, &layout, by_cell};
    unsigned operations = 0;
    for (uint32_t i = 0; i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        unsigned kind = layout.positions[i].kind;
        if (!intent->cell.ordering && !intent->callee)
            continue;
        const char *why = graph->unreadable != NO_INSTRUCTION ? CANNOT_BE_FOLLOWED
                          : kind == KINDS                     ? intent->problem
                          : kind == BARRIERS                  ? judge_barrier(&checker, intent)
                                                              : judge_atomic(&checker, intent);
        if (why)
            report_unmatched(&checker.reporter, intent, 0, why);
        operations++;
    }
    return operations;
}
