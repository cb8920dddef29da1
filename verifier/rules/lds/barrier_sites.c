#include "rules/lds/barrier_sites.h"

#include "base/bits.h"
#include "rules/lds/window.h"

enum { WHOLE_GROUP = -1 };

/* So the limit on work bounds the memory of the lists too. */
enum { WORK_PER_PENDING = 16 };

/* It names no barrier or the work-group's, and gives no result. */
static bool is_plain(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) &&
           (!operands.count || (operands.count == 1 && operands.list[0].flags & OPERAND_CONSTANT &&
                                operands.list[0].value == WHOLE_GROUP));
}

/* Says whether every barrier of the block is plain, with both its halves there. */
static bool list_block(BarrierSites *barriers, uint32_t id, bool is_split) {
    const Code *code = barriers->graph->code;
    const Block *block = &barriers->graph->blocks[id];
    uint32_t signal = NO_INSTRUCTION;
    for (uint32_t i = block->first; i < block->end; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect != EFFECT_SIGNAL && effect != EFFECT_BARRIER)
            continue;
        if (!is_plain(code, i) ||
            (signal != NO_INSTRUCTION) != (is_split && effect == EFFECT_BARRIER))
            return false;
        BarrierSite barrier = {id, is_split ? signal : i, i, false, NULL};
        if (effect == EFFECT_BARRIER)
            g_array_append_val(barriers->list, barrier);
        signal = effect == EFFECT_SIGNAL ? i : NO_INSTRUCTION;
    }
    return signal == NO_INSTRUCTION;
}

static bool note_pending(Site source, Site later, Standing standing, void *context) {
    BarrierSites *barriers = context;
    BarrierSite *barrier = barriers->at[later.index];
    if (!barrier || !standing.is_pending || later.index != barrier->arrival)
        return true;
    if (!barrier->pending)
        barrier->pending = g_array_new(FALSE, FALSE, sizeof(Site));
    GArray *pending = barrier->pending;
    if (!pending->len || g_array_index(pending, Site, pending->len - 1).index != source.index)
        g_array_append_val(pending, source);
    barriers->work += WORK_PER_PENDING;
    return true;
}

static bool find_pending(BarrierSites *barriers) {
    const Cfg *graph = barriers->graph;
    g_auto(Walker) walker = walker_new(graph, NULL);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            const InstructionClass *class = class_at(graph->code, i);
            bool matters = is_access(class) || class->copies || class->opaque;
            FOR_EACH_BIT(queue, matters ? class->queues : 0) {
                walk_window(&walker, (Site){id, i}, queue, note_pending, barriers);
            }
            if (walker.work + barriers->work > work_limit(graph->code))
                return false;
        }
    barriers->work = 0;
    return true;
}

static void forget_barriers(BarrierSites *barriers) {
    for (unsigned i = 0; i < barriers->list->len; i++)
        g_clear_pointer(&g_array_index(barriers->list, BarrierSite, i).pending, g_array_unref);
    g_array_set_size(barriers->list, 0);
}

BarrierSites barrier_sites_find(const Cfg *graph, const Addresses *addresses) {
    const Code *code = graph->code;
    BarrierSites barriers = {graph, g_array_new(FALSE, FALSE, sizeof(BarrierSite)),
                             g_new0(BarrierSite *, code->count),
                             .seen = g_new0(uint32_t, graph->block_count),
                             .waiting = g_array_new(FALSE, FALSE, sizeof(Site))};
    bool is_split = false, is_understood = graph->unreadable == NO_INSTRUCTION &&
                                           !addresses->values->reads_lds_directly;
    for (uint32_t i = 0; i < code->count; i++)
        is_split |= class_at(code, i)->effect == EFFECT_SIGNAL;
    for (uint32_t id = 0; is_understood && id < graph->block_count; id++)
        is_understood = list_block(&barriers, id, is_split);
    for (unsigned i = 0; i < barriers.list->len; i++) {
        BarrierSite *barrier = &g_array_index(barriers.list, BarrierSite, i);
        barriers.at[barrier->arrival] = barriers.at[barrier->wait] = barrier;
    }
    g_auto(Pairing) pairing = pairing_find(addresses, is_split ? EFFECT_SIGNAL : EFFECT_BARRIER);
    is_understood &= !pairing.waves_part;
    barriers.is_cut_short = is_understood && !(pairing.is_whole && find_pending(&barriers));
    if (!is_understood || barriers.is_cut_short)
        forget_barriers(&barriers);
    return barriers;
}

