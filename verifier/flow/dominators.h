/* Dominators, by Lengauer and Tarjan's algorithm with simple path compression. A block dominates
 * another if every path from the entry to that one passes through it.
 *
 *     0 -> 1 -> 3     0 dominates all four. Neither 1 nor 2 dominates 3,
 *     0 -> 2 -> 3     so the immediate dominator of 3 is 0.
 */
#ifndef FENCELINE_FLOW_DOMINATORS_H
#define FENCELINE_FLOW_DOMINATORS_H

#include "flow/cfg.h"

/* NO_BLOCK for the entry, and for a block that it does not reach. */
uint32_t cfg_immediate_dominator(const Cfg *cfg, uint32_t block);

/* In constant time. A block that the entry reaches dominates itself. */
bool cfg_dominates(const Cfg *cfg, uint32_t dominator, uint32_t block);

#endif
