#include "analysis/lookahead.h"

/* Stands, within a block, for whatever is found after its end. */
#define BEYOND_BLOCK (NO_INSTRUCTION - 1)

static uint32_t found_after(const Block *block, const uint32_t *at_start) {
    uint32_t found = NO_INSTRUCTION;
    for (unsigned k = 0; k < 2; k++)
        if (block->successors[k] != NO_BLOCK && at_start[block->successors[k]] < BEYOND_BLOCK)
            found = at_start[block->successors[k]];
    return found;
}

uint32_t *look_ahead(const Graph *graph, Sighter *sight, const void *context) {
    uint32_t *next = g_new(uint32_t, graph->code->count);
    g_autofree uint32_t *at_start = g_new(uint32_t, graph->block_count);
    for (uint32_t id = 0; id < graph->block_count; id++) {
        uint32_t found = BEYOND_BLOCK;
        for (uint32_t i = graph->blocks[id].end; i-- > graph->blocks[id].first;) {
            next[i] = found;
            Sighting sighting = sight(context, i);
            found = sighting == SIGHTING_NONE    ? found
                    : sighting == SIGHTING_FOUND ? i
                                                 : NO_INSTRUCTION;
        }
        at_start[id] = found;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = graph->block_count; position-- > 0;) {
            uint32_t id = graph->order[position];
            uint32_t found = found_after(&graph->blocks[id], at_start);
            if (at_start[id] == BEYOND_BLOCK && found != NO_INSTRUCTION) {
                at_start[id] = found;
                changed = true;
            }
        }
    }
    for (const Block *block = graph->blocks; block < graph->blocks + graph->block_count; block++)
        for (uint32_t i = block->end; i-- > block->first && next[i] == BEYOND_BLOCK;)
            next[i] = found_after(block, at_start);
    return next;
}
