#include "rules/barriers/barrier_sites.h"

#include "base/bits.h"
#include "rules/lds/in_flight.h"
#include "value/facts.h"

enum { WHOLE_GROUP = -1 };

/* So the budget bounds the memory of the lists too. */
enum { WORK_PER_PENDING = 16 };

/* It names no barrier or the work-group's, and gives no result. */
static bool is_plain(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) &&
           (!operands.count || (operands.count == 1 && names_barrier(&operands, WHOLE_GROUP)));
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

static bool note_pending(Site source, Site later, AccessState state, void *context) {
    BarrierSites *barriers = context;
    BarrierSite *barrier = barriers->at[later.index];
    if (!barrier || !state.is_in_flight || later.index != barrier->arrival)
        return true;
    if (!barrier->pending)
        barrier->pending = g_array_new(FALSE, FALSE, sizeof(Site));
    GArray *pending = barrier->pending;
    if (!pending->len || g_array_index(pending, Site, pending->len - 1).index != source.index)
        g_array_append_val(pending, source);
    return budget_spend(barriers->budget, WORK_PER_PENDING);
}

static bool find_pending(BarrierSites *barriers, Effect arrival) {
    const Cfg *graph = barriers->graph;
    g_auto(InFlightSearch) walker =
        in_flight_search_new(graph, barriers->budget, arrival, NULL, note_pending, barriers);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            const InstructionClass *class = class_at(graph->code, i);
            bool matters = is_access(class) || class->copies || class->opaque;
            FOR_EACH_BIT(queue, matters ? class->queues : 0) {
                if (!follow_in_flight(&walker, (Site){id, i}, queue))
                    return false;
            }
        }
    return true;
}

static void forget_barriers(BarrierSites *barriers) {
    for (unsigned i = 0; i < barriers->list->len; i++)
        g_clear_pointer(&g_array_index(barriers->list, BarrierSite, i).pending, g_array_unref);
    g_array_set_size(barriers->list, 0);
}

BarrierSites barrier_sites_find(const Addresses *addresses, Effect arrival) {
    const Cfg *graph = addresses->graph;
    const Code *code = graph->code;
    BarrierSites barriers = {graph, g_array_new(FALSE, FALSE, sizeof(BarrierSite)),
                             g_new0(BarrierSite *, code->count), .budget = addresses->budget};
    bool is_understood =
        graph->unreadable == NO_INSTRUCTION && !addresses->values->reads_lds_directly;

    for (uint32_t id = 0; is_understood && id < graph->block_count; id++)
        is_understood = list_block(&barriers, id, arrival == EFFECT_SIGNAL);
    for (unsigned i = 0; i < barriers.list->len; i++) {
        BarrierSite *barrier = &g_array_index(barriers.list, BarrierSite, i);
        barriers.at[barrier->arrival] = barriers.at[barrier->wait] = barrier;
    }
    g_auto(BarrierPairing) pairing = pairing_find(addresses, arrival);
    is_understood &= !pairing.diverges;
    barriers.is_cut_short =
        is_understood && !(pairing.is_whole && find_pending(&barriers, arrival));
    if (!is_understood || barriers.is_cut_short)
        forget_barriers(&barriers);
    return barriers;
}

void barrier_sites_clear(BarrierSites *barriers) {
    forget_barriers(barriers);
    g_array_unref(barriers->list);
    g_free(barriers->at);
}
