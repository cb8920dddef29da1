/* The operands of one line of assembly. The text gives the registers, and the opcode their roles.
 */
#include "input/assembly.h"
#include "input/assembly_values.h"
#include "input/operand_list.h"

enum { MOST_TOKENS = 32, RESULT_WINDOW = 4 };

/* One instruction, or one half of a dual instruction. */
typedef struct Reader {
    const Encoding *encoding;
    Symbols *symbols;
    const Instruction *instruction;
    const Opcode *opcode;
    bool wave64;
    Text tokens[MOST_TOKENS];
    unsigned token_count, next;
    Operands *operands;
} Reader;

static const OperandSpec *specs_end(const Opcode *opcode) {
    return &encoding_specs[opcode->operands + opcode->operand_count];
}

static unsigned positional_count(const Reader *reader, const Opcode *opcode) {
    unsigned count = 0;
    FOR_EACH_SPEC(spec, opcode)
        count += is_positional(spec, reader->instruction);
    return count;
}

/* A modifier has no comma before it, and is neither a number nor a numbered register. */
static bool is_modifier(const Reader *reader, unsigned index) {
    Text token = reader->tokens[index];
    if (index && text_find((Text){reader->tokens[index - 1].end, token.at}, ","))
        return false;
    return token_value(reader->encoding, reader->symbols, token).kind == VALUE_OTHER ||
           (index && g_ascii_isalpha(token.end[-1]) && !text_find(token, "."));
}

static unsigned spelled_count(const Reader *reader) {
    unsigned count = reader->token_count;
    while (count && is_modifier(reader, count - 1))
        count--;
    return count;
}

/* Without .l or .h, op_sel picks the half: one number for each source, and last for the result. */
static unsigned selected_half(const Reader *reader, const OperandSpec *spec) {
    for (unsigned i = reader->next; i < reader->token_count; i++) {
        Text list = reader->tokens[i], item;
        if (!take_prefix(&list, "op_sel:["))
            continue;
        list.end--;
        int64_t high = 0;
        for (unsigned window = 1; next_token(&list, &item); window++)
            if (window == spec->window || spec->window == RESULT_WINDOW)
                token_integer(reader->symbols, item, &high);
        return high ? OPERAND_HIGH_HALF : OPERAND_LOW_HALF;
    }
    return OPERAND_LOW_HALF;
}

static bool add_value(Reader *reader, const OperandSpec *spec, Value value) {
    Operands *operands = reader->operands;
    unsigned flags = spec_flags(spec, reader->instruction);
    if (value.kind == VALUE_UNREADABLE || operands->count == MAX_OPERANDS)
        return false;
    if (value.kind == VALUE_CONSTANT) {
        uint32_t number =
            spec->kind == SPEC_IMMEDIATE ? (uint32_t)(int16_t)value.number : value.number;
        add_constant(operands, reader->opcode, flags, number);
    } else if (value.kind == VALUE_OTHER) {
        operands->offset_unknown |= (flags & OPERAND_ADDRESS) != 0;
        add_nothing(operands, flags);
    } else if (value.kind == VALUE_REGISTER && value.number & CODE_VECTOR) {
        if (spec->traits & TRAIT_HALF)
            flags |= value.half ? value.half : selected_half(reader, spec);
        add_vector(operands, spec, flags, value.number, value.count);
    } else if (value.kind == VALUE_REGISTER) {
        add_scalar(operands, reader->opcode, flags, scalar_code(reader->encoding, value.number),
                   value.count);
    }
    return true;
}

