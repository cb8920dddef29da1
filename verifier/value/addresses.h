/* What is known of a function's addresses and branches, and of the group that runs it. */
#ifndef FENCELINE_VALUE_ADDRESSES_H
#define FENCELINE_VALUE_ADDRESSES_H

#include "flow/budget.h"
#include "target/function.h"
#include "value/accesses.h"
#include "value/values.h"

typedef struct Addresses {
    const Cfg *graph;
    Launch launch;
    Accesses accesses;
    Evaluator evaluator;
    GHashTable *footprints; /* NULL until there is one */
    bool is_size_stated, is_size_checked;
    uint32_t sure_threads; /* later ones need more LDS than the kernel declares */
    /* From this block on, a wave may have branched away while its lanes were active. */
    uint32_t first_parted_block;
    bool branches_on_shape;
} Addresses;

static inline uint64_t work_limit(const Code *code) {
    return budget_for(code).limit;
}

/* `graph` comes from graph_in_phases. */
Addresses *addresses_new(const Function *function, const Cfg *graph);
void addresses_free(Addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, addresses_free)

/* Whether the waves of a group can go different ways at the end of a block. */
bool addresses_waves_part(const Addresses *addresses, uint32_t block);

/* Whether a scalar load reads the kernel's arguments or its dispatch packet, which never change. */
bool addresses_reads_launch_data(const Addresses *addresses, Site site);

#endif
