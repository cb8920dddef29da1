#include "value/phis.h"

/* Past these, a phi is left as it is. */
enum { MOST_SWEEPS = 80, MOST_NESTING = 16, MOST_DEPTH = 200 };

uint32_t phi_block(const Ssa *ssa, ValueId id) {
    const SsaValue *node = ssa_at(ssa, id);
    return node->operation == SSA_INDUCTION ? ssa_at(ssa, node->inputs[2])->number
           : node->operation == SSA_PHI || node->operation == SSA_LOOP_PHI ? node->number
                                                                           : NO_BLOCK;
}

static bool is_link(const Ssa *ssa, ValueId id, uint32_t block) {
    return ssa_at(ssa, id)->operation == SSA_PHI && ssa_at(ssa, id)->number == block;
}

/* Demanded bits: those of an input that decide some `bits` of a result. */
static uint32_t bits_of_input(const Ssa *ssa, const SsaValue *node, unsigned input, uint32_t bits) {
    const SsaValue *other = ssa_at(ssa, node->inputs[!input]);
    bool has_constant = other->operation == SSA_CONSTANT;
    switch (node->operation) {
    case SSA_AND:
        return has_constant ? bits & other->number : bits;
    case SSA_SHIFT_LEFT:
        return has_constant && !input ? operator_fold(SSA_SHIFT_RIGHT, bits, other->number)
                                      : UINT32_MAX;
    case SSA_SHIFT_RIGHT:
        return has_constant && !input ? operator_fold(SSA_SHIFT_LEFT, bits, other->number)
                                      : UINT32_MAX;
    case SSA_SELECT:
        return input ? bits : UINT32_MAX;
    case SSA_INDUCTION:
    case SSA_ADD:
    case SSA_SUBTRACT:
    case SSA_MULTIPLY:
        return range_low_mask(g_bit_storage(bits));
    case SSA_PHI:
    case SSA_LOOP_PHI:
    case SSA_OR:
    case SSA_XOR:
        return bits;
    default:
        return UINT32_MAX;
    }
}

/* Says whether the demand grew. */
static bool add_demand(Demand *demand, uint32_t last, uint32_t bits) {
    bool grows = bits && (last > demand->last || bits & ~demand->bits);
    demand->last = MAX(demand->last, last);
    demand->bits |= bits;
    demand->is_new |= grows;
    return grows;
}

/* Loops as stretches of the order, by position. */
typedef struct Stretch {
    uint32_t end;    /* of the loop that begins here: its last latch; else 0 */
    uint32_t around; /* where the innermost loop that began before here does, or 0 */
} Stretch;

static Stretch *find_stretches(const Cfg *cfg) {
    Stretch *stretches = g_new0(Stretch, cfg->reachable_count);
    for (uint32_t at = 0; at < cfg->reachable_count; at++)
        for (Neighbours to = cfg_neighbours(cfg, cfg->order[at], FORWARD); to.first < to.end;
             to.first++)
            if (*to.first != NO_BLOCK && cfg->position[*to.first] <= at)
                stretches[cfg->position[*to.first]].end = at;
    for (uint32_t at = 1, *around; at < cfg->reachable_count; at++)
        for (*(around = &stretches[at].around) = at - 1; *around && stretches[*around].end < at;)
            *around = stretches[*around].around;
    return stretches;
}

/* A comparison with an argument is unknown whatever its other side is. */
static bool is_undecidable(const Evaluator *evaluator, const SsaValue *node) {
    for (unsigned i = 0; node->operation >= SSA_EQUAL && i < 2; i++)
        if (evaluator->overall[node->inputs[i]].base && !evaluator->overall[node->inputs[!i]].base)
            return true;
    return false;
}

