/* Strong liveness of the scalar registers, where the only true use is as the address of a jump.
 *
 *     0: s0 = s1 + s2      s1 and s2 are live before this, since s0 is live after it.
 *     1: s3 = s4 + 1       s4 is not.
 *     2: go to s0
 *
 * It only decides what copies.c remembers. Too much costs copies, and too little leaves a jump
 * unchecked, so it need not be exact. */
#include "input/jumps/parts.h"

enum { MOST_ROUNDS = 16, MOST_INPUTS = 2 };

typedef struct Roles {
    uint8_t result, result_count;
    uint8_t inputs[MOST_INPUTS], input_count;
    bool writes_scalar;
} Roles;

static Roles roles_of(const Code *code, uint32_t index) {
    Roles roles = {0};
    Operands operands;
    if (!code->reader->read_operands(code, index, &operands))
        return (Roles){.writes_scalar = true};
    for (const Operand *operand = operands.list; operand < operands.list + operands.count;
         operand++) {
        roles.writes_scalar |= is_scalar(operand) && operand->flags & OPERAND_WRITTEN;
        if (!is_scalar(operand) || operand->flags & OPERAND_IMPLICIT)
            continue;
        if (operand->flags & OPERAND_WRITTEN) {
            roles.result = operand->value;
            roles.result_count = operand->count;
        }
        if (operand->flags & OPERAND_READ && roles.input_count < MOST_INPUTS &&
            (operands.alu_operation || class_at(code, index)->scalar))
            roles.inputs[roles.input_count++] = operand->value;
    }
    return roles;
}

/* Says whether that changed the set. */
static bool unite(ScalarSet *set, const ScalarSet *more) {
    uint64_t news = 0;
    for (unsigned i = 0; i < SCALAR_WORDS; i++) {
        news |= more->words[i] & ~set->words[i];
        set->words[i] |= more->words[i];
    }
    return news;
}

static void step_back(ScalarSet *live, const Roles *roles, bool is_needed) {
    is_needed |= roles->result_count && scalars_have(live, roles->result);
    for (unsigned number = roles->result; number < roles->result + roles->result_count; number++)
        live->words[number / SET_BITS] &= ~(UINT64_C(1) << number % SET_BITS);
    for (unsigned i = 0; is_needed && i < roles->input_count; i++)
        live->words[roles->inputs[i] / SET_BITS] |= UINT64_C(1) << roles->inputs[i] % SET_BITS;
}

/* `anywhere` gathers what is live where a jump with no target may land: at another such jump, or
 * where nothing falls through. */
static bool sweep_back(const Code *code, const Roles *roles, Live *live, ScalarSet *anywhere) {
    bool has_changed = false;
    for (uint32_t index = code->count; index-- > 0;) {
        Effect effect = class_at(code, index)->effect;
        uint32_t target = code->instructions[index].target;
        bool transfers = is_transfer(code, index), is_open = transfers && target == NO_INSTRUCTION;
        Live now = live[index + 1];
        if (effect >= EFFECT_JUMP && effect <= EFFECT_END && effect != EFFECT_BRANCH) {
            has_changed |= unite(anywhere, &now.addresses);
            now.numbers = (ScalarSet){0};
            now.addresses = is_open ? *anywhere : now.numbers;
        }
        if (effect >= EFFECT_JUMP && effect <= EFFECT_INDIRECT && target != NO_INSTRUCTION) {
            unite(&now.numbers, &live[target].numbers);
            unite(&now.addresses, &live[target].addresses);
        }
        step_back(&now.numbers, &roles[index], transfers);
        step_back(&now.addresses, &roles[index], transfers);
        if (is_open)
            has_changed |= unite(anywhere, &now.addresses);
        has_changed |= unite(&live[index].numbers, &now.numbers);
        has_changed |= unite(&live[index].addresses, &now.addresses);
    }
    return has_changed;
}

Live *find_live_scalars(const Code *code) {
    g_autofree Roles *roles = g_new(Roles, code->count);
    Live *live = g_new0(Live, code->count + 1);
    for (uint32_t index = 0; index < code->count; index++) {
        roles[index] = roles_of(code, index);
        live[index].writes_scalar = roles[index].writes_scalar;
    }
    ScalarSet anywhere = {0};
    for (unsigned round = 0; round < MOST_ROUNDS && sweep_back(code, roles, live, &anywhere);)
        round++;
    return live;
}
