/* Barrier divergence: waves that pass the work-group's barrier a different number of times.
 * rules/lds/pairing.h counts along every two paths that waves can take together. A barrier is at
 * fault only if no such paths through it end level, so it does not matter which are feasible.
 *
 *     if (wave < 2) A      Waves 0-1 meet the others with A, and then have none left for B.
 *     B                    With `else C` after A, or with no B, that would do no harm.
 */
#include "rules/races/groups.h"

#include "flow/dominators.h"
#include "flow/solver.h"
#include "rules/lds/pairing.h"

typedef struct Counts {
    Facts *facts;
    Addresses *addresses;
    bool *is_counted; /* by block: it ends with an arrival at the work-group's barrier */
    uint32_t *met;    /* by block: the other class of waves, if they can be there to meet it */
} Counts;

/* An analysis with nothing in its state only finds the blocks that are reached. */
static void pass(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *state,
                 G_GNUC_UNUSED const Block *block, G_GNUC_UNUSED bool settled) {
}

static bool keep(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *state,
                 G_GNUC_UNUSED const void *incoming) {
    return false;
}

/* Whether the other waves go round a barrier, to another or to LDS that comes after it. */
static bool is_skipped(const Counts *counts, const Surplus *surplus) {
    const Addresses *addresses = counts->addresses;
    const Cfg *graph = addresses->graph;
    const Analysis reach = {sizeof(uint32_t), pass, .join = keep};
    g_autoptr(Solver) solver = solver_new(graph, &reach, NULL);
    solver_seed_after(solver, surplus->block, &(uint32_t){1});
    solver_run(solver, NULL);
    for (uint32_t id = 0; id < graph->block_count; id++)
        if (solver_state(solver, id) && addresses->partition.parts[id].waves & surplus->waves[1] &&
            (counts->is_counted[id] ||
             addresses->first_access[id] < addresses->first_access[id + 1]) &&
            !cfg_dominates(graph, surplus->block, id) && !cfg_dominates(graph, id, surplus->block))
            return true;
    return false;
}

/* Some of the surpluses of one class of waves over another. */
typedef struct Blame {
    const Surplus *own;  /* the first sure one at a barrier that the others do not have */
    const Surplus *tail; /* the first of those that comes only once they have ended */
    const Surplus *any;  /* the first sure one, or else the first */
} Blame;

static Blame find_blame(const Counts *counts, const BarrierPairing *pairing, const Surplus *first,
                        const Surplus *end) {
    Blame blame = {.any = first};
    uint32_t others = first->waves[1];
    for (unsigned i = 0; i < pairing->meetings->len; i++) {
        const Meeting *meeting = &g_array_index(pairing->meetings, Meeting, i);
        if (meeting->is_sure && meeting->waves[0] & first->waves[0] && meeting->waves[1] & others)
            counts->met[meeting->blocks[0]] = others;
    }
    for (const Surplus *next = end; next-- > first;) {
        bool is_own = next->is_sure && next->is_own;
        blame.any = next->is_sure ? next : blame.any;
        blame.own = is_own ? next : blame.own;
        blame.tail = is_own && counts->met[next->block] != others ? next : blame.tail;
    }
    return blame;
}

static Finding *note_unproved(void) {
    Finding *finding = finding_new(
        RULE_DIVERGENT_BARRIER, "it is not proved that all waves pass this barrier equally often");
    finding->severity = SEVERITY_NOTE;
    return finding;
}

/* With a tail, the others merely end early, unless they skip it and go on to what it guards. */
static Finding *judge(const Counts *counts, Blame blame, const Surplus **place) {
    *place = blame.tail ? blame.tail : blame.own ? blame.own : blame.any;
    const uint32_t *waves = (*place)->waves;
    g_autofree char *more = name_waves(waves[0]), *fewer = name_waves(waves[1]);
    const Function *function = counts->facts->function;
    if (!(*place)->is_sure || facts_has(counts->facts, EFFECT_CALL))
        return note_unproved();
    Finding *finding;
    if (blame.tail && !is_skipped(counts, blame.tail)) {
        finding = finding_new(RULE_DIVERGENT_BARRIER,
                              "this barrier holds only %s, after the early end of %s", more, fewer);
        finding->severity = SEVERITY_NOTE;
        finding->cause = g_strdup("early end");
        return finding;
    }
    bool exist =
        MAX(__builtin_ctz(waves[0]), __builtin_ctz(waves[1])) * work_group_of(function).wave <
        sure_threads(function);
    finding = finding_new(
        RULE_DIVERGENT_BARRIER,
        "the group falls out of step: every path through this barrier gives %s more barriers than "
        "%s%s",
        more, fewer,
        exist ? "" : ", if the group is so large; its size is not stated (.reqd_workgroup_size)");
    finding->severity = exist ? SEVERITY_ERROR : SEVERITY_WARNING;
    finding->cause = g_strdup("out of step");
    return finding;
}

