/* Spells a decoded instruction as llvm-objdump would. */
#include "base/append.h"
#include "input/machine/words.h"
#include "input/operand_list.h"

enum { LARGEST_DECIMAL = 64, IMMEDIATE_MASK = 0xffff };

typedef struct Printer {
    const Code *code;
    const Instruction *instruction;
    const Opcode *opcode;
    Words words;
    GString *text;
} Printer;

static void print_signed(GString *text, int64_t value, unsigned base) {
    append_number(value < 0 ? g_string_append_c(text, '-') : text, ABS(value), base, 0);
}

static void print_range(GString *text, const char *file, unsigned first, unsigned count) {
    g_string_append(text, file);
    if (count == 1) {
        append_decimal(text, first);
        return;
    }
    append_decimal(g_string_append_c(text, '['), first);
    append_decimal(g_string_append_c(text, ':'), first + count - 1);
    g_string_append_c(text, ']');
}

static void print_scalar_register(const Printer *printer, unsigned code, unsigned count) {
    const RegisterName *found = NULL;
    const RegisterName *name =
        &encoding_register_names[printer->code->processor->encoding->register_names];
    for (; name->name && !found; name++)
        found = code - name->first < name->count ? name : NULL;
    if (!found) {
        g_string_append_printf(printer->text, "code%u", code);
    } else if (found->numbered) {
        print_range(printer->text, encoding_text(found->name), code - found->first, count);
    } else {
        g_string_append(printer->text, encoding_text(found->name));
        if (found->count > 1 && (count == 1 || code != found->first))
            g_string_append(printer->text, code == found->first ? "_lo" : "_hi");
    }
}

static void print_literal(const Printer *printer, unsigned bytes) {
    uint64_t value = literal_value(printer->opcode, &printer->words);
    if (bytes > WORD_BYTES)
        value |= (uint64_t)printer->words.at[printer->opcode->bytes / WORD_BYTES + 1] << 32;
    append_hexadecimal(printer->text, value);
}

static void print_register(const Printer *printer, const OperandSpec *spec) {
    unsigned half, count = operand_size(spec, printer->code->wave64, &printer->words);
    unsigned code = operand_code(spec, &printer->words, &half);
    const ScalarCode *scalar = scalar_code(printer->code->processor->encoding, code);
    if (!count) {
        g_string_append(printer->text, "off");
    } else if (code & CODE_VECTOR) {
        print_range(printer->text, code & CODE_ACCUMULATOR ? "a" : "v", code % CODE_VECTOR, count);
        g_string_append(printer->text, !half ? "" : half == OPERAND_HIGH_HALF ? ".h" : ".l");
    } else if (scalar->name) {
        g_string_append(printer->text, encoding_text(scalar->name));
    } else if (scalar->kind == CODE_CONSTANT) {
        print_signed(printer->text, scalar->value, 10);
    } else if (scalar->kind == CODE_LITERAL && spec->kind == SPEC_SOURCE) {
        print_literal(printer, scalar->value);
    } else {
        print_scalar_register(printer, code % CODE_VECTOR, count);
    }
}

static bool is_wait(const Printer *printer) {
    return class_of(printer->code->isa, printer->instruction)->effect == EFFECT_WAIT;
}

static void print_operand(const Printer *printer, const OperandSpec *spec) {
    uint32_t immediate = field_value(spec->field, &printer->words) & IMMEDIATE_MASK;
    if (spec->kind <= SPEC_SOURCE)
        print_register(printer, spec);
    else if (spec->kind == SPEC_LITERAL)
        print_literal(printer, printer->opcode->literal_bytes);
    else if (spec->kind == SPEC_SYMBOLIC && spec->field)
        print_signed(printer->text, field_number(spec->field, &printer->words), 16);
    else if (spec->kind == SPEC_SYMBOLIC)
        g_string_append(printer->text, "...");
    else if (spec->kind == SPEC_TARGET || (immediate <= LARGEST_DECIMAL && !is_wait(printer)))
        append_decimal(printer->text, immediate);
    else
        append_hexadecimal(printer->text, immediate);
}

static bool continues_list(const Printer *printer, const OperandSpec *spec,
                           const OperandSpec *end) {
    return spec < end && spec->traits & TRAIT_CONTINUES &&
           operand_size(spec, printer->code->wave64, &printer->words);
}