/* [v1, v7, v4] is a scattered address, and [s0, s1] another way to write s[0:1]. */
static bool add_list(Reader *reader, const OperandSpec *spec, Text list) {
    Value run = {.kind = VALUE_OFF};
    for (Text item; next_token(&list, &item);) {
        Value value = token_value(reader->encoding, reader->symbols, item);
        bool scattered = value.number & CODE_VECTOR && spec->flags[0] & OPERAND_ADDRESS;
        if (value.kind != VALUE_REGISTER)
            return false;
        if (run.count && !scattered && value.number == run.number + run.count &&
            run.count + value.count <= UINT8_MAX) {
            run.count += value.count;
            continue;
        }
        if (!add_value(reader, spec, run))
            return false;
        spec +=
            run.count && spec + 1 < specs_end(reader->opcode) && spec[1].traits & TRAIT_CONTINUES;
        run = value;
    }
    return add_value(reader, spec, run);
}

static bool add_fixed(Reader *reader, const OperandSpec *spec) {
    Value value = {VALUE_REGISTER, encoding_fields[spec->field].flip, spec->counts[reader->wave64],
                   0};
    return add_value(reader, spec, value);
}

static bool add_token(Reader *reader, const OperandSpec *spec) {
    Text token = reader->tokens[reader->next++];
    if (spec->kind == SPEC_SYMBOLIC || spec->kind == SPEC_TARGET)
        return true;
    if (take_prefix(&token, "["))
        return token.at < token.end && add_list(reader, spec, (Text){token.at, token.end - 1});
    Value value = token_value(reader->encoding, reader->symbols, token);
    /* A modifier in an operand's place means that an optional operand was left out. */
    bool is_left_out = value.kind == VALUE_OTHER && spec->flags[0] & OPERAND_ADDRESS &&
                       memchr(token.at, ':', text_length(token));
    reader->next -= is_left_out;
    return is_left_out || add_value(reader, spec, value);
}

/* The assembler lets a fixed register be left out, and older ones print the unused destination of
 * a load into LDS. Either shows in the number of operands. */
static int surplus_of(const Reader *reader, const OperandSpec *spec) {
    bool varies = spec->traits & TRAIT_POSITIONAL && spec->kind <= SPEC_SOURCE &&
                  (spec->traits & TRAIT_FIXED || !spec_flags(spec, reader->instruction));
    return varies ? (int)spelled_count(reader) - (int)positional_count(reader, reader->opcode) : 0;
}

static bool read_explicit(Reader *reader) {
    FOR_EACH_SPEC(spec, reader->opcode) {
        int surplus = surplus_of(reader, spec);
        if (!is_positional(spec, reader->instruction))
            reader->next += surplus > 0;
        else if (surplus < 0 ? !add_fixed(reader, spec)
                             : reader->next < reader->token_count && !add_token(reader, spec))
            return false;
    }
    return true;
}

static void read_offset(Reader *reader, Text modifier) {
    Text name = text_take_name(&modifier);
    bool is_second = text_is(name, "offset1");
    if (!(is_second || text_is(name, "offset") || text_is(name, "offset0")) ||
        !text_take(&modifier, ':'))
        return;
    int64_t units;
    if (token_integer(reader->symbols, modifier, &units))
        add_offset(reader->operands, reader->opcode, is_second, units);
    else
        reader->operands->offset_unknown = true;
}

/* The text of such a field is its name, a colon and #. A symbol promises no wait. */
static void read_wait_count(Reader *reader, Text token) {
    FOR_EACH_SPEC(spec, reader->opcode) {
        if (spec->kind != SPEC_COUNT)
            continue;
        size_t length = strlen(encoding_text(spec->text)) - 1;
        int64_t count;
        if (text_length(token) > length &&
            !g_ascii_strncasecmp(token.at, encoding_text(spec->text), length))
            reader->operands->wait_count =
                token_integer(reader->symbols, (Text){token.at + length, token.end}, &count)
                    ? count
                    : NO_WAIT;
    }
}

/* Any modifier, such as a clamp or a lane shuffle, changes what an instruction computes. */
static bool read_truth_table(Reader *reader, Text modifier) {
    int64_t table;
    if (reader->opcode->alu_operation != ALU_TRUTH_TABLE ||
        !text_is(text_take_name(&modifier), "bitop3") || !text_take(&modifier, ':') ||
        !token_integer(reader->symbols, modifier, &table))
        return false;
    reader->operands->truth_table = table;
    return true;
}

