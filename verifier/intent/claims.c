/* From an operation and an instruction to a claim, and from what became of that to findings. */
#include "intent/cells.h"
#include "intent/match.h"
#include "report/breach.h"

const Cell *match_cell(const Match *match, const Intent *intent, uint32_t site) {
    bool is_fence = intent->cell.operation == OPERATION_FENCE;
    const Cell *cell = intent->problem
                           ? NULL
                           : cell_at(&intent->cell, is_fence ? NULL : class_at(&match->code, site),
                                     match->terms.is_one_wave);
    return cell && sequence_of(match->profile, cell) ? cell : NULL;
}

SiteClaim match_claim(const Match *match, const Cell *cell, uint32_t site) {
    bool only_acquires = cell->operation == OPERATION_FENCE && cell->ordering == ORDERING_ACQUIRE;
    return (SiteClaim){.sequence = sequence_of(match->profile, cell),
                       .site = site,
                       .awaited =
                           only_acquires ? AWAITS_ATOMIC_READS
                           : cell->operation == OPERATION_LOAD && cell->ordering == ORDERING_SEQ_CST
                               ? AWAITS_SEQ_CST
                               : AWAITS_ALL,
                       .guards_local = cell_acquires(cell) && !cell->one_as};
}

void finding_set_source(Finding *finding, const char *file, uint32_t line) {
    if (!file)
        return;
    g_free(finding->source_file);
    finding->source_file = g_strdup(file);
    finding->source_line = line;
}

void match_report(Match *match, const Intent *intent, uint32_t site, Finding *finding) {
    inspection_report(match->inspection, site, finding);
    finding->mode = match->mode;
    if (!intent)
        return;
    finding_set_source(finding, intent->file, intent->source_line);
    match->is_reported[intent - routine_intent(match->routine, 0)] = true;
}

/* The newest older edition under which the claim breaks no rule of this kind. It takes a pass over
 * the function, so a function's first findings alone get one. */
static const Edition *allowed_until(const Match *match, const Cell *cell, SiteClaim claim,
                                    RuleId rule) {
    enum { MOST_FINDINGS = 64 };
    const GPtrArray *findings = match->inspection->findings;
    for (const Edition *edition = &editions[match->profile->edition];
         edition-- > editions && (!findings || findings->len < MOST_FINDINGS);) {
        const Profile *profile = profile_of(match->code.processor, match->mode, edition);
        claim.sequence = profile ? sequence_of(profile, cell) : NULL;
        claim.breaches = NULL;
        if (!claim.sequence)
            return NULL;
        obligations_judge(&match->graph, match->roles, profile, &claim, 1);
        g_autofree Breaches *breaches = claim.breaches;
        if (!breaches_include(breaches, rule))
            return edition;
    }
    return NULL;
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

void match_report_breaches(Match *match, const Intent *intent, const SiteClaim *claim) {
    const Cell *cell = match_cell(match, intent, claim->site);
    for (unsigned i = 0; i < claim->breaches->count; i++) {
        const Breach *breach = &claim->breaches->list[i];
        Finding *finding =
            finding_from_breach(&match->code, breach, MIN(claim->site, breach->due), breach->due);
        finding->cell = cell;
        finding->profile = match->profile;
        finding_allow_until(finding, allowed_until(match, cell, *claim, breach->rule));
        match_report(match, intent, place_of(&match->code, breach), finding);
    }
}

const char *intent_name(const Routine *routine, const Intent *intent) {
    NodeKind kind = routine_node(routine, intent->node)->kind;
    if (kind == NODE_SIGNAL || kind == NODE_BARRIER)
        return operation_names[OPERATION_BARRIER];
    if (intent->callee)
        return intent->callee;
    Cell asked = intent->cell;
    asked.returns = asked.operation == OPERATION_CMPXCHG;
    const Cell *cell = intent->problem ? NULL : cell_at(&asked, NULL, false);
    return cell ? cell->name : operation_names[asked.operation];
}

Finding *finding_unmatched(const Routine *routine, const Intent *intent, const char *why) {
    Finding *finding =
        finding_new(RULE_UNMATCHED_OPERATION, "%s: %s", intent_name(routine, intent), why);
    finding->cause = g_strdup(why);
    finding_set_source(finding, intent->file, intent->source_line);
    return finding;
}

void match_report_vanished(Match *match, const Intent *intent, uint32_t site) {
    Finding *finding =
        finding_new(RULE_MISSING_ACCESS, "%s has vanished: no instruction performs it",
                    intent_name(match->routine, intent));
    finding->cause = g_strdup("vanished");
    match_report(match, intent, site, finding);
}

void match_report_unchecked(Match *match, const Intent *intent, uint32_t site, const char *why) {
    if (!match->is_reported[intent - routine_intent(match->routine, 0)])
        match_report(match, intent, site, finding_unmatched(match->routine, intent, why));
}