/* One pass from results to inputs. Says whether a value that it had passed is now needed more. */
static bool spread_demands(Phis *phis, const Stretch *stretches, const Evaluator *evaluator) {
    const Ssa *ssa = &phis->values->ssa;
    bool is_stale = false;
    for (ValueId id = phis->count; id-- > 0;) {
        Demand *demand = &phis->demands[id];
        if (!demand->is_new)
            continue;
        demand->is_new = false;
        const SsaValue *node = ssa_at(ssa, id);
        uint32_t block = phi_block(ssa, id);
        if (evaluator && is_undecidable(evaluator, node))
            continue;
        for (unsigned i = 0; i < SSA_INPUTS; i++) {
            ValueId input = node->operation == SSA_INDUCTION && i == 1 ? id : node->inputs[i];
            if (input == ZERO_VALUE)
                continue;
            uint32_t last = block == NO_BLOCK ? demand->last : phis->values->cfg->position[block];
            if (i == 1 && block != NO_BLOCK && (node->operation != SSA_PHI || node->inputs[2]))
                last = MAX(last, stretches[last].end);
            phis->demands[input].is_read |=
                !is_link(ssa, input, block) || (i && !ssa_at(ssa, input)->inputs[2]);
            is_stale |= add_demand(&phis->demands[input], last,
                                   bits_of_input(ssa, node, i, demand->bits)) &&
                        input > id;
        }
    }
    budget_spend(phis->budget, phis->count);
    return is_stale;
}

/* Live intervals, as in linear scan: what a loop uses from before it lives to the loop's end. */
static void extend_over_loops(Demand *demand, uint32_t defined, const Stretch *stretches) {
    for (uint32_t at = demand->last, depth = 0; at > defined && depth < MOST_NESTING; depth++) {
        demand->last = MAX(demand->last, stretches[at].end);
        at = stretches[at].around;
    }
}

Phis phis_new(Values *values, const GArray *uses, const Evaluator *evaluator, Budget *budget) {
    const Cfg *cfg = values->cfg;
    uint32_t count = uses->len ? values->ssa.count : 0;
    Phis phis = {
        values, budget, .demands = g_new0(Demand, count), g_new0(ValueId, cfg->block_count),
        count,  1};
    if (!count)
        return phis;
    for (const Use *use = (Use *)uses->data; use < (Use *)uses->data + uses->len; use++) {
        add_demand(&phis.demands[use->value], cfg->position[use->block], UINT32_MAX);
        phis.demands[use->value].is_read = true;
    }
    g_autofree Stretch *stretches = find_stretches(cfg);
    unsigned sweeps = 0;
    while (sweeps < MOST_SWEEPS && spread_demands(&phis, stretches, evaluator))
        sweeps++;
    for (ValueId id = 0; id < phis.count; id++) {
        Demand *demand = &phis.demands[id];
        if (!demand->bits || phi_block(&values->ssa, id) == NO_BLOCK)
            continue;
        extend_over_loops(demand, cfg->position[phi_block(&values->ssa, id)], stretches);
    }
    return phis;
}

void phis_clear(Phis *phis) {
    g_free(phis->demands);
    g_free(phis->first);
}

bool phis_choose(Phis *phis, bool (*accepts)(void *context, ValueId phi), void *context) {
    const Ssa *ssa = &phis->values->ssa;
    bool has_any = false;
    for (ValueId id = 0; id < phis->count; id++) {
        Demand *demand = &phis->demands[id];
        uint32_t block = phi_block(ssa, id);
        for (unsigned i = 0; block == NO_BLOCK && i < SSA_INPUTS; i++)
            demand->has_phi |= phis->demands[ssa_at(ssa, id)->inputs[i]].has_phi;
        if (block == NO_BLOCK)
            continue;
        demand->has_phi = phis->is_strict;
        if (!demand->is_read || !demand->bits || !accepts(context, id))
            continue;
        has_any = demand->has_phi = true;
        demand->next = phis->first[block];
        phis->first[block] = id;
    }
    return has_any;
}

void phis_assume(Phis *phis, const Environment *environment) {
    phis->stamp++;
    for (const PhiValue *known = environment->list; known < environment->list + environment->count;
         known++) {
        phis->demands[known->phi].substitute = known->value;
        phis->demands[known->phi].stamp = phis->stamp;
    }
    budget_spend(phis->budget, environment->count);
}

