/* The words after an instruction's operands: the bits that they set, and those that are misspelt.
 */
#include "input/assembly.h"
#include "input/assembly_values.h"

/* A word of the form `field:value` is a modifier if any modifier has that field. */
static uint8_t modifier_bits(const Isa *isa, const InstructionClass *class, Text field,
                             Text value) {
    bool is_modifier = false;
    for (unsigned i = 0; i < isa->modifier_count; i++) {
        const Modifier *modifier = &isa->modifiers[i];
        size_t length = text_length(field);
        if ((*field.at ^ *modifier->spelling) & ~('a' ^ 'A') ||
            g_ascii_strncasecmp(modifier->spelling, field.at, length) ||
            modifier->spelling[length] != (value.at ? ':' : '\0'))
            continue;
        if (modifier_fits(modifier, class) &&
            (!value.at || text_is(value, modifier->spelling + length + 1)))
            return modifier->value;
        is_modifier = true;
    }
    return is_modifier ? isa->invalid_bit : 0;
}

uint8_t assembly_modifier_bits(const Isa *isa, const InstructionClass *class, Text operands) {
    uint8_t bits = 0;
    while (!text_is_empty(operands)) {
        Text field = text_take_word(&operands);
        if (text_take(&operands, '[')) { /* a symbol in here names a register */
            const char *close = memchr(operands.at, ']', text_length(operands));
            operands.at = close ? close : operands.end;
            continue;
        }
        Text value = text_take(&operands, ':') ? text_take_name(&operands) : (Text){0};
        if (text_length(field) > 1 && g_ascii_isalpha(field.at[1]))
            bits |= modifier_bits(isa, class, field, value);
    }
    return bits;
}

/* `spelling` is that of a modifier, or its field and a colon. With no value, only the field counts.
 */
static bool is_spelt(const char *spelling, Text field, bool has_value, Text value) {
    size_t length = 0;
    for (; field.at < field.end; field.at++, length++)
        if (spelling[length] != *field.at && spelling[length] != g_ascii_tolower(*field.at))
            return false;
    if (spelling[length] != (has_value ? ':' : '\0'))
        return false;
    return !has_value || !spelling[length + 1] || text_is_empty(value) ||
           g_ascii_isdigit(*value.at) || text_is(value, spelling + length + 1);
}

/* That of another processor is known too, and is for the rule on cache bits to judge. */
static bool is_known(const Isa *isa, Text field, bool has_value, Text value) {
    enum { USUAL_MODIFIERS = 3 }; /* the table begins with the offsets, which are most of all */
    char first = g_ascii_tolower(*field.at);
    for (unsigned i = 0; has_value && i < other_modifiers_count && i < USUAL_MODIFIERS; i++)
        if (is_spelt(other_modifiers[i], field, has_value, value))
            return true;
    for (unsigned i = 0; i < isa->modifier_count; i++)
        if (*isa->modifiers[i].spelling == first &&
            is_spelt(isa->modifiers[i].spelling, field, has_value, value))
            return true;
    for (unsigned i = 0; i < other_modifiers_count; i++)
        if (*other_modifiers[i] == first && is_spelt(other_modifiers[i], field, has_value, value))
            return true;
    return false;
}

static bool is_known_flag(const Isa *isa, Text word) {
    return is_known(isa, word, false, word) ||
           (text_length(word) > 2 && text_starts_with(word, "no") &&
            is_known(isa, (Text){word.at + 2, word.end}, false, word));
}

static bool is_numbered_register(Text word) {
    const char *at = word.at + 1;
    while (at < word.end && g_ascii_isdigit(*at))
        at++;
    return (at == word.end || *at == '.') && strchr("vsaVSA", *word.at);
}

/* An operand may be a symbol that only the linker knows, but no operand of a vector access may. */
static bool may_be_operand(const InstructionClass *class, char before, unsigned commas) {
    enum { SCALAR_OPERANDS = 3 };
    if (class->effect == EFFECT_CACHE ||
        (is_access(class) && (!class->scalar || commas >= SCALAR_OPERANDS)))
        return false;
    return !before || before == ',';
}

/* Passes over what brackets enclose. */
static const char *past_brackets(Text text) {
    for (int depth = 0; text.at < text.end; text.at++)
        if (!(depth += is_one_of(*text.at, "[({") - is_one_of(*text.at, "])}")))
            return text.at + 1;
    return text.end;
}

