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
enum { WORK_PER_COMPARISON = 8 };

typedef struct Adviser {
    Inspection *inspection;
    Addresses *addresses;
    BarrierSites *barriers;
    uint8_t *global_uses;          /* by instruction */
    bool *is_load_pending;         /* the same: a global load can be outstanding when it starts */
    const uint8_t *uses_beyond[2]; /* by Direction and instruction: global uses, past any barrier */
    Site **models; /* by instruction: the first LDS access that no comparison can tell from it */
    struct Side *befores; /* by barrier: kept for a needless one until a later one takes it over */
} Adviser;

/* What lies on one side of a barrier. */
typedef struct Side {
    const Adviser *adviser;
    const BarrierSite *barrier;
    Direction direction;
    GHashTable *lds; /* a set of models */
    unsigned global_uses;
    unsigned counters;   /* those that some instruction there may bring down */
    GHashTable *borders; /* the set of barriers at which it ends */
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

static void side_clear(Side *side) {
    g_clear_pointer(&side->lds, g_hash_table_unref);
    g_clear_pointer(&side->borders, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static void add_access(Side *side, Site site) {
    side->global_uses |= side->adviser->global_uses[site.index];
    if (side->adviser->models[site.index])
        g_hash_table_add(side->lds, side->adviser->models[site.index]);
}

static Side *kept_before(const Adviser *adviser, const BarrierSite *barrier) {
    return &adviser->befores[barrier - &g_array_index(adviser->barriers->list, BarrierSite, 0)];
}

/* Leaves the union in `into`, at the cost of the smaller set. */
static void merge_sets(GHashTable **into, GHashTable **from) {
    if (g_hash_table_size(*into) < g_hash_table_size(*from)) {
        GHashTable *larger = *from;
        *from = *into;
        *into = larger;
    }
    GHashTableIter members;
    g_hash_table_iter_init(&members, *from);
    for (gpointer member; g_hash_table_iter_next(&members, &member, NULL);)
        g_hash_table_add(*into, member);
}

static gboolean is_open(gpointer border, G_GNUC_UNUSED gpointer value, gpointer judged) {
    return border == judged || ((BarrierSite *)border)->is_removed;
}

/* Spares a second search behind a needless barrier, if the first one's borders still stand. */
static bool take_over(Side *side, Side *kept) {
    if (!kept->lds || g_hash_table_find(kept->borders, is_open, (gpointer)side->barrier))
        return false;
    side->global_uses |= kept->global_uses;
    side->counters |= kept->counters;
    merge_sets(&side->lds, &kept->lds);
    merge_sets(&side->borders, &kept->borders);
    side_clear(kept);
    return true;
}

static bool gather(Site site, void *context) {
    Side *side = context;
    const Code *code = side->adviser->inspection->code;
    BarrierSite *other = side->adviser->barriers->at[site.index];
    if (other && other != side->barrier &&
        site.index == (side->direction == FORWARD ? other->wait : other->arrival)) {
        if (!other->is_removed) {
            g_hash_table_add(side->borders, other);
            return false;
        }
        if (side->direction == BACKWARD && take_over(side, kept_before(side->adviser, other)))
            return false;
    }
    side->counters |=
        awaited_counters(code, site.index) | counters_of(code->isa, class_at(code, site.index));
    add_access(side, site);
    return true;
}

static Side side_of(const Adviser *adviser, const BarrierSite *barrier, Direction direction) {
    Side side = {adviser, barrier, direction, .lds = g_hash_table_new(NULL, NULL),
                 .borders = g_hash_table_new(NULL, NULL)};
    if (barrier_sites_visit_side(adviser->barriers, barrier, direction, gather, &side))
        side.global_uses |= ANYTHING;
    return side;
}

/* An earlier barrier does not order what is outstanding there and is awaited only later. */
static void add_late_finishers(Side *before) {
    const Code *code = before->adviser->inspection->code;
    GHashTableIter borders;
    g_hash_table_iter_init(&borders, before->borders);
    for (gpointer border; g_hash_table_iter_next(&borders, &border, NULL);) {
        const GArray *pending = ((BarrierSite *)border)->pending;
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

static bool lds_conflicts(const Adviser *adviser, GHashTable *before, GHashTable *after) {
    const Code *code = adviser->inspection->code;
    GHashTableIter earlier, later;
    g_hash_table_iter_init(&later, after);
    for (gpointer second; g_hash_table_iter_next(&later, &second, NULL);) {
        g_hash_table_iter_init(&earlier, before);
        for (gpointer first; g_hash_table_iter_next(&earlier, &first, NULL);) {
            Site a = *(Site *)first, b = *(Site *)second;
            adviser->barriers->work += WORK_PER_COMPARISON;
            if (!is_within_limit(adviser) ||
                ((writes_lds(code, a.index) || writes_lds(code, b.index)) &&
                 addresses_overlap(adviser->addresses, a, b, OTHER_WAVES).certainty))
                return true;
        }
    }
    return false;
}

static bool is_needed(const Adviser *adviser, const BarrierSite *barrier) {
    Side before = side_of(adviser, barrier, BACKWARD);
    g_auto(Side) after = side_of(adviser, barrier, FORWARD);
    add_late_finishers(&before);
    /* A later barrier with no invalidate of its own relies on the one that follows this. */
    bool is_relied_on = false;
    GHashTableIter borders;
    g_hash_table_iter_init(&borders, after.borders);
    for (gpointer border; g_hash_table_iter_next(&borders, &border, NULL);)
        is_relied_on |= !invalidates_after(adviser, border);
    if (is_relied_on && before.global_uses & WRITES && invalidates_after(adviser, barrier))
        after.global_uses |= adviser->uses_beyond[FORWARD][barrier->arrival];
    bool conflicts = uses_conflict(before.global_uses, after.global_uses) ||
                     lds_conflicts(adviser, before.lds, after.lds);
    if (conflicts)
        side_clear(&before);
    *kept_before(adviser, barrier) = before;
    return conflicts;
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
    unsigned before = adviser->uses_beyond[BACKWARD][barrier->wait];
    if (before == READS && !has_fenced_load(adviser, barrier))
        before = 0;
    return !uses_conflict(before, adviser->uses_beyond[FORWARD][barrier->arrival]);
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

/* Gives the table that owns the models. */
static GHashTable *describe_accesses(const Adviser *adviser) {
    const Graph *graph = adviser->barriers->graph;
    GHashTable *models =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            Site site = {id, i};
            adviser->global_uses[i] = global_use(adviser, site);
            if (!may_touch_lds(class_at(graph->code, i)))
                continue;
            const Access *access = access_at(&adviser->addresses->accesses, site);
            uint32_t traits[] = {access->address,    access->active,
                                 access->waves,      access->offsets[0],
                                 access->offsets[1], access->offset_count,
                                 access->bytes,      writes_lds(graph->code, i)};
            g_autoptr(GBytes) key = g_bytes_new(traits, sizeof traits);
            if (!g_hash_table_contains(models, key))
                g_hash_table_insert(models, g_bytes_ref(key), g_memdup2(&site, sizeof site));
            adviser->models[i] = g_hash_table_lookup(models, key);
        }
    return models;
}

static void report_limit(Inspection *inspection, uint32_t index) {
    inspection_report(inspection, index,
                      finding_new(RULE_LDS_NOT_ANALYSED,
                                  "too many accesses lie around the barriers to compare "
                                  "them all, so barrier advice stops here"));
}

static void judge_barriers(const Adviser *adviser) {
    const GArray *list = adviser->barriers->list;
    for (unsigned i = 0; i < list->len; i++) {
        BarrierSite *barrier = &g_array_index(list, BarrierSite, i);
        barrier->is_removed = !is_needed(adviser, barrier);
        if (!is_within_limit(adviser)) {
            report_limit(adviser->inspection, barrier->arrival);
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

void advise_on_barriers(Inspection *inspection) {
    g_auto(Graph) graph = graph_in_phases(inspection_graph(inspection), 1);
    g_autoptr(Addresses) addresses = addresses_new(inspection->function, &graph);
    g_auto(BarrierSites) barriers = barrier_sites_find(&graph, addresses);
    if (barriers.is_cut_short)
        report_limit(inspection, 0);
    if (!barriers.list->len)
        return;
    g_autofree uint8_t *global_uses = g_new0(uint8_t, graph.code->count);
    g_autofree bool *is_load_pending = g_new0(bool, graph.code->count);
    g_autofree Site **models = g_new0(Site *, graph.code->count);
    g_autofree Side *befores = g_new0(Side, barriers.list->len);
    Adviser adviser = {inspection,      addresses,        &barriers,         global_uses,
                       is_load_pending, .models = models, .befores = befores};
    GHashTable *owner = describe_accesses(&adviser);
    g_autofree uint8_t *earlier =
        barrier_sites_gather_marks(&barriers, BACKWARD, global_uses, ANYTHING);
    g_autofree uint8_t *later =
        barrier_sites_gather_marks(&barriers, FORWARD, global_uses, ANYTHING);
    adviser.uses_beyond[BACKWARD] = earlier;
    adviser.uses_beyond[FORWARD] = later;
    dataflow_run(&graph, &(Analysis){sizeof(Pending), track_loads, pending_merge_states},
                 &(Pending){0}, NULL, &adviser);
    judge_barriers(&adviser);
    g_hash_table_unref(owner);
}
