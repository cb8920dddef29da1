#include "value/phases.h"

#include "flow/loops.h"

static bool hands_over_buffers(const Code *code, const Block *block) {
    for (uint32_t i = block->first; i < block->end; i++)
        if (class_at(code, i)->copies || class_at(code, i)->effect == EFFECT_BARRIER)
            return true;
    return false;
}

Cfg graph_in_phases(const Cfg *graph, unsigned phases) {
    if (phases == 1)
        return cfg_from_blocks(graph, graph->blocks, graph->block_count);
    g_autofree bool *is_unrolled = g_new0(bool, graph->block_count);
    g_autofree bool *has_inner = g_new0(bool, graph->block_count);
    for (uint32_t at = graph->reachable_count; at-- > 0;) {
        uint32_t id = graph->order[at], loop = cfg_loop_of(graph, id),
                 outer = cfg_parent_loop(graph, id);
        if (loop != NO_BLOCK && hands_over_buffers(graph->code, &graph->blocks[id]))
            is_unrolled[loop] = true;
        if (loop == id && outer != NO_BLOCK)
            has_inner[outer] |= is_unrolled[id] || has_inner[id];
        is_unrolled[id] &= !has_inner[id];
    }
    return cfg_unroll(graph, is_unrolled, phases);
}
