/* Follows the code through each test, as the only lane of its wave. Bit 0 of a mask is that lane.
 * Where a comparison is not known, both answers are followed. */
#include "match/coverage.h"

enum { REGISTERS = REGISTER_VECTOR + 256, STEPS_PER_INSTRUCTION = 16, MOST_FORKS = 24, WORD = 4 };

typedef struct Bits {
    uint32_t value, known;
} Bits;

typedef struct Lane {
    Bits registers[REGISTERS];
    bool is_written[REGISTER_VECTOR];
} Lane;

/* One instruction, or one half of a dual one. */
typedef struct Half {
    uint8_t alu, source_count, result_count;
    Operand sources[3], results[3];
} Half;

typedef struct Prepared {
    bool is_ready, is_on_path, is_vector;
    Mnemonic mnemonic;
    int32_t offset;
    Half halves[2];
} Prepared;

typedef struct Follower {
    const Code *code;
    const Routine *routine;
    Prepared *prepared;
    TestSet *runs_in;
    unsigned test;
    int64_t steps_left;
    int32_t arguments; /* the register that points to a kernel's, or -1 */
} Follower;

static const Bits UNKNOWN = {0, 0};

static Bits exactly(uint32_t value) {
    return (Bits){value, UINT32_MAX};
}

static Bits apply_logic(Condition condition, Bits a, Bits b) {
    uint32_t value = condition_apply(condition, false, a.value, b.value), known = a.known & b.known;
    if (condition == CONDITION_AND_NOT || condition == CONDITION_OR_NOT)
        b.value = ~b.value;
    if (condition == CONDITION_AND || condition == CONDITION_AND_NOT)
        known |= (a.known & ~a.value) | (b.known & ~b.value);
    else if (condition == CONDITION_OR || condition == CONDITION_OR_NOT)
        known |= (a.known & a.value) | (b.known & b.value);
    return (Bits){value, condition == CONDITION_NOT ? a.known : known};
}

static void prepare(Follower *follower, uint32_t index) {
    Prepared *prepared = &follower->prepared[index];
    Operands operands;
    prepared->is_ready = true;
    prepared->mnemonic = mnemonic_at(follower->code, index);
    if (!follower->code->reader->read_operands(follower->code, index, &operands)) {
        follower->steps_left = 0;
        return;
    }
    prepared->offset = operands.offsets[0];
    prepared->halves[0].alu = operands.alu_operation;
    prepared->halves[1].alu = operands.second_operation;
    for (unsigned i = 0; i < operands.count; i++) {
        const Operand *operand = &operands.list[i];
        Half *half = &prepared->halves[operands.second_half && i >= operands.second_half];
        prepared->is_vector |= operand->count && operand->value >= REGISTER_VECTOR;
        if (operand->flags & OPERAND_WRITTEN && half->result_count < G_N_ELEMENTS(half->results))
            half->results[half->result_count++] = *operand;
        if ((operand->flags & OPERAND_READ || !(operand->flags & OPERAND_WRITTEN)) &&
            half->source_count < G_N_ELEMENTS(half->sources))
            half->sources[half->source_count++] = *operand;
    }
}

static Bits source(const Lane *lane, const Half *half, unsigned index) {
    const Operand *operand = &half->sources[index];
    if (index >= half->source_count)
        return UNKNOWN;
    if (operand->flags & OPERAND_CONSTANT)
        return exactly(operand->value);
    return operand->count && operand->value < REGISTERS ? lane->registers[operand->value] : UNKNOWN;
}

