/* Divergence analysis and LDS addresses: the SSA values of each access's address and of who makes
 * it, and the waves that can come to it.
 *
 *     s_cmp_eq wave, 0          `wave` is read from a work-item id, so the branch is divergent,
 *     s_cbranch_scc0 skip       and only wave 0
 *     ds_write v1, v2           comes here.
 */
#ifndef FENCELINE_VALUE_ADDRESSES_H
#define FENCELINE_VALUE_ADDRESSES_H

#include "value/estimates.h"
#include "value/values.h"

typedef struct LdsAccess {
    ValueId address, active;
    uint32_t waves; /* a bit for each wave that may come here */
    uint32_t offsets[2];
    uint8_t offset_count, bytes;
} LdsAccess;

typedef struct Addresses {
    const Cfg *graph;
    Budget *budget;
    Launch launch;
    Values *values;
    LdsAccess *accesses;
    uint32_t *places; /* by site: of its access among those */
    Evaluator evaluator;
    GHashTable *footprints; /* NULL until there is one */
    bool is_size_stated, is_size_checked;
    uint32_t sure_threads; /* later ones need more LDS than the kernel declares */
    /* From this block on, a wave may have branched away while its lanes were active. */
    uint32_t first_divergent_block;
    bool branches_on_shape;
    bool depends_on_loop; /* some address does, or who makes an access */
} Addresses;

/* `graph` comes from cfg_from_blocks. Every question about the addresses spends from `budget`. */
Addresses *addresses_new(const Function *function, const Cfg *graph, Budget *budget);
void addresses_free(Addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, addresses_free)

/* Only where may_touch_lds. */
static inline LdsAccess *access_at(const Addresses *addresses, Site site) {
    return &addresses->accesses[addresses->places[values_site(addresses->values, site)]];
}

/* Whether the waves of a group can go different ways at the end of a block. */
bool addresses_diverge(const Addresses *addresses, uint32_t block);

/* The join of an Analysis whose state is a set of bits in a uint32_t. */
bool join_bits(void *context, void *state, const void *incoming);

#endif
