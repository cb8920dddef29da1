#include "input/assembly.h"

Text assembly_statement(const Code *code, uint32_t index) {
    const char *start = (const char *)code->bytes;
    return text_statement((Text){start + code->instructions[index].offset, start + code->size});
}

static void append_text(const Code *code, uint32_t index, GString *text) {
    Text statement = assembly_statement(code, index);
    for (const char *at = statement.at; at < statement.end; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
        else if (at + 1 < statement.end && !g_ascii_isspace(at[1]))
            g_string_append_c(text, ' ');
}

static const CodeReader text_reader = {assembly_read_operands, append_text, NULL, NULL};

/* Reads one `counter(count)`. A name that ends in _sat may give a count that is too large. */
static bool read_named_count(const Code *code, const WaitLayout *layout, Text *operands,
                             Instruction *wait) {
    const Isa *isa = code->isa;
    Text name = text_take_name(operands);
    bool saturates = text_length(name) > 4 && text_is((Text){name.end - 4, name.end}, "_sat");
    int64_t count;
    name.end -= saturates ? 4 : 0;
    if (!text_take(operands, '(') || !take_expression(code->symbols, operands, &count) ||
        !text_take(operands, ')') || count < 0)
        return false;
    for (unsigned i = 0; i < layout->field_count; i++) {
        unsigned counter = layout->fields[i].counter;
        unsigned maximum = isa->counters[counter].maximum;
        if (text_is(name, isa->counters[counter].name)) {
            wait->counts[counter] = count < maximum ? count : NO_WAIT;
            return count <= maximum || saturates;
        }
    }
    return false;
}

static bool read_wait(const Code *code, Text operands, Instruction *wait) {
    const Isa *isa = code->isa;
    const WaitLayout *layout = isa_wait_layout(isa, wait);
    int64_t immediate = 0;
    memset(wait->counts, NO_WAIT, sizeof wait->counts);
    Text after_register = operands;
    Text count_register = text_take_name(&after_register);
    if (text_take(&after_register, ',')) {
        /* The hardware adds the register to the count, so any other promises nothing. */
        if (!text_is(count_register, "null"))
            return true;
        operands = after_register;
    }
    bool names_counter = text_take(&after_register, '(') && !text_is_empty(count_register) &&
                         operands.at <= count_register.at;
    if (!layout->fields[0].width ||
        (!names_counter && take_expression(code->symbols, &operands, &immediate))) {
        isa_unpack_wait(isa, (uint32_t)immediate, wait);
        return !layout->fields[0].width || text_is_empty(operands);
    }
    do {
        if (!read_named_count(code, layout, &operands, wait))
            return false;
    } while (text_take(&operands, '&') || text_take(&operands, ',') || !text_is_empty(operands));
    return true;
}

static void read_instruction(const Code *code, Instruction *instruction) {
    const Isa *isa = code->isa;
    const char *start = (const char *)code->bytes;
    Text rest = {start + instruction->offset, start + code->size};
    assembly_look_up_mnemonic(code->processor, text_take_name(&rest), instruction);
    const InstructionClass *class = class_of(isa, instruction);
    bool has_bits = is_access(class) || class->effect == EFFECT_CACHE ||
                    encoding_opcodes[instruction->opcode].finish == FINISH_BITS;
    const char *after =
        class->effect == EFFECT_WAIT ? rest.at : assembly_skip_plain_operands(rest, has_bits);
    if (!after)
        return;
    /* What is left of a vector access is all modifiers. Of another, the place of a word matters. */
    rest.at = is_access(class) && !class->scalar ? after : rest.at;
    rest = text_statement(rest);
    if (class->effect == EFFECT_WAIT) {
        if (!read_wait(code, rest, instruction))
            instruction->class_id = 0;
    } else if (assembly_unknown_modifier(code, class, rest).at) {
        instruction->class_id = 0;
    } else if (has_bits) {
        instruction->bits = assembly_modifier_bits(isa, class, rest);
        instruction->class_id = class_with_bits(isa, instruction->class_id, instruction->bits);
    }
}

static char *why_unknown(const Code *code, uint32_t index) {
    enum { QUOTED = 80 };
    Text rest = assembly_statement(code, index);
    Text mnemonic = text_take_name(&rest);
    Instruction known = code->instructions[index];
    if (known.class_id)
        return NULL;
    if (text_starts_with(mnemonic, "."))
        return g_strdup("data among the instructions is no constant, or no whole instruction");
    known.class_id = encoding_opcodes[known.opcode].class_id;
    const InstructionClass *class = class_of(code->isa, &known);
    Text word = known.opcode && class->effect != EFFECT_WAIT
                    ? assembly_unknown_modifier(code, class, rest)
                    : (Text){0};
    return word.at ? g_strdup_printf("the modifier '%.*s' is unknown",
                                     (int)MIN(text_length(word), QUOTED), word.at)
                   : NULL;
}

Code assembly_read_function(const Listing *listing, const ListedFunction *function,
                            const Processor *processor, GArray *buffer) {
    const Statement *statements =
        &g_array_index(listing->statements, Statement, function->first_statement);
    g_array_set_size(buffer, function->statement_count);
    Code code = {.processor = processor,
                 .isa = processor->isa,
                 .is_kernel = function->descriptor.at != NULL,
                 .wave64 = listing_is_wave64(function, processor),
                 .instructions = (Instruction *)(void *)buffer->data,
                 .count = function->statement_count,
                 .reader = &text_reader,
                 .bytes = (const uint8_t *)listing->text.at,
                 .size = text_length(listing->text),
                 .symbols = listing->symbols,
                 .why_unknown = why_unknown};
    for (uint32_t i = 0; i < code.count; i++) {
        code.instructions[i] = (Instruction){.offset = statements[i].offset};
        read_instruction(&code, &code.instructions[i]);
        if (encoding_opcodes[code.instructions[i].opcode].finish == FINISH_RARE)
            code_note_rare(&code, &code.instructions[i]);
    }
    assembly_resolve_branches(listing, function, &code);
    return code;
}
