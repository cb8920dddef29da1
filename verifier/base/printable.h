/* Text for people: messages, and what comes from outside, made safe to show. */
#ifndef FENCELINE_BASE_PRINTABLE_H
#define FENCELINE_BASE_PRINTABLE_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* Appends it as one line of valid UTF-8, with no control character and none that XML forbids. */
void append_printable(GString *text, const char *raw);

/* The same as a new string, which is empty for NULL. */
char *printable(const char *raw);

/* Writes XML or HTML. Each argument is escaped, and must be printable but for its line ends. */
void write_markup(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends `before`, then such as "1 error" or "2 errors". */
void append_count(GString *text, const char *before, uint64_t count, const char *noun);

/* For g_free. A name that is not mangled comes back as it is. */
char *demangle_symbol(const char *name);

/* A new string, in a function like printf whose last named parameter is `format`. */
#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list values_;                                                                           \
        va_start(values_, format);                                                                 \
        char *text_ = g_strdup_vprintf(format, values_);                                           \
        va_end(values_);                                                                           \
        text_;                                                                                     \
    })

/* Sets `problem` to a new message unless it holds one, and gives NULL for the caller to return. */
void *fail_with(char **problem, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
