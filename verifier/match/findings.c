#include "match/findings.h"

#include "ir/cells.h"
#include "sequence/breach.h"
#include "sequence/editions.h"

/* How many findings of a function are put to older editions. It keeps the time linear. */
enum { MOST_DATED = 64 };

const char *intent_name(const Routine *routine, const Intent *intent) {
    NodeKind kind = routine_node(routine, intent->node)->kind;
    if (kind == NODE_SIGNAL || kind == NODE_BARRIER)
        return operation_names[OPERATION_BARRIER];
    if (intent->callee)
        return intent->callee;
    const Cell *cell = intent_cell(intent, NULL);
    return cell ? string_at(cell->name) : operation_names[intent->cell.operation];
}

const char *why_no_sequence(const Intent *intent) {
    return intent->problem ? intent->problem : "the tables have no sequence for it on this target";
}

void finding_set_source(Finding *finding, const char *file, uint32_t line) {
    if (!file)
        return;
    g_free(finding->source_file);
    finding->source_file = g_strdup(file);
    finding->source_line = line;
}

Finding *finding_crossed(const Routine *routine, const Intent *intent, bool is_store, bool sank) {
    const char *way = sank ? "below" : "above";
    Finding *finding =
        finding_new(RULE_ACCESS_CROSSED_FENCE, "%s has moved %s the %s that orders it",
                    is_store ? "store" : "load", way, intent_name(routine, intent));
    finding->cause = g_strdup(way);
    return finding;
}

Finding *finding_unmatched(const Routine *routine, const Intent *intent, const char *why) {
    Finding *finding =
        finding_new(RULE_UNMATCHED_OPERATION, "%s: %s", intent_name(routine, intent), why);
    finding->cause = g_strdup(why);
    finding_set_source(finding, intent->file, intent->source_line);
    return finding;
}

void report_intent(const Reporter *reporter, const Intent *intent, uint32_t site,
                   Finding *finding) {
    facts_report(reporter->facts, site, finding);
    finding->mode = &finding->processor->family->modes[reporter->prover->profile->mode];
    if (intent)
        finding_set_source(finding, intent->file, intent->source_line);
    if (intent && reporter->is_reported)
        reporter->is_reported[intent - routine_intent(reporter->routine, 0)] = true;
}

/* Invalidates out of order stand at the one that comes too late. The rule that needs no intent
 * puts them there too, so the two findings become one. */
static uint32_t place_of(const Code *code, const Breach *breach, RuleId rule) {
    if (rule != RULE_INVALIDATE_ORDER || breach->culprit == NO_INSTRUCTION)
        return breach->due;
    for (uint32_t i = breach->culprit + 1; i < code->count && !is_access(class_at(code, i)); i++)
        if (code_cache_operation(code, i) &&
            code_cache_operation(code, i) != code_cache_operation(code, breach->culprit))
            return i;
    return breach->due;
}

void report_breaches(const Reporter *reporter, const Intent *intent, const Cell *cell,
                     const Obligation *obligation) {
    const Prover *prover = reporter->prover;
    for (unsigned i = 0; obligation->breaches && i < obligation->breaches->count; i++) {
        const Breach *breach = &obligation->breaches->list[i];
        Finding *finding = finding_from_breach(prover->code, breach,
                                               MIN(obligation->site, breach->due), breach->due);
        finding->cell = cell;
        finding->profile = prover->profile;
        finding->is_loop_carried =
            breach->culprit != NO_INSTRUCTION && breach->culprit >= breach->due;
        if (!reporter->facts->findings || reporter->facts->findings->len < MOST_DATED)
            finding_allow_until(finding, breach_allowed_until(prover, obligation, breach));
        report_intent(reporter, intent, place_of(prover->code, breach, finding->rule), finding);
    }
}

void report_vanished(const Reporter *reporter, const Intent *intent, uint32_t site) {
    Finding *finding =
        finding_new(RULE_MISSING_ACCESS, "%s has vanished: no instruction performs it",
                    intent_name(reporter->routine, intent));
    finding->cause = reporter->prover->code->isa->dialect ? NULL : g_strdup("vanished");
    report_intent(reporter, intent, site, finding);
}

void report_unmatched(const Reporter *reporter, const Intent *intent, uint32_t site,
                      const char *why) {
    if (!reporter->is_reported ||
        !reporter->is_reported[intent - routine_intent(reporter->routine, 0)])
        report_intent(reporter, intent, site, finding_unmatched(reporter->routine, intent, why));
}