static ValueId substitute(Phis *phis, ValueId id, unsigned depth) {
    if (id >= phis->count || !phis->demands[id].has_phi)
        return id;
    Demand *demand = &phis->demands[id];
    if (demand->stamp == phis->stamp)
        return demand->substitute;
    Ssa *ssa = &phis->values->ssa;
    SsaValue node = ssa->list[id];
    bool is_opaque = node.operation == SSA_LOAD || node.operation == SSA_OPAQUE;
    if (phi_block(ssa, id) != NO_BLOCK || depth > MOST_DEPTH || (is_opaque && !phis->is_strict) ||
        !budget_spend(phis->budget, MASK_BITS))
        return phis->is_strict ? UNKNOWN_VALUE : id;
    bool is_unknown = false;
    for (unsigned i = 0; i < SSA_INPUTS; i++)
        is_unknown |=
            (node.inputs[i] = substitute(phis, node.inputs[i], depth + 1)) == UNKNOWN_VALUE;
    demand->stamp = phis->stamp;
    return demand->substitute = is_unknown && phis->is_strict ? UNKNOWN_VALUE
                                : !memcmp(&node, ssa_at(ssa, id), sizeof node)
                                    ? id
                                    : ssa_value(ssa, node.operation, is_opaque ? id : node.number,
                                                node.inputs[0], node.inputs[1], node.inputs[2]);
}

ValueId phis_substitute(Phis *phis, ValueId id) {
    return substitute(phis, id, 0);
}

/* What an edge brings to a phi, by the order of the inputs that value/values.h describes. */
static ValueId input_along(Values *values, ValueId phi, uint32_t from, Edge edge) {
    const Cfg *cfg = values->cfg;
    const SsaValue *node = ssa_at(&values->ssa, phi);
    uint32_t to = cfg->blocks[from].successors[edge];
    bool goes_back = cfg_retreats(cfg, from, to);
    if (node->operation == SSA_PHI && goes_back)
        return phi;
    unsigned ways = count_ways_in(cfg, to, goes_back, 0);
    if (!ways || (goes_back && ways == 1))
        return ways ? node->inputs[1] : UNKNOWN_VALUE;
    unsigned later = count_ways_in(cfg, to, goes_back, cfg->position[from] + 1) +
                     (edge == EDGE_TAKEN && cfg->blocks[from].successors[EDGE_NOT_TAKEN] == to);
    ValueId input = node->operation == SSA_PHI ? phi : node->inputs[goes_back];
    for (; is_link(&values->ssa, input, to); later--) {
        if (!later)
            return ssa_at(&values->ssa, input)->inputs[1];
        input = ssa_at(&values->ssa, input)->inputs[0];
    }
    return input;
}

uint32_t phis_cross(Phis *phis, Environment *environment, uint32_t from, Edge edge) {
    const Cfg *cfg = phis->values->cfg;
    Ssa *ssa = &phis->values->ssa;
    uint32_t to = cfg->blocks[from].successors[edge], kept = 0;
    if (phis->first[to])
        phis_assume(phis, environment);
    for (uint32_t i = 0; i < environment->count; i++) {
        PhiValue known = environment->list[i];
        if (cfg->position[phi_block(ssa, known.phi)] < cfg->position[to] &&
            cfg->position[to] <= phis->demands[known.phi].last)
            environment->list[kept++] = known;
    }
    environment->count = kept;
    for (ValueId phi = phis->first[to]; phi && environment->count < MOST_LIVE_PHIS;
         phi = phis->demands[phi].next) {
        ValueId input = input_along(phis->values, phi, from, edge);
        bool steps = ssa_at(ssa, phi)->operation == SSA_INDUCTION && cfg_retreats(cfg, from, to);
        ValueId value = phis_substitute(phis, steps ? phi : input);
        if (value != UNKNOWN_VALUE && input != UNKNOWN_VALUE)
            environment->list[environment->count++] =
                (PhiValue){phi, steps ? ssa_binary(ssa, SSA_ADD, value, input) : value};
        budget_spend(phis->budget, MASK_BITS);
    }
    return kept;
}
