/* From an operation at an instruction to a proof obligation, and from its breaches to findings. */
#include "ir/cells.h"
#include "match/match.h"

const Cell *match_cell(const Match *match, const Intent *intent, uint32_t site) {
    bool is_fence = intent->cell.operation == OPERATION_FENCE;
    const Cell *cell = intent->problem
                           ? NULL
                           : cell_at(&intent->cell, is_fence ? NULL : class_at(&match->code, site),
                                     match->constraints.is_one_wave);
    return cell && sequence_of(match->profile, cell) ? cell : NULL;
}

Obligation match_obligation(const Match *match, const Cell *cell, uint32_t site) {
    bool only_acquires = cell->operation == OPERATION_FENCE && cell->ordering == ORDERING_ACQUIRE;
    return (Obligation){.sequence = sequence_of(match->profile, cell),
                        .site = site,
                        .awaited = only_acquires ? AWAITS_ATOMIC_READS
                                   : cell->operation == OPERATION_LOAD &&
                                           cell->ordering == ORDERING_SEQ_CST
                                       ? AWAITS_SEQ_CST
                                       : AWAITS_ALL,
                        .guards_local = cell_acquires(cell) && !cell->one_as};
}

void match_report(Match *match, const Intent *intent, uint32_t site, Finding *finding) {
    facts_report(match->facts, site, finding);
    finding->mode = match->mode;
    if (!intent)
        return;
    finding_set_source(finding, intent->file, intent->source_line);
    match->is_reported[intent - routine_intent(match->routine, 0)] = true;
}

typedef struct Fault {
    const Match *match;
    const Cell *cell;
    const Obligation *obligation;
    RuleId rule;
} Fault;

static bool allows_fault(const Profile *profile, const void *context) {
    const Fault *fault = context;
    Obligation obligation = *fault->obligation;
    obligation.sequence = sequence_of(profile, fault->cell);
    obligation.breaches = NULL;
    if (!obligation.sequence || obligation.sequence == fault->obligation->sequence)
        return false;
    obligations_judge(&fault->match->graph, fault->match->roles, profile, &obligation, 1);
    g_autofree Breaches *breaches = obligation.breaches;
    return !breaches_include(breaches, fault->rule);
}

/* Each edition takes a pass over the function, so a function's first findings alone get one. */
static const Edition *allowed_until(const Fault *fault) {
    enum { MOST_FINDINGS = 64 };
    const Match *match = fault->match;
    const GPtrArray *findings = match->facts->findings;
    if (findings && findings->len >= MOST_FINDINGS)
        return NULL;
    return older_edition_where(match->code.processor, match->profile, allows_fault, fault);
}

/* Invalidates out of order stand at the one that comes too late. The rule that needs no intent
 * puts them there too, so the two findings become one. */
static uint32_t place_of(const Code *code, const Breach *breach) {
    if (breach->rule != RULE_INVALIDATE_ORDER || breach->culprit == NO_INSTRUCTION)
        return breach->due;
    for (uint32_t i = breach->culprit + 1; i < code->count && !is_access(class_at(code, i)); i++)
        if (code_cache_operation(code, i) &&
            code_cache_operation(code, i) != code_cache_operation(code, breach->culprit))
            return i;
    return breach->due;
}

void match_report_breaches(Match *match, const Intent *intent, const Obligation *obligation) {
    const Cell *cell = match_cell(match, intent, obligation->site);
    for (unsigned i = 0; i < obligation->breaches->count; i++) {
        const Breach *breach = &obligation->breaches->list[i];
        Finding *finding =
            finding_from_obligation(&match->code, match->profile, cell, obligation, breach);
        finding_allow_until(finding,
                            allowed_until(&(Fault){match, cell, obligation, breach->rule}));
        match_report(match, intent, place_of(&match->code, breach), finding);
    }
}

void match_report_vanished(Match *match, const Intent *intent, uint32_t site) {
    Finding *finding = finding_vanished(match->routine, intent);
    finding->cause = g_strdup("vanished");
    match_report(match, intent, site, finding);
}

void match_report_unchecked(Match *match, const Intent *intent, uint32_t site, const char *why) {
    if (!match->is_reported[intent - routine_intent(match->routine, 0)])
        match_report(match, intent, site, finding_unmatched(match->routine, intent, why));
}
