#include "value/induction.h"

#include "flow/dominators.h"
#include "flow/loops.h"

enum { MOST_DEPTH = 5 };

/* In trip n it is base + n * step, modulo 2^32. */
typedef struct Recurrence {
    uint32_t base, step;
} Recurrence;

static bool is_constant(const Ssa *ssa, ValueId id) {
    return ssa_at(ssa, id)->operation == SSA_CONSTANT;
}

/* Whether a loop phi comes round with a constant added. Sums of constants are already folded. */
static bool has_step(const Ssa *ssa, ValueId phi, uint32_t *step) {
    return ssa_base(ssa, ssa_at(ssa, phi)->inputs[1], step) == phi && *step;
}

static bool is_recurrence(const Ssa *ssa, uint32_t header, ValueId id, unsigned depth,
                          Recurrence *found) {
    const SsaValue *node = ssa_at(ssa, id);
    Recurrence a, b;
    *found = (Recurrence){node->number, 0};
    if (node->operation == SSA_CONSTANT)
        return true;
    if (!depth || !is_recurrence(ssa, header, node->inputs[0], depth - 1, &a))
        return false;
    found->base = a.base;
    if (node->operation == SSA_LOOP_PHI)
        return node->number == header && has_step(ssa, id, &found->step);
    if (!is_recurrence(ssa, header, node->inputs[1], depth - 1, &b))
        return false;
    found->base = operator_fold(node->operation, a.base, b.base);
    found->step = operator_fold(node->operation, a.base + a.step, b.base + b.step) - found->base;
    return node->operation == SSA_ADD || node->operation == SSA_SUBTRACT ||
           (node->operation == SSA_MULTIPLY && !(a.step && b.step)) ||
           (node->operation == SSA_SHIFT_LEFT && !b.step);
}

/* The comparison that alone decides whether a condition is 0, or else the condition. */
static ValueId deciding_value(const Ssa *ssa, ValueId id) {
    for (unsigned depth = 0; depth < MOST_DEPTH; depth++) {
        const SsaValue *node = ssa_at(ssa, id);
        Operator inner = ssa_at(ssa, node->inputs[0])->operation;
        bool negates = (node->operation == SSA_XOR || node->operation == SSA_EQUAL) &&
                       is_constant(ssa, node->inputs[1]) &&
                       (inner >= SSA_EQUAL || inner == SSA_XOR || inner == SSA_SELECT);
        bool spreads = node->operation == SSA_SELECT && is_constant(ssa, node->inputs[1]) &&
                       is_constant(ssa, node->inputs[2]);
        if (!negates && !spreads)
            break;
        id = node->inputs[0];
    }
    return id;
}

/* What a value that deciding_value passed through is, if the comparison gives `truth`. */
static uint32_t given_truth(const Ssa *ssa, ValueId id, ValueId comparison, bool truth) {
    const SsaValue *node = ssa_at(ssa, id);
    if (id == comparison)
        return truth;
    uint32_t input = given_truth(ssa, node->inputs[0], comparison, truth);
    return node->operation == SSA_SELECT
               ? ssa_at(ssa, node->inputs[input ? 1 : 2])->number
               : operator_fold(node->operation, input, ssa_at(ssa, node->inputs[1])->number);
}

/* The first trip in which a comparison should differ from that in trip 0, if nothing wraps. */
static uint32_t first_change(Operator operation, Recurrence a, Recurrence b) {
    int64_t gap = operation == SSA_LESS          ? (int64_t)b.base - a.base
                  : operation == SSA_LESS_SIGNED ? (int64_t)(int32_t)b.base - (int32_t)a.base
                                                 : (int32_t)(b.base - a.base);
    int64_t closing = (int32_t)(a.step - b.step);
    if (!closing || (gap && (gap < 0) != (closing < 0)))
        return 0;
    return gap > 0 ? (gap + closing - 1) / closing
                   : gap / closing + (operation != SSA_EQUAL || !gap);
}

/* Whichever way the branch reads its condition, the loop has ended once that has changed. Gives 0
 * where it is not seen to. */
static uint32_t most_trips(const Ssa *ssa, uint32_t header, ValueId condition) {
    ValueId id = deciding_value(ssa, condition);
    const SsaValue *test = ssa_at(ssa, id);
    Recurrence a, b;
    if (test->operation < SSA_EQUAL ||
        !given_truth(ssa, condition, id, false) == !given_truth(ssa, condition, id, true) ||
        !is_recurrence(ssa, header, test->inputs[0], MOST_DEPTH, &a) ||
        !is_recurrence(ssa, header, test->inputs[1], MOST_DEPTH, &b))
        return 0;
    uint32_t trip = first_change(test->operation, a, b);
    bool changes = operator_fold(test->operation, a.base, b.base) !=
                   operator_fold(test->operation, a.base + trip * a.step, b.base + trip * b.step);
    return changes ? trip + 1 : 0;
}

static bool leaves_loop(const Cfg *cfg, uint32_t header, uint32_t block) {
    const uint32_t *next = cfg->blocks[block].successors;
    return next[EDGE_TAKEN] != NO_BLOCK && next[EDGE_NOT_TAKEN] != NO_BLOCK &&
           cfg_loop_holds(cfg, header, next[EDGE_TAKEN]) !=
               cfg_loop_holds(cfg, header, next[EDGE_NOT_TAKEN]);
}

/* A new array by header. Only a loop with one latch is bounded. */
static uint32_t *count_trips(const Values *values) {
    const Cfg *cfg = values->cfg;
    uint32_t *trips = g_new0(uint32_t, cfg->block_count);
    g_autofree uint32_t *latches = g_new0(uint32_t, cfg->block_count); /* 1 + the only one */
    for (uint32_t id = 0; id < cfg->block_count; id++)
        for (Neighbours to = cfg_neighbours(cfg, id, FORWARD); to.first < to.end; to.first++)
            if (*to.first != NO_BLOCK && cfg_reaches(cfg, id) && cfg_retreats(cfg, id, *to.first))
                latches[*to.first] = latches[*to.first] ? NO_BLOCK : id + 1;
    for (uint32_t id = 0; id < cfg->block_count; id++) {
        uint32_t header = cfg_loop_of(cfg, id);
        if (header == NO_BLOCK || latches[header] == NO_BLOCK || !leaves_loop(cfg, header, id) ||
            !cfg_dominates(cfg, id, latches[header] - 1))
            continue;
        uint32_t most = most_trips(&values->ssa, header, values->conditions[id]);
        if (most && (!trips[header] || most < trips[header]))
            trips[header] = most;
    }
    return trips;
}

void find_induction_variables(Values *values) {
    Ssa *ssa = &values->ssa;
    g_autofree uint32_t *trips = NULL;
    for (SsaValue *node = ssa->list; node < ssa->list + ssa->count; node++) {
        uint32_t step;
        if (node->operation != SSA_LOOP_PHI || !has_step(ssa, node - ssa->list, &step))
            continue;
        trips = trips ? trips : count_trips(values);
        if (trips[node->number])
            *node = (SsaValue){SSA_INDUCTION,
                               trips[node->number],
                               {node->inputs[0], ssa_at(ssa, node->inputs[1])->inputs[1]}};
    }
}
