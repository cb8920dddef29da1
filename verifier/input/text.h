/* Scanning assembly text that is not NUL-terminated. */
#ifndef FENCELINE_INPUT_TEXT_H
#define FENCELINE_INPUT_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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
    return text_length(text) >= length && !g_ascii_strncasecmp(text.at, prefix, length);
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

/* Skips white space and block comments. */
void text_skip_blanks(Text *text);

/* Takes `character` if it comes next, after any blanks. */
bool text_take(Text *text, char character);

/* Takes a symbol, a mnemonic or a number, after any blanks. A quoted symbol loses its quotes. */
Text text_take_name(Text *text);

/* The same, after any punctuation too. Empty only at the end. */
Text text_take_word(Text *text);

/* Takes a number as the assembler reads it: decimal, 0x, 0b or octal, perhaps negative. */
bool text_take_integer(Text *text, int64_t *value);

/* The statement that starts here, without its trailing comment and blanks. */
Text text_statement(Text rest);

/* For tables whose keys point to a Text. */
guint text_hash(gconstpointer text);
gboolean text_equal(gconstpointer first, gconstpointer second);

#endif
