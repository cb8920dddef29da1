/* Where each thread of a group starts one LDS access. */
#ifndef FENCELINE_VALUE_FOOTPRINT_H
#define FENCELINE_VALUE_FOOTPRINT_H

#include "value/addresses.h"

enum { MOST_WAVES = MOST_GROUP_THREADS / MASK_BITS };

/* Where one thread's access starts, before its offsets. */
typedef struct Piece {
    Range start;
    uint32_t reach; /* the highest start of this piece and those before it */
    uint16_t thread;
    uint8_t wave;
    bool is_sure; /* the start is exact, and the thread is known to be active */
} Piece;

/* The pieces of every thread that may be active, by their lowest start. */
typedef struct Footprint {
    struct FootprintKey {
        ValueId address, active;
        uint32_t waves;
    } key;
    ValueId base;
    bool depends_on_shape, has_sure;
    uint32_t waves;          /* those that have a piece */
    Range hulls[MOST_WAVES]; /* for each of them, all its starts */
    uint32_t count;
    Piece pieces[];
} Footprint;

/* It lasts until one of the two functions below is called. */
const Footprint *footprint_of(Addresses *addresses, const LdsAccess *access);
void footprints_limit_memory(Addresses *addresses);

/* A kernel written for small groups often states no bound, and so gets the largest. A thread that
 * runs off the end of the fixed LDS exists only if the launch adds more, so it proves nothing. */
void footprints_check_group_size(Addresses *addresses);

#endif
