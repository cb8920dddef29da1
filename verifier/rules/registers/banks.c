/* Where an instruction sets the high bits of VGPR numbers for those that follow it. */
#include "rules/registers/walk.h"

enum { BANK_BITS = 2, BANK_MASK = 3, BANK_SIZE = 256 };

static unsigned bank_of(uint8_t banks, const Operand *operand) {
    bool is_vgpr = operand->count && operand->window && operand->value >= REGISTER_VECTOR &&
                   operand->value < REGISTER_ACCUMULATOR;
    return is_vgpr ? banks >> (operand->window - 1) * BANK_BITS & BANK_MASK : 0;
}

void apply_banks(uint8_t banks, Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++)
        operands->list[i].value += (int)bank_of(banks, &operands->list[i]) * BANK_SIZE;
}

static bool depends_on(const Code *code, uint32_t index, uint8_t bits) {
    Operands operands;
    bool is_read = code->reader->read_operands(code, index, &operands);
    for (unsigned i = 0; is_read && i < operands.count; i++)
        if (bank_of(bits, &operands.list[i]))
            return true;
    return false;
}

static bool sets_banks(const Code *code) {
    for (uint32_t i = 0; code->isa->has_windows && i < code->count; i++)
        if (class_at(code, i)->sets_windows)
            return true;
    return false;
}

bool find_banks(RegisterWalk *walk) {
    if (!sets_banks(walk->code))
        return true;
    const KnownBits *banks = walk->banks =
        state_bits(walk->facts->function, facts_cfg(walk->facts), REGISTER_BANKS);
    for (uint32_t i = 0; i < walk->code->count; i++) {
        uint8_t in_doubt = ~(banks[i].zeros | banks[i].ones);
        if (in_doubt && depends_on(walk->code, i, in_doubt))
            report_unchecked(walk, i, "which VGPRs an instruction names depends on the path to it");
    }
    return !walk->is_unchecked;
}
