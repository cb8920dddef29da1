/* Barrier matching: which barrier instructions release each other. The hardware counts arrivals, so
 * waves that took different paths may meet at different instructions. Waves that take the same way
 * at every test of their ids are a class, and each two classes are followed through the product of
 * their graphs. Where both test one value they go the same way, so their loops end together.
 *
 *     if (wave < 2) do { A } while (++i < n);      A pairs with B and C with C, but A never with C,
 *     else          do { B } while (++i < n);      since the two counters are seen to stay equal.
 *     C
 */
#ifndef FENCELINE_RULES_LDS_PAIRING_H
#define FENCELINE_RULES_LDS_PAIRING_H

#include "value/addresses.h"

/* Any of some waves may arrive at the end of one block while any of others arrive at another. */
typedef struct Meeting {
    uint32_t blocks[2], waves[2];
    bool is_sure; /* it does not rest on a branch at which they were only not seen to agree */
} Meeting;

typedef struct BarrierPairing {
    GArray *meetings; /* each both ways round */
    bool diverges;    /* waves can come to different barriers, or some to none */
    bool is_whole;    /* it was worked out within the limit */
} BarrierPairing;

/* `arrival` is the effect by which a wave arrives at a barrier. */
BarrierPairing pairing_find(Addresses *addresses, Effect arrival);
void pairing_clear(BarrierPairing *pairing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BarrierPairing, pairing_clear)

/* Once any of some waves has arrived at the end of a block, it can end with more arrivals than any
 * of some others. */
typedef struct Surplus {
    uint32_t block, waves[2];
    bool is_own;  /* the others never arrive there */
    bool is_sure; /* no path through that block gives them the same number */
} Surplus;

/* Follows the same product, but only counts the arrivals that end the marked blocks.
 * Gives a new array of Surplus, or NULL if it passes the limit. */
GArray *pairing_count(Addresses *addresses, Effect arrival, const bool *is_counted);

#endif
