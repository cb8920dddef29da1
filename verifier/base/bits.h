/* Sets of small numbers, as the bits of a word. */
#ifndef FENCELINE_BASE_BITS_H
#define FENCELINE_BASE_BITS_H

#include <stdbool.h>

#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (unsigned bit##_rest = (mask), (bit);                                                      \
         bit##_rest && ((bit) = __builtin_ctz(bit##_rest), true); bit##_rest &= bit##_rest - 1)

#endif
