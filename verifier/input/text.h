/* Scanning assembly text that is not NUL-terminated. */
#ifndef FENCELINE_INPUT_TEXT_H
#define FENCELINE_INPUT_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct Text {
    const char *at, *end;
} Text;

static inline size_t text_length(Text text) {
    return text.end - text.at;
}

static inline bool text_is_empty(Text text) {
    return text.at == text.end;
}

static inline bool text_starts_with(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    if (text_length(text) < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (text.at[i] != prefix[i] &&
            !(g_ascii_isalpha(prefix[i]) && (text.at[i] ^ prefix[i]) == ('a' ^ 'A')))
            return false;
    return true;
}

/* Letter case does not matter. */
static inline bool text_is(Text text, const char *word) {
    return text_length(text) == strlen(word) && text_starts_with(text, word);
}

static inline const char *text_find(Text text, const char *part) {
    return memmem(text.at, text_length(text), part, strlen(part));
}

static inline char *text_copy(Text text) {
    return g_strndup(text.at, text_length(text));
}

static inline bool text_ends_with(Text text, const char *suffix) {
    return text_length(text) >= strlen(suffix) &&
           text_starts_with((Text){text.end - strlen(suffix), text.end}, suffix);
}

/* Whether the text begins with `prefix`, in any letter case; if so it loses it. */
static inline bool take_prefix(Text *text, const char *prefix) {
    bool is_there = text_starts_with(*text, prefix);
    text->at += is_there ? strlen(prefix) : 0;
    return is_there;
}

static inline bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static inline const char *past_any_of(Text text, const char *set) {
    while (!text_is_empty(text) && is_one_of(*text.at, set))
        text.at++;
    return text.at;
}

/* The list ends with NULL. */
static inline bool text_is_any_of(Text word, const char *const *list) {
    for (; *list; list++)
        if (text_is(word, *list))
            return true;
    return false;
}

static inline Text text_of(const char *string) {
    return (Text){string, string + strlen(string)};
}

/* Gives the line without its LF. */
static inline Text text_take_line(Text *text) {
    const char *newline = memchr(text->at, '\n', text_length(*text));
    Text line = {text->at, newline ? newline : text->end};
    text->at = line.end + (newline != NULL);
    return line;
}

static inline void text_append(GString *string, Text text) {
    g_string_append_len(string, text.at, (gssize)text_length(text));
}

/* The text of a file, less a byte-order mark and the zero that ends a C string. */
Text text_of_file(GBytes *bytes);

Text text_trimmed(Text text);

enum { CHARACTER_BLANK = 1, CHARACTER_NAME = 2, CHARACTER_ENDS_STATEMENT = 4 };
extern const uint8_t text_character_kinds[256];

static inline bool character_is(char character, unsigned kind) {
    return text_character_kinds[(uint8_t)character] & kind;
}

/* `text` is at a slash. Says whether a block comment started there. */
bool text_skip_comment(Text *text);

/* Skips white space and block comments. */
static inline void text_skip_blanks(Text *text) {
    do {
        const char *at = text->at;
        while (at < text->end && character_is(*at, CHARACTER_BLANK))
            at++;
        text->at = at;
    } while (!text_is_empty(*text) && G_UNLIKELY(*text->at == '/') && text_skip_comment(text));
}

/* Takes `character` if it comes next, after any blanks. */
static inline bool text_take(Text *text, char character) {
    text_skip_blanks(text);
    bool found = !text_is_empty(*text) && *text->at == character;
    text->at += found;
    return found;
}

/* `text` is just past an opening quote. */
Text text_take_quoted(Text *text);

/* `text` is at an opening quote. A string that is never closed ends with its line. */
const char *text_past_string(Text text);

/* As text_find. For the body of a directive, which holds no strings. */
const char *text_find_outside_comments(Text text, const char *part);

/* Takes a symbol, a mnemonic or a number, after any blanks. A quoted symbol loses its quotes. */
static inline Text text_take_name(Text *text) {
    if (G_UNLIKELY(text_take(text, '"')))
        return text_take_quoted(text);
    Text name = {text->at, text->at};
    while (name.end < text->end && character_is(*name.end, CHARACTER_NAME))
        name.end++;
    text->at = name.end;
    return name;
}

/* The same, after any punctuation too. Empty only at the end. */
Text text_take_word(Text *text);

/* Takes a number as the assembler reads it: decimal, 0x, 0b or octal, perhaps negative. */
bool text_take_integer(Text *text, int64_t *value);

/* The statement that starts here, without its trailing comment and blanks. */
Text text_statement(Text rest);

/* Where a block comment opens in a line, outside strings and before any line comment; or NULL. */
const char *text_find_block_comment(Text line);

/* Takes the digits of a hexadecimal number with no prefix, and gives how many there were. */
size_t text_take_hexadecimal(Text *text, uint64_t *value);

/* Counts the lines of a text once, for places that are asked for in order. */
typedef struct LineCounter {
    const char *at;
    uint32_t line; /* of `at` */
} LineCounter;

uint32_t text_count_newlines(Text text);

static inline uint32_t line_of(LineCounter *counter, const char *place) {
    if (place > counter->at)
        counter->line += text_count_newlines((Text){counter->at, place});
    counter->at = MAX(counter->at, place);
    return counter->line;
}

/* For tables whose keys point to a Text. */
guint text_hash(gconstpointer text);
gboolean text_equal(gconstpointer first, gconstpointer second);

#endif
