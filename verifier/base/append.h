/* Appending without printf, for text that is written once for each instruction. */
#ifndef FENCELINE_BASE_APPEND_H
#define FENCELINE_BASE_APPEND_H

#include <glib.h>
#include <stdint.h>

/* In base 16 it begins with 0x. Spaces before it make it at least `width` wide, which is up to 20.
 */
static inline void append_number(GString *text, uint64_t number, unsigned base, unsigned width) {
    char spelled[sizeof "18446744073709551615"], *end = spelled + sizeof spelled, *at = end;
    do
        *--at = "0123456789abcdef"[number % base];
    while (number /= base);
    if (base == 16) {
        *--at = 'x';
        *--at = '0';
    }
    while (end - at < width)
        *--at = ' ';
    g_string_append_len(text, at, end - at);
}

static inline void append_decimal(GString *text, uint64_t number) {
    append_number(text, number, 10, 0);
}

static inline void append_hexadecimal(GString *text, uint64_t number) {
    append_number(text, number, 16, 0);
}

#endif