/* Reports the worst that it finds, since one barrier upsets the counts of all. */
static void count(Counts *counts) {
    Facts *facts = counts->facts;
    const Cfg *graph = counts->addresses->graph;
    g_autoptr(GArray) surpluses =
        pairing_count(counts->addresses, facts_arrival(facts), counts->is_counted);
    if (!surpluses)
        report_races_not_analysed(facts, "counting the barriers of each wave");
    bool has_sure = false;
    for (unsigned i = 0; surpluses && i < surpluses->len; i++)
        has_sure |= g_array_index(surpluses, Surplus, i).is_sure;
    if (!surpluses || !surpluses->len || !(has_sure || facts->advice))
        return;
    g_auto(BarrierPairing) pairing = pairing_find(counts->addresses, facts_arrival(facts));
    g_autofree uint32_t *met = counts->met = g_new(uint32_t, graph->block_count);
    Finding *worst = NULL;
    const Surplus *first = (Surplus *)surpluses->data, *last = first + surpluses->len, *place,
                  *worst_place = first;
    for (const Surplus *end = first; first < last; first = end) {
        while (end < last && !memcmp(end->waves, first->waves, sizeof end->waves))
            end++;
        memset(met, 0, graph->block_count * sizeof *met);
        Finding *finding = judge(counts, find_blame(counts, &pairing, first, end), &place);
        if (worst && worst->severity <= finding->severity) {
            finding_free(finding);
            continue;
        }
        g_clear_pointer(&worst, finding_free);
        worst = finding;
        worst_place = place;
    }
    if (worst && (worst->severity != SEVERITY_NOTE || facts->advice))
        facts_report_quoting(facts, graph->blocks[worst_place->block].end - 1,
                             g_steal_pointer(&worst));
    g_clear_pointer(&worst, finding_free);
}

/* The first barrier on an arm, or in the loop, of a branch at which waves may part and it is not
 * known which. The arms last until every way from it has come to one place in the order. */
static uint32_t find_undecided(const Counts *counts) {
    const Cfg *graph = counts->addresses->graph;
    for (uint32_t id = 0, arms_end = 0, last = NO_BLOCK; id < graph->block_count; id++) {
        const uint32_t *next = graph->blocks[id].successors;
        last = counts->is_counted[id] ? id : last;
        if (last == id && id < arms_end)
            return id;
        if (id >= arms_end && !counts->addresses->partition.parts[id].may_diverge)
            continue;
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            if (last != NO_BLOCK && next[edge] <= last)
                return last;
            arms_end = next[edge] == NO_BLOCK ? arms_end : MAX(arms_end, next[edge]);
        }
        arms_end = (next[EDGE_TAKEN] & next[EDGE_NOT_TAKEN]) == NO_BLOCK ? NO_BLOCK : arms_end;
    }
    return NO_BLOCK;
}

void check_barrier_counts(Facts *facts) {
    if (!facts->code->is_kernel || !facts_has(facts, facts_arrival(facts)) ||
        !facts_has(facts, EFFECT_BRANCH) || facts_cfg(facts)->unreadable != NO_INSTRUCTION)
        return;
    Counts counts = {facts, facts_brief_addresses(facts), .met = NULL};
    const Cfg *graph = counts.addresses->graph;
    const Part *parts = counts.addresses->partition.parts;
    g_autofree bool *is_counted = counts.is_counted = g_new(bool, graph->block_count);
    bool parts_waves = false;
    for (uint32_t id = 0; id < graph->block_count; id++) {
        is_counted[id] = parts[id].effect == facts_arrival(facts) &&
                         barrier_kind(facts->code, graph->blocks[id].end - 1) == BARRIER_GROUP;
        parts_waves |= is_counted[id] && parts[id].waves && parts[id].waves != parts[0].waves;
    }
    uint32_t undecided = find_undecided(&counts);
    if (undecided == NO_BLOCK && parts_waves)
        count(&counts);
    else if (undecided != NO_BLOCK && facts->advice)
        facts_report_quoting(facts, graph->blocks[undecided].end - 1, note_unproved());
}
