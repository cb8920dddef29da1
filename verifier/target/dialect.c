#include "target/dialect.h"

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

unsigned dialect_arithmetic(const Dialect *dialect, const char *spelling, size_t length) {
    for (const Arithmetic *row = dialect->arithmetic; row->spelling; row++) {
        const char *own = string_at(row->spelling);
        if (strlen(own) == length && !memcmp(own, spelling, length))
            return row - dialect->arithmetic + 1;
    }
    return 0;
}

static const char *ordering_fault(Effect effect, Ordering ordering) {
    if (effect == EFFECT_LOAD && (ordering == ORDERING_RELEASE || ordering == ORDERING_ACQ_REL))
        return "cannot release";
    if (effect == EFFECT_STORE && (ordering == ORDERING_ACQUIRE || ordering == ORDERING_ACQ_REL))
        return "cannot acquire";
    return "cannot have this ordering";
}

const char *dialect_fault(const Code *code, uint32_t index) {
    static const char *const faults[] = {
        [FLAW_UNDEFINED] = "has a scope or an ordering that its target does not define",
        [FLAW_TARGET] = "has qualifiers that need a later target",
        [FLAW_VERSION] = "has qualifiers that need a later version of PTX",
        [FLAW_NO_SCOPE] = "needs a scope",
        [FLAW_NO_ORDERING] = "needs an ordering",
        [FLAW_MEETS] = "gathers threads at a scope that no barrier may",
        [FLAW_FAILURE] = "cannot be stronger when it fails",
        [FLAW_SCOPE] = "cannot have this scope",
        [FLAW_SPACE] = "cannot have these qualifiers in this space",
        [FLAW_CACHE] = "cannot have this cache operator",
        [FLAW_MIXTURE] = "has qualifiers that do not go together"};
    const Instruction *instruction = &code->instructions[index];
    if (code->processor->lacked_scopes >> strength_scope(instruction->bits) & 1)
        return "has a scope that its target lacks";
    if (!(instruction->bits & STRENGTH_FLAWED))
        return NULL;
    Effect effect = is_reduction(code, index) ? EFFECT_STORE : class_at(code, index)->effect;
    Flaw flaw = instruction->qualifiers.flaw;
    Ordering failure = instruction->qualifiers.failure;
    if (flaw == FLAW_FAILURE && (failure == ORDERING_RELEASE || failure == ORDERING_ACQ_REL))
        return "cannot release when it fails";
    if (flaw == FLAW_MEETS && effect != EFFECT_BARRIER)
        return "cannot gather threads at this scope";
    return flaw == FLAW_ORDERING ? ordering_fault(effect, strength_ordering(instruction->bits))
                                 : faults[flaw];
}
