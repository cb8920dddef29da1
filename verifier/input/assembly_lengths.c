/* How many bytes a line of assembly takes, where that is certain, for a branch by distance. */
#include "input/assembly.h"
#include "input/assembly_values.h"

enum { WORD_DIGITS = 8, LEAST_INLINE = -16, MOST_INLINE = 64, NOT_KNOWN = -1 };

/* Some tools print the words in a comment: "; 7e0002ff 00000100". */
static unsigned listed_length(Text rest) {
    unsigned length = 0;
    uint64_t word;
    rest = text_take_line(&rest);
    if (!text_take(&rest, ';'))
        return 0;
    for (text_skip_blanks(&rest); text_take_hexadecimal(&rest, &word) == WORD_DIGITS;
         text_skip_blanks(&rest))
        length += WORD_BYTES;
    return text_is_empty(rest) ? length : 0;
}

/* Whether these bits are an inline constant depends on the operand's type. They are the short
 * negative integers, and the floating-point constants at any width. */
static bool may_be_inline(const Encoding *encoding, uint32_t value) {
    enum { HALF = 16, SHORT_MOST = 0xffff, SIGN = 0x8000, LEAST_HALF = 0x3000, MOST_HALF = 0x4400 };
    for (unsigned code = 0; code < CODE_VECTOR; code++) {
        const ScalarCode *known = &encoding_codes[encoding->codes + code];
        if (known->kind == CODE_CONSTANT && (uint32_t)known->value == value)
            return true;
    }
    uint32_t low = value & SHORT_MOST, high = value >> HALF;
    bool is_float = (low & ~SIGN) >= LEAST_HALF && (low & ~SIGN) <= MOST_HALF;
    return (!high || high == low || high == SHORT_MOST) &&
           (is_float || low > SHORT_MOST + LEAST_INLINE);
}

/* The bytes that a source operand adds. */
static int literal_length(const Code *code, Text token) {
    const Encoding *encoding = code->processor->encoding;
    Value value = token_value(encoding, code->symbols, token);
    int64_t integer;
    if (value.kind == VALUE_REGISTER)
        return 0;
    if (text_starts_with(token, "lit(") || (text_find(token, "@") && text_find(token, "32")))
        return WORD_BYTES;
    if (value.kind != VALUE_CONSTANT)
        return NOT_KNOWN;
    if (!token_integer(code->symbols, token, &integer))
        return may_be_inline(encoding, value.number) && text_length(token) <= strlen("-0.5")
                   ? 0
                   : NOT_KNOWN;
    if (integer >= LEAST_INLINE && integer <= MOST_INLINE)
        return 0;
    return integer < INT32_MIN || integer > UINT32_MAX || may_be_inline(encoding, value.number)
               ? NOT_KNOWN
               : WORD_BYTES;
}

/* The assembler takes the shortest form that fits. It is seen to fit if each operand that it keeps
 * in a narrow field is a plain VGPR, and there is no modifier. */
static bool fits_plainly(const Code *code, const OperandSpec *spec, Text token) {
    Value value = token_value(code->processor->encoding, code->symbols, token);
    if (spec->traits & (TRAIT_FIXED | TRAIT_HALF) || text_find(token, "|") ||
        text_find(token, "(") || (*token.at == '-' && value.kind == VALUE_REGISTER))
        return false;
    return spec->kind != SPEC_REGISTER ||
           (value.kind == VALUE_REGISTER && value.number & CODE_VECTOR);
}

unsigned assembly_length(const Code *code, uint32_t index) {
    Text rest = assembly_statement(code, index), token;
    unsigned listed = listed_length((Text){rest.end, (const char *)code->bytes + code->size});
    const Opcode *opcode = &encoding_opcodes[code->instructions[index].opcode];
    if (listed || !opcode->name || text_find(rest, "::"))
        return listed;
    bool has_choice = false;
    for (const uint16_t *form = assembly_forms(code->processor->encoding, text_take_name(&rest));
         *form; form++)
        has_choice |= encoding_opcodes[*form].bytes + encoding_opcodes[*form].literal_bytes !=
                      opcode->bytes + opcode->literal_bytes;
    const InstructionClass *class = class_at(code, index);
    int literal = opcode->literal_bytes;
    const OperandSpec *spec = &encoding_specs[opcode->operands];
    for (const OperandSpec *end = spec + opcode->operand_count; spec < end; spec++) {
        if (!(spec->traits & TRAIT_POSITIONAL) || !next_token(&rest, &token))
            continue;
        int added = spec->kind == SPEC_SOURCE ? literal_length(code, token) : 0;
        if (added == NOT_KNOWN ||
            (has_choice && (is_access(class) || !fits_plainly(code, spec, token))))
            return 0;
        literal = MAX(literal, added);
    }
    return has_choice && next_token(&rest, &token) ? 0 : opcode->bytes + literal;
}
