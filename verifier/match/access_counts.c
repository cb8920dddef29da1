#include "match/access_counts.h"

#include "ir/cells.h"
#include "sequence/obligations.h"

/* A list of them is in topological order, with no back edge. */
typedef struct DagEdge {
    uint32_t ends[SIDE_COUNT];
} DagEdge;

static void add_edge(GArray *edges, uint32_t from, uint32_t to) {
    g_array_append_val(edges, ((DagEdge){{from, to}}));
}

static void extend(uint32_t *longest, uint32_t so_far, uint32_t more) {
    *longest = MAX(*longest, MIN(so_far + more, UNBOUNDED));
}

static AccessCounts *sum_paths(const CountRange *own, uint32_t count, const GArray *edges) {
    AccessCounts *counts = g_new0(AccessCounts, count);
    for (PathSide side = 0; side < SIDE_COUNT; side++)
        for (uint32_t i = 0; i < edges->len; i++) {
            const DagEdge *edge =
                &g_array_index(edges, DagEdge, side == SIDE_BEFORE ? i : edges->len - 1 - i);
            uint32_t neighbour = edge->ends[side];
            const CountRange *beyond = &counts[neighbour].on[side];
            CountRange *sum = &counts[edge->ends[!side]].on[side];
            for (Counted counted = 0; counted < COUNTED_KINDS; counted++) {
                extend(&sum->least[counted], beyond->least[counted], own[neighbour].least[counted]);
                extend(&sum->most[counted], beyond->most[counted], own[neighbour].most[counted]);
            }
        }
    return counts;
}

/* A compiler may find which memory a generic pointer leads to, so all memories count together. */
static CountRange range_of_node(const Node *node) {
    CountRange range = {0};
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        Counted counted = measures_stores(measure) ? COUNTED_STORES : COUNTED_LOADS;
        range.least[counted] += node->least[measure];
        range.most[counted] += node->is_opaque ? UNBOUNDED : node->most[measure];
    }
    range.least[COUNTED_BARRIERS] = range.most[COUNTED_BARRIERS] = node->kind == NODE_BARRIER;
    return range;
}

AccessCounts *counts_of_routine(const Routine *routine) {
    g_autofree CountRange *own = g_new(CountRange, routine->nodes->len);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(DagEdge));
    for (uint32_t i = 0; i < routine->nodes->len; i++) {
        own[i] = range_of_node(routine_node(routine, i));
        for (uint32_t k = 0, next; (next = node_successor(routine, i, k)) != NO_NODE; k++)
            if (next > i)
                add_edge(edges, i, next);
    }
    AccessCounts *counts = sum_paths(own, routine->nodes->len, edges);
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (CountRange *sum = counts[i].on; sum < counts[i].on + SIDE_COUNT; sum++)
            amount_grow(&sum->most[COUNTED_LOADS], routine->floating_bytes);
    return counts;
}

static CountRange range_of_instruction(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    CountRange range = {0};
    if (effect == EFFECT_LOAD || effect == EFFECT_STORE) {
        Counted counted = effect == EFFECT_LOAD ? COUNTED_LOADS : COUNTED_STORES;
        range.least[counted] = code->isa->dialect->format == DIALECT_PTX
                                   ? code->instructions[index].qualifiers.bytes
                                   : 1;
        range.most[counted] = range.least[counted] ? range.least[counted] : UNBOUNDED;
    }
    range.least[COUNTED_BARRIERS] = range.most[COUNTED_BARRIERS] = gathers_workgroup(code, index);
    return range;
}

AccessCounts *counts_of_code(const Cfg *graph, const uint8_t *roles) {
    g_autofree CountRange *own = g_new0(CountRange, graph->code->count);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(DagEdge));
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++) {
        const Block *block = &graph->blocks[graph->order[rank]];
        for (uint32_t i = block->first; i < block->end; i++) {
            if (roles[i] != ROLE_UNSHARED)
                own[i] = range_of_instruction(graph->code, i);
            if (i + 1 < block->end)
                add_edge(edges, i, i + 1);
        }
        for (unsigned k = 0; k < 2; k++)
            if (block->successors[k] != NO_BLOCK &&
                !cfg_retreats(graph, graph->order[rank], block->successors[k]))
                add_edge(edges, block->end - 1, graph->blocks[block->successors[k]].first);
    }
    return sum_paths(own, graph->code->count, edges);
}

static bool exceeds(const CountRange *first, const CountRange *second, Counted counted) {
    return first->least[counted] > second->most[counted];
}

static bool may_exceed(const CountRange *first, const CountRange *second, Counted counted) {
    return first->most[counted] > second->least[counted];
}

bool counts_agree(const AccessCounts *asked, const AccessCounts *found) {
    for (PathSide side = 0; side < SIDE_COUNT; side++)
        for (Counted counted = 0; counted < COUNTED_KINDS; counted++)
            if (exceeds(&asked->on[side], &found->on[side], counted) ||
                exceeds(&found->on[side], &asked->on[side], counted))
                return false;
    return true;
}

Crossing counts_crossing(const AccessCounts *asked, const AccessCounts *found, Counted counted,
                         PathSide from) {
    PathSide to = from == SIDE_BEFORE ? SIDE_AFTER : SIDE_BEFORE;
    bool has_lost = exceeds(&asked->on[from], &found->on[from], counted);
    bool has_gained = exceeds(&found->on[to], &asked->on[to], counted);
    if (has_lost && has_gained)
        return CROSSING_SHOWN;
    return (has_lost && may_exceed(&found->on[to], &asked->on[to], counted)) ||
                   (has_gained && may_exceed(&asked->on[from], &found->on[from], counted))
               ? CROSSING_POSSIBLE
               : CROSSING_NONE;
}
