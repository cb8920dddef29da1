#include "input/text.h"
#include "base/bits.h"

const uint8_t text_character_kinds[256] = {
    ['\t'] = CHARACTER_BLANK,
    ['\n'] = CHARACTER_BLANK | CHARACTER_ENDS_STATEMENT,
    ['\v' ... '\r'] = CHARACTER_BLANK,
    [' '] = CHARACTER_BLANK,
    ['"'] = CHARACTER_ENDS_STATEMENT, /* or only its scan */
    [';'] = CHARACTER_ENDS_STATEMENT,
    ['/'] = CHARACTER_ENDS_STATEMENT, /* if another follows */
    ['$'] = CHARACTER_NAME,
    ['.'] = CHARACTER_NAME,
    ['_'] = CHARACTER_NAME,
    ['0' ... '9'] = CHARACTER_NAME,
    ['A' ... 'Z'] = CHARACTER_NAME,
    ['a' ... 'z'] = CHARACTER_NAME,
    [0x80 ... 0xff] = CHARACTER_NAME,
};

bool text_skip_comment(Text *text) {
    if (text_length(*text) < 2 || text->at[1] != '*')
        return false;
    const char *close = text_find((Text){text->at + 2, text->end}, "*/");
    text->at = close ? close + 2 : text->end;
    return true;
}

Text text_take_quoted(Text *text) {
    const char *close = memchr(text->at, '"', text_length(*text));
    Text name = {text->at, close ? close : text->end};
    text->at = close ? close + 1 : text->end;
    return name;
}

const char *text_past_string(Text text) {
    const char *at = text.at + 1;
    while (at < text.end && *at != '"' && *at != '\n')
        at += *at == '\\' && at + 1 < text.end && at[1] != '\n' ? 2 : 1;
    return at + (at < text.end && *at == '"');
}

/* Where the first comment may start, or the end. */
static const char *find_comment_mark(Text text) {
    for (const char *mark = ";#/"; *mark; mark++) {
        const char *found = memchr(text.at, *mark, text_length(text));
        text.end = found ? found : text.end;
    }
    return text.end;
}

const char *text_find_outside_comments(Text text, const char *part) {
    const char *found = text_find(text, part);
    while (found && (text.at = find_comment_mark((Text){text.at, found})) < found) {
        if (*text.at != '/' || text_starts_with(text, "//")) {
            text.at = text_take_line(&(Text){text.at, text.end}).end;
        } else if (!text_skip_comment(&text)) {
            text.at++;
        }
        found = text.at > found ? text_find(text, part) : found;
    }
    return found;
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
    for (;;) {
        const char *start = rest.at, *end = rest.at;
        while (end < rest.end && !character_is(*end, CHARACTER_ENDS_STATEMENT))
            end++;
        rest.at = end;
        while (end > start && character_is(end[-1], CHARACTER_BLANK))
            end--;
        statement.end = end > start ? end : statement.end;
        if (text_is_empty(rest) || *rest.at == '\n' || *rest.at == ';' ||
            text_starts_with(rest, "//"))
            return statement;
        if (*rest.at == '"')
            statement.end = rest.at = text_past_string(rest);
        else if (!text_skip_comment(&rest))
            statement.end = ++rest.at;
    }
}

const char *text_find_block_comment(Text line) {
    if (!memchr(line.at, '*', text_length(line)))
        return NULL;
    for (const char *at = line.at; at + 1 < line.end && *at != ';'; at++)
        if (*at == '"')
            at = text_past_string((Text){at, line.end}) - 1;
        else if (at[0] == '/' && (at[1] == '*' || at[1] == '/'))
            return at[1] == '*' ? at : NULL;
    return NULL;
}

size_t text_take_hexadecimal(Text *text, uint64_t *value) {
    const char *start = text->at;
    for (*value = 0; !text_is_empty(*text) && g_ascii_isxdigit(*text->at); text->at++)
        *value = *value * 16 + g_ascii_xdigit_value(*text->at);
    return text->at - start;
}

Text text_of_file(GBytes *bytes) {
    size_t size;
    const char *start = g_bytes_get_data(bytes, &size);
    Text text = size ? (Text){start, start + size - !start[size - 1]} : text_of("");
    take_prefix(&text, BYTE_ORDER_MARK);
    return text;
}

Text text_trimmed(Text text) {
    while (!text_is_empty(text) && character_is(*text.at, CHARACTER_BLANK))
        text.at++;
    while (!text_is_empty(text) && character_is(text.end[-1], CHARACTER_BLANK))
        text.end--;
    return text;
}

/* In short runs, so that the compiler counts many bytes at once. */
uint32_t text_count_newlines(Text text) {
    enum { RUN = 64 };
    uint32_t count = 0;
    for (; text_length(text) >= RUN; text.at += RUN) {
        uint8_t in_run = 0;
        for (unsigned i = 0; i < RUN; i++)
            in_run += text.at[i] == '\n';
        count += in_run;
    }
    while (!text_is_empty(text))
        count += *text.at++ == '\n';
    return count;
}

/* A word at a time, since mangled names are long. */
guint text_hash(gconstpointer text) {
    Text rest = *(const Text *)text;
    uint64_t hash = 0;
    for (; text_length(rest) >= sizeof hash; rest.at += sizeof hash)
        hash = (hash ^ hash >> 29 ^ number_at((const uint8_t *)rest.at, sizeof hash)) *
               UINT64_C(0x9e3779b97f4a7c15);
    while (!text_is_empty(rest))
        hash = hash * 33 + (uint8_t)*rest.at++;
    return hash ^ hash >> 32;
}

gboolean text_equal(gconstpointer first, gconstpointer second) {
    const Text *a = first, *b = second;
    return text_length(*a) == text_length(*b) && !memcmp(a->at, b->at, text_length(*a));
}
