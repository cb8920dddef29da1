#include "value/conditions.h"

#include "flow/dominators.h"
#include "value/estimates.h"

typedef struct SlicePhi {
    uint32_t block, number; /* of a register that holds it as the block starts */
    ValueId value;
} SlicePhi;

static bool is_phi(const SsaValue *node) {
    return node->operation == SSA_PHI || node->operation == SSA_LOOP_PHI;
}

/* Twice the place of a block in the order, and 1 more but for its phis of forward edges, which stay
 * as they are round its loop. */
static uint32_t birth_in(const Cfg *cfg, uint32_t block, bool is_inside) {
    return 2 * (cfg->position[block] + 1) + is_inside;
}

static void find_births(const Conditions *conditions) {
    const Values *values = conditions->values;
    const Cfg *cfg = conditions->cfg;
    Variable *variables = conditions->domain.variables;
    uint32_t next = 0, current = 0;
    for (ValueId id = 0; id < values->ssa.count; id++) {
        for (const Boundary *boundary; next < cfg->reachable_count; next++) {
            if ((boundary = values->boundaries[cfg->order[next]]) && boundary->first_value > id)
                break;
            current = boundary ? birth_in(cfg, cfg->order[next], true) : current;
        }
        const SsaValue *node = ssa_at(&values->ssa, id);
        Variable *own = &variables[id];

        own->is_vague = id == UNKNOWN_VALUE;
        if (is_phi(node))
            own->birth = birth_in(cfg, node->number, node->operation == SSA_LOOP_PHI);
        else if (node->operation == SSA_UNKNOWN)
            own->birth = current;
        else
            for (unsigned i = 0; i < SSA_INPUTS; i++) {
                own->birth = MAX(own->birth, variables[node->inputs[i]].birth);
                own->is_vague |= variables[node->inputs[i]].is_vague;
            }
    }
}

typedef struct Slicer {
    Conditions *conditions;
    GArray *members; /* of ValueId */
} Slicer;

/* Takes a value into the slice, as one that a block reads. */
static void add_member(Slicer *slicer, ValueId id, uint32_t block) {
    const Domain *domain = &slicer->conditions->domain;
    Variable *own = &domain->variables[id];
    if (ssa_at(domain->ssa, id)->operation == SSA_CONSTANT) {
        domain_describe(domain, id);
        return;
    }
    if (!own->needed) {
        own->overall = numbers_of(RANGE_ANY);
        g_array_append_val(slicer->members, id);
    }
    own->needed = MAX(own->needed, slicer->conditions->cfg->position[block] + 1);
}

/* Whether every path from `top` that comes by `from` to `join` has left by this edge. */
static bool leaves_by(const Cfg *cfg, uint32_t top, Edge edge, uint32_t from, uint32_t join) {
    uint32_t arm = cfg->blocks[top].successors[edge];
    if (arm == NO_BLOCK || arm == join)
        return arm == join && from == top;
    Neighbours before = cfg_predecessors(cfg, arm);
    return before.end - before.first == 1 && cfg_dominates(cfg, arm, from);
}

/* A flag that the two arms of a branch set is a selection by that branch's test, as in gated SSA.
 * So it stays tied to the test after the arms have joined. */
static void gate_flag(Slicer *slicer, SlicePhi phi) {
    Values *values = slicer->conditions->values;
    const Cfg *cfg = values->cfg;
    Neighbours from = cfg_predecessors(cfg, phi.block);
    SsaValue *node = &values->ssa.list[phi.value];
    if (from.end - from.first != 2 || node->operation != SSA_PHI ||
        ssa_at(&values->ssa, node->inputs[0])->operation != SSA_CONSTANT ||
        ssa_at(&values->ssa, node->inputs[1])->operation != SSA_CONSTANT)
        return;
    uint32_t top = cfg_immediate_dominator(cfg, phi.block);
    EdgeCondition taken =
        top == NO_BLOCK ? (EdgeCondition){0} : cfg_edge_condition(cfg, top, EDGE_TAKEN);
    for (unsigned i = 0; i < 2 && taken.tested.count; i++) {
        uint32_t if_set = from.first[i], if_clear = from.first[1 - i];
        if (if_set != if_clear &&
            leaves_by(cfg, top, taken.is_set ? EDGE_TAKEN : EDGE_NOT_TAKEN, if_set, phi.block) &&
            leaves_by(cfg, top, taken.is_set ? EDGE_NOT_TAKEN : EDGE_TAKEN, if_clear, phi.block)) {
            *node = (SsaValue){SSA_SELECT,
                               0,
                               {values->conditions[top],
                                values->boundaries[if_set]->leaving[phi.number],
                                values->boundaries[if_clear]->leaving[phi.number]}};
            add_member(slicer, values->conditions[top], top);
        }
    }
}