static void read_modifiers(Reader *reader) {
    for (; reader->next < reader->token_count; reader->next++) {
        if (read_truth_table(reader, reader->tokens[reader->next]))
            continue;
        AluOperation operation = reader->opcode->alu_operation;
        if (operation != ALU_INDEXING_ON && operation != ALU_SET_INDEX_MODE) /* a mode is none */
            reader->operands->alu_operation = ALU_NONE;
        if (reader->opcode->has_offset)
            read_offset(reader, reader->tokens[reader->next]);
        else
            read_wait_count(reader, reader->tokens[reader->next]);
    }
}

static bool has_implicit(const Reader *reader, const OperandSpec *spec) {
    const ScalarCode *code = scalar_code(reader->encoding, encoding_fields[spec->field].flip);
    for (unsigned i = 0; i < reader->operands->count; i++)
        if (reader->operands->list[i].flags & OPERAND_IMPLICIT &&
            reader->operands->list[i].value == code->value)
            return true;
    return false;
}

static bool read_implicit(Reader *reader, const Opcode *opcode) {
    bool read = true;
    FOR_EACH_SPEC(spec, opcode)
        if (spec_flags(spec, reader->instruction) & OPERAND_IMPLICIT && !has_implicit(reader, spec))
            read = read && add_fixed(reader, spec);
    return read;
}

static void split(Reader *reader, Text text) {
    reader->token_count = reader->next = 0;
    while (reader->token_count < MOST_TOKENS &&
           next_token(&text, &reader->tokens[reader->token_count]))
        reader->token_count++;
}

/* The forms of a dual instruction's half differ in how many operands they spell out. */
static const Opcode *form_of_half(const Reader *reader, Text mnemonic) {
    const uint16_t *form = assembly_forms(reader->encoding, mnemonic);
    while (form[0] && form[1] &&
           positional_count(reader, &encoding_opcodes[*form]) < spelled_count(reader))
        form++;
    return &encoding_opcodes[*form];
}

static bool read_dual(Reader *reader, Text first, Text second) {
    split(reader, first);
    const Opcode *first_opcode = reader->opcode =
        form_of_half(reader, text_of(encoding_text(reader->opcode->name)));
    Text mnemonic;
    if (!read_explicit(reader) || !next_token(&second, &mnemonic))
        return false;
    split(reader, second);
    reader->opcode = form_of_half(reader, mnemonic);
    begin_second_half(reader->operands, reader->opcode->alu_operation);
    if (!reader->opcode->name || !read_explicit(reader))
        return false;
    if (reader->next < reader->token_count &&
        !read_truth_table(reader, reader->tokens[reader->next]))
        reader->operands->second_operation = ALU_NONE;
    return read_implicit(reader, first_opcode) && read_implicit(reader, reader->opcode);
}

bool assembly_read_operands(const Code *code, uint32_t index, Operands *operands) {
    Reader reader;
    reader.encoding = code->processor->encoding;
    reader.symbols = code->symbols;
    reader.instruction = &code->instructions[index];
    reader.opcode = &encoding_opcodes[reader.instruction->opcode];
    reader.wave64 = code->wave64;
    reader.operands = operands;
    begin_operands(operands, reader.opcode);
    Text text = assembly_statement(code, index);
    text_take_name(&text);
    const char *colons = text_find(text, "::");
    if (colons && !text_find(text, "@")) /* else they are in a name that was demangled */
        return read_dual(&reader, (Text){text.at, colons}, (Text){colons + strlen("::"), text.end});
    split(&reader, text);
    if (!reader.opcode->name || !read_explicit(&reader))
        return false;
    read_modifiers(&reader);
    return read_implicit(&reader, reader.opcode);
}
