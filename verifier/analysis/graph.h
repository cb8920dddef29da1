/* The control-flow graph of one function. */
#ifndef FENCELINE_ANALYSIS_GRAPH_H
#define FENCELINE_ANALYSIS_GRAPH_H

#include "model/code.h"

#define NO_BLOCK UINT32_MAX

typedef struct Block {
    uint32_t first, end; /* instructions */
    uint32_t successors[2];
} Block;

typedef struct Graph {
    const Code *code;
    Block *blocks;   /* in the order of their instructions; the entry is block 0 */
    uint32_t *order; /* the reachable blocks, in reverse postorder */
    uint32_t block_count, reachable_count;
    uint32_t unreadable; /* a reachable instruction that cannot be followed, or NO_INSTRUCTION */
    const char *why_unreadable;
} Graph;

/* The code holds at least one instruction. */
Graph graph_build(const Code *code);
void graph_clear(Graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

/* A return or a tail call: an indirect jump that is not a long branch. */
static inline bool leaves_function(const Code *code, uint32_t index) {
    return class_at(code, index)->effect == EFFECT_INDIRECT &&
           code->instructions[index].target == NO_INSTRUCTION;
}

#endif
