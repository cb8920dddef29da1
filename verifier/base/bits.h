/* Sets of small numbers as the bits of a word, and numbers that files hold. */
#ifndef FENCELINE_BASE_BITS_H
#define FENCELINE_BASE_BITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (unsigned bit##_rest = (mask), (bit);                                                      \
         bit##_rest && ((bit) = __builtin_ctz(bit##_rest), true); bit##_rest &= bit##_rest - 1)

/* A little-endian number of up to 8 bytes, at any alignment. */
static inline uint64_t number_at(const uint8_t *data, size_t size) {
    uint64_t value = 0;
    memcpy(&value, data, size);
    return GUINT64_FROM_LE(value);
}

#endif
