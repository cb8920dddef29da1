#include "value/induction.h"

#include "flow/dominators.h"
#include "flow/loops.h"

enum { MOST_DEPTH = 8 };

/* Whether a loop phi comes round with a constant added. Sums of constants are already folded. */
static bool has_step(const Ssa *ssa, ValueId phi, uint32_t *step) {
    return ssa_base(ssa, ssa_at(ssa, phi)->inputs[1], step) == phi && *step;
}

/* Says whether a value is made only of constants and of the recurrences of one loop. */
static bool number_in_trip(const Ssa *ssa, uint32_t header, ValueId id, uint32_t trip,
                           unsigned depth, uint32_t *number) {
    const SsaValue *node = ssa_at(ssa, id);
    uint32_t a, b;
    *number = node->number;
    if (node->operation == SSA_CONSTANT)
        return true;
    if (!depth-- || !number_in_trip(ssa, header, node->inputs[0], trip, depth, &a))
        return false;
    if (node->operation == SSA_SELECT)
        return number_in_trip(ssa, header, node->inputs[a ? 1 : 2], trip, depth, number);
    if (node->operation == SSA_LOOP_PHI && node->number == header && has_step(ssa, id, &b))
        *number = a + trip * b;
    else if (node->operation >= SSA_ADD &&
             number_in_trip(ssa, header, node->inputs[1], trip, depth, &b))
        *number = operator_fold(node->operation, a, b);
    else
        return false;
    return true;
}

/* The first trip in which a comparison differs from that in trip 0, if its two sides are linear and
 * do not wrap. Each side is given for trips 0 and 1. */
static uint32_t first_change(Operator operation, const uint32_t *a, const uint32_t *b) {
    int64_t gap = operation == SSA_LESS          ? (int64_t)b[0] - a[0]
                  : operation == SSA_LESS_SIGNED ? (int64_t)(int32_t)b[0] - (int32_t)a[0]
                                                 : (int32_t)(b[0] - a[0]);
    int64_t closing = (int32_t)(a[1] - a[0] - (b[1] - b[0]));
    if (!closing || (gap && (gap < 0) != (closing < 0)))
        return 0;
    return gap > 0 ? (gap + closing - 1) / closing
                   : gap / closing + (operation != SSA_EQUAL || !gap);
}

/* Whichever way the branch reads its condition, the loop has ended once that has changed. The
 * innermost comparison says when to look. Gives 0 where it is not seen to. */
static uint32_t most_trips(const Ssa *ssa, uint32_t header, ValueId condition) {
    const SsaValue *node = ssa_at(ssa, condition), *test = NULL;
    for (unsigned depth = 0; depth < MOST_DEPTH && node->operation != SSA_LOOP_PHI; depth++) {
        test = node->operation >= SSA_EQUAL ? node : test;
        node = ssa_at(ssa, node->inputs[ssa_at(ssa, node->inputs[0])->operation == SSA_CONSTANT]);
    }
    uint32_t sides[2][2], first, last;
    for (unsigned i = 0; i < 4; i++)
        if (!test || !number_in_trip(ssa, header, test->inputs[i / 2], i % 2, MOST_DEPTH,
                                     &sides[i / 2][i % 2]))
            return 0;
    uint32_t trip = first_change(test->operation, sides[0], sides[1]);
    bool changes = number_in_trip(ssa, header, condition, 0, MOST_DEPTH, &first) &&
                   number_in_trip(ssa, header, condition, trip, MOST_DEPTH, &last) &&
                   !first != !last;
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
    for (ValueId id = 0; id < ssa->count; id++) {
        SsaValue phi = ssa->list[id];
        uint32_t step;
        if (phi.operation != SSA_LOOP_PHI || !has_step(ssa, id, &step))
            continue;
        trips = trips ? trips : count_trips(values);
        if (!trips[phi.number])
            continue;
        ValueId header = ssa_constant(ssa, phi.number);
        ssa->list[id] = (SsaValue){SSA_INDUCTION,
                                   trips[phi.number],
                                   {phi.inputs[0], ssa_at(ssa, phi.inputs[1])->inputs[1], header}};
    }
}
