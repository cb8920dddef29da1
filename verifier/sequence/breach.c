#include "sequence/breach.h"

#include "sequence/qualifiers.h"

const char *instruction_noun(const Code *code, uint32_t index) {
    static const char *const nouns[] = {
        [EFFECT_LOAD] = "load",       [EFFECT_STORE] = "store",    [EFFECT_ATOMIC] = "atomic",
        [EFFECT_BARRIER] = "barrier", [EFFECT_SIGNAL] = "barrier", [EFFECT_INDIRECT] = "return",
        [EFFECT_CALL] = "call",       [EFFECT_UNKNOWN] = NULL};
    Effect effect = class_at(code, index)->effect;
    const CacheOperation *operation = code_cache_operation(code, index);
    if (effect == EFFECT_CACHE && code->isa->dialect)
        return "fence";
    if (operation)
        return operation->writes_back ? "write-back" : "invalidate";
    return nouns[effect] ? nouns[effect] : "instruction";
}

Finding *finding_overtaken(const Code *code, uint32_t due, uint32_t operation) {
    RuleId rule = code_cache_operation(code, operation)->writes_back ? RULE_WRITEBACK_NOT_AWAITED
                                                                     : RULE_INVALIDATE_NOT_AWAITED;
    return finding_new(rule, "%s can overtake the %s before it", instruction_noun(code, due),
                       instruction_noun(code, operation));
}

void finding_doubt(Finding *finding, const char *unproved) {
    g_autofree char *message = finding->message;
    finding->message = g_strconcat(message, unproved, NULL);
    finding->severity = SEVERITY_WARNING;
}

static Finding *describe_wait(const Code *code, const Breach *breach) {
    const char *due = instruction_noun(code, breach->due);
    const char *counter = code->isa->counters[breach->step->counter].name;
    if (breach->culprit == NO_INSTRUCTION)
        return finding_new(breach->rule, "%s can overtake another function's accesses in %s", due,
                           counter);
    if (breach->rule != RULE_MISSING_WAIT)
        return finding_overtaken(code, breach->due, breach->culprit);
    return finding_new(breach->rule, "%s can overtake an earlier %s that is still in %s", due,
                       instruction_noun(code, breach->culprit), counter);
}

static Finding *describe_bits(const Code *code, const Breach *breach) {
    const Instruction *access = &code->instructions[breach->due];
    const char *noun = instruction_noun(code, breach->due);
    if (access->bits & code->isa->invalid_bit)
        return finding_new(breach->rule, "%s has a cache bit that %s lacks", noun,
                           code->processor->name);
    Instruction wanted = {.class_id = access->class_id, .bits = breach->step->bits};
    Instruction given = {.class_id = access->class_id,
                         .bits = access->bits & code->isa->policy_masks[breach->step->effect]};
    g_autoptr(GString) has = g_string_new(NULL), needs = g_string_new(NULL);
    isa_spell_bits(code->isa, &given, has);
    isa_spell_bits(code->isa, &wanted, needs);
    Finding *finding = finding_new(breach->rule, "%s has%s where%s is due", noun,
                                   has->len ? has->str : " no cache bits",
                                   needs->len ? needs->str : " the default policy");
    finding->given = g_strchug(g_strdup(has->str));
    return finding;
}

static Finding *describe(const Code *code, const Breach *breach) {
    const char *due = instruction_noun(code, breach->due), *step = string_at(breach->step->text);
    switch (breach->rule) {
    case RULE_MISSING_WAIT:
    case RULE_WRITEBACK_NOT_AWAITED:
    case RULE_INVALIDATE_NOT_AWAITED:
        return describe_wait(code, breach);
    case RULE_WEAK_CACHE_BITS:
        return describe_bits(code, breach);
    case RULE_MISSING_WRITEBACK:
        return finding_new(breach->rule, "%s can publish data that no %s wrote back", due, step);
    case RULE_MISSING_INVALIDATE:
        return finding_new(breach->rule, "%s can see stale data: no %s comes before it", due, step);
    case RULE_INVALIDATE_ORDER:
        return finding_new(breach->rule,
                           "%s comes too early: its cache can refill from stale lines", step);
    default:
        return finding_new(breach->rule, "the operation did not become %s", step);
    }
}

/* One fault shows in many cells, scopes and counters. What it leaves undone makes the cause. */
static char *cause_of(const Code *code, const Breach *breach, const char *message, uint32_t site) {
    const Step *step = breach->step;
    if (step->action == ACTION_ACCESS)
        return g_strdup(message);
    if (step->action == ACTION_CACHE)
        return g_strdup(
            code->isa->classes[code->isa->cache_operations[step->cache_operation].class_id].name);
    if (breach->rule != RULE_MISSING_WAIT || breach->culprit == NO_INSTRUCTION)
        return g_strdup("");
    bool is_local = class_at(code, breach->culprit)->memories == MEMORY_LOCAL;
    return g_strconcat(is_local ? "local" : "",
                       breach->culprit >= site ? string_at(step->reason) : "", NULL);
}

Finding *finding_from_breach(const Code *code, const Breach *breach, uint32_t first,
                             uint32_t last) {
    Finding *finding = (code->isa->dialect ? describe_qualifiers : describe)(code, breach);
    if (breach->step->is_provisional)
        finding_doubt(finding, " (unproved: the source of this row was not read)");
    finding->step = breach->step;
    finding->table_row = string_at(breach->step->row);
    finding->instruction = code_text(code, breach->due);
    finding->cause = cause_of(code, breach, finding->message, first);
    bool shows_culprit = breach->culprit != NO_INSTRUCTION && breach->culprit < first;
    finding_set_excerpt(finding, code, shows_culprit ? breach->culprit : first, last, breach->due,
                        g_strdup(string_at(breach->step->text)));
    finding->excerpt.replaces =
        breach->step->action == ACTION_ACCESS && breach->culprit == breach->due;
    return finding;
}

Finding *finding_unreadable(const Cfg *graph) {
    char *text = code_text(graph->code, graph->unreadable);
    const Code *code = graph->code;
    g_autofree char *detail = code->why_unknown ? code->why_unknown(code, graph->unreadable) : NULL;
    const char *why = detail ? detail : graph->why_unreadable;
    Finding *finding = finding_new(RULE_UNREADABLE_CODE, "%s: %.200s", why, text);
    finding->instruction = text;
    finding->cause = g_strdup_printf("%s %.*s", why, (int)strcspn(text, " "), text);
    return finding;
}
