/* The operands of one decoded instruction. */
#include "input/machine/words.h"
#include "input/operand_list.h"

static inline void read_register(const Code *code, const Opcode *opcode, const OperandSpec *spec,
                                 unsigned flags, const Words *words, Operands *operands) {
    unsigned half, count = operand_size(spec, code->wave64, words);
    unsigned value = operand_code(spec, words, &half);
    if (!count || !flags)
        return;
    if (value & CODE_VECTOR) {
        add_vector(operands, spec, flags | half, value, count);
        return;
    }
    const ScalarCode *scalar = scalar_code(code->processor->encoding, value);
    if (scalar->kind == CODE_LITERAL && spec->kind == SPEC_SOURCE)
        add_constant(operands, opcode, flags, literal_value(opcode, words));
    else
        add_scalar(operands, opcode, flags, scalar, count);
}

static void read_other(const Opcode *opcode, const OperandSpec *spec, const Words *words,
                       Operands *operands) {
    switch (spec->kind) {
    case SPEC_LITERAL:
        add_constant(operands, opcode, OPERAND_READ, literal_value(opcode, words));
        break;
    case SPEC_IMMEDIATE:
        add_constant(operands, opcode, OPERAND_READ, field_number(spec->field, words));
        break;
    case SPEC_OFFSET:
    case SPEC_SECOND_OFFSET:
        add_offset(operands, opcode, spec->kind - SPEC_OFFSET, field_number(spec->field, words));
        break;
    case SPEC_SECOND:
        begin_second_half(operands, spec->counts[0]);
        break;
    case SPEC_GUARD:
        if (field_value(spec->field, words))
            operands->alu_operation = ALU_NONE;
        break;
    default:
        break;
    }
}

bool machine_operands(const Code *code, uint32_t index, Operands *operands) {
    const Instruction *instruction = &code->instructions[index];
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    Words words;
    load_words(code, instruction->offset, &words);
    begin_operands(operands, opcode);
    const OperandSpec *spec = &encoding_specs[opcode->operands];
    for (const OperandSpec *end = spec + opcode->operand_count; spec < end; spec++) {
        if (spec->kind <= SPEC_SOURCE)
            read_register(code, opcode, spec, spec_flags(spec, instruction), &words, operands);
        else
            read_other(opcode, spec, &words, operands);
    }
    return instruction->opcode;
}
