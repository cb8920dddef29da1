/* Whether two LDS accesses of a function can touch the same byte. */
#ifndef FENCELINE_LDS_OVERLAP_H
#define FENCELINE_LDS_OVERLAP_H

#include "input/launch.h"
#include "lds/accesses.h"
#include "lds/values.h"

typedef enum Certainty { OVERLAP_NONE, OVERLAP_POSSIBLE, OVERLAP_PROVED } Certainty;

typedef enum Waves { SAME_WAVE, OTHER_WAVES } Waves;

typedef struct Overlap {
    Certainty certainty;
    /* Where it is proved: a byte, and the threads that touch it with each access. */
    uint32_t byte, threads[2];
} Overlap;

typedef struct Addresses {
    const Graph *graph;
    Launch launch;
    Accesses accesses;
    Evaluator evaluator;
    GHashTable *footprints;
    bool is_size_stated, is_size_checked;
    uint32_t sure_threads; /* later ones need more LDS than the kernel declares */
    /* From this block on, a wave may have branched away while its lanes were active. */
    uint32_t first_parted_block;
    bool branches_on_shape;
} Addresses;

/* `graph` comes from graph_in_phases. */
Addresses *addresses_new(const Function *function, const Graph *graph);
void addresses_free(Addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, addresses_free)

Overlap addresses_overlap(Addresses *addresses, Site first, Site second, Waves waves);

/* False where it is seen at once that addresses_overlap can prove nothing. */
bool addresses_may_prove(const Addresses *addresses, Site first, Site second, Waves waves);

/* Whether the waves of a group can go different ways at the end of a block. */
bool addresses_waves_part(const Addresses *addresses, uint32_t block);

/* Whether a scalar load reads the kernel's arguments or its dispatch packet, which never change. */
bool addresses_reads_launch_data(const Addresses *addresses, Site site);

#endif
