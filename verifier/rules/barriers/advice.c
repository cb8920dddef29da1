/* Advice: barriers that separate no conflicting accesses, and those that need only fence LDS.
 * Barriers are judged in order, each with the needless ones before it gone, so all the advice can
 * be taken together. Any two accesses to global memory are taken to have the same address. */
#include "rules/barriers/adviser.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "rules/lds/in_flight.h"
#include "rules/lds/metadata.h"
#include "value/overlap.h"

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

bool invalidates_after(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->facts->code;
    uint32_t end = adviser->barriers->graph->blocks[barrier->block].end;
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
    uint32_t first = adviser->barriers->graph->blocks[barrier->block].first;
    for (uint32_t i = barrier->arrival; i-- > first && can_be_in_fence(class_at(code, i));)
        if (awaited_counters(code, i) & stores & ~lds)
            return true;
    return false;
}

/* Whether a global load can be outstanding where the waits before the barrier begin. */
static bool has_fenced_load(const Adviser *adviser, const BarrierSite *barrier) {
    const Code *code = adviser->facts->code;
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
    unsigned before = adviser->uses_beyond[BACKWARD][barrier->wait];
    if (before == READS && !has_fenced_load(adviser, barrier))
        before = 0;
    return !uses_conflict(before, adviser->uses_beyond[FORWARD][barrier->arrival]);
}

static void advise(const Adviser *adviser, const BarrierSite *barrier, Finding *finding) {
    finding_set_excerpt(finding, adviser->facts->code, barrier->arrival, barrier->wait,
                        barrier->arrival, NULL);
    facts_report(adviser->facts, barrier->arrival, finding);
}

static void track_loads(void *context, void *state, const Block *block, bool settled) {
    const Adviser *adviser = context;
    for (uint32_t i = block->first; i < block->end; i++) {
        adviser->is_load_pending[i] = settled && ((InFlight *)state)->queues;
        if (!class_at(adviser->facts->code, i)->only_computes)
            in_flight_step(state, adviser->facts->code, i, adviser->global_uses[i] == READS);
    }
}

typedef struct Gatherer {
    const Code *code;
    const uint8_t *uses;
    uint8_t *gathered;
    bool looks_ahead;
} Gatherer;

static void gather_uses(void *context, void *state, const Block *block,
                        G_GNUC_UNUSED bool settled) {
    const Gatherer *gatherer = context;
    uint32_t *seen = state;
    if (gatherer->looks_ahead ? leaves_function(gatherer->code, block->end - 1)
                              : !block->first && !gatherer->code->is_kernel)
        *seen |= ANYTHING;
    for (uint32_t k = 0; k < block->end - block->first; k++) {
        uint32_t i = gatherer->looks_ahead ? block->end - 1 - k : block->first + k;
        gatherer->gathered[i] = *seen |= gatherer->uses[i];
    }
}

/* A new array: for each instruction, its own uses and all that lie in one direction from it. */
static uint8_t *uses_beyond(const Cfg *graph, const uint8_t *uses, Direction direction) {
    Gatherer gatherer = {graph->code, uses, g_new0(uint8_t, graph->code->count),
                         direction == FORWARD};
    Analysis analysis = {sizeof(uint32_t), gather_uses, join_bits, .direction = !direction};
    solve(graph, &analysis, &(uint32_t){0}, &(uint32_t){0}, &gatherer);
    return gatherer.gathered;
}

/* Gives the table that owns the representatives. */
static GHashTable *describe_accesses(const Adviser *adviser) {
    const Cfg *graph = adviser->barriers->graph;
    GHashTable *representatives =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            Site site = {id, i};
            adviser->global_uses[i] = global_use(adviser, site);
            if (!may_touch_lds(class_at(graph->code, i)))
                continue;
            const LdsAccess *access = access_at(adviser->addresses, site);
            uint32_t traits[] = {access->address,    access->active,
                                 access->waves,      access->offsets[0],
                                 access->offsets[1], access->offset_count,
                                 access->bytes,      writes_lds(graph->code, i)};
            g_autoptr(GBytes) key = g_bytes_new(traits, sizeof traits);
            adviser->representatives[i] = g_hash_table_lookup(representatives, key);
            if (adviser->representatives[i])
                continue;
            Representative representative = {site, addresses_extent(adviser->addresses, site),
                                             writes_lds(graph->code, i)};
            adviser->representatives[i] = g_memdup2(&representative, sizeof representative);
            g_hash_table_insert(representatives, g_bytes_ref(key), adviser->representatives[i]);
        }
    return representatives;
}

static void report_limit(Facts *facts, uint32_t index) {
    facts_report(facts, index,
                 finding_new(RULE_LDS_NOT_ANALYSED,
                             "too many accesses lie around the barriers to compare "
                             "them all, so barrier advice stops here"));
}

static void judge_barriers(const Adviser *adviser) {
    const GArray *list = adviser->barriers->list;
    for (unsigned i = 0; i < list->len; i++) {
        BarrierSite *barrier = &g_array_index(list, BarrierSite, i);
        barrier->is_removed = !barrier_is_needed(adviser, barrier);
        if (!budget_lasts(adviser->search->budget)) {
            report_limit(adviser->facts, barrier->arrival);
            break;
        }
        if (barrier->is_removed)
            advise(adviser, barrier,
                   finding_new(RULE_NEEDLESS_BARRIER,
                               "this barrier separates no accesses that conflict between waves"));
        else if (fences_too_much(adviser, barrier))
            advise(adviser, barrier,
                   finding_new(RULE_NEEDLESS_GLOBAL_FENCE,
                               "this barrier fences global memory, but need only fence LDS"));
    }
    for (unsigned i = 0; i < list->len; i++)
        side_clear(&adviser->befores[i]);
}

void advise_on_barriers(Facts *facts) {
    const Cfg *whole = facts_cfg(facts);
    g_auto(Cfg) graph = cfg_from_blocks(whole, whole->blocks, whole->block_count);
    Budget budget = budget_for(facts->code);
    g_autoptr(Addresses) addresses = addresses_new(facts->function, &graph, &budget);
    report_unreadable_metadata(facts);
    g_auto(BarrierSites) barriers = barrier_sites_find(addresses, facts_arrival(facts));
    if (barriers.is_cut_short)
        report_limit(facts, 0);
    if (!barriers.list->len)
        return;
    g_autofree uint8_t *global_uses = g_new0(uint8_t, graph.code->count);
    g_autofree bool *is_load_pending = g_new0(bool, graph.code->count);
    g_autofree Representative **representatives = g_new0(Representative *, graph.code->count);
    g_autofree BarrierSide *befores = g_new0(BarrierSide, barriers.list->len);
    g_auto(Search) search = {&graph, &budget, .stages = 1};
    g_autofree uint32_t *next_event = find_next_events(graph.code, NULL);
    Adviser adviser = {facts,
                       addresses,
                       &barriers,
                       &search,
                       next_event,
                       global_uses,
                       is_load_pending,
                       .representatives = representatives,
                       .befores = befores};
    GHashTable *owner = describe_accesses(&adviser);
    g_autofree uint8_t *earlier = uses_beyond(&graph, global_uses, BACKWARD);
    g_autofree uint8_t *later = uses_beyond(&graph, global_uses, FORWARD);
    adviser.uses_beyond[BACKWARD] = earlier;
    adviser.uses_beyond[FORWARD] = later;
    solve(&graph, &(Analysis){sizeof(InFlight), track_loads, .join = in_flight_merge_states},
          &(InFlight){0}, NULL, &adviser);
    judge_barriers(&adviser);
    g_hash_table_unref(owner);
}