static void add_phi(Slicer *slicer, ValueId id, uint32_t block) {
    const Values *values = slicer->conditions->values;
    SlicePhi phi = {block, 0, id};
    while (phi.number < SCALAR_COUNT && values->boundaries[block]->entering[phi.number] != id)
        phi.number++;
    if (phi.number == SCALAR_COUNT)
        return;
    g_array_append_val(slicer->conditions->phis, phi);
    for (Neighbours from = cfg_predecessors(values->cfg, block); from.first < from.end;
         from.first++)
        if (values->boundaries[*from.first])
            add_member(slicer, values->boundaries[*from.first]->leaving[phi.number], *from.first);
    gate_flag(slicer, phi);
}

static void add_thresholds(const Domain *domain, const SsaValue *comparison) {
    for (unsigned i = 0; i < 2; i++) {
        const SsaValue *other = ssa_at(domain->ssa, comparison->inputs[1 - i]);
        uint32_t offset;
        ValueId base = ssa_base(domain->ssa, comparison->inputs[i], &offset);
        if (other->operation != SSA_CONSTANT || !is_phi(ssa_at(domain->ssa, base)))
            continue;
        Threshold threshold = {other->number - offset, domain->variables[base].threshold};
        domain->variables[base].threshold = g_array_append_val(domain->thresholds, threshold)->len;
    }
}

static bool is_tested(const Conditions *conditions, uint32_t block) {
    return conditions->values->boundaries[block] && conditions->values->conditions[block];
}

static void find_slice(Slicer *slicer) {
    Conditions *conditions = slicer->conditions;
    add_member(slicer, ZERO_VALUE, 0);
    for (uint32_t block = 0; block < conditions->cfg->block_count; block++)
        if (is_tested(conditions, block))
            add_member(slicer, conditions->values->conditions[block], block);
    for (unsigned next = 0; next < slicer->members->len; next++) {
        ValueId id = g_array_index(slicer->members, ValueId, next);
        const SsaValue *node = ssa_at(conditions->domain.ssa, id);
        for (unsigned i = 0; is_computed(node) && i < SSA_INPUTS; i++)
            add_member(slicer, node->inputs[i], 0);
        if (is_phi(node))
            add_phi(slicer, id, node->number);
        if (node->operation >= SSA_EQUAL)
            add_thresholds(&conditions->domain, node);
    }
}

/* What a scalar takes from a lane is bounded by what the lanes can hold. The widening of those
 * estimates takes counts not to wrap, so none that follows a loop is a proof. */
static void bound_lanes(const Conditions *conditions, const GArray *members) {
    const Ssa *ssa = conditions->domain.ssa;
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(ValueId));
    for (unsigned i = 0; i < members->len; i++)
        if (ssa_at(ssa, g_array_index(members, ValueId, i))->operation == SSA_FIRST_LANE)
            g_array_append_val(taken, g_array_index(members, ValueId, i));
    if (!taken->len)
        return;
    const ValueId *ids = (const ValueId *)taken->data;
    g_auto(Evaluator) evaluator = evaluator_new(ssa, work_group_of(conditions->values->function),
                                                conditions->domain.budget, ids, taken->len);
    for (const ValueId *id = ids; id < ids + taken->len; id++)
        if (!evaluator.knowledge[*id].follows_loop)
            conditions->domain.variables[*id].overall =
                numbers_of(estimate_range(&evaluator.overall[*id]));
}

