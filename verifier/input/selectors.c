/* The operands that select a place and that Operands leaves out: the target of an export,
 * the operands that an index applies to, and a field of a hardware register. */
#include "input/module.h"

#include "base/bits.h"
#include "input/assembly.h"
#include "input/assembly_values.h"

/* Every generation has these in the same place. See EXP and S_SETREG_B32 in AMD's guides. */
enum { TARGET_SHIFT = 4, TARGET_MASK = 0x3f };
enum { ID_MASK = 0x3f, OFFSET_SHIFT = 6, SIZE_SHIFT = 11, PLACE_MASK = 0x1f, REGISTER_BITS = 32 };

typedef struct HardwareField {
    int64_t id, offset, size;
} HardwareField;

static Text operands_text(const Code *code, uint32_t index) {
    Text text = assembly_statement(code, index);
    text_take_name(&text);
    text_skip_blanks(&text);
    return text;
}

/* False where text spells the selector out. The transcript of an instruction that was given as
 * numbers has dots in its place, and the words in a comment. */
static bool read_first_word(const Function *function, uint32_t index, uint32_t *word) {
    enum { DIGITS = 8 };
    const Code *code = &function->code;
    if (!function->module->listing) {
        *word = number_at(code->bytes + code->instructions[index].offset, sizeof *word);
        return true;
    }
    Text operands = operands_text(code, index);
    Text rest = {operands.end, (const char *)code->bytes + code->size};
    if (!text_starts_with(operands, "...") || !text_take(&rest, ';'))
        return false;
    g_autofree char *digits = text_copy(text_take_name(&rest));
    *word = g_ascii_strtoull(digits, NULL, 16);
    return strlen(digits) == DIGITS;
}

bool export_has_target(const Function *function, uint32_t index, const StandIn *stand_in) {
    uint32_t word;
    if (!read_first_word(function, index, &word))
        return text_starts_with(operands_text(&function->code, index), stand_in->target_prefix);
    unsigned target = word >> TARGET_SHIFT & TARGET_MASK;
    return target >= stand_in->first_target && target <= stand_in->last_target;
}

bool read_index_mode(const Function *function, uint32_t index, unsigned *mode) {
    enum { MODE_MASK = 0xf, SECOND_SOURCE_SHIFT = 8 };
    static const char *const names[] = {"SRC0", "SRC1", "SRC2", "DST"};
    const Code *code = &function->code;
    bool is_second =
        encoding_opcodes[code->instructions[index].opcode].alu_operation == ALU_INDEXING_ON;
    uint32_t word;
    if (read_first_word(function, index, &word)) {
        *mode = word >> (is_second ? SECOND_SOURCE_SHIFT : 0) & MODE_MASK;
        return true;
    }
    Text rest = operands_text(code, index), token;
    int64_t number = 0;
    if ((is_second && !next_token(&rest, &token)) || !next_token(&rest, &token))
        return false;
    bool is_named = take_prefix(&token, "gpr_idx(");
    for (unsigned bit = 0; is_named && bit < G_N_ELEMENTS(names); bit++)
        number |= (text_find(token, names[bit]) != NULL) << bit;
    bool is_read = is_named || token_integer(code->symbols, token, &number);
    *mode = number & MODE_MASK;
    return is_read;
}

static HardwareField unpack_field(uint32_t bits) {
    return (HardwareField){bits & ID_MASK, bits >> OFFSET_SHIFT & PLACE_MASK,
                           (bits >> SIZE_SHIFT & PLACE_MASK) + 1};
}

/* Gives -1 for the name of any register but the feature's. */
static bool take_register(Symbols *symbols, Text *text, const Feature *feature, int64_t *id) {
    Text rest = *text, name = text_take_name(&rest);
    if (!text_starts_with(name, "HW_REG_"))
        return take_expression(symbols, text, id);
    *text = rest;
    *id = -1;
    for (const char *const *known = feature->register_names; *known; known++)
        *id = text_is(name, *known) ? feature->register_id : *id;
    return true;
}

/* As in {id: 1, offset: 25, size: 1}, after the brace. */
static bool take_members(Symbols *symbols, Text *text, const Feature *feature,
                         HardwareField *field) {
    do {
        Text name = text_take_name(text);
        int64_t *place = text_is(name, "offset") ? &field->offset : &field->size;
        if (!text_take(text, ':') ||
            !(text_is(name, "id") ? take_register(symbols, text, feature, &field->id)
                                  : take_expression(symbols, text, place)))
            return false;
    } while (text_take(text, ','));
    return text_take(text, '}');
}

static bool take_field(Symbols *symbols, Text *text, const Feature *feature, HardwareField *field) {
    *field = (HardwareField){.size = REGISTER_BITS};
    if (text_take(text, '{'))
        return take_members(symbols, text, feature, field);
    Text rest = *text;
    if (text_is(text_take_name(&rest), "hwreg") && text_take(&rest, '(')) {
        *text = rest;
        return take_register(symbols, text, feature, &field->id) &&
               (!text_take(text, ',') ||
                (take_expression(symbols, text, &field->offset) && text_take(text, ',') &&
                 take_expression(symbols, text, &field->size))) &&
               text_take(text, ')');
    }
    int64_t bits;
    if (!take_expression(symbols, text, &bits))
        return false;
    *field = unpack_field(bits);
    return true;
}

static bool covers(HardwareField field, const Feature *feature) {
    return field.id == feature->register_id && field.offset >= 0 &&
           field.offset <= feature->register_bit &&
           feature->register_bit - field.offset < field.size;
}

bool writes_feature_bit(const Function *function, uint32_t index, const Feature *feature,
                        uint8_t *state) {
    const Code *code = &function->code;
    Operands operands;
    const Operand *first = code->reader->read_operands(code, index, &operands) && operands.count
                               ? operands.list
                               : NULL;
    if (first && first->flags & OPERAND_WRITTEN)
        return false; /* it reads the hardware register */
    HardwareField field;
    int64_t value = first ? first->value : 0;
    bool is_constant = first && first->flags & OPERAND_CONSTANT;
    uint32_t word;
    if (!read_first_word(function, index, &word)) {
        Text text = operands_text(code, index);
        if (!take_field(code->symbols, &text, feature, &field)) {
            *state = SWITCH_EITHER;
            return true;
        }
        text_take(&text, ',');
        is_constant = take_expression(code->symbols, &text, &value);
    } else {
        field = unpack_field(word);
    }
    if (!covers(field, feature))
        return false;
    unsigned bit = (uint32_t)value >> (feature->register_bit - field.offset) & 1;
    *state = !is_constant ? SWITCH_EITHER : bit == feature->value ? SWITCH_ON : SWITCH_OFF;
    return true;
}