static Bits compute(const Lane *lane, const Half *half, Condition condition) {
    Bits a = source(lane, half, 0), b = source(lane, half, 1);
    uint32_t known = (a.known & b.known) == UINT32_MAX ? UINT32_MAX : 0;
    switch (half->alu) {
    case ALU_MOVE:
    case ALU_FIRST_LANE:
        return a;
    case ALU_AND:
        return apply_logic(CONDITION_AND, a, b);
    case ALU_OR:
        return apply_logic(CONDITION_OR, a, b);
    case ALU_XOR:
        return apply_logic(CONDITION_XOR, a, b);
    case ALU_ADD:
        return (Bits){a.value + b.value, known};
    case ALU_SHIFT_RIGHT:
        return (Bits){a.value >> b.value % 32, half->results[0].count == 1 ? known : 0};
    case ALU_SELECT: {
        /* A scalar select takes its first operand when the condition holds, a vector one its
         * second. */
        bool is_vector = half->results[0].value >= REGISTER_VECTOR;
        Bits test = half->source_count > 2 ? source(lane, half, 2) : lane->registers[REGISTER_VCC];
        return !(test.known & 1) ? UNKNOWN : (test.value & 1) == is_vector ? b : a;
    }
    default:
        return condition >= CONDITION_AND && condition <= CONDITION_NOT
                   ? apply_logic(condition, a, b)
                   : UNKNOWN;
    }
}

static bool is_active(const Lane *lane) {
    return lane->registers[REGISTER_EXEC].value & 1;
}

static void write_result(Lane *lane, const Operand *result, Bits bits) {
    if (result->value >= REGISTER_VECTOR && !is_active(lane))
        return;
    for (int i = 0, at = result->value; i < result->count && at < REGISTERS; i++, at++) {
        bool is_half = result->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF);
        lane->registers[at] = i || is_half ? UNKNOWN : bits;
        if (at < REGISTER_VECTOR)
            lane->is_written[at] = true;
    }
}

static void execute(Lane *lane, const Prepared *prepared) {
    const Mnemonic *mnemonic = &prepared->mnemonic;
    Bits values[] = {compute(lane, &prepared->halves[0], mnemonic->condition),
                     prepared->halves[1].result_count
                         ? compute(lane, &prepared->halves[1], CONDITION_NONE)
                         : UNKNOWN};
    Bits old_mask = lane->registers[REGISTER_EXEC];
    for (unsigned k = 0; k < 2; k++) {
        const Half *half = &prepared->halves[k];
        bool is_logic = mnemonic->condition != CONDITION_NONE || half->alu == ALU_AND ||
                        half->alu == ALU_OR || half->alu == ALU_XOR;
        for (unsigned i = 0; i < half->result_count; i++) {
            Bits bits = i ? UNKNOWN : values[k];
            if (mnemonic->saves_mask)
                bits = i ? values[k] : old_mask;
            if (half->results[i].value == REGISTER_SCC)
                bits =
                    is_logic && (values[k].value & values[k].known || values[k].known == UINT32_MAX)
                        ? exactly((values[k].value & values[k].known) != 0)
                        : UNKNOWN;
            write_result(lane, &half->results[i], bits);
        }
    }
}

/* A scalar load through a register that the kernel was started with reads its arguments. */
static void load_arguments(Follower *follower, Lane *lane, const Prepared *prepared) {
    const Half *half = &prepared->halves[0];
    int32_t base = half->sources[0].value;
    bool reads_arguments = follower->code->is_kernel && half->source_count == 1 &&
                           half->result_count && half->sources[0].count && base < REGISTER_VECTOR &&
                           !lane->is_written[base];
    execute(lane, prepared);
    if (!reads_arguments)
        return;
    if (follower->arguments >= 0 && follower->arguments != base)
        follower->steps_left = 0;
    follower->arguments = base;
    for (unsigned i = 0; i < follower->routine->inputs->len; i++) {
        const TestInput *input = &g_array_index(follower->routine->inputs, TestInput, i);
        uint32_t word = (input->place - prepared->offset) / WORD;
        if (!input->is_in_register && word < half->results[0].count)
            lane->registers[half->results[0].value + word] = exactly(input->values[follower->test]);
    }
}

static void follow(Follower *follower, Lane *lane, uint32_t index, unsigned forks);

static void set_answer(Lane *lane, const Prepared *prepared, bool answer) {
    for (unsigned i = 0; i < prepared->halves[0].result_count; i++)
        write_result(lane, &prepared->halves[0].results[i], exactly(answer));
}

