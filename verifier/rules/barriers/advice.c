/* Advice: barriers that separate no conflicting accesses, and those that need only fence LDS.
 * Each barrier is judged with the other needless ones gone, so all the advice can be taken
 * together. Any two accesses to global memory are taken to have the same address. */
#include "rules/barriers/adviser.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "rules/lds/metadata.h"
#include "rules/lds/pairing.h"

/* Beside the uses that follow a barrier: the next one has no invalidate. */
enum { RELIES = 1 << USE_KINDS };

static unsigned global_use(const Adviser *adviser, Site site) {
    const Code *code = adviser->facts->code;
    const InstructionClass *class = class_at(code, site.index);
    if (class->opaque || class->effect == EFFECT_CALL)
        return ANYTHING;
    if (class->copies)
        return writes_lds(code, site.index) ? READS : WRITES;
    if (!is_access(class) ||
        (class->scalar ? adviser->addresses->launch.is_described &&
                             values_loads_arguments(adviser->addresses->values, site)
                       : !reaches_global_memory(code, site.index)))
        return 0;
    /* A load with a scope may acquire for the whole group, which the barrier then passes on. */
    return class->effect == EFFECT_LOAD && !has_scope_bits(code, site.index) ? READS : WRITES;
}

/* Whether an instruction neither touches memory nor leaves the straight run around a barrier. */
static bool can_be_in_fence(const InstructionClass *class) {
    return class->effect == EFFECT_WAIT || class->effect == EFFECT_CACHE ||
           (class->effect == EFFECT_OTHER && !class->queues);
}

static const Block *block_around(const Adviser *adviser, const BarrierSite *barrier) {
    return &adviser->facts->graph
                .blocks[adviser->addresses->partition.parts[barrier->arrival_block].origin];
}

static bool invalidates_after(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->facts->code;
    uint32_t end = block_around(adviser, barrier)->end;
    for (uint32_t i = barrier->wait + 1; i < end && can_be_in_fence(class_at(code, i)); i++)
        if (code_cache_operation(code, i) && code_cache_operation(code, i)->invalidates)
            return true;
    return false;
}

/* Whether a wait just before the barrier names a counter that serves stores and not LDS. */
static bool awaits_stores_before(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->facts->code;
    const Isa *isa = code->isa;
    unsigned stores = 0, lds = 1U << lds_counter(isa);
    for (const InstructionClass *class = isa->classes; class < isa->classes + isa->class_count;
         class ++) {
        stores |= class->effect == EFFECT_STORE && class->memories ? counters_of(isa, class) : 0;
        lds |= class->copies && adviser->facts->copies ? counters_of(isa, class) : 0;
    }
    uint32_t first = block_around(adviser, barrier)->first;
    for (uint32_t i = barrier->arrival; i-- > first && can_be_in_fence(class_at(code, i));)
        if (awaited_counters(code, i) & stores & ~lds)
            return true;
    return false;
}

/* Whether a global load can be outstanding where the waits before the barrier begin. */
static bool has_fenced_load(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->facts->code;
    uint32_t start = barrier->arrival;
    while (start > block_around(adviser, barrier)->first &&
           can_be_in_fence(class_at(code, start - 1)))
        start--;
    return adviser->is_load_pending[start];
}

/* Other barriers may fence LDS alone, so the search for conflicts goes past them. A load that is
 * complete without the fence is ordered by the barrier alone. */
static bool fences_too_much(const Adviser *adviser, const BarrierSite *barrier, unsigned before) {
    if (!barrier->invalidates && !awaits_stores_before(adviser, barrier))
        return false;
    if (before == READS && !has_fenced_load(adviser, barrier))
        before = 0;
    return !uses_conflict(before, barrier->later_uses);
}

static void advise(const Adviser *adviser, const BarrierSite *barrier, Finding *finding) {
    finding_set_excerpt(finding, adviser->facts->code, barrier->arrival, barrier->wait,
                        barrier->arrival, NULL);
    facts_report(adviser->facts, barrier->arrival, finding);
}

