/* Where an instruction sets the high bits of VGPR numbers for those that follow it. */
#include "rules/registers/walk.h"

#include "flow/solver.h"

enum { BANK_BITS = 2, BANK_MASK = 3, BANK_SIZE = 256 };

typedef struct Setting {
    uint8_t bits;
    uint8_t unknown; /* the bits on which paths disagree */
} Setting;

static unsigned bank_of(uint8_t banks, const Operand *operand) {
    bool is_vgpr = operand->count && operand->window && operand->value >= REGISTER_VECTOR &&
                   operand->value < REGISTER_ACCUMULATOR;
    return is_vgpr ? banks >> (operand->window - 1) * BANK_BITS & BANK_MASK : 0;
}

void apply_banks(uint8_t banks, Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++)
        operands->list[i].value += (int)bank_of(banks, &operands->list[i]) * BANK_SIZE;
}

static Setting setting_at(const Code *code, uint32_t index) {
    Operands operands;
    bool is_known = code->reader->read_operands(code, index, &operands) && operands.count &&
                    operands.list[0].flags & OPERAND_CONSTANT;
    return is_known ? (Setting){(uint8_t)operands.list[0].value, 0} : (Setting){0, UINT8_MAX};
}

static bool depends_on(const Code *code, uint32_t index, uint8_t bits) {
    Operands operands;
    bool is_read = code->reader->read_operands(code, index, &operands);
    for (unsigned i = 0; is_read && i < operands.count; i++)
        if (bank_of(bits, &operands.list[i]))
            return true;
    return false;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    RegisterWalk *walk = context;
    Setting *setting = state;
    for (uint32_t i = block->first; i < block->end; i++) {
        walk->banks[i] = setting->bits;
        if (settled && setting->unknown && depends_on(walk->code, i, setting->unknown))
            report_unchecked(walk, i, "which VGPRs an instruction names depends on the path to it");
        if (class_at(walk->code, i)->sets_windows)
            *setting = setting_at(walk->code, i);
    }
}

static bool merge(void *context, void *state, const void *incoming) {
    Setting *setting = state;
    const Setting *other = incoming;
    uint8_t before = setting->unknown;
    (void)context;
    setting->unknown |= other->unknown | (setting->bits ^ other->bits);
    return setting->unknown != before;
}

static bool sets_banks(const Code *code) {
    for (uint32_t i = 0; code->isa->has_windows && i < code->count; i++)
        if (class_at(code, i)->sets_windows)
            return true;
    return false;
}

bool find_banks(RegisterWalk *walk) {
    static const Analysis analysis = {sizeof(Setting), transfer, .join = merge};
    static const Setting lowest;
    if (!sets_banks(walk->code))
        return true;
    walk->banks = g_new0(uint8_t, walk->code->count);
    solve(facts_cfg(walk->facts), &analysis, &lowest, &lowest, walk);
    return !walk->is_unchecked;
}
