/* Which barrier instructions can release each other. The hardware counts arrivals, so waves that
 * took different paths may meet at different instructions. */
#ifndef FENCELINE_RULES_LDS_PAIRING_H
#define FENCELINE_RULES_LDS_PAIRING_H

#include "value/addresses.h"

typedef struct Pairing {
    GHashTable *partners; /* see pairing_partners */
    bool waves_part;      /* they can come to different barriers, or some to none */
    bool is_whole;        /* it was worked out within the limit */
} Pairing;

/* `arrival` is the effect by which a wave arrives at a barrier. */
Pairing pairing_find(const Addresses *addresses, Effect arrival);
void pairing_clear(Pairing *pairing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairing, pairing_clear)

/* The other arrivals, as an array of Site, that another wave may make for this one; or NULL. */
const GArray *pairing_partners(const Pairing *pairing, Site arrival);

#endif
