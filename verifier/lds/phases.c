#include "lds/phases.h"

/* From "Trap Handler ABI" in AMDGPUUsage. */
enum { TRAP_ABORT = 2 };

typedef struct Unroller {
    const Graph *graph;
    Block *blocks; /* those of the graph, cut short where they abort */
    unsigned phases;
    uint32_t *position; /* of each block in the order */
    bool *is_head;      /* of a loop that is unrolled */
} Unroller;

static bool aborts(const Code *code, uint32_t index) {
    Operands operands;
    return class_at(code, index)->traps && code->reader->read_operands(code, index, &operands) &&
           operands.count && operands.list[0].value == TRAP_ABORT;
}

/* LLVM leaves nonsense after a trap, as where a function that no kernel calls uses LDS. */
static void cut_at_abort(const Code *code, Block *block) {
    for (uint32_t i = block->first; i < block->end; i++)
        if (aborts(code, i))
            *block = (Block){block->first, i + 1, {NO_BLOCK, NO_BLOCK}, false};
}

static bool hands_over_buffers(const Code *code, const Block *block) {
    for (uint32_t i = block->first; i < block->end; i++)
        if (class_at(code, i)->copies || class_at(code, i)->effect == EFFECT_BARRIER)
            return true;
    return false;
}

/* A loop is taken to be the stretch of the order from its head to an edge back. A wrong guess
 * costs only precision, since any assignment of phases keeps every path. */
static void choose_loops(Unroller *unroller) {
    const Graph *graph = unroller->graph;
    int64_t last_handover = -1, last_head = -1;
    for (uint32_t at = 0; at < graph->reachable_count; at++) {
        const Block *block = &graph->blocks[graph->order[at]];
        if (hands_over_buffers(graph->code, block))
            last_handover = at;
        for (unsigned k = 0; k < 2; k++) {
            uint32_t head = block->successors[k];
            if (head == NO_BLOCK || unroller->position[head] > last_handover ||
                unroller->position[head] < last_head)
                continue;
            unroller->is_head[head] = true;
            last_head = unroller->position[head];
        }
    }
}

/* A state is a block times the number of phases, plus a phase. */
static uint32_t next_state(const Unroller *unroller, uint32_t state, unsigned edge) {
    uint32_t from = state / unroller->phases, phase = state % unroller->phases;
    uint32_t to = unroller->blocks[from].successors[edge];
    if (to == NO_BLOCK)
        return NO_BLOCK;
    if (unroller->is_head[to])
        phase = unroller->position[to] > unroller->position[from] ? 0 : phase + 1;
    return to * unroller->phases + phase % unroller->phases;
}

/* Lists the states that the entry reaches in postorder, and gives their number. */
static uint32_t search(const Unroller *unroller, uint32_t *finished, size_t state_count) {
    g_autofree uint32_t *stack = g_new(uint32_t, state_count);
    g_autofree uint8_t *visits = g_new0(uint8_t, state_count);
    uint32_t depth = 1, count = 0;
    stack[0] = 0;
    visits[0] = 1;
    while (depth) {
        uint32_t state = stack[depth - 1];
        if (visits[state] > 2) {
            finished[count++] = stack[--depth];
            continue;
        }
        uint32_t next = next_state(unroller, state, visits[state]++ - 1);
        if (next != NO_BLOCK && !visits[next]) {
            visits[next] = 1;
            stack[depth++] = next;
        }
    }
    return count;
}

Graph graph_in_phases(const Graph *graph, unsigned phases) {
    g_assert(phases > 0);
    size_t state_count = (size_t)graph->block_count * phases;
    g_autofree uint32_t *position = g_new(uint32_t, graph->block_count);
    g_autofree bool *is_head = g_new0(bool, graph->block_count);
    g_autofree uint32_t *finished = g_new(uint32_t, state_count);
    g_autofree uint32_t *id_of = g_new(uint32_t, state_count);
    g_autofree Block *blocks = g_memdup2(graph->blocks, graph->block_count * sizeof(Block));
    Unroller unroller = {graph, blocks, phases, position, is_head};
    for (uint32_t at = 0; at < graph->block_count; at++) {
        position[graph->order[at]] = at;
        cut_at_abort(graph->code, &blocks[at]);
    }
    if (phases > 1)
        choose_loops(&unroller);

    uint32_t count = search(&unroller, finished, state_count);
    Graph result = {graph->code, g_new(Block, count), g_new(uint32_t, count), count,
                    count,       graph->unreadable,   graph->why_unreadable};
    for (uint32_t id = 0; id < count; id++)
        id_of[finished[count - 1 - id]] = result.order[id] = id;
    for (uint32_t id = 0; id < count; id++) {
        uint32_t state = finished[count - 1 - id];
        result.blocks[id] = blocks[state / phases];
        for (unsigned k = 0; k < 2; k++) {
            uint32_t next = next_state(&unroller, state, k);
            result.blocks[id].successors[k] = next == NO_BLOCK ? NO_BLOCK : id_of[next];
        }
    }
    return result;
}
