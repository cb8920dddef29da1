#include "match/traffic.h"

#include "ir/cells.h"
#include "ir/names.h"
#include "sequence/obligations.h"

/* One step of a path. A list of them is in topological order, with no step round a loop. */
typedef struct Hop {
    uint32_t ends[FLANK_COUNT];
} Hop;

static void add_hop(GArray *hops, uint32_t from, uint32_t to) {
    g_array_append_val(hops, ((Hop){{from, to}}));
}

static void extend(uint32_t *longest, uint32_t so_far, uint32_t more) {
    *longest = MAX(*longest, MIN(so_far + more, UNBOUNDED));
}

static Traffic *sum_paths(const Volume *own, uint32_t count, const GArray *hops) {
    Traffic *traffic = g_new0(Traffic, count);
    for (Flank flank = 0; flank < FLANK_COUNT; flank++)
        for (uint32_t i = 0; i < hops->len; i++) {
            const Hop *hop =
                &g_array_index(hops, Hop, flank == FLANK_BEFORE ? i : hops->len - 1 - i);
            uint32_t neighbour = hop->ends[flank];
            const Volume *beyond = &traffic[neighbour].on[flank];
            Volume *sum = &traffic[hop->ends[!flank]].on[flank];
            for (Flow flow = 0; flow < FLOW_COUNT; flow++) {
                extend(&sum->least[flow], beyond->least[flow], own[neighbour].least[flow]);
                extend(&sum->most[flow], beyond->most[flow], own[neighbour].most[flow]);
            }
        }
    return traffic;
}

/* A compiler may find which memory a generic pointer leads to, so all memories count together. */
static Volume volume_of_node(const Node *node) {
    Volume volume = {0};
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        Flow flow = measures_stores(measure) ? FLOW_STORES : FLOW_LOADS;
        volume.least[flow] += node->least[measure];
        volume.most[flow] += node->is_opaque ? UNBOUNDED : node->most[measure];
    }
    volume.least[FLOW_BARRIERS] = volume.most[FLOW_BARRIERS] = node->kind == NODE_BARRIER;
    return volume;
}

Traffic *traffic_of_routine(const Routine *routine) {
    g_autofree Volume *own = g_new(Volume, routine->nodes->len);
    g_autoptr(GArray) hops = g_array_new(FALSE, FALSE, sizeof(Hop));
    for (uint32_t i = 0; i < routine->nodes->len; i++) {
        const Node *node = routine_node(routine, i);
        const RoutineBlock *block = routine_block(routine, node->block);
        own[i] = volume_of_node(node);
        if (!node->ends_block)
            add_hop(hops, i, i + 1);
        for (uint32_t k = 0; node->ends_block && k < block->successor_count; k++) {
            uint32_t next = routine_successor(routine, block, k);
            if (next > node->block)
                add_hop(hops, i, routine_block(routine, next)->first_node);
        }
    }
    Traffic *traffic = sum_paths(own, routine->nodes->len, hops);
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (Volume *sum = traffic[i].on; sum < traffic[i].on + FLANK_COUNT; sum++)
            extend(&sum->most[FLOW_LOADS], sum->most[FLOW_LOADS], routine->floating_bytes);
    return traffic;
}

/* 0 when no qualifier gives one. `known` holds the width of each mnemonic that has been seen. */
static uint32_t width_of(const Code *code, uint32_t index, GHashTable *known) {
    if (code->isa->dialect->format != DIALECT_PTX)
        return 1;
    g_autofree char *mnemonic = ptx_unguarded_text(code, index);
    mnemonic[strcspn(mnemonic, " [{%")] = '\0';
    gpointer found;
    if (g_hash_table_lookup_extended(known, mnemonic, NULL, &found))
        return GPOINTER_TO_UINT(found);
    g_auto(GStrv) qualifiers = g_strsplit(mnemonic, ".", -1);
    uint64_t bytes = 0;
    for (char **qualifier = qualifiers; *qualifier; qualifier++) {
        uint64_t factor =
            g_ascii_strtoull(name_meaning(virtual_widths_table, *qualifier), NULL, 10);
        bytes = factor ? MIN(MAX(bytes, 1) * factor, UNBOUNDED) : bytes;
    }
    g_hash_table_insert(known, g_strdup(mnemonic), GUINT_TO_POINTER(bytes));
    return bytes;
}

static Volume volume_of_instruction(const Code *code, uint32_t index, GHashTable *widths) {
    Effect effect = class_at(code, index)->effect;
    Volume volume = {0};
    if (effect == EFFECT_LOAD || effect == EFFECT_STORE) {
        Flow flow = effect == EFFECT_LOAD ? FLOW_LOADS : FLOW_STORES;
        volume.least[flow] = width_of(code, index, widths);
        volume.most[flow] = volume.least[flow] ? volume.least[flow] : UNBOUNDED;
    }
    volume.least[FLOW_BARRIERS] = volume.most[FLOW_BARRIERS] = gathers_workgroup(code, index);
    return volume;
}

Traffic *traffic_of_code(const Cfg *graph, const uint8_t *roles) {
    g_autofree Volume *own = g_new0(Volume, graph->code->count);
    g_autofree bool *is_passed = g_new0(bool, graph->block_count);
    g_autoptr(GArray) hops = g_array_new(FALSE, FALSE, sizeof(Hop));
    g_autoptr(GHashTable) widths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++) {
        const Block *block = &graph->blocks[graph->order[rank]];
        is_passed[graph->order[rank]] = true;
        for (uint32_t i = block->first; i < block->end; i++) {
            if (roles[i] != ROLE_UNSHARED)
                own[i] = volume_of_instruction(graph->code, i, widths);
            if (i + 1 < block->end)
                add_hop(hops, i, i + 1);
        }
        for (unsigned k = 0; k < 2; k++)
            if (block->successors[k] != NO_BLOCK && !is_passed[block->successors[k]])
                add_hop(hops, block->end - 1, graph->blocks[block->successors[k]].first);
    }
    return sum_paths(own, graph->code->count, hops);
}

static bool exceeds(const Volume *first, const Volume *second, Flow flow) {
    return first->least[flow] > second->most[flow];
}

static bool may_exceed(const Volume *first, const Volume *second, Flow flow) {
    return first->most[flow] > second->least[flow];
}

bool traffic_agrees(const Traffic *asked, const Traffic *found) {
    for (Flank flank = 0; flank < FLANK_COUNT; flank++)
        for (Flow flow = 0; flow < FLOW_COUNT; flow++)
            if (exceeds(&asked->on[flank], &found->on[flank], flow) ||
                exceeds(&found->on[flank], &asked->on[flank], flow))
                return false;
    return true;
}

Crossing traffic_crossing(const Traffic *asked, const Traffic *found, Flow flow, Flank from) {
    Flank to = from == FLANK_BEFORE ? FLANK_AFTER : FLANK_BEFORE;
    bool has_lost = exceeds(&asked->on[from], &found->on[from], flow);
    bool has_gained = exceeds(&found->on[to], &asked->on[to], flow);
    if (has_lost && has_gained)
        return CROSSING_SHOWN;
    return (has_lost && may_exceed(&found->on[to], &asked->on[to], flow)) ||
                   (has_gained && may_exceed(&asked->on[from], &found->on[from], flow))
               ? CROSSING_POSSIBLE
               : CROSSING_NONE;
}
