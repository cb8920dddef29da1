#include "input/assembly_values.h"

#define OPERATORS "+-*/%<>&^"

enum { LONGEST_NUMBER = 80, MOST_REGISTERS = 32 };

static const char *skip_blanks(const char *at, const char *end) {
    Text rest = {at, end};
    text_skip_blanks(&rest);
    return rest.at;
}

/* Commas between operands are optional, so a blank ends one unless an operator bridges it. */
static bool bridges_blank(const char *blank, const char *end) {
    const char *next = skip_blanks(blank, end);
    if (next == end || *next == ',')
        return false;
    bool binary =
        is_one_of(*next, OPERATORS) && (*next != '-' || skip_blanks(next + 1, end) > next + 1);
    binary |= *next == '|' && skip_blanks(next + 1, end) > next + 1;
    bool lone_colon = *next == ':' && (next + 1 == end || next[1] != ':');
    return binary || lone_colon || is_one_of(blank[-1], OPERATORS ":");
}

static bool follows_operand(Text before) {
    before = text_trimmed(before);
    return !text_is_empty(before) && !strchr("-(", before.end[-1]);
}

bool next_token(Text *rest, Text *token) {
    const char *at = skip_blanks(rest->at, rest->end), *end = rest->end;
    while (at < end && *at == ',')
        at = skip_blanks(at + 1, end);
    token->at = at;
    bool in_bars = false;
    for (int depth = 0; at < end; at++) {
        if (g_ascii_isalnum(*at))
            continue;
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (*at == '|' && !in_bars && follows_operand((Text){token->at, at})) {
            at = skip_blanks(at + 1, end) - 1; /* an operator, and no absolute value */
            continue;
        }
        in_bars ^= *at == '|';
        if (depth > 0 || (in_bars && *at != ','))
            continue;
        if (*at == ',')
            break;
        if (skip_blanks(at, end) > at) {
            if (!bridges_blank(at, end))
                break;
            at = skip_blanks(at, end) - 1;
        }
    }
    rest->at = token->end = at;
    return token->at < at;
}

static bool take_suffix(Text *token, char suffix) {
    bool present = token->at < token->end && token->end[-1] == suffix;
    token->end -= present;
    return present;
}

static bool take_digits(Text *token, int64_t *value) {
    const char *first = token->at;
    for (*value = 0; token->at < token->end && g_ascii_isdigit(*token->at); token->at++)
        *value = MIN(*value * 10 + (*token->at - '0'), INT32_MAX);
    return token->at > first;
}

bool token_integer(Symbols *symbols, Text token, int64_t *value) {
    Text rest = token; /* most are a few decimal digits; a leading 0 means octal */
    if (take_digits(&rest, value) && rest.at == rest.end && *value < INT32_MAX &&
        (*token.at != '0' || !*value))
        return true;
    return take_expression(symbols, &token, value) && text_is_empty(token);
}

/* A floating-point constant stands for its single-precision bits. */
static Value number_value(Symbols *symbols, Text token) {
    int64_t integer;
    if (token_integer(symbols, token, &integer))
        return (Value){.kind = VALUE_CONSTANT, .number = integer};
    if (g_ascii_isalpha(*token.at)) /* such as inf */
        return (Value){.kind = VALUE_OTHER};
    char digits[LONGEST_NUMBER] = "", *stop;
    size_t length = token.end - token.at;
    memcpy(digits, token.at, MIN(length, sizeof digits - 1));
    union {
        float real;
        uint32_t bits;
    } number = {(float)g_ascii_strtod(digits, &stop)};
    return (Value){.kind = (size_t)(stop - digits) == length ? VALUE_CONSTANT : VALUE_OTHER,
                   number.bits};
}

static bool take_range(Symbols *symbols, Text *token, int64_t *first, int64_t *last) {
    const char *close = memchr(token->at, ']', token->end - token->at);
    if (!close)
        return false;
    const char *colon = memchr(token->at, ':', close - token->at);
    bool read = token_integer(symbols, (Text){token->at, colon ? colon : close}, first) &&
                token_integer(symbols, (Text){colon ? colon + 1 : token->at, close}, last);
    token->at = close + 1;
    return read;
}

