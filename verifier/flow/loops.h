/* The forest of natural loops, by Tarjan's algorithm. A back edge leads to a block that dominates
 * its source. That block is a header, and its loop is all that leads to such an edge from it.
 *
 *     0 -> 1 -> 2 -> 3 -> 4     2 is the header of the loop {2}, which lies in
 *     2 -> 2    3 -> 1          the loop {1, 2, 3}. 3 is the latch of that one.
 *
 * A cycle with two ways in is irreducible, and is no loop. A loop is known by its header. */
#ifndef FENCELINE_FLOW_LOOPS_H
#define FENCELINE_FLOW_LOOPS_H

#include "flow/cfg.h"

/* The innermost loop that holds a block, or NO_BLOCK. */
uint32_t cfg_loop_of(const Cfg *cfg, uint32_t block);

/* The loop around a loop, or NO_BLOCK. */
uint32_t cfg_parent_loop(const Cfg *cfg, uint32_t header);

/* In constant time. */
bool cfg_loop_holds(const Cfg *cfg, uint32_t header, uint32_t block);

static inline bool cfg_is_header(const Cfg *cfg, uint32_t block) {
    return cfg_loop_of(cfg, block) == block;
}

/* A guess from the shape that compilers give such a loop: whether lanes leave it one by one, and it
 * ends when none is left. */
bool cfg_drops_lanes(const Cfg *cfg, uint32_t header);

#endif
