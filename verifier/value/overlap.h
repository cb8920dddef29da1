/* Dependence testing by enumeration: whether two LDS accesses can touch the same byte. Bounds over
 * the whole group are tried first, then those of each wave, and last the pieces of the footprints.
 * The answer is remembered for those two footprints at that distance.
 *
 *     write at 4 * id, read at 4 * (id ^ 1)      they overlap, but only within a wave
 */
#ifndef FENCELINE_VALUE_OVERLAP_H
#define FENCELINE_VALUE_OVERLAP_H

#include "value/addresses.h"

typedef enum Certainty { OVERLAP_NONE, OVERLAP_POSSIBLE, OVERLAP_PROVED } Certainty;

/* What keeps an overlap from being proved. */
typedef enum Doubt {
    DOUBT_ADDRESS, /* one is not known, or only within bounds */
    DOUBT_SHAPE,
    DOUBT_CALLER,
    DOUBT_GROUP_SIZE,
    DOUBT_BRANCH, /* it lies behind one that only some waves take */
    DOUBT_THREADS /* none that is sure to take part has an exact address in common */
} Doubt;

typedef struct Overlap {
    uint8_t certainty, doubt;
    bool is_exact; /* the two addresses are known, even if that those threads take part is not */
    /* Where it is proved: a byte, and the threads that touch it with each access. */
    uint16_t threads[2];
    uint32_t byte;
    uint32_t argument, number; /* it may rest on 1 + the offset of one, and on what that is */
} Overlap;

/* The waves that make each of two accesses, and whether the question is about one wave or two. */
typedef struct WavePairs {
    uint32_t waves[2];
    uint32_t are_same;
} WavePairs;

/* False for most pairs, and then addresses_overlap need not be asked. */
static inline bool extents_meet(const LdsAccess *a, const LdsAccess *b) {
    return spans_meet(a->extent, b->extent) || a->base != b->base;
}

Overlap addresses_overlap(Addresses *addresses, const LdsAccess *a, const LdsAccess *b,
                          WavePairs pairs);

#endif
