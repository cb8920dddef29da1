/* What path conditions need of lane masks and scalar results, beyond the formulas: that the same
 * test gives the same value, and that a test of scalars comes out alike in every lane. */
#include "value/execute.h"

enum { MOST_DEPTH = 4 };

static bool is_uniform(const Executor *executor, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(executor->ssa, id);
    if (node->operation == SSA_CONSTANT || node->operation == SSA_ARGUMENT)
        return true;
    for (unsigned number = 0; id != UNKNOWN_VALUE && number < SCALAR_COUNT; number++)
        if (executor->registers[number] == id)
            return true;
    return depth && node->operation >= SSA_ADD &&
           is_uniform(executor, node->inputs[0], depth - 1) &&
           is_uniform(executor, node->inputs[1], depth - 1);
}

ValueId shared_mask(Executor *executor, unsigned half, ValueId truth) {
    const SsaValue node = *ssa_at(executor->ssa, truth);
    if (is_uniform(executor, truth, MOST_DEPTH))
        return ssa_value(executor->ssa, SSA_SELECT, 0, truth, ALL_ONES_VALUE, ZERO_VALUE);
    if (node.operation == SSA_XOR && node.inputs[1] == ONE_VALUE)
        return ssa_binary(executor->ssa, SSA_XOR, shared_mask(executor, half, node.inputs[0]),
                          ALL_ONES_VALUE);
    return ssa_shared(executor->ssa, (SsaValue){SSA_MASK, half, {truth}});
}

ValueId without_first_lane(const Executor *executor, ValueId id) {
    const SsaValue *node = ssa_at(executor->ssa, id);
    const SsaValue *exec = ssa_at(executor->ssa, executor->registers[REGISTER_EXEC]);
    bool has_lane = exec->operation == SSA_OR && exec->inputs[1] == ONE_VALUE;
    return node->operation == SSA_FIRST_LANE && has_lane &&
                   is_uniform(executor, node->inputs[0], MOST_DEPTH)
               ? node->inputs[0]
               : id;
}

/* An instruction is known by its bytes or its text, which have the modifiers that operands lack. */
static uint32_t number_of_spelling(Executor *executor, uint32_t index) {
    const Code *code = &executor->function->code;
    const Instruction *instruction = &code->instructions[index];
    char *text = code->reader->shortcuts
                     ? g_base64_encode(code->bytes + instruction->offset,
                                       encoding_opcodes[instruction->opcode].bytes)
                     : code_text(code, index);
    if (!executor->texts)
        executor->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(executor->texts, text));
    number = number ? number : g_hash_table_size(executor->texts) + 1;
    g_hash_table_insert(executor->texts, text, GUINT_TO_POINTER(number));
    return number;
}

/* Most tests of vectors only select, and are not worth knowing again. */
static bool is_near_branch(const Code *code, uint32_t index) {
    enum { NEAR = 8 };
    for (uint32_t i = index + 1; i < MIN(code->count, index + NEAR); i++)
        if (class_at(code, i)->effect == EFFECT_BRANCH)
            return true;
    return false;
}

ValueId repeatable_test(Executor *executor, uint32_t index, const Operands *operands,
                        uint32_t place) {
    const Code *code = &executor->function->code;
    const Operand *result = operands->list;
    bool writes_mask = result->flags == OPERAND_WRITTEN && result->value < REGISTER_VECTOR &&
                       operands_read(operands, REGISTER_EXEC);
    if (!class_at(code, index)->only_computes || operands->alu_operation ||
        !(writes_mask || (place == REGISTER_SCC && !(result->flags & OPERAND_WRITTEN))))
        return UNKNOWN_VALUE;
    for (const Operand *operand = result; operand < result + operands->count; operand++)
        if (operand->count && operand->value >= REGISTER_VECTOR && !is_near_branch(code, index))
            return UNKNOWN_VALUE;
    uint32_t number = number_of_spelling(executor, index);
    /* The mode for denormals decides how floats compare. */
    ValueId value = ssa_binary(executor->ssa, SSA_ADD, executor->registers[REGISTER_MODE],
                               ssa_constant(executor->ssa, place << CHAR_BIT));
    for (const Operand *operand = result; operand < result + operands->count; operand++)
        for (unsigned part = 0; operand->flags & OPERAND_READ && part < MAX(operand->count, 1);
             part++)
            value = ssa_shared(
                executor->ssa,
                (SsaValue){SSA_OPAQUE, number, {value, executor_read(executor, operand, part)}});
    return ssa_at(executor->ssa, value)->operation == SSA_OPAQUE ? value : UNKNOWN_VALUE;
}