static Text find_unknown(const Code *code, const InstructionClass *class, Text rest) {
    char before = 0;
    unsigned commas = 0;
    for (text_skip_blanks(&rest); !text_is_empty(rest);
         before = rest.at[-1], text_skip_blanks(&rest)) {
        if (!character_is(*rest.at, CHARACTER_NAME)) {
            commas += *rest.at == ',';
            rest.at = is_one_of(*rest.at, "[({") ? past_brackets(rest) : rest.at + 1;
            continue;
        }
        Text word = text_take_name(&rest), after = rest;
        if (!g_ascii_isalpha(*word.at) || is_numbered_register(word) ||
            is_one_of(before, ":+-*/%&|^<>~!@"))
            continue;
        if (!text_starts_with(rest, "::") && text_take(&after, ':') &&
            !text_starts_with(after, ":")) {
            Text value = text_take_name(&after);
            if (!is_known(code->isa, word, true, value))
                return is_known(code->isa, word, true, (Text){0}) ? (Text){word.at, value.end}
                                                                  : word;
            continue;
        }
        text_skip_blanks(&after);
        if (may_be_operand(class, before, commas) ||
            (!text_is_empty(after) && strchr("([+-*/%&|^<>", *after.at)))
            continue;
        if (!text_is(word, "off") && !is_known_flag(code->isa, word) &&
            token_value(code->processor->encoding, code->symbols, word).kind == VALUE_OTHER)
            return word;
    }
    return (Text){0};
}

static bool is_letter(char character) {
    return (uint8_t)((character | ('a' ^ 'A')) - 'a') <= 'z' - 'a';
}

static bool is_off(const char *at, const char *end) {
    return end - at > 3 && !memcmp(at, "off", 3) && !character_is(at[3], CHARACTER_NAME);
}

static const char *past_blanks(const char *at, const char *end) {
    enum { PADDING = 8 }; /* a disassembler puts many before its comment */
    while (end - at >= PADDING && !memcmp(at, "        ", PADDING))
        at += PADDING;
    while (at < end && character_is(*at, CHARACTER_BLANK) && *at != '\n')
        at++;
    return at;
}

/* Plain operands have ", " between each two and no name before a colon. Those of an access have no
 * name at all but `off`. */
const char *assembly_skip_plain_operands(Text rest, bool is_access) {
    const char *at = past_blanks(rest.at, rest.end), *end = rest.end;
    for (;;) {
        at += is_access && is_off(at, end) ? strlen("off") : 0;
        const char *start = at;
        while (at < end && character_is(*at, CHARACTER_NAME))
            at++;
        bool is_name =
            at - start > 1 && is_letter(*start) && (is_letter(start[1]) || is_letter(at[-1]));
        if (is_name && (is_access || (at < end && *at == ':')))
            return rest.at;
        if (end - at > 1 && at[0] == ',' && at[1] == ' ')
            at += 2;
        else if (at < end && !character_is(*at, CHARACTER_BLANK | CHARACTER_ENDS_STATEMENT))
            at++;
        else
            break;
    }
    bool ends_operand = at > rest.at && (at[-1] == ']' || character_is(at[-1], CHARACTER_NAME));
    at = past_blanks(at, end);
    if (at == end || *at == '\n' || *at == ';' || text_starts_with((Text){at, end}, "//"))
        return NULL;
    return is_access && ends_operand && is_letter(*at) ? at : rest.at;
}

Text assembly_unknown_modifier(const Code *code, const InstructionClass *class, Text operands) {
    Text word = find_unknown(code, class, operands);
    /* The name before @rel32 and its like may be demangled, and look like anything. */
    return word.at && text_find(operands, "@") ? (Text){0} : word;
}

static bool is_counter(const Isa *isa, Text word) {
    for (unsigned i = 0; i < isa->counter_count; i++)
        if (text_is(word, isa->counters[i].name))
            return true;
    return false;
}

void assembly_lower_case(Text statement) {
    Text mnemonic = text_take_name(&statement);
    const Processor *processor = text_is_empty(mnemonic) || !g_ascii_isupper(*mnemonic.at)
                                     ? NULL
                                     : processor_with_mnemonic(mnemonic);
    if (!processor)
        return;
    Symbols *none = symbols_new();
    while (!text_is_empty(statement)) {
        Text word = text_take_word(&statement), after = statement;
        if (text_is_empty(word) || strchr("\\:", word.at[-1]))
            continue;
        bool has_value = text_take(&after, ':');
        ValueKind kind = token_value(processor->encoding, none, word).kind;
        if (kind == VALUE_REGISTER || kind == VALUE_OFF || is_counter(processor->isa, word) ||
            is_known(processor->isa, word, has_value, (Text){0}) ||
            (text_length(word) == 1 && is_numbered_register(word) && text_take(&after, '[')))
            for (char *at = (char *)word.at; at < word.end; at++)
                *at = g_ascii_tolower(*at);
    }
    symbols_free(none);
}
