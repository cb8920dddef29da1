/* Advice: barriers that separate no conflicting accesses, and those that need only fence LDS.
 * Barriers are judged in order, each with the needless ones before it gone, so all the advice can
 * be taken together. Any two accesses to global memory are taken to have the same address. */
#include "check/inspection.h"

#include "analysis/dataflow.h"
#include "analysis/pending.h"
#include "lds/barrier_sites.h"
#include "lds/phases.h"
#include "lds/window.h"

enum { READS = 1, WRITES = 2, ANYTHING = 4 };

typedef struct Adviser {
    Inspection *inspection;
    Addresses *addresses;
    BarrierSites *barriers;
    uint8_t *global_uses;  /* by instruction */
    bool *is_load_pending; /* the same: a global load can be outstanding when it starts */
} Adviser;

/* What lies on one side of a barrier. */
typedef struct Side {
    const Adviser *adviser;
    const BarrierSite *barrier;
    Direction direction;
    GArray *lds; /* of Site; NULL in a search that passes every barrier */
    unsigned global_uses;
    unsigned counters;  /* those that some instruction there may bring down */
    GPtrArray *borders; /* the barriers at which it ends */
} Side;

static unsigned global_use(const Adviser *adviser, Site site) {
    const Code *code = adviser->inspection->code;
    const InstructionClass *class = class_at(code, site.index);
    if (class->opaque || class->effect == EFFECT_CALL)
        return ANYTHING;
    if (class->copies)
        return writes_lds(code, site.index) ? READS : WRITES;
    if (!is_access(class) || (class->scalar ? addresses_reads_launch_data(adviser->addresses, site)
                                            : !reaches_global_memory(code, site.index)))
        return 0;
    /* A load with a scope may acquire for the whole group, which the barrier then passes on. */
    return class->effect == EFFECT_LOAD &&
                   isa_policy(code->isa, EFFECT_LOAD, code->instructions[site.index].bits)->scope <=
                       isa_policy(code->isa, EFFECT_LOAD, 0)->scope
               ? READS
               : WRITES;
}

static bool uses_conflict(unsigned before, unsigned after) {
    return (before | after) & ANYTHING || (before && after && (before | after) & WRITES);
}

static unsigned counters_of(const Isa *isa, const InstructionClass *class) {
    unsigned counters = 0;
    for (unsigned queues = class->queues; queues; queues &= queues - 1)
        counters |= isa->queues[__builtin_ctz(queues)].drained_by;
    return counters;
}

static unsigned awaited_counters(const Code *code, uint32_t index) {
    unsigned counters = 0;
    for (unsigned i = 0; class_at(code, index)->effect == EFFECT_WAIT && i < MAX_COUNTERS; i++)
        counters |= (code->instructions[index].counts[i] != NO_WAIT) << i;
    return counters;
}

static void add_access(Side *side, Site site) {
    side->global_uses |= side->adviser->global_uses[site.index];
    if (side->lds && may_touch_lds(class_at(side->adviser->inspection->code, site.index)))
        g_array_append_val(side->lds, site);
}

static bool gather(Site site, void *context) {
    Side *side = context;
    const Code *code = side->adviser->inspection->code;
    BarrierSite *other = side->adviser->barriers->at[site.index];
    if (side->lds && other && other != side->barrier && !other->is_removed &&
        site.index == (side->direction == FORWARD ? other->wait : other->arrival)) {
        g_ptr_array_add(side->borders, other);
        return false;
    }
    side->counters |=
        awaited_counters(code, site.index) | counters_of(code->isa, class_at(code, site.index));
    add_access(side, site);
    return true;
}

static Side side_of(const Adviser *adviser, const BarrierSite *barrier, Direction direction,
                    bool is_bounded) {
    Side side = {adviser, barrier, direction,
                 .lds = is_bounded ? g_array_new(FALSE, FALSE, sizeof(Site)) : NULL,
                 .borders = is_bounded ? g_ptr_array_new() : NULL};
    if (barrier_sites_visit_side(adviser->barriers, barrier, direction, gather, &side))
        side.global_uses |= ANYTHING;
    return side;
}

