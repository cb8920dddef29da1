/* What is known of a function's addresses and branches, and of the group that runs it. */
#ifndef FENCELINE_VALUE_ADDRESSES_H
#define FENCELINE_VALUE_ADDRESSES_H

#include "flow/budget.h"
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
} Addresses;

static inline uint64_t work_limit(const Code *code) {
    return budget_for(code).limit;
}

/* `graph` comes from graph_in_phases. */
Addresses *addresses_new(const Function *function, const Cfg *graph);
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