/* What follows the name of a register file: 7, 7.h, [7] or [4:7]. */
static Value numbered_value(Symbols *symbols, Text token, unsigned first_code, unsigned codes) {
    int64_t first, last;
    if (take_digits(&token, &first))
        last = first;
    else if (!take_prefix(&token, "["))
        return (Value){.kind = VALUE_OTHER};
    else if (!take_range(symbols, &token, &first, &last))
        return (Value){.kind = VALUE_UNREADABLE};
    Value value = {VALUE_REGISTER, first_code + (uint32_t)first, (uint32_t)last - first + 1, 0};
    if (token.at < token.end)
        value.half = take_prefix(&token, ".l")   ? OPERAND_LOW_HALF
                     : take_prefix(&token, ".h") ? OPERAND_HIGH_HALF
                                                 : 0;
    if (token.at < token.end)
        value.kind = VALUE_OTHER;
    else if (first < 0 || first >= codes || last < first || last - first >= MOST_REGISTERS)
        value.kind = VALUE_UNREADABLE;
    return value;
}

static Value named_value(Symbols *symbols, const RegisterName *name, Text rest) {
    if (name->numbered)
        return numbered_value(symbols, rest, name->first, name->count);
    Value value = {VALUE_REGISTER, name->first, name->count, 0};
    if (name->count > 1 && take_prefix(&rest, "_lo"))
        value.count = 1;
    else if (name->count > 1 && take_prefix(&rest, "_hi"))
        value = (Value){VALUE_REGISTER, name->first + 1, 1, 0};
    return rest.at == rest.end ? value : (Value){.kind = VALUE_OTHER};
}

static Value word_value(const Encoding *encoding, Symbols *symbols, Text token) {
    Text rest = token;
    Value value = {.kind = VALUE_OTHER};
    if (take_prefix(&rest, "v"))
        value = numbered_value(symbols, rest, CODE_VECTOR, CODE_VECTOR);
    else if (take_prefix(&rest, "acc") || take_prefix(&rest, "a"))
        value = numbered_value(symbols, rest, CODE_VECTOR | CODE_ACCUMULATOR, CODE_VECTOR);
    else if (take_prefix(&rest, "off") && rest.at == rest.end)
        value.kind = VALUE_OFF;
    const RegisterName *name = &encoding_register_names[encoding->register_names];
    for (int initial = *token.at | ('a' ^ 'A'); name->name && value.kind == VALUE_OTHER; name++) {
        const char *text = encoding_text(name->name);
        rest = token;
        if (*text == initial && take_prefix(&rest, text))
            value = named_value(symbols, name, rest);
    }
    return value;
}

/* As against a number, whose sign is its own. */
static bool begins_operand(Text text) {
    text_skip_blanks(&text);
    return !text_is_empty(text) && (g_ascii_isalpha(*text.at) || *text.at == '|');
}

/* Takes off one of the modifiers that surround an operand. */
static bool unwrap(Text *token) {
    static const char *const functions[] = {"neg(", "abs(", "sext(", "lit(", "lit64("};
    Text inner = *token;
    bool wrapped = false;
    if (take_prefix(&inner, "|"))
        wrapped = take_suffix(&inner, '|');
    else if (take_prefix(&inner, "-"))
        wrapped = begins_operand(inner);
    else if (token->end[-1] == ')')
        for (size_t i = 0; i < G_N_ELEMENTS(functions) && !wrapped; i++)
            wrapped = take_prefix(&inner, functions[i]) && take_suffix(&inner, ')');
    inner.at = skip_blanks(inner.at, inner.end);
    if (!wrapped || inner.at == inner.end)
        return false;
    *token = text_trimmed(inner);
    return true;
}

Value token_value(const Encoding *encoding, Symbols *symbols, Text token) {
    Text whole = token;
    while (token.at < token.end && unwrap(&token))
        ;
    if (token.at == token.end)
        return (Value){.kind = VALUE_OTHER};
    Value value = g_ascii_isalpha(*token.at) ? word_value(encoding, symbols, token)
                                             : (Value){.kind = VALUE_OTHER};
    if (value.kind != VALUE_OTHER)
        return value;
    /* A minus before a symbol belongs to the expression. */
    return number_value(symbols, *whole.at == '-' ? whole : token);
}