/* A variable is needed as long as what is made from it, and an expression as long as any variable
 * of it, since a fact about the one bears on the other. */
static void describe_variables(const Conditions *conditions) {
    const Ssa *ssa = conditions->domain.ssa;
    Variable *variables = conditions->domain.variables;
    for (ValueId id = ssa->count; id-- > 0;)
        for (unsigned i = 0; variables[id].needed && is_computed(ssa_at(ssa, id)) && i < SSA_INPUTS;
             i++) {
            Variable *input = &variables[ssa_at(ssa, id)->inputs[i]];
            input->needed = input->needed ? MAX(input->needed, variables[id].needed) : 0;
        }
    for (ValueId id = 0; id < ssa->count; id++) {
        if (!variables[id].needed)
            continue;
        domain_describe(&conditions->domain, id);
        for (unsigned i = 0; is_computed(ssa_at(ssa, id)) && i < SSA_INPUTS; i++)
            variables[id].needed =
                MAX(variables[id].needed, variables[ssa_at(ssa, id)->inputs[i]].needed);
    }
}

/* Code that asks whether any lane is active, when none can have been turned off, may be a part that
 * was pasted into a kernel. It is taken at its word. */
static void read_tests(Conditions *conditions) {
    for (uint32_t block = 0; block < conditions->cfg->block_count; block++) {
        conditions->tests[block] = (BranchTest){UNKNOWN_VALUE, false};
        if (!conditions->values->boundaries[block])
            continue;
        EdgeCondition taken = cfg_edge_condition(conditions->cfg, block, EDGE_TAKEN);
        ValueId value = conditions->values->conditions[block];
        if (taken.tested.count && !(taken.tested.value == REGISTER_EXEC &&
                                    conditions->domain.variables[value].overall.range.low))
            conditions->tests[block] = (BranchTest){value, taken.is_set};
    }
}

static int compare_phis(gconstpointer first, gconstpointer second) {
    const SlicePhi *a = first, *b = second;
    return (a->block > b->block) - (a->block < b->block);
}

static void index_blocks(Conditions *conditions) {
    const Cfg *cfg = conditions->cfg;
    GArray *phis = conditions->phis;
    g_array_sort(phis, compare_phis);
    for (uint32_t block = 0, next = 0; block <= cfg->block_count; block++) {
        while (next < phis->len && g_array_index(phis, SlicePhi, next).block < block)
            next++;
        conditions->first_phi[block] = next;
    }
    uint32_t *earliest = conditions->earliest;
    for (uint32_t at = cfg->reachable_count, least = at; at-- > 0; earliest[at] = least) {
        least = MIN(least, at);
        for (Neighbours to = cfg_neighbours(cfg, cfg->order[at], FORWARD); to.first < to.end;
             to.first++)
            least = *to.first == NO_BLOCK ? least : MIN(least, cfg->position[*to.first]);
    }
    for (uint32_t at = 0; at < cfg->reachable_count; at++)
        earliest[at] = earliest[earliest[at]];
}

/* A jump that was not followed may lead to any block, with any values. */
static bool has_lost_jump(const Cfg *cfg) {
    const Code *code = cfg->code;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->block_count; block++)
        if (leaves_function(code, block->end - 1) &&
            (code->is_kernel || !code_reads_register(code, block->end - 1,
                                                     REGISTER_SCALAR + code->isa->return_address)))
            return true;
    return cfg->unreadable != NO_INSTRUCTION;
}

Conditions *conditions_new(const Function *function, const Cfg *cfg, Detail detail,
                           const bool *is_wanted, Budget *budget) {
    Conditions *conditions = g_new(Conditions, 1);
    Values *values = values_before(function, cfg, detail, is_wanted);
    *conditions =
        (Conditions){cfg,
                     is_wanted,
                     values,
                     {&values->ssa, g_new0(Variable, values->ssa.count),
                      g_array_new(FALSE, FALSE, sizeof(Threshold)), budget},
                     .keeps_arguments = detail == DETAIL_PATHS,
                     .is_blind = cfg->reachable_count < cfg->block_count && has_lost_jump(cfg),
                     .phis = g_array_new(FALSE, FALSE, sizeof(SlicePhi)),
                     .first_phi = g_new(uint32_t, cfg->block_count + 1),
                     .tests = g_new(BranchTest, cfg->block_count),
                     .earliest = g_new(uint32_t, cfg->block_count)};
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(ValueId));
    find_births(conditions);
    find_slice(&(Slicer){conditions, members});
    bound_lanes(conditions, members);
    describe_variables(conditions);
    read_tests(conditions);
    index_blocks(conditions);
    return conditions;
}

