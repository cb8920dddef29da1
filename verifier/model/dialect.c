#include "model/dialect.h"

const Architecture *processor_architecture(const Processor *processor) {
    return dialect_of(processor) ? dialect_of(processor)->architecture : amdgpu_architecture();
}

const Architecture *space_map_architecture(const Processor *processor) {
    const Architecture *namesake = architecture_named(processor->name);
    return namesake ? namesake : processor_architecture(processor);
}

const Qualifier *dialect_qualifier(const Dialect *dialect, Qualified field, unsigned value) {
    for (const Qualifier *next = dialect->qualifiers; next->word; next++)
        if (next->field == field && next->value == value)
            return next;
    return NULL;
}

char *ptx_unguarded_text(const Code *code, uint32_t index) {
    g_autofree char *text = code_text(code, index);
    return g_strchug(g_strdup(*text == '@' ? text + strcspn(text, " ") : text));
}

const char *dialect_fault(const Code *code, uint32_t index) {
    const Instruction *instruction = &code->instructions[index];
    const Dialect *dialect = code->isa->dialect;
    Effect effect = class_at(code, index)->effect;
    Ordering ordering = strength_ordering(instruction->bits);
    if (instruction->bits & STRENGTH_UNDEFINED)
        return "has a scope or an ordering that its target does not define";
    if (code->processor->lacked_scopes >> strength_scope(instruction->bits) & 1)
        return "has a scope that its target lacks";
    if (effect == EFFECT_LOAD && (ordering == ORDERING_RELEASE || ordering == ORDERING_ACQ_REL))
        return "cannot release";
    if (effect == EFFECT_STORE && (ordering == ORDERING_ACQUIRE || ordering == ORDERING_ACQ_REL))
        return "cannot acquire";
    if (effect == EFFECT_ATOMIC && (instruction->stated.failure == ORDERING_RELEASE ||
                                    instruction->stated.failure == ORDERING_ACQ_REL))
        return "cannot release when it fails";
    if (effect == EFFECT_BARRIER && dialect->limits_meetings &&
        !dialect_qualifier(dialect, QUALIFIES_MEETS, instruction->stated.meets))
        return "gathers threads at a scope that no barrier may";
    return NULL;
}

RuleId dialect_judge_access(const Code *code, uint32_t index, const Sequence *sequence,
                            const Step *access) {
    const Instruction *instruction = &code->instructions[index];
    const InstructionClass *class = class_at(code, index);
    if (is_access(class) && ((class->memories & sequence->memories) != sequence->memories ||
                             class->returns < sequence->returns))
        return RULE_MISSING_ACCESS;
    if (dialect_fault(code, index))
        return RULE_INVALID_QUALIFIERS;
    if (class->effect == EFFECT_BARRIER &&
        instruction->stated.meets != strength_scope(access->bits))
        return RULE_MISSING_ACCESS;
    if (!ordering_covers(strength_ordering(instruction->bits), strength_ordering(access->bits)) ||
        !ordering_covers(instruction->stated.failure, access->failure))
        return RULE_WEAK_ORDERING;
    if (strength_scope(instruction->bits) < strength_scope(access->bits))
        return RULE_NARROW_SCOPE;
    return access->fenced & ~instruction->stated.fenced ? RULE_UNFENCED_STORAGE : RULE_COUNT;
}
