#include "sequence/qualifiers.h"

#include "target/dialect.h"

RuleId judge_qualifiers(const Code *code, uint32_t index, const Step *access) {
    const Instruction *instruction = &code->instructions[index];
    if (dialect_fault(code, index))
        return RULE_INVALID_QUALIFIERS;
    if (class_at(code, index)->effect == EFFECT_BARRIER &&
        instruction->qualifiers.meets != strength_scope(access->bits))
        return RULE_MISSING_ACCESS;
    if (!ordering_covers(strength_ordering(instruction->bits), strength_ordering(access->bits)) ||
        !ordering_covers(instruction->qualifiers.failure, access->failure))
        return RULE_WEAK_ORDERING;
    if (strength_scope(instruction->bits) < strength_scope(access->bits))
        return RULE_NARROW_SCOPE;
    return access->fenced & ~instruction->qualifiers.fenced ? RULE_UNFENCED_STORAGE : RULE_COUNT;
}

static Finding *word_strength(const Code *code, const Breach *breach) {
    const Instruction *given = &code->instructions[breach->due];
    const char *noun = instruction_noun(code, breach->due);
    Ordering has = strength_ordering(given->bits), due = strength_ordering(breach->step->bits);
    unsigned scope = strength_scope(given->bits), due_scope = strength_scope(breach->step->bits);
    if (has == ORDERING_NONE)
        return finding_new(breach->rule, "atomic %s became a plain one", noun);
    if (breach->rule == RULE_NARROW_SCOPE)
        return finding_new(breach->rule, "%s has %s scope where %s is due", noun,
                           scopes[scope].name, scopes[due_scope].name);
    if (ordering_covers(has, due))
        return finding_new(breach->rule, "%s is %s on failure where %s is due", noun,
                           ordering_names[given->qualifiers.failure],
                           ordering_names[breach->step->failure]);
    if (scope < due_scope)
        return finding_new(breach->rule, "%s is %s at %s scope where %s at %s scope is due", noun,
                           ordering_names[has], scopes[scope].name, ordering_names[due],
                           scopes[due_scope].name);
    return finding_new(breach->rule, "%s is %s where %s is due", noun, ordering_names[has],
                       ordering_names[due]);
}

static Finding *describe_strength(const Code *code, const Breach *breach) {
    uint8_t bits = code->instructions[breach->due].bits;
    Finding *finding = word_strength(code, breach);
    finding->given = g_strconcat(ordering_names[strength_ordering(bits)], " ",
                                 scopes[strength_scope(bits)].name, NULL);
    return finding;
}

Finding *describe_qualifiers(const Code *code, const Breach *breach) {
    const char *noun = instruction_noun(code, breach->due), *step = string_at(breach->step->text);
    if (breach->step->action == ACTION_CACHE)
        return finding_new(RULE_MISSING_FENCE, "no %s comes before this %s", step, noun);
    switch (breach->rule) {
    case RULE_WEAK_ORDERING:
    case RULE_NARROW_SCOPE:
        return describe_strength(code, breach);
    case RULE_UNFENCED_STORAGE:
        return finding_new(breach->rule, "%s does not name each storage class that it must order",
                           noun);
    case RULE_INVALID_QUALIFIERS:
        return finding_new(breach->rule, "%s %s", noun, dialect_fault(code, breach->due));
    default:
        if (is_reduction(code, breach->due) &&
            ordering_covers(strength_ordering(breach->step->bits), ORDERING_ACQUIRE))
            return finding_new(breach->rule, "the operation became a reduction, which acquires "
                                             "nothing even with a fence after it");
        return finding_new(breach->rule, "the operation did not become %s", step);
    }
}

Finding *note_unnamed_storage(const Code *code, uint32_t index) {
    const Instruction *atomic = &code->instructions[index];
    if (!code->isa->dialect || !code->isa->dialect->names_storage ||
        !is_access(class_at(code, index)) || strength_ordering(atomic->bits) < ORDERING_ACQUIRE ||
        !(atomic->qualifiers.origin & (MEMORY_GLOBAL | MEMORY_LOCAL) & ~atomic->qualifiers.fenced))
        return NULL;
    Finding *finding = finding_new(RULE_UNFENCED_STORAGE,
                                   "%s does not name the storage class of its pointer; no document "
                                   "rules on this",
                                   instruction_noun(code, index));
    finding->severity = SEVERITY_NOTE;
    finding_set_excerpt(finding, code, index, index, index, NULL);
    return finding;
}
