#include "target/isa.h"

#include <string.h>

const WaitLayout *isa_wait_layout(const Isa *isa, const Instruction *wait) {
    const WaitLayout *layout = isa->waits;
    while (layout->class_id != wait->class_id)
        layout++;
    return layout;
}

static uint32_t bit_field(uint32_t word, unsigned shift, unsigned width) {
    return (word >> shift) & ((1U << width) - 1);
}

void isa_unpack_wait(const Isa *isa, uint32_t immediate, Instruction *wait) {
    const WaitLayout *layout = isa_wait_layout(isa, wait);
    memset(wait->counts, NO_WAIT, sizeof wait->counts);
    for (unsigned i = 0; i < layout->field_count; i++) {
        const WaitField *field = &layout->fields[i];
        uint32_t count = bit_field(immediate, field->shift, field->width) |
                         bit_field(immediate, field->high_shift, field->high_width) << field->width;
        if (count < isa->counters[field->counter].maximum)
            wait->counts[field->counter] = count;
    }
}

const CacheOperation *isa_cache_operation(const Isa *isa, const Instruction *instruction) {
    for (int i = 0; i < isa->cache_operation_count; i++) {
        const CacheOperation *operation = &isa->cache_operations[i];
        if (operation->class_id == instruction->class_id &&
            operation->bits == (instruction->bits & operation->mask))
            return operation;
    }
    return NULL;
}

const Policy *isa_policy(const Isa *isa, Effect access, uint8_t bits) {
    return &isa->policies[access][bits & isa->policy_masks[access]];
}

void isa_spell_bits(const Isa *isa, const Instruction *instruction, GString *text) {
    uint8_t spelled = 0;
    for (unsigned i = 0; i < isa->modifier_count; i++) {
        const Modifier *modifier = &isa->modifiers[i];
        if (modifier->value && !(spelled & modifier->mask) &&
            (instruction->bits & modifier->mask) == modifier->value &&
            modifier_fits(modifier, class_of(isa, instruction))) {
            g_string_append_printf(text, " %s", modifier->spelling);
            spelled |= modifier->mask;
        }
    }
}