/* A path that comes round to the same doubt again has nothing new to show. */
static void follow_both(Follower *follower, Lane *lane, uint32_t index, unsigned forks) {
    Prepared *prepared = &follower->prepared[index];
    bool is_branch = class_at(follower->code, index)->effect == EFFECT_BRANCH;
    if (prepared->is_on_path)
        return;
    if (forks == MOST_FORKS)
        follower->steps_left = 0;
    prepared->is_on_path = true;
    for (unsigned answer = 0; answer < 2; answer++) {
        Lane copy = *lane;
        if (!is_branch)
            set_answer(&copy, prepared, answer);
        follow(follower, &copy,
               is_branch && answer ? follower->code->instructions[index].target : index + 1,
               forks + 1);
    }
    prepared->is_on_path = false;
}

/* 0 or 1, or -1 when it is not known. */
static int decide(const Lane *lane, const Prepared *prepared) {
    const Half *half = &prepared->halves[0];
    Condition condition = prepared->mnemonic.condition;
    Bits a = source(lane, half, 0), b = source(lane, half, 1);
    if (condition == CONDITION_IF_ZERO || condition == CONDITION_IF_SET)
        return a.known & 1 ? (a.value & 1) == (condition == CONDITION_IF_SET) : -1;
    if (prepared->is_vector && !is_active(lane))
        return 0;
    if (condition > CONDITION_AT_LEAST || (a.known & b.known) != UINT32_MAX)
        return -1;
    return (int)condition_apply(condition, prepared->mnemonic.is_signed, a.value, b.value);
}

static void follow(Follower *follower, Lane *lane, uint32_t index, unsigned forks) {
    const Code *code = follower->code;
    while (index < code->count && follower->steps_left-- > 0) {
        const InstructionClass *class = class_at(code, index);
        Prepared *prepared = &follower->prepared[index];
        if (!(lane->registers[REGISTER_EXEC].known & 1))
            follower->steps_left = 0;
        follower->runs_in[index] |= (TestSet)(is_active(lane) || !is_access(class))
                                    << follower->test;
        if (class->effect == EFFECT_END || class->effect == EFFECT_JUMP ||
            class->effect == EFFECT_INDIRECT) {
            index = class->effect == EFFECT_END ? NO_INSTRUCTION : code->instructions[index].target;
            continue;
        }
        if (class->effect == EFFECT_WAIT || class->effect == EFFECT_CACHE) {
            index++;
            continue;
        }
        if (!prepared->is_ready)
            prepare(follower, index);
        bool is_branch = class->effect == EFFECT_BRANCH;
        if (is_branch || prepared->mnemonic.condition <= CONDITION_AT_LEAST ||
            prepared->mnemonic.compares) {
            int answer = decide(lane, prepared);
            if (answer < 0)
                return follow_both(follower, lane, index, forks);
            if (!is_branch)
                set_answer(lane, prepared, answer);
            index = is_branch && answer ? code->instructions[index].target : index + 1;
            continue;
        }
        if (class->effect == EFFECT_CALL)
            follower->steps_left = 0;
        else if (class->scalar && class->effect == EFFECT_LOAD)
            load_arguments(follower, lane, prepared);
        else
            execute(lane, prepared);
        index++;
    }
}

TestSet *coverage_of_code(const Code *code, const Routine *routine) {
    if (routine->test_count < 2)
        return NULL;
    g_autofree Prepared *prepared = g_new0(Prepared, code->count);
    g_autofree TestSet *runs_in = g_new0(TestSet, code->count);
    Follower follower = {code, routine, prepared, runs_in, .arguments = -1};
    for (; follower.test < routine->test_count; follower.test++) {
        Lane lane = {.registers[REGISTER_EXEC] = exactly(1)};
        for (unsigned i = 0; i < routine->inputs->len; i++) {
            const TestInput *input = &g_array_index(routine->inputs, TestInput, i);
            if (input->is_in_register && REGISTER_VECTOR + input->place < REGISTERS)
                lane.registers[REGISTER_VECTOR + input->place] =
                    exactly(input->values[follower.test]);
        }
        follower.steps_left = (int64_t)code->count * STEPS_PER_INSTRUCTION;
        follow(&follower, &lane, 0, 0);
        if (follower.steps_left <= 0)
            return NULL;
    }
    return g_steal_pointer(&runs_in);
}
