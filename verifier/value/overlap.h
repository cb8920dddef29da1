/* Dependence testing by enumeration: whether two LDS accesses can touch the same byte. Bounds over
 * the whole group are tried first, then those of each wave, and last those of each thread.
 *
 *     write at 4 * id, read at 4 * (id ^ 1)      they overlap, but only within a wave
 */
#ifndef FENCELINE_VALUE_OVERLAP_H
#define FENCELINE_VALUE_OVERLAP_H

#include "value/addresses.h"

typedef enum Certainty { OVERLAP_NONE, OVERLAP_POSSIBLE, OVERLAP_PROVED } Certainty;

typedef enum Waves { SAME_WAVE, OTHER_WAVES } Waves;

typedef struct Overlap {
    Certainty certainty;
    /* Where it is proved: a byte, and the threads that touch it with each access. */
    uint32_t byte, threads[2];
    bool is_exact; /* the two addresses are known, even if that those threads take part is not */
} Overlap;

Overlap addresses_overlap(Addresses *addresses, Site first, Site second, Waves waves);

/* False where it is seen at once that addresses_overlap can prove nothing. */
bool addresses_may_prove(const Addresses *addresses, Site first, Site second, Waves waves);

/* What keeps an overlap from being proved. */
typedef enum Doubt {
    DOUBT_ADDRESS, /* one is not known, or only within bounds */
    DOUBT_SHAPE,
    DOUBT_CALLER,
    DOUBT_GROUP_SIZE,
    DOUBT_BRANCH, /* it lies behind one that only some waves take */
    DOUBT_THREADS /* none that is sure to take part has an exact address in common */
} Doubt;

/* For two accesses whose overlap is possible. */
Doubt addresses_doubt(const Addresses *addresses, Site first, Site second, Waves waves);

/* Two accesses can overlap only if the intervals that this gives for them do. */
Range addresses_extent(const Addresses *addresses, Site site);

#endif
