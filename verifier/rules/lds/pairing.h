/* Barrier matching: which barrier instructions can release each other. The hardware counts
 * arrivals, so waves that took different paths may meet at different instructions. A backward
 * analysis finds the arrivals that can come next, and those on the two arms of a divergent branch
 * are paired.
 *
 *     if (wave == 0) { A; B } else { C; D }      A pairs with C, and so B with D
 */
#ifndef FENCELINE_RULES_LDS_PAIRING_H
#define FENCELINE_RULES_LDS_PAIRING_H

#include "value/addresses.h"

typedef struct BarrierPairing {
    GHashTable *partners; /* see pairing_partners */
    bool diverges;        /* they can come to different barriers, or some to none */
    bool is_whole;        /* it was worked out within the limit */
} BarrierPairing;

/* `arrival` is the effect by which a wave arrives at a barrier. */
BarrierPairing pairing_find(const Addresses *addresses, Effect arrival);
void pairing_clear(BarrierPairing *pairing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BarrierPairing, pairing_clear)

/* The other arrivals, as an array of Site, that another wave may make for this one; or NULL. */
const GArray *pairing_partners(const BarrierPairing *pairing, Site arrival);

#endif
