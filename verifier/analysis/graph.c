#include "analysis/graph.h"

static bool has_target(Effect effect) {
    return effect == EFFECT_JUMP || effect == EFFECT_BRANCH || effect == EFFECT_INDIRECT;
}

static bool ends_block(Effect effect) {
    return has_target(effect) || effect == EFFECT_END || effect == EFFECT_UNKNOWN;
}

/* Sets block_at[i] to 1 where a block starts, and counts those places. */
static uint32_t mark_leaders(const Code *code, uint32_t *block_at) {
    uint32_t count = block_at[0] = 1;
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (!ends_block(effect))
            continue;
        uint32_t leaders[] = {i + 1, has_target(effect) ? code->instructions[i].target : 0};
        for (unsigned k = 0; k < G_N_ELEMENTS(leaders); k++)
            if (leaders[k] < code->count && !block_at[leaders[k]]) {
                block_at[leaders[k]] = 1;
                count++;
            }
    }
    return count;
}

static void link_block(Graph *graph, uint32_t id, const uint32_t *block_at) {
    const Code *code = graph->code;
    Block *block = &graph->blocks[id];
    const Instruction *last = &code->instructions[block->end - 1];
    Effect effect = class_of(code->isa, last)->effect;
    bool falls_through = !ends_block(effect) || effect == EFFECT_BRANCH;
    bool jumps = has_target(effect) && last->target != NO_INSTRUCTION;
    block->successors[0] = jumps ? block_at[last->target] : NO_BLOCK;
    block->successors[1] = falls_through && block->end < code->count ? id + 1 : NO_BLOCK;
}

/* Puts the blocks that `root` newly reaches into the order from `placed` on, and gives their end.
 */
static uint32_t order_from(Graph *graph, uint32_t root, uint32_t placed, uint32_t *stack,
                           uint8_t *visits) {
    uint32_t depth = 1, free_slot = graph->block_count;
    stack[0] = root;
    visits[root] = 1;
    while (depth) {
        uint32_t id = stack[depth - 1];
        if (visits[id] > 2) {
            graph->order[--free_slot] = stack[--depth];
            continue;
        }
        uint32_t next = graph->blocks[id].successors[visits[id]++ - 1];
        if (next != NO_BLOCK && !visits[next]) {
            visits[next] = 1;
            stack[depth++] = next;
        }
    }
    uint32_t count = graph->block_count - free_slot;
    memmove(graph->order + placed, graph->order + free_slot, count * sizeof *graph->order);
    return placed + count;
}

static void order_blocks(Graph *graph) {
    g_autofree uint32_t *stack = g_new(uint32_t, graph->block_count);
    g_autofree uint8_t *visits = g_new0(uint8_t, graph->block_count);
    uint32_t placed = graph->reachable_count = order_from(graph, 0, 0, stack, visits);
    for (uint32_t id = 1; placed < graph->block_count; id++)
        if (!visits[id]) {
            graph->blocks[id].is_side_entry = true;
            placed = order_from(graph, id, placed, stack, visits);
        }
}

static void find_unreadable(Graph *graph) {
    for (const Block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
        Effect effect = class_at(graph->code, block->end - 1)->effect;
        bool is_lost =
            (effect == EFFECT_JUMP || effect == EFFECT_BRANCH) && block->successors[0] == NO_BLOCK;
        if (effect == EFFECT_UNKNOWN || is_lost) {
            graph->unreadable = block->end - 1;
            graph->why_unreadable = is_lost ? "a branch leads to no instruction of this function"
                                            : "an instruction is unknown, or needs the assembler";
            return;
        }
    }
}

Graph graph_build(const Code *code) {
    g_autofree uint32_t *block_at = g_new0(uint32_t, code->count);
    Graph graph = {.code = code, .unreadable = NO_INSTRUCTION};
    graph.block_count = mark_leaders(code, block_at);
    graph.blocks = g_new0(Block, graph.block_count);
    graph.order = g_new(uint32_t, graph.block_count);
    for (uint32_t i = 0, id = NO_BLOCK; i < code->count; i++) {
        if (block_at[i]) {
            block_at[i] = ++id;
            graph.blocks[id].first = i;
        }
        graph.blocks[id].end = i + 1;
    }
    for (uint32_t id = 0; id < graph.block_count; id++)
        link_block(&graph, id, block_at);
    order_blocks(&graph);
    find_unreadable(&graph);
    return graph;
}

uint32_t graph_block_of(const Graph *graph, uint32_t instruction) {
    uint32_t low = 0, high = graph->block_count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->blocks[middle].end <= instruction)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void graph_clear(Graph *graph) {
    g_free(graph->blocks);
    g_free(graph->order);
}

Predecessors graph_predecessors(const Graph *graph) {
    uint32_t *first = g_new0(uint32_t, graph->block_count + 1);
    uint32_t *blocks = g_new(uint32_t, 2 * (size_t)graph->block_count);
    for (uint32_t edge = 0; edge < 2 * graph->block_count; edge++)
        if (graph->blocks[edge / 2].successors[edge % 2] != NO_BLOCK)
            first[graph->blocks[edge / 2].successors[edge % 2]]++;
    for (uint32_t id = 0; id < graph->block_count; id++)
        first[id + 1] += first[id];
    for (uint32_t edge = 0; edge < 2 * graph->block_count; edge++)
        if (graph->blocks[edge / 2].successors[edge % 2] != NO_BLOCK)
            blocks[--first[graph->blocks[edge / 2].successors[edge % 2]]] = edge / 2;
    return (Predecessors){blocks, first};
}

void predecessors_clear(Predecessors *predecessors) {
    g_free(predecessors->blocks);
    g_free(predecessors->first);
}