static void side_clear(Side *side) {
    g_clear_pointer(&side->lds, g_array_unref);
    g_clear_pointer(&side->borders, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* An earlier barrier does not order what is outstanding there and is awaited only later. */
static void add_late_finishers(Side *before) {
    const Code *code = before->adviser->inspection->code;
    for (unsigned i = 0; i < before->borders->len; i++) {
        const GArray *pending = ((BarrierSite *)before->borders->pdata[i])->pending;
        for (unsigned k = 0; pending && k < pending->len; k++) {
            Site site = g_array_index(pending, Site, k);
            if (counters_of(code->isa, class_at(code, site.index)) & before->counters)
                add_access(before, site);
        }
    }
}

/* Whether an instruction neither touches memory nor leaves the straight run around a barrier. */
static bool can_be_in_fence(const InstructionClass *class) {
    return class->effect == EFFECT_WAIT || class->effect == EFFECT_CACHE ||
           (class->effect == EFFECT_OTHER && !class->queues);
}

static bool invalidates_after(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->inspection->code;
    uint32_t end = adviser->barriers->graph->blocks[barrier->block].end;
    for (uint32_t i = barrier->wait + 1; i < end && can_be_in_fence(class_at(code, i)); i++)
        if (code_cache_operation(code, i) && code_cache_operation(code, i)->invalidates)
            return true;
    return false;
}

static bool is_within_limit(const Adviser *adviser) {
    return adviser->barriers->work + adviser->addresses->evaluator.work <
           work_limit(adviser->inspection->code);
}

static bool lds_conflicts(const Adviser *adviser, const GArray *before, const GArray *after) {
    const Code *code = adviser->inspection->code;
    for (unsigned i = 0; i < before->len; i++)
        for (unsigned k = 0; k < after->len; k++) {
            Site a = g_array_index(before, Site, i), b = g_array_index(after, Site, k);
            adviser->barriers->work++;
            if (!is_within_limit(adviser) ||
                ((writes_lds(code, a.index) || writes_lds(code, b.index)) &&
                 addresses_overlap(adviser->addresses, a, b, OTHER_WAVES).certainty))
                return true;
        }
    return false;
}

static bool is_needed(const Adviser *adviser, const BarrierSite *barrier) {
    g_auto(Side) before = side_of(adviser, barrier, BACKWARD, true);
    g_auto(Side) after = side_of(adviser, barrier, FORWARD, true);
    add_late_finishers(&before);
    /* A later barrier with no invalidate of its own relies on the one that follows this. */
    bool is_relied_on = false;
    for (unsigned i = 0; i < after.borders->len; i++)
        is_relied_on |= !invalidates_after(adviser, after.borders->pdata[i]);
    if (is_relied_on && before.global_uses & WRITES && invalidates_after(adviser, barrier))
        after.global_uses |= side_of(adviser, barrier, FORWARD, false).global_uses;
    return uses_conflict(before.global_uses, after.global_uses) ||
           lds_conflicts(adviser, before.lds, after.lds);
}

/* Whether a wait just before the barrier names a counter that serves stores and not LDS. */
static bool awaits_stores_before(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->inspection->code;
    const Isa *isa = code->isa;
    unsigned stores = 0, lds = 1U << isa->queues[lds_queue(isa)].counter;
    for (const InstructionClass *class = isa->classes; class < isa->classes + isa->class_count;
         class ++) {
        stores |= class->effect == EFFECT_STORE && class->memories ? counters_of(isa, class) : 0;
        lds |= class->copies && adviser->inspection->copies ? counters_of(isa, class) : 0;
    }
    uint32_t first = adviser->barriers->graph->blocks[barrier->block].first;
    for (uint32_t i = barrier->arrival; i-- > first && can_be_in_fence(class_at(code, i));)
        if (awaited_counters(code, i) & stores & ~lds)
            return true;
    return false;
}

/* Whether a global load can be outstanding where the waits before the barrier begin. */
static bool has_fenced_load(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->inspection->code;
    uint32_t start = barrier->arrival;
    while (start > adviser->barriers->graph->blocks[barrier->block].first &&
           can_be_in_fence(class_at(code, start - 1)))
        start--;
    return adviser->is_load_pending[start];
}

/* Other barriers may fence LDS alone, so the search for conflicts goes past them. A load that is
 * complete without the fence is ordered by the barrier alone. */
static bool fences_too_much(const Adviser *adviser, const BarrierSite *barrier) {
    if (!invalidates_after(adviser, barrier) && !awaits_stores_before(adviser, barrier))
        return false;
    unsigned before = side_of(adviser, barrier, BACKWARD, false).global_uses;
    if (before == READS && !has_fenced_load(adviser, barrier))
        before = 0;
    return !uses_conflict(before, side_of(adviser, barrier, FORWARD, false).global_uses);
}

static void advise(const Adviser *adviser, const BarrierSite *barrier, Finding *finding) {
    finding_set_excerpt(finding, adviser->inspection->code, barrier->arrival, barrier->wait,
                        barrier->arrival, NULL);
    inspection_report(adviser->inspection, barrier->arrival, finding);
}

static void track_loads(void *context, void *state, const Block *block, bool settled) {
    const Adviser *adviser = context;
    for (uint32_t i = block->first; i < block->end; i++) {
        adviser->is_load_pending[i] = settled && ((Pending *)state)->queues;
        pending_step(state, adviser->inspection->code, i, adviser->global_uses[i] == READS);
    }
}

void advise_on_barriers(Inspection *inspection) {
    g_auto(Graph) graph = graph_in_phases(inspection_graph(inspection), 1);
    g_autoptr(Addresses) addresses = addresses_new(inspection->function, &graph);
    g_auto(BarrierSites) barriers = barrier_sites_find(&graph, addresses);
    g_autofree uint8_t *global_uses = g_new0(uint8_t, graph.code->count);
    g_autofree bool *is_load_pending = g_new0(bool, graph.code->count);
    Adviser adviser = {inspection, addresses, &barriers, global_uses, is_load_pending};
    if (!barriers.list->len)
        return;
    for (uint32_t id = 0; id < graph.block_count; id++)
        for (uint32_t i = graph.blocks[id].first; i < graph.blocks[id].end; i++)
            global_uses[i] = global_use(&adviser, (Site){id, i});
    dataflow_run(&graph, &(Analysis){sizeof(Pending), track_loads, pending_merge_states},
                 &(Pending){0}, NULL, &adviser);
    for (unsigned i = 0; i < barriers.list->len && is_within_limit(&adviser); i++) {
        BarrierSite *barrier = &g_array_index(barriers.list, BarrierSite, i);
        barrier->is_removed = !is_needed(&adviser, barrier);
        if (barrier->is_removed)
            advise(&adviser, barrier,
                   finding_new(RULE_NEEDLESS_BARRIER,
                               "this barrier separates no accesses that conflict between waves"));
        else if (fences_too_much(&adviser, barrier))
            advise(&adviser, barrier,
                   finding_new(RULE_NEEDLESS_GLOBAL_FENCE,
                               "this barrier fences global memory, but need only fence LDS"));
    }
}
