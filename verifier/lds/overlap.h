/* Whether two LDS accesses of a function can touch the same byte. */
#ifndef FENCELINE_LDS_OVERLAP_H
#define FENCELINE_LDS_OVERLAP_H

#include "lds/addresses.h"

typedef enum Certainty { OVERLAP_NONE, OVERLAP_POSSIBLE, OVERLAP_PROVED } Certainty;

typedef enum Waves { SAME_WAVE, OTHER_WAVES } Waves;

typedef struct Overlap {
    Certainty certainty;
    /* Where it is proved: a byte, and the threads that touch it with each access. */
    uint32_t byte, threads[2];
} Overlap;

Overlap addresses_overlap(Addresses *addresses, Site first, Site second, Waves waves);

/* False where it is seen at once that addresses_overlap can prove nothing. */
bool addresses_may_prove(const Addresses *addresses, Site first, Site second, Waves waves);

/* Two accesses can overlap only if the intervals that this gives for them do. */
Range addresses_extent(const Addresses *addresses, Site site);

#endif
