#include "input/text.h"

void text_skip_blanks(Text *text) {
    for (;;) {
        while (text->at < text->end && g_ascii_isspace(*text->at))
            text->at++;
        if (text_length(*text) < 2 || text->at[0] != '/' || text->at[1] != '*')
            return;
        const char *close = text_find((Text){text->at + 2, text->end}, "*/");
        text->at = close ? close + 2 : text->end;
    }
}

bool text_take(Text *text, char character) {
    text_skip_blanks(text);
    bool found = !text_is_empty(*text) && *text->at == character;
    text->at += found;
    return found;
}

static bool is_name_character(char character) {
    return g_ascii_isalnum(character) || character == '_' || character == '.' || character == '$' ||
           (character & 0x80);
}

Text text_take_name(Text *text) {
    if (text_take(text, '"')) {
        const char *close = memchr(text->at, '"', text_length(*text));
        Text name = {text->at, close ? close : text->end};
        text->at = close ? close + 1 : text->end;
        return name;
    }
    Text name = {text->at, text->at};
    while (name.end < text->end && is_name_character(*name.end))
        name.end++;
    text->at = name.end;
    return name;
}

Text text_take_word(Text *text) {
    Text word;
    while (text_is_empty(word = text_take_name(text)) && !text_is_empty(*text))
        text->at++;
    return word;
}

bool text_take_integer(Text *text, int64_t *value) {
    Text rest = *text;
    bool negative = text_take(&rest, '-');
    Text digits = text_take_name(&rest);
    if (text_is_empty(digits))
        return false;
    int base = *digits.at == '0' ? 8 : 10;
    if (base == 8 && text_length(digits) > 2 && g_ascii_isalpha(digits.at[1])) {
        base = text_starts_with(digits, "0x") ? 16 : text_starts_with(digits, "0b") ? 2 : 0;
        digits.at += 2;
    }
    uint64_t magnitude = 0;
    for (; !text_is_empty(digits); digits.at++) {
        int digit = g_ascii_xdigit_value(*digits.at);
        if (digit < 0 || digit >= base)
            return false;
        magnitude = magnitude * base + digit;
    }
    *value = (int64_t)(negative ? -magnitude : magnitude);
    *text = rest;
    return true;
}

Text text_statement(Text rest) {
    Text statement = {rest.at, rest.at};
    for (const char *at = rest.at; at < rest.end && *at != '\n' && *at != ';';) {
        if (*at == '/' && at + 1 < rest.end && at[1] == '/')
            break;
        if (*at == '/' && at + 1 < rest.end && at[1] == '*') {
            const char *close = text_find((Text){at + 2, rest.end}, "*/");
            at = close ? close + 2 : rest.end;
        } else if (!g_ascii_isspace(*at++)) {
            statement.end = at;
        }
    }
    return statement;
}

guint text_hash(gconstpointer text) {
    const Text *key = text;
    guint hash = 5381;
    for (const char *at = key->at; at < key->end; at++)
        hash = hash * 33 + (unsigned char)*at;
    return hash;
}

gboolean text_equal(gconstpointer first, gconstpointer second) {
    const Text *a = first, *b = second;
    return text_length(*a) == text_length(*b) && !memcmp(a->at, b->at, text_length(*a));
}