void barrier_sites_clear(BarrierSites *barriers) {
    forget_barriers(barriers);
    g_array_unref(barriers->list);
    g_free(barriers->at);
    g_free(barriers->seen);
    g_array_unref(barriers->waiting);
}

/* Some may be NO_BLOCK. */
static const uint32_t *neighbours(const BarrierSites *barriers, uint32_t id, Direction direction,
                                  unsigned *count) {
    Neighbours list = cfg_neighbours(barriers->graph, id, direction);
    *count = list.end - list.first;
    return list.first;
}

static uint32_t entry_of(const Block *block, Direction direction) {
    return direction == FORWARD ? block->first : block->end - 1;
}

static bool borders_on_caller(const Cfg *graph, uint32_t id, Direction direction) {
    return direction == FORWARD ? leaves_function(graph->code, graph->blocks[id].end - 1)
                                : !id && !graph->code->is_kernel;
}

void barrier_sites_resume(BarrierSites *barriers, Site site) {
    g_array_append_val(barriers->waiting, site);
}

static void add_neighbours(BarrierSites *barriers, uint32_t id, Direction direction) {
    unsigned left;
    for (const uint32_t *next = neighbours(barriers, id, direction, &left); left--; next++) {
        if (*next == NO_BLOCK || barriers->seen[*next] == barriers->search)
            continue;
        barriers->seen[*next] = barriers->search;
        barrier_sites_resume(barriers,
                             (Site){*next, entry_of(&barriers->graph->blocks[*next], direction)});
    }
}

bool barrier_sites_visit_side(BarrierSites *barriers, const BarrierSite *barrier,
                              Direction direction, SideVisitor *visit, void *context) {
    GArray *waiting = g_array_set_size(barriers->waiting, 0);
    Site start = {barrier->block, direction == FORWARD ? barrier->arrival : barrier->wait};
    bool meets_caller = false;
    barriers->search++;
    g_array_append_val(waiting, start);
    for (unsigned next = 0; next < waiting->len; next++) {
        Site site = g_array_index(waiting, Site, next);
        const Block *block = &barriers->graph->blocks[site.block];
        uint32_t beyond = direction == FORWARD ? block->end : block->first - 1;
        for (; site.index != beyond && visit(site, context); barriers->work++)
            site.index += direction == FORWARD ? 1 : -1;
        if (site.index != beyond)
            continue;
        meets_caller |= borders_on_caller(barriers->graph, site.block, direction);
        add_neighbours(barriers, site.block, direction);
    }
    return meets_caller;
}

uint8_t *barrier_sites_gather_marks(const BarrierSites *barriers, Direction direction,
                                    const uint8_t *marks, uint8_t caller_marks) {
    const Cfg *graph = barriers->graph;
    uint8_t *gathered = g_new0(uint8_t, graph->code->count);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t done = 0; done < graph->block_count; done++) {
            uint32_t id = direction == FORWARD ? graph->block_count - 1 - done : done;
            const Block *block = &graph->blocks[id];
            unsigned left, seen = borders_on_caller(graph, id, direction) ? caller_marks : 0;
            for (const uint32_t *next = neighbours(barriers, id, direction, &left); left--; next++)
                seen |=
                    *next == NO_BLOCK ? 0 : gathered[entry_of(&graph->blocks[*next], direction)];
            for (uint32_t k = 0; k < block->end - block->first; k++) {
                uint32_t i = direction == FORWARD ? block->end - 1 - k : block->first + k;
                seen |= marks[i];
                grew |= gathered[i] != seen;
                gathered[i] = seen;
            }
        }
    }
    return gathered;
}