/* The state is an InFlight for each kind of use. */
static void track_uses(void *context, void *state, const Block *block, bool settled) {
    const Adviser *adviser = context;
    const Code *code = adviser->facts->code;
    InFlight *pending = state;
    for (uint32_t i = block->first; i < block->end; i++) {
        adviser->is_load_pending[i] = settled && pending[0].queues;
        for (unsigned kind = 0; !class_at(code, i)->only_computes && kind < USE_KINDS; kind++)
            in_flight_step(&pending[kind], code, i,
                           adviser->global_uses[i] >> kind & 1 &&
                               class_at(code, i)->effect != EFFECT_CALL);
    }
    uint32_t id = block - adviser->addresses->graph->blocks;
    BarrierSite *barrier =
        &adviser->barriers[adviser->addresses->partition.parts[id].effect == EFFECT_SIGNAL
                               ? block->successors[EDGE_NOT_TAKEN]
                               : id];
    for (unsigned kind = 0; barrier->arrival_block == id && kind < USE_KINDS; kind++)
        FOR_EACH_BIT(queue, pending[kind].queues) {
            FOR_EACH_BIT(counter, code->isa->queues[queue].drained_by) {
                barrier->pending_uses[counter] |= 1U << kind;
            }
        }
}

static bool join_uses(G_GNUC_UNUSED void *context, void *state, const void *incoming) {
    bool changed = false;
    for (unsigned kind = 0; kind < USE_KINDS; kind++)
        changed |= in_flight_merge((InFlight *)state + kind, (const InFlight *)incoming + kind);
    return changed;
}

static bool join_bits(G_GNUC_UNUSED void *context, void *state, const void *incoming) {
    uint32_t gained = *(const uint32_t *)incoming & ~*(uint32_t *)state;
    *(uint32_t *)state |= gained;
    return gained;
}

static unsigned uses_in(const Adviser *adviser, uint32_t first, uint32_t end) {
    unsigned uses = 0;
    for (Events events = events_between(adviser->facts->events, first, end);
         events.first < events.end; events.first++)
        uses |= adviser->global_uses[*events.first];
    return uses;
}

/* The low byte of the state has the uses up to the next barrier, and the next byte all of them. */
static void gather_later_uses(void *context, void *state, const Block *block,
                              G_GNUC_UNUSED bool settled) {
    enum { BOTH = 1 << CHAR_BIT | 1 };
    const Adviser *adviser = context;
    BarrierSite *barrier = &adviser->barriers[block - adviser->addresses->graph->blocks];
    uint32_t *seen = state;
    if (barrier->arrival_block != NO_BLOCK) {
        barrier->next_uses = *seen & (RELIES - 1);
        barrier->is_relied_on = *seen & RELIES;
        barrier->later_uses = *seen >> CHAR_BIT | uses_in(adviser, barrier->arrival, barrier->wait);
        *seen = (*seen & ~UINT8_MAX) | (barrier->invalidates ? 0 : RELIES);
    }
    *seen |= BOTH * (uses_in(adviser, block->first, block->end) |
                     (leaves_function(adviser->facts->code, block->end - 1) ? ANYTHING : 0));
}

static void report_limit(Facts *facts, uint32_t index) {
    facts_report(facts, index,
                 finding_new(RULE_LDS_NOT_ANALYSED,
                             "too many accesses lie around the barriers to compare "
                             "them all, so barrier advice is not complete"));
}

/* The state has all the uses so far. */
static void judge_barrier(void *context, void *state, const Block *block, bool settled) {
    const Adviser *adviser = context;
    const BarrierSite *barrier = &adviser->barriers[block - adviser->addresses->graph->blocks];
    uint32_t before = *(uint32_t *)state |= uses_in(adviser, block->first, block->end);
    if (!settled || barrier->arrival_block == NO_BLOCK)
        return;
    if (!barrier->is_needed)
        advise(adviser, barrier,
               finding_new(RULE_NEEDLESS_BARRIER,
                           "this barrier separates no accesses that conflict between waves"));
    else if (barrier->is_in_doubt)
        report_limit(adviser->facts, barrier->arrival);
    else if (fences_too_much(adviser, barrier, before))
        advise(adviser, barrier,
               finding_new(RULE_NEEDLESS_GLOBAL_FENCE,
                           "this barrier fences global memory, but need only fence LDS"));
}

