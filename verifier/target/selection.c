#include "target/selection.h"

#include "target/dialect.h"

enum { ON_AMDGPU = RUNS_AMDGPU | RUNS_AMDGPU_IR, ON_VIRTUAL = RUNS_VIRTUAL | RUNS_VIRTUAL_IR };

const char *const group_names[] = {"", "sequences", "registers", "lds", "races", "wait-states"};

bool selection_offers(const RuleSelection *selection, RuleId rule, unsigned places) {
    return rules[rule].runs & selection->places & places &&
           !(selection->lacks_notes && rules[rule].severity == SEVERITY_NOTE);
}

/* An unchecked rule judges nothing: it says that others could not. */
static bool judges(const RuleSelection *selection, RuleId rule, unsigned places) {
    return rules[rule].severity != SEVERITY_UNCHECKED && selection_offers(selection, rule, places);
}

bool selection_runs_any(const RuleSelection *selection, RuleGroup group, unsigned places) {
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if ((!group || rules[rule].group == group) && !selection->is_off[rule] &&
            judges(selection, rule, places))
            return true;
    return false;
}

unsigned places_of(const Processor *processor) {
    return dialect_of(processor) ? ON_VIRTUAL : ON_AMDGPU;
}

static void omission_clear(gpointer data) {
    g_ptr_array_unref(((Omission *)data)->targets);
}

static void add_omission(GArray *omissions, Omission *omission) {
    if (memchr(omission->has_rule, true, sizeof omission->has_rule))
        g_array_append_val(omissions, *omission);
    else
        omission_clear(omission);
}

/* AMDGPU sets the measure. A rule for other targets alone is missed there only if it was asked for.
 */
static void add_lacking(GArray *omissions, const RuleSelection *selection, const GPtrArray *targets,
                        unsigned places) {
    Omission omission = {.targets = g_ptr_array_new()};
    for (unsigned i = 0; i < targets->len; i++)
        if (places_of(processor_named(targets->pdata[i])) == places)
            g_ptr_array_add(omission.targets, targets->pdata[i]);
    for (RuleId rule = 0; omission.targets->len && rule < RULE_COUNT; rule++)
        omission.has_rule[rule] =
            !selection->is_off[rule] && !judges(selection, rule, places) &&
            judges(selection, rule, selection->is_asked[rule] ? ~0U : ON_AMDGPU);
    add_omission(omissions, &omission);
}

GArray *selection_omissions(const RuleSelection *selection, const GPtrArray *targets) {
    GArray *omissions = g_array_new(FALSE, FALSE, sizeof(Omission));
    g_array_set_clear_func(omissions, omission_clear);
    Omission off = {.targets = g_ptr_array_new()};
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        off.has_rule[rule] = selection->is_off[rule] && judges(selection, rule, ~0U);
    add_omission(omissions, &off);
    if (!(selection->places & RUNS_CONFORM)) {
        add_lacking(omissions, selection, targets, ON_AMDGPU);
        add_lacking(omissions, selection, targets, ON_VIRTUAL);
    }
    return omissions;
}

static void append_group(const Omission *omission, RuleGroup group, const char **separator,
                         GString *text) {
    bool is_open = false;
    for (RuleId rule = 0; rule < RULE_COUNT; rule++) {
        if (!omission->has_rule[rule] || rules[rule].group != group)
            continue;
        if (!is_open)
            g_string_append_printf(text, group ? "%s%s (" : "%s%s", *separator, group_names[group]);
        g_string_append_printf(text, is_open ? ", %s" : "%s", rules[rule].id);
        *separator = ", ";
        is_open = true;
    }
    g_string_append(text, is_open && group ? ")" : "");
}

char *omission_describe(const Omission *omission) {
    const GPtrArray *targets = omission->targets;
    GString *text = g_string_new(targets->len ? "rules not run on" : "rules not run, as asked");
    for (unsigned i = 0; i < targets->len; i++)
        g_string_append_printf(text, " %s", (char *)targets->pdata[i]);
    const char *separator = targets->len > 1 ? ", which lack them: "
                            : targets->len   ? ", which lacks them: "
                                             : ": ";
    for (RuleGroup group = 0; group < GROUP_COUNT; group++)
        append_group(omission, group, &separator, text);
    return g_string_free(text, FALSE);
}