void conditions_free(Conditions *conditions) {
    values_free(conditions->values);
    g_free(conditions->domain.variables);
    g_array_unref(conditions->domain.thresholds);
    g_array_unref(conditions->phis);
    g_free(conditions->first_phi);
    g_free(conditions->earliest);
    g_free(conditions->tests);
    g_free(conditions);
}

/* A fact stays while one of its sides is needed, and then so do those about the other side. But an
 * equality has said all it can once either is not. Arguments that are kept only to be named leave
 * some room. */
static void forget_unneeded(const Conditions *conditions, Relations *state, uint32_t block) {
    const Variable *variables = conditions->domain.variables;
    uint32_t earliest = conditions->earliest[conditions->cfg->position[block]], count = 0,
             related = 0;
    bool has_room = conditions->keeps_arguments && state->count < MOST_RELATIONS / 2,
         stays[MOST_RELATIONS];
    for (uint32_t i = 0; i < state->count; i++) {
        const Relation *fact = &state->list[i];
        const Variable *x = &variables[fact->x], *y = &variables[fact->y];
        bool is_copy = fact->y && !fact->is_unequal && fact->difference.zeros == UINT32_MAX;
        stays[i] = (is_copy ? MIN(x->needed, y->needed) : MAX(x->needed, y->needed)) > earliest ||
                   (has_room && !x->birth && !y->birth);
        related |= stays[i] && fact->y ? x->leaves | y->leaves : 0;
    }
    for (uint32_t i = 0; i < state->count; i++)
        if (stays[i] || (!state->list[i].y && variables[state->list[i].x].leaves & related))
            state->list[count++] = state->list[i];
    state->count = count;
}

bool conditions_follow(const Conditions *conditions, Relations *state, uint32_t from, Edge edge) {
    const Cfg *cfg = conditions->cfg;
    const Boundary *boundary = conditions->values->boundaries[from];
    uint32_t to = cfg->blocks[from].successors[edge];
    if (!boundary || conditions->is_blind) {
        state->count = 0;
        return true;
    }
    BranchTest test = conditions->tests[from];
    if (test.value != UNKNOWN_VALUE &&
        !relations_assume(&conditions->domain, state, test.value,
                          test.is_set_if_taken == (edge == EDGE_TAKEN)))
        return false;
    if (!conditions->is_wanted[to]) {
        state->count = 0;
        return true;
    }
    PhiCopy copies[SCALAR_COUNT];
    unsigned count = conditions->first_phi[to + 1] - conditions->first_phi[to];
    bool retreats = cfg_retreats(cfg, from, to);
    for (unsigned i = 0; i < count; i++) {
        const SlicePhi *phi =
            &g_array_index(conditions->phis, SlicePhi, conditions->first_phi[to] + i);
        copies[i] = (PhiCopy){phi->value, boundary->leaving[phi->number]};
    }
    if (count || retreats)
        relations_copy(&conditions->domain, state, copies, count, birth_in(cfg, to, retreats));
    forget_unneeded(conditions, state, to);
    return true;
}

bool conditions_is_one_number(const Conditions *conditions, ValueId id, uint32_t block,
                              bool may_have_looped) {
    const Cfg *cfg = conditions->cfg;
    const Variable *variable = &conditions->domain.variables[id];
    if (variable->is_vague || conditions->is_blind || !cfg_reaches(cfg, block))
        return false;
    uint32_t earliest = cfg->order[conditions->earliest[cfg->position[block]]];
    return !may_have_looped || variable->birth < birth_in(cfg, earliest, true);
}
