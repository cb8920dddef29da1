#include "flow/loops.h"

#include "flow/dominators.h"

/* By block. The blocks of a loop are numbered from `first`, and there are `count` of them. */
typedef struct LoopForest {
    uint32_t parent; /* the innermost header, other than itself, whose loop holds it */
    uint32_t first, count;
    bool is_header;
} LoopForest;

/* Union-find: the outermost loop found so far around a block, or else the block. */
static uint32_t outermost(uint32_t *merged, uint32_t block) {
    while (merged[block] != block)
        block = merged[block] = merged[merged[block]];
    return block;
}

/* Goes back from the latches, and takes each inner loop as one block. */
static void collect_body(const Cfg *cfg, uint32_t header, LoopForest *forest, uint32_t *merged,
                         uint32_t *stack) {
    uint32_t depth = 1;
    for (stack[0] = header; depth;) {
        uint32_t block = stack[--depth];
        for (Neighbours from = cfg_predecessors(cfg, block); from.first < from.end; from.first++) {
            if (!cfg_dominates(cfg, header, *from.first))
                continue;
            uint32_t member = outermost(merged, *from.first);
            forest[header].is_header = true;
            if (member != header)
                forest[stack[depth++] = member].parent = merged[member] = header;
        }
    }
}

/* Inner loops come later in the order than those around them. */
static const LoopForest *forest_of(const Cfg *cfg) {
    if (cfg->cache->loops)
        return cfg->cache->loops;
    LoopForest *forest = cfg->cache->loops = g_new(LoopForest, cfg->block_count);
    g_autofree uint32_t *merged = g_new(uint32_t, cfg->block_count);
    g_autofree uint32_t *stack = g_new(uint32_t, cfg->block_count);
    for (uint32_t id = 0; id < cfg->block_count; id++) {
        forest[id] = (LoopForest){NO_BLOCK, 0, 1, false};
        merged[id] = id;
    }
    for (uint32_t at = cfg->reachable_count; at-- > 0;)
        collect_body(cfg, cfg->order[at], forest, merged, stack);
    uint32_t placed = 0;
    for (uint32_t at = cfg->block_count; at-- > 0;) {
        LoopForest *node = &forest[cfg->order[at]];
        uint32_t *siblings = node->parent == NO_BLOCK ? &placed : &forest[node->parent].count;
        node->first = *siblings;
        *siblings += node->count;
    }
    for (uint32_t at = 0; at < cfg->reachable_count; at++) {
        LoopForest *node = &forest[cfg->order[at]];
        node->first += node->parent == NO_BLOCK ? 0 : forest[node->parent].first;
    }
    return forest;
}

uint32_t cfg_loop_of(const Cfg *cfg, uint32_t block) {
    return forest_of(cfg)[block].is_header ? block : cfg_parent_loop(cfg, block);
}

uint32_t cfg_parent_loop(const Cfg *cfg, uint32_t header) {
    return forest_of(cfg)[header].parent;
}

bool cfg_loop_holds(const Cfg *cfg, uint32_t header, uint32_t block) {
    const LoopForest *forest = forest_of(cfg);
    return forest[block].first - forest[header].first < forest[header].count;
}

/* The test is the latch's own, or else that of the block before it, which then skips the latch. */
static bool follows_test_of_exec(const Cfg *cfg, uint32_t latch) {
    uint32_t at = cfg->position[latch];
    EdgeCondition taken = cfg_edge_condition(cfg, latch, EDGE_TAKEN);
    if (!taken.tested.count && at) {
        uint32_t skip = cfg->blocks[cfg->order[at - 1]].successors[EDGE_TAKEN];
        if (skip != NO_BLOCK && cfg->position[skip] > at)
            taken = cfg_edge_condition(cfg, cfg->order[at - 1], EDGE_TAKEN);
    }
    return taken.tested.count && taken.tested.value == REGISTER_EXEC;
}

bool cfg_drops_lanes(const Cfg *cfg, uint32_t header) {
    enum { MOST_ASKED = 8 };
    Neighbours from = cfg_predecessors(cfg, header);
    for (unsigned i = 0; i < MOST_ASKED && from.first + i < from.end; i++)
        if (cfg_retreats(cfg, from.first[i], header) && follows_test_of_exec(cfg, from.first[i]))
            return true;
    return false;
}
