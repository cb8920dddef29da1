/* Builds `Operands`, in the same way from machine code and from text. */
#ifndef FENCELINE_INPUT_OPERAND_LIST_H
#define FENCELINE_INPUT_OPERAND_LIST_H

#include "target/encoding.h"

#include <glib.h>

static inline void begin_operands(Operands *operands, const Opcode *opcode) {
    operands->count = operands->second_half = operands->second_operation = operands->truth_table =
        0;
    operands->alu_operation = opcode->alu_operation;
    operands->offset_unknown = false;
    operands->wait_count = 0;
    operands->offsets[0] = operands->offsets[1] = operands->constant_address = 0;
}

static inline void begin_second_half(Operands *operands, unsigned operation) {
    operands->second_half = operands->count;
    operands->second_operation = operation;
}

/* 0 if the operand is absent under these bits. */
static inline unsigned spec_flags(const OperandSpec *spec, const Instruction *instruction) {
    return spec->flags[(instruction->bits & spec->with_bits) != 0];
}

static inline bool is_positional(const OperandSpec *spec, const Instruction *instruction) {
    return spec->traits & TRAIT_POSITIONAL &&
           (spec->kind > SPEC_SOURCE || spec_flags(spec, instruction));
}

static inline void add_offset(Operands *operands, const Opcode *opcode, unsigned which,
                              uint32_t units) {
    operands->offsets[which] =
        (int32_t)((uint32_t)operands->offsets[which] + (units << opcode->offset_shift));
}

static inline void add_constant(Operands *operands, const Opcode *opcode, unsigned flags,
                                uint32_t value) {
    if (flags & OPERAND_ADDRESS) {
        add_offset(operands, opcode, 0, value);
        operands->constant_address = (int32_t)value;
    } else {
        operands->list[operands->count++] =
            (Operand){.value = (int32_t)value, .flags = OPERAND_READ | OPERAND_CONSTANT};
    }
}

/* Keeps the place of an operand that is neither a register nor a known constant. */
static inline void add_nothing(Operands *operands, unsigned flags) {
    if (!(flags & OPERAND_ADDRESS))
        operands->list[operands->count++] = (Operand){.flags = flags};
}

static inline void add_vector(Operands *operands, const OperandSpec *spec, unsigned flags,
                              unsigned code, unsigned count) {
    unsigned number = code % CODE_VECTOR;
    Operand *operand = &operands->list[operands->count++];
    *operand = (Operand){REGISTER_VECTOR + number, count, flags, spec->window};
    if (G_UNLIKELY(code & CODE_ACCUMULATOR)) {
        operand->value = REGISTER_ACCUMULATOR + number;
        operand->count = MIN(count, CODE_VECTOR - number);
    }
}

static inline void add_scalar(Operands *operands, const Opcode *opcode, unsigned flags,
                              const ScalarCode *code, unsigned count) {
    if (code->kind == CODE_REGISTER)
        operands->list[operands->count++] =
            (Operand){code->value, MIN(count, code->most), flags, 0};
    else if (code->kind == CODE_CONSTANT)
        add_constant(operands, opcode, flags, code->value);
    else
        add_nothing(operands, flags);
}

static inline const ScalarCode *scalar_code(const Encoding *encoding, unsigned code) {
    return &encoding_codes[encoding->codes + code % CODE_VECTOR];
}

#endif
