/* The control-flow graph of one function, in basic blocks.
 *
 *     0: compare, branch to 2     block 0 has the successors 2 (taken) and 1 (not taken)
 *     1: load
 *     2: end
 *
 * Predecessors, dominators and loops are worked out when first asked for, and then kept. */
#ifndef FENCELINE_FLOW_CFG_H
#define FENCELINE_FLOW_CFG_H

#include "target/code.h"

#define NO_BLOCK UINT32_MAX

typedef enum Edge { EDGE_TAKEN, EDGE_NOT_TAKEN, EDGE_COUNT } Edge;
typedef enum Direction { FORWARD, BACKWARD } Direction;

typedef struct Block {
    uint32_t first, end; /* instructions */
    uint32_t successors[EDGE_COUNT];
    bool is_side_entry;
    bool is_dead; /* only an aborting trap leads to it; it has no edge to a block that can run */
} Block;

/* An instruction in one block. Where a graph is unfolded, several blocks have the same one. */
typedef struct Site {
    uint32_t block, index;
} Site;

/* Each part is NULL until it is asked for, and is one allocation. */
typedef struct CfgCache {
    uint32_t *predecessors;
    struct Dominators *dominators;
    struct LoopForest *loops;
    struct Mentions *mentions; /* for rules/lds/liveness.h */
} CfgCache;

typedef struct Cfg {
    const Code *code;
    Block *blocks; /* in the order of their instructions; the entry is block 0 */
    /* Every block: those that the entry reaches in reverse postorder, then the rest. Code that no
     * branch is seen to reach may still run, so the first block of each such part is a side entry.
     */
    uint32_t *order;
    uint32_t *position; /* of each block in the order */
    uint32_t block_count, reachable_count;
    uint32_t unreadable; /* the first instruction that cannot be followed, or NO_INSTRUCTION */
    const char *why_unreadable;
    CfgCache *cache;
} Cfg;

/* The code holds at least one instruction. */
Cfg cfg_build(const Code *code);

/* The same code in other blocks, of which the first is the entry. It keeps only those that the
 * entry reaches, and numbers them in reverse postorder. */
Cfg cfg_from_blocks(const Cfg *original, const Block *blocks, uint32_t count);

void cfg_clear(Cfg *cfg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cfg, cfg_clear)

/* Only for a graph from cfg_build. */
uint32_t cfg_block_of(const Cfg *cfg, uint32_t instruction);

static inline bool cfg_reaches(const Cfg *cfg, uint32_t block) {
    return cfg->position[block] < cfg->reachable_count;
}

/* Whether an edge leads back in the order. Every cycle has one that does. */
static inline bool cfg_retreats(const Cfg *cfg, uint32_t from, uint32_t to) {
    return cfg->position[to] <= cfg->position[from];
}

typedef struct Neighbours {
    const uint32_t *first, *end;
} Neighbours;

Neighbours cfg_predecessors(const Cfg *cfg, uint32_t block);

/* Adds to a set of blocks all those that lead to them. */
void cfg_add_ancestors(const Cfg *cfg, bool *is_member);

/* Successors, of which some may be NO_BLOCK, or else predecessors. */
static inline Neighbours cfg_neighbours(const Cfg *cfg, uint32_t block, Direction direction) {
    const uint32_t *successors = cfg->blocks[block].successors;
    return direction == FORWARD ? (Neighbours){successors, successors + EDGE_COUNT}
                                : cfg_predecessors(cfg, block);
}

EdgeCondition cfg_edge_condition(const Cfg *cfg, uint32_t block, Edge edge);

#endif