/* Prints an operand with those that continue it. */
static void print_list(const Printer *printer, const OperandSpec *spec, const OperandSpec *end) {
    bool is_list = continues_list(printer, spec + 1, end);
    g_string_append(printer->text, is_list ? "[" : "");
    print_operand(printer, spec);
    while (continues_list(printer, ++spec, end)) {
        g_string_append(printer->text, ", ");
        print_operand(printer, spec);
    }
    g_string_append(printer->text, is_list ? "]" : "");
}

static bool is_printed(const Printer *printer, const OperandSpec *spec) {
    bool is_off = !operand_size(spec, printer->code->wave64, &printer->words);
    return is_positional(spec, printer->instruction) && !(is_off && spec->traits & TRAIT_OPTIONAL);
}

static void print_operands(const Printer *printer) {
    const char *separator = " ";
    FOR_EACH_SPEC(spec, printer->opcode) {
        if (spec->kind == SPEC_SECOND) {
            g_string_append_printf(printer->text, " :: %s", encoding_text(spec->text));
            separator = " ";
        } else if (is_printed(printer, spec)) {
            g_string_append(printer->text, separator);
            print_list(printer, spec, spec_end);
            separator = ", ";
        }
    }
}

/* A wait whose immediate is symbolic names its counters, in the order of waits.csv. */
static void print_counts(const Printer *printer) {
    const Isa *isa = printer->code->isa;
    const WaitLayout *wait = isa_wait_layout(isa, printer->instruction);
    size_t before = printer->text->len;
    for (unsigned i = 0; i < wait->field_count; i++) {
        unsigned counter = wait->fields[i].counter, count = printer->instruction->counts[counter];
        if (!wait->fields[i].width || count >= isa->counters[counter].maximum)
            continue;
        g_string_append(g_string_append_c(printer->text, ' '), isa->counters[counter].name);
        append_decimal(g_string_append_c(printer->text, '('), count);
        g_string_append_c(printer->text, ')');
    }
    uint32_t immediate = field_value(printer->opcode->detail, &printer->words);
    if (printer->text->len == before && immediate)
        g_string_append_printf(printer->text, " 0x%x", immediate);
}

/* See the column `printed` of fields.csv. */
static void print_word(GString *text, const char *printed, int32_t value) {
    const char *place = strchr(printed, '#');
    if (!place) {
        g_auto(GStrv) words = g_strsplit(printed, " ", -1);
        if ((guint)value < g_strv_length(words) && strcmp(words[value], "-") != 0)
            g_string_append_printf(text, " %s", words[value]);
    } else if (value) {
        bool is_hexadecimal = g_str_has_suffix(printed, "0x#");
        g_string_append_len(g_string_append_c(text, ' '), printed,
                            place - printed - (is_hexadecimal ? strlen("0x") : 0));
        print_signed(text, value, is_hexadecimal ? 16 : 10);
    }
}

static void print_words(const Printer *printer) {
    const OperandSpec *spec = &encoding_specs[printer->opcode->words];
    for (const OperandSpec *end = spec + printer->opcode->word_count; spec < end; spec++) {
        if (spec->kind == SPEC_MODIFIERS)
            isa_spell_bits(printer->code->isa, printer->instruction, printer->text);
        else
            print_word(printer->text, encoding_text(spec->text),
                       field_number(spec->field, &printer->words));
    }
}

void machine_print(const Code *code, uint32_t index, GString *text) {
    const Instruction *instruction = &code->instructions[index];
    Printer printer = {code, instruction, &encoding_opcodes[instruction->opcode], .text = text};
    load_words(code, instruction->offset, &printer.words);
    if (!instruction->opcode) {
        g_string_append_printf(text, ".long 0x%08x", printer.words.at[0]);
        return;
    }
    g_string_append(text, encoding_text(printer.opcode->name));
    g_string_append(text,
                    printer.opcode->shows_suffix ? encoding_text(printer.opcode->suffix) : "");
    if (is_wait(&printer) && !printer.opcode->operand_count)
        print_counts(&printer);
    print_operands(&printer);
    print_words(&printer);
}
