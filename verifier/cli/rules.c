#include "cli/reporting.h"

/* Marks the rules that a name stands for. Gives the rule, or RULE_COUNT for a group. */
static RuleId mark_rules(const char *name, bool marks[RULE_COUNT]) {
    const char *names[GROUP_COUNT + RULE_COUNT];
    memcpy(names, group_names, sizeof group_names);
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        names[GROUP_COUNT + rule] = rules[rule].id;
    unsigned chosen =
        1 + require_choice("rule or group", name, NAMES(names + 1, G_N_ELEMENTS(names) - 1));
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        marks[rule] |= chosen == rules[rule].group || chosen == GROUP_COUNT + rule;
    return chosen < GROUP_COUNT ? RULE_COUNT : chosen - GROUP_COUNT;
}

static const char *why_not_offered(const RuleSelection *selection, RuleId rule) {
    unsigned runs = rules[rule].runs;
    if (selection->places & RUNS_CONFORM)
        return "is a rule of check";
    if (runs & selection->places)
        return "needs --advice";
    return runs & (RUNS_AMDGPU_IR | RUNS_VIRTUAL_IR) ? "needs --ir" : "is a rule of conform";
}

static void keep_only(RuleSelection *selection, const GPtrArray *names) {
    bool is_kept[RULE_COUNT] = {0};
    FOR_EACH(const char, name, names) {
        RuleId rule = mark_rules(name, is_kept);
        if (rule == RULE_COUNT)
            continue;
        if (!selection_offers(selection, rule, ~0U))
            refuse("--only: %s %s", rules[rule].id, why_not_offered(selection, rule));
        selection->is_asked[rule] = true;
    }
    for (RuleId rule = 0; names->len && rule < RULE_COUNT; rule++)
        selection->is_off[rule] = !is_kept[rule];
}

RuleSelection rules_chosen(const Options *options, unsigned places) {
    RuleSelection selection = {.places = places,
                               .lacks_notes = !options->advice && !(places & RUNS_CONFORM)};
    keep_only(&selection, options->only);
    FOR_EACH(const char, name, options->skip) {
        RuleId rule = mark_rules(name, selection.is_off);
        if (rule < RULE_COUNT && rules[rule].severity == SEVERITY_UNCHECKED)
            refuse("--skip: %s says what could not be checked, so it stays on; a baseline can "
                   "accept it with --accept-unchecked",
                   rules[rule].id);
    }
    if (!selection_runs_any(&selection, GROUP_NONE, ~0U))
        refuse("--only and --skip leave no rule to run");
    /* What could not be checked matters for as long as a rule would have checked it. */
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (rules[rule].severity == SEVERITY_UNCHECKED)
            selection.is_off[rule] = !selection_runs_any(&selection, rules[rule].group, ~0U);
    return selection;
}
