/* The control-flow graph of one function. */
#ifndef FENCELINE_ANALYSIS_GRAPH_H
#define FENCELINE_ANALYSIS_GRAPH_H

#include "model/code.h"

#define NO_BLOCK UINT32_MAX

typedef struct Block {
    uint32_t first, end; /* instructions */
    uint32_t successors[2];
    bool is_side_entry;
} Block;

typedef struct Graph {
    const Code *code;
    Block *blocks; /* in the order of their instructions; the entry is block 0 */
    /* Every block: those that the entry reaches in reverse postorder, then the rest. Code that no
     * branch is seen to reach may still run, so the first block of each such part is a side entry.
     */
    uint32_t *order;
    uint32_t block_count, reachable_count;
    uint32_t unreadable; /* the first instruction that cannot be followed, or NO_INSTRUCTION */
    const char *why_unreadable;
} Graph;

/* The code holds at least one instruction. */
Graph graph_build(const Code *code);
uint32_t graph_block_of(const Graph *graph, uint32_t instruction);
void graph_clear(Graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

typedef struct Predecessors {
    uint32_t *blocks;
    uint32_t *first; /* by block, in `blocks`: those of block n end where block n + 1's begin */
} Predecessors;

Predecessors graph_predecessors(const Graph *graph);
void predecessors_clear(Predecessors *predecessors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Predecessors, predecessors_clear)

#endif
