/* Barrier divergence: waves that pass the work-group's barrier a different number of times.
 * rules/lds/pairing.h counts along every two paths that waves can take together. A barrier is at
 * fault only if no such paths through it end level, so it does not matter which are feasible.
 *
 *     if (wave < 2) A      Waves 0-1 meet the others with A, and then have none left for B.
 *     B                    With `else C` after A, or with no B, that would do no harm.
 */
#include "rules/races/groups.h"

#include "flow/dominators.h"
#include "flow/loops.h"
#include "flow/solver.h"
#include "rules/lds/pairing.h"
#include "value/concrete.h"

enum { MOST_NESTING = 8 };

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

/* Whether a block has a barrier or an access to LDS. */
static bool uses_group(const Counts *counts, uint32_t id) {
    return counts->is_counted[id] ||
           counts->addresses->first_access[id] < counts->addresses->first_access[id + 1];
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
            uses_group(counts, id) && !cfg_dominates(graph, surplus->block, id) &&
            !cfg_dominates(graph, id, surplus->block))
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

/* Whether a value starts, before any loop, as a uniform number plus one that differs by wave. */
static bool differs_by_wave(Evaluator *evaluator, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(evaluator->ssa, id);
    const uint32_t *numbers = evaluate_concretely(evaluator, id);
    if (numbers)
        return numbers[0] != numbers[evaluator->group.threads - 1] &&
               numbers[0] != numbers[(group_waves(&evaluator->group) - 1) * evaluator->group.wave];
    if (node->operation == SSA_LOOP_PHI || node->operation == SSA_INDUCTION)
        return depth && differs_by_wave(evaluator, node->inputs[0], depth - 1);
    bool is_second = !(evaluator->overall[node->inputs[0]].depends & DIVERGENT);
    return depth && (node->operation == SSA_ADD || node->operation == SSA_OR) &&
           !(evaluator->overall[node->inputs[!is_second]].depends & DIVERGENT) &&
           differs_by_wave(evaluator, node->inputs[is_second], depth - 1);
}

/* Whether a lane mask sets such an index against a bound that the code has not rounded. */
static bool checks_bound(Evaluator *evaluator, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(evaluator->ssa, id);
    bool compares = node->operation == SSA_LESS || node->operation == SSA_LESS_SIGNED,
         combines = node->operation == SSA_AND || node->operation == SSA_OR ||
                    node->operation == SSA_XOR || node->operation == SSA_MASK;
    for (unsigned i = 0; i < 2 && depth && budget_spend(evaluator->budget, 1); i++) {
        const SsaValue *bound = ssa_at(evaluator->ssa, node->inputs[i]);
        bool is_free =
            (bound->operation == SSA_ARGUMENT && !bound->inputs[1]) || bound->operation == SSA_LOAD;
        if (compares ? is_free && !evaluator->overall[node->inputs[i]].depends &&
                           differs_by_wave(evaluator, node->inputs[!i], MOST_NESTING)
                     : combines && checks_bound(evaluator, node->inputs[i], depth - 1))
            return true;
    }
    return false;
}

/* Of a block as the code has it, since unfolding may copy a join into each arm. */
typedef struct Bounded {
    uint32_t barrier; /* 1 + the index of one in it, or 0 */
    bool goes_on;     /* a barrier or an access to LDS lies in it or after it */
    bool is_checked;  /* it ends with a branch on a bounds check */
    bool is_within;   /* only waves that pass such a check come here */
} Bounded;

static Bounded *describe_blocks(const Counts *counts) {
    Addresses *addresses = counts->addresses;
    const Cfg *cfg = addresses->values->cfg;
    Bounded *blocks = g_new0(Bounded, cfg->block_count);
    for (uint32_t id = addresses->graph->block_count; id-- > 0;) {
        const Part *part = &addresses->partition.parts[id];
        Bounded *block = &blocks[part->origin];
        block->barrier = counts->is_counted[id] ? addresses->graph->blocks[id].end : block->barrier;
        block->goes_on |= uses_group(counts, id);
        block->is_checked |=
            part->may_diverge &&
            cfg_edge_condition(cfg, part->origin, EDGE_TAKEN).tested.value == REGISTER_EXEC &&
            checks_bound(&addresses->evaluator, condition_of(addresses, id), MOST_NESTING);
    }
    for (uint32_t at = cfg->reachable_count; at-- > 0;)
        for (Neighbours to = cfg_neighbours(cfg, cfg->order[at], FORWARD); to.first < to.end;
             to.first++)
            blocks[cfg->order[at]].goes_on |= *to.first != NO_BLOCK && blocks[*to.first].goes_on;
    return blocks;
}

/* A barrier under `if (id < n)` or in `for (i = id; i < n; i += size)`, where the waves that fail
 * the test go on to another barrier or to LDS; or NO_INSTRUCTION. */
static uint32_t find_bounded(const Counts *counts) {
    const Cfg *cfg = counts->addresses->values->cfg;
    g_autofree Bounded *blocks = describe_blocks(counts);
    for (uint32_t at = 0, last = NO_BLOCK; at < cfg->reachable_count; at++) {
        uint32_t id = cfg->order[at];
        blocks[id].is_within |= at && blocks[cfg_immediate_dominator(cfg, id)].is_within;
        if (blocks[id].barrier && blocks[id].is_within)
            return blocks[id].barrier - 1;
        last = blocks[id].barrier ? id : last;
        if (!blocks[id].is_checked)
            continue;
        bool takes_lanes = cfg_edge_condition(cfg, id, EDGE_TAKEN).is_set;
        uint32_t within = cfg->blocks[id].successors[takes_lanes ? EDGE_TAKEN : EDGE_NOT_TAKEN],
                 past = cfg->blocks[id].successors[takes_lanes ? EDGE_NOT_TAKEN : EDGE_TAKEN];
        if (!blocks[past].goes_on)
            continue;
        uint32_t loop = cfg_loop_of(cfg, id);
        if (loop != NO_BLOCK && !cfg_loop_holds(cfg, loop, past) && last != NO_BLOCK &&
            cfg_loop_holds(cfg, loop, last) && within == loop)
            return blocks[last].barrier - 1;
        blocks[within].is_within |=
            !cfg_retreats(cfg, id, within) && count_ways_in(cfg, within, false, 0) == 1;
    }
    return NO_INSTRUCTION;
}

static void report_undecided(const Counts *counts, uint32_t undecided) {
    uint32_t bounded = find_bounded(counts);
    if (bounded != NO_INSTRUCTION) {
        Finding *finding = finding_new(RULE_DIVERGENT_BARRIER,
                                       "the group falls out of step if only some waves pass the "
                                       "bounds check of this barrier, or of its loop; the bound "
                                       "must be a multiple of the group's size");
        finding->severity = SEVERITY_WARNING;
        facts_report_quoting(counts->facts, bounded, finding);
    } else if (counts->facts->advice) {
        facts_report_quoting(counts->facts, counts->addresses->graph->blocks[undecided].end - 1,
                             note_unproved());
    }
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
    else if (undecided != NO_BLOCK)
        report_undecided(&counts, undecided);
}
