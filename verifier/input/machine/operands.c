/* The operands of one decoded instruction. */
#include "input/machine/words.h"
#include "input/operand_list.h"

G_ALWAYS_INLINE static inline void read_register(const Code *code, const Opcode *opcode,
                                                 const OperandSpec *spec, unsigned flags,
                                                 const Words *words, Operands *operands) {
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
    case SPEC_TABLE:
        operands->truth_table |= field_value(spec->field, words);
        break;
    case SPEC_COUNT:
        operands->wait_count = field_value(spec->field, words);
        break;
    case SPEC_GUARD:
        if (field_value(spec->field, words))
            operands->alu_operation = ALU_NONE;
        break;
    default:
        break;
    }
}

G_GNUC_NO_INLINE static void read_all(const Code *code, const Instruction *instruction,
                                      Operands *operands) {
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    Words words;
    load_words(code, instruction->offset, &words);
    FOR_EACH_SPEC(spec, opcode) {
        if (spec->kind <= SPEC_SOURCE)
            read_register(code, opcode, spec, spec_flags(spec, instruction), &words, operands);
        else
            read_other(opcode, spec, &words, operands);
    }
}

static inline uint64_t bits_of(const Operand *operand) {
    G_STATIC_ASSERT(sizeof *operand == sizeof(uint64_t));
    uint64_t bits;
    memcpy(&bits, operand, sizeof bits);
    return bits;
}

static inline unsigned quick_code(const QuickSpec *spec, uint64_t head) {
    return (head >> spec->shift & spec->mask) ^ spec->flip;
}

static inline void read_quickly(const QuickSpec *spec, const QuickCode *codes, bool wave64,
                                uint64_t head, uint64_t literal, Operand *operand) {
    const QuickCode *code = &codes[quick_code(spec, head)];
    uint64_t bits =
        ((bits_of(&spec->template[wave64]) | literal) & bits_of(&code->keep)) | bits_of(&code->set);
    memcpy(operand, &bits, sizeof bits);
}

/* The quick way has no branch that depends on an operand. It always fills in QUICK_OPERANDS. */
bool machine_operands(const Code *code, uint32_t index, Operands *operands) {
    const Instruction *instruction = &code->instructions[index];
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    begin_operands(operands, opcode);
    if (!opcode->quick || code->size - instruction->offset < opcode->bytes + sizeof(uint32_t)) {
        read_all(code, instruction, operands);
        return instruction->opcode;
    }
    const uint8_t *bytes = code->bytes + instruction->offset;
    uint64_t head = head_at(bytes);
    uint64_t literal = (uint64_t)word_at(bytes + opcode->bytes)
                       << (G_BYTE_ORDER == G_BIG_ENDIAN ? 32 : 0);
    const QuickCode *codes = &encoding_quick_codes[code->processor->encoding->quick_codes];
    const QuickSpec *guard = &encoding_quick_specs[opcode->quick], *specs = guard + 1;
    bool wave64 = code->wave64;
    unsigned count = operands->count = opcode->quick_count;
    operands->alu_operation = quick_code(guard, head) ? ALU_NONE : opcode->alu_operation;
#pragma GCC unroll 4
    for (unsigned i = 0; i < QUICK_OPERANDS; i++)
        read_quickly(&specs[i], codes, wave64, head, literal, &operands->list[i]);
    for (unsigned i = QUICK_OPERANDS; i < count; i++)
        read_quickly(&specs[i], codes, wave64, head, literal, &operands->list[i]);
    return true;
}

void machine_results(const Code *code, uint32_t index, Operands *operands) {
    const Instruction *instruction = &code->instructions[index];
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    Words words;
    begin_operands(operands, opcode);
    load_words(code, instruction->offset, &words);
    FOR_EACH_SPEC(spec, opcode)
        if (spec_flags(spec, instruction) & OPERAND_WRITTEN && spec->kind <= SPEC_SOURCE)
            read_register(code, opcode, spec, spec_flags(spec, instruction), &words, operands);
}

static inline unsigned first_code(const CodeSpan *span, const uint8_t *bytes) {
    uint32_t word = word_at(bytes + span->byte);
    return ((word >> (span->rotation & 31) | word << (-span->rotation & 31)) & span->mask) +
           span->base;
}

static inline uint64_t span_doubts(const CodeSpan *span, const uint8_t *bytes,
                                   const RegisterFilter *filter) {
    return filter_run_at(filter, first_code(span, bytes)) & span->uses;
}

/* A span does not tell a vector register from the accumulator that has its number. */
bool machine_may_write(const Code *code, uint32_t index, const RegisterSet *set) {
    const Instruction *instruction = &code->instructions[index];
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    const CodeSpan *span = &encoding_spans[opcode->spans], *end = span + opcode->span_count;
    for (; span < end && span->uses & OPERAND_WRITTEN; span++) {
        unsigned first = first_code(span, code->bytes + instruction->offset);
        uint64_t members =
            first >= CODE_VECTOR
                ? set_from(set, first) | set_from(set, first + BANK)
                : set_from(set, (uint8_t)scalar_code(code->processor->encoding, first)->value);
        if ((uint8_t)members && span->uses >> CHAR_BIT * __builtin_ctzll(members))
            return true;
    }
    return !opcode->spans;
}

/* In every format, the field of the first source is at the bottom of a word. */
bool machine_may_have_source(const Code *code, unsigned operand_code) {
    uint32_t found = 0;
    for (size_t at = 0; at < code->size / WORD_BYTES; at++)
        found += word_at(code->bytes + at * WORD_BYTES) % (2 * CODE_VECTOR) == operand_code;
    for (uint32_t i = 0; found && i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        unsigned size = encoding_opcodes[instruction->opcode].bytes;
        for (unsigned at = 0; at < size; at += WORD_BYTES)
            if (word_at(code->bytes + instruction->offset + at) % (2 * CODE_VECTOR) ==
                    operand_code &&
                code_reads_register(code, i,
                                    scalar_code(code->processor->encoding, operand_code)->value))
                return true;
    }
    return false;
}

uint32_t machine_skip_clear(const Code *code, uint32_t first, uint32_t end,
                            const RegisterFilter *filter, bool *is_clear) {
    const InstructionClass *classes = code->isa->classes;
    const Instruction *instruction = &code->instructions[first], *last = &code->instructions[end];
    uint64_t doubts = 0;
    for (; instruction < last; instruction++) {
        const Opcode *opcode = &encoding_opcodes[instruction->opcode];
        const CodeSpan *spans = &encoding_spans[opcode->spans];
        const uint8_t *bytes = code->bytes + instruction->offset;
        if (G_UNLIKELY(!opcode->spans)) {
            doubts = 1;
            break;
        }
#pragma GCC unroll 4
        for (unsigned i = 0; i < USUAL_SPANS; i++)
            doubts |= span_doubts(&spans[i], bytes, filter);
        for (unsigned i = USUAL_SPANS; G_UNLIKELY(i < opcode->span_count); i++)
            doubts |= span_doubts(&spans[i], bytes, filter);
        /* Two branches, since the first is the usual way out and need not wait for the doubts. */
        if (!classes[instruction->class_id].only_computes)
            break;
        if (G_UNLIKELY(doubts))
            break;
    }
    *is_clear = !doubts;
    return instruction - code->instructions;
}