/* It names no barrier or the work-group's, and gives no result. */
static bool is_plain(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) &&
           (!operands.count || (operands.count == 1 && names_barrier(&operands, GROUP_BARRIER)));
}

/* Says whether every barrier is plain, with both its halves in one block of the code. */
static bool list_barriers(const Adviser *adviser) {
    const Cfg *graph = adviser->addresses->graph;
    bool is_split = facts_arrival(adviser->facts) == EFFECT_SIGNAL;
    for (uint32_t id = 0, signal = NO_BLOCK; id < graph->block_count; id++) {
        Effect effect = class_at(graph->code, graph->blocks[id].end - 1)->effect;
        uint32_t last = graph->blocks[id].end - 1, arrival = is_split ? signal : id;
        BarrierSite *barrier = &adviser->barriers[id];
        barrier->arrival_block = effect == EFFECT_BARRIER ? arrival : NO_BLOCK;
        if ((signal != NO_BLOCK) != (is_split && effect == EFFECT_BARRIER) ||
            (effect == EFFECT_SIGNAL && ends_origin(&adviser->addresses->partition, id)) ||
            ((effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER) && !is_plain(graph->code, last)))
            return false;
        signal = effect == EFFECT_SIGNAL ? id : NO_BLOCK;
        if (effect != EFFECT_BARRIER)
            continue;
        *barrier =
            (BarrierSite){arrival, graph->blocks[arrival].end - 1, last, .invalidates = false};
        barrier->invalidates = invalidates_after(adviser, barrier);
    }
    return true;
}

/* There is no advice unless all waves are seen to meet at the same instructions, and no operand
 * comes straight from LDS. */
void advise_on_barriers(Facts *facts) {
    const Code *code = facts->code;
    Budget budget = budget_for(code);
    g_autoptr(Addresses) addresses = addresses_from(
        values_for_accesses(facts->function, facts_cfg(facts), SLICE_LDS | SLICE_SCALAR_LOADS),
        UNFOLD_NOTHING, &budget);
    const Cfg *graph = addresses->graph;
    report_unreadable_metadata(facts);
    g_autofree BarrierSite *barriers = g_new0(BarrierSite, graph->block_count);
    g_autofree uint8_t *global_uses = g_new0(uint8_t, code->count);
    g_autofree bool *is_load_pending = g_new0(bool, code->count);
    Adviser adviser = {facts, addresses, barriers, global_uses, is_load_pending};
    if (graph->unreadable != NO_INSTRUCTION || addresses->values->slice.reads_lds_directly ||
        !list_barriers(&adviser))
        return;
    g_auto(BarrierPairing) pairing = pairing_find(addresses, facts_arrival(facts));
    if (pairing.diverges)
        return;
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++)
            global_uses[i] = global_use(&adviser, (Site){addresses->partition.parts[id].origin, i});
    solve(graph, &(Analysis){USE_KINDS * sizeof(InFlight), track_uses, .join = join_uses},
          (InFlight[USE_KINDS]){{0}}, NULL, &adviser);
    solve(graph, &(Analysis){sizeof(uint32_t), gather_later_uses, join_bits, .direction = BACKWARD},
          &(uint32_t){0}, &(uint32_t){0}, &adviser);
    if (pairing.is_whole && find_needed_barriers(&adviser))
        solve(graph, &(Analysis){sizeof(uint32_t), judge_barrier, .join = join_bits},
              &(uint32_t){code->is_kernel ? 0 : ANYTHING}, NULL, &adviser);
    else
        report_limit(facts, 0);
}
