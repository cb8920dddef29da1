#include "match/findings.h"

#include "ir/cells.h"
#include "sequence/breach.h"

const char *intent_name(const Routine *routine, const Intent *intent) {
    NodeKind kind = routine_node(routine, intent->node)->kind;
    if (kind == NODE_SIGNAL || kind == NODE_BARRIER)
        return operation_names[OPERATION_BARRIER];
    if (intent->callee)
        return intent->callee;
    const Cell *cell = intent_cell(intent);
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

Finding *finding_from_obligation(const Code *code, const Profile *profile, const Cell *cell,
                                 const Obligation *obligation, const Breach *breach) {
    Finding *finding =
        finding_from_breach(code, breach, MIN(obligation->site, breach->due), breach->due);
    finding->cell = cell;
    finding->profile = profile;
    return finding;
}

Finding *finding_crossed(const Routine *routine, const Intent *intent, bool is_store, bool sank) {
    const char *way = sank ? "below" : "above";
    Finding *finding =
        finding_new(RULE_ACCESS_CROSSED_FENCE, "%s has moved %s the %s that orders it",
                    is_store ? "store" : "load", way, intent_name(routine, intent));
    finding->cause = g_strdup(way);
    return finding;
}

Finding *finding_vanished(const Routine *routine, const Intent *intent) {
    return finding_new(RULE_MISSING_ACCESS, "%s has vanished: no instruction performs it",
                       intent_name(routine, intent));
}

Finding *finding_unmatched(const Routine *routine, const Intent *intent, const char *why) {
    Finding *finding =
        finding_new(RULE_UNMATCHED_OPERATION, "%s: %s", intent_name(routine, intent), why);
    finding->cause = g_strdup(why);
    finding_set_source(finding, intent->file, intent->source_line);
    return finding;
}
