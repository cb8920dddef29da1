/* Trace partitioning: a graph with one copy of a block for each set of values that its phis can
 * give to the addresses. A loop whose buffers take turns becomes a ring with as many copies as it
 * has turns, and one whose addresses stay the same is not copied.
 *
 *     loop: p = phi(0, p ^ 256)      loop, with p = 0:   read at 0
 *           read at p                loop, with p = 256: read at 256, and back to the first
 *
 * Each part also knows which waves come to it, since a test of a wave's id has one answer in each.
 * A part ends after a barrier or its signal. */
#ifndef FENCELINE_VALUE_PARTITION_H
#define FENCELINE_VALUE_PARTITION_H

#include "value/estimates.h"
#include "value/phis.h"

/* Sets of waves have a bit for each. */
typedef struct Part {
    uint32_t origin; /* its block in the graph of the values */
    const Environment *environment;
    uint32_t waves;            /* those that may come here */
    uint32_t ways[EDGE_COUNT]; /* those that may take each edge, if they do */
    uint8_t effect;            /* of its last instruction, on the waves of one group */
    bool may_diverge;          /* waves may go different ways, and it is not known which */
    bool is_doubtful;          /* it lies on one arm of a scalar branch of that kind */
} Part;

typedef struct Partition {
    Cfg graph;   /* as from cfg_from_blocks */
    Part *parts; /* by its blocks */
    Phis phis;
    GHashTable *copies; /* owns the environments */
    bool splits_waves;  /* at some branch */
    bool branches_on_shape;
} Partition;

typedef enum Unfolding {
    UNFOLD_NOTHING,
    UNFOLD_FIRST_TRIPS, /* a few copies, with known numbers; later trips share one that knows none
                         */
    UNFOLD_ALL
} Unfolding;

/* `addresses` is an array of Use. With none, no block is copied. */
Partition partition_new(Values *values, Evaluator *evaluator, const GArray *addresses,
                        Unfolding unfolding);
void partition_clear(Partition *partition);

static inline bool part_splits_waves(const Part *part) {
    return part->may_diverge ||
           (part->waves & ~part->ways[EDGE_TAKEN] && part->waves & ~part->ways[EDGE_NOT_TAKEN]);
}

/* Whether a part ends where its origin does, so that its edges are those of that block. */
static inline bool ends_origin(const Partition *partition, uint32_t id) {
    return partition->graph.blocks[id].end ==
           partition->phis.values->cfg->blocks[partition->parts[id].origin].end;
}

#endif
