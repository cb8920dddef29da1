/* Conditional constant propagation for each test, which evaluates the value graph on demand. Every
 * lane gets the same inputs, so a lane mask is all ones or zero. */
#include "match/coverage.h"

#include "flow/solver.h"

enum { MOST_DEPTH = 256 };

/* A number of 32 bits, or this. */
typedef int64_t Sample;
enum { VARYING = -1 };

/* The edges by which a test may enter a block, numbered from the last in the order. */
typedef struct WaysIn {
    uint32_t first, last;
} WaysIn;

typedef struct Tester {
    const Values *values;
    const Routine *routine;
    Solver *solver;
    unsigned test;
    struct Known {
        uint32_t number;
        uint8_t until_test; /* 1 + the test that it was worked out for */
        bool varies;
    } * known;                    /* by value */
    uint32_t (*ways)[EDGE_COUNT]; /* by block: each edge's number as a way into its target */
    EdgeCondition *taken_if;      /* by block */
    ValueId *active;              /* by instruction: of an access; else ONE_VALUE */
    TestSet *tests;
    bool is_lost;
} Tester;

static Sample evaluate(Tester *tester, ValueId id, unsigned depth);

static Sample input_at(const Tester *tester, bool is_in_register, uint32_t place) {
    for (unsigned i = 0; i < tester->routine->inputs->len; i++) {
        const TestInput *input = &g_array_index(tester->routine->inputs, TestInput, i);
        if (input->is_in_register == is_in_register && input->place == place)
            return input->values[tester->test];
    }
    return VARYING;
}

/* A join is a chain of phis: the second input of the outermost comes by the last edge. */
static Sample evaluate_phi(Tester *tester, const SsaValue *phi, unsigned depth) {
    const WaysIn *ways = solver_state(tester->solver, phi->number);
    Sample joined = VARYING;
    for (uint32_t way = 0, block = phi->number; ways; way++) {
        const SsaValue *rest = ssa_at(&tester->values->ssa, phi->inputs[0]);
        if (way >= ways->first) {
            Sample sample = evaluate(tester, phi->inputs[1], depth);
            joined = way == ways->first || sample == joined ? sample : VARYING;
        }
        if (way == ways->last)
            break;
        if (rest->operation != SSA_PHI || rest->number != block) {
            Sample sample = evaluate(tester, phi->inputs[0], depth);
            return way < ways->first || sample == joined ? sample : VARYING;
        }
        phi = rest;
    }
    return joined;
}

static Sample evaluate_binary(Tester *tester, const SsaValue *node, unsigned depth) {
    bool is_logic = node->operation == SSA_AND || node->operation == SSA_OR;
    Sample absorbing = node->operation == SSA_AND ? 0 : UINT32_MAX;
    Sample a = evaluate(tester, node->inputs[0], depth);
    if (is_logic ? a == absorbing : a == VARYING)
        return a;
    Sample b = evaluate(tester, node->inputs[1], depth);
    if (is_logic && b == absorbing)
        return b;
    return a == VARYING || b == VARYING ? VARYING : (Sample)operator_fold(node->operation, a, b);
}

static Sample evaluate_node(Tester *tester, const SsaValue *node, unsigned depth) {
    const Code *code = tester->values->cfg->code;
    Sample first;
    switch (node->operation) {
    case SSA_ID:
        return !code->is_kernel        ? VARYING
               : !node->number         ? input_at(tester, true, 0)
               : code->isa->packed_ids ? 0
                                       : VARYING;
    case SSA_ENTRY:
        return code->is_kernel ? VARYING : input_at(tester, true, node->number - REGISTER_VECTOR);
    case SSA_ARGUMENT:
        return input_at(tester, false, node->number);
    case SSA_PHI:
        return evaluate_phi(tester, node, depth);
    case SSA_SELECT:
        first = evaluate(tester, node->inputs[0], depth);
        return first == VARYING ? VARYING : evaluate(tester, node->inputs[first ? 1 : 2], depth);
    case SSA_FIRST_LANE:
        return evaluate(tester, node->inputs[0], depth);
    case SSA_MASK:
    case SSA_LANE_BIT:
        first = evaluate(tester, node->inputs[0], depth);
        return first == VARYING              ? VARYING
               : node->operation == SSA_MASK ? (Sample)(first ? UINT32_MAX : 0)
                                             : first & 1;
    default:
        return node->operation >= SSA_ADD ? evaluate_binary(tester, node, depth) : VARYING;
    }
}

static Sample evaluate(Tester *tester, ValueId id, unsigned depth) {
    const SsaValue *node = ssa_at(&tester->values->ssa, id);
    struct Known *known = &tester->known[id];
    if (node->operation == SSA_CONSTANT)
        return node->number;
    if (known->until_test <= tester->test) {
        Sample sample = depth < MOST_DEPTH ? evaluate_node(tester, node, depth + 1) : VARYING;
        *known = (struct Known){sample, tester->test + 1, sample == VARYING};
    }
    return known->varies ? VARYING : (Sample)known->number;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    Tester *tester = context;
    TestSet bit = (TestSet)1 << tester->test;
    (void)state, (void)settled;
    for (uint32_t i = block->first; i < block->end; i++)
        if (tester->active[i] == ONE_VALUE || evaluate(tester, tester->active[i], 0))
            tester->tests[i] |= bit;
}

/* What changes round a loop is never known, so an edge back brings nothing new, unless it is the
 * only way into its cycle. */
static bool edge_transfer(void *context, void *state, uint32_t from, Edge edge) {
    Tester *tester = context;
    const Cfg *cfg = tester->values->cfg;
    const EdgeCondition *taken_if = &tester->taken_if[from];
    Sample tested =
        taken_if->tested.count ? evaluate(tester, tester->values->conditions[from], 0) : VARYING;
    if (tested != VARYING && (taken_if->is_set == (tested != 0)) != (edge == EDGE_TAKEN))
        return false;
    uint32_t to = cfg->blocks[from].successors[edge];
    *(WaysIn *)state = (WaysIn){tester->ways[from][edge], tester->ways[from][edge]};
    tester->is_lost |= cfg_retreats(cfg, from, to) && !solver_state(tester->solver, to);
    return !cfg_retreats(cfg, from, to);
}

/* The edges come in the order, so from the highest number down. */
static bool join(void *context, void *state, const void *incoming) {
    (void)context;
    ((WaysIn *)state)->first = ((const WaysIn *)incoming)->first;
    return true;
}

static void prepare(Tester *tester) {
    const Cfg *cfg = tester->values->cfg;
    g_autofree uint32_t *way_count = g_new0(uint32_t, cfg->block_count);
    for (uint32_t at = cfg->reachable_count; at--;) {
        uint32_t id = cfg->order[at];
        const Block *block = &cfg->blocks[id];
        tester->taken_if[id] = cfg_edge_condition(cfg, id, EDGE_TAKEN);
        for (Edge edge = EDGE_COUNT; edge--;) {
            uint32_t to = block->successors[edge];
            if (to != NO_BLOCK && !cfg_retreats(cfg, id, to))
                tester->ways[id][edge] = way_count[to]++;
        }
        for (Site site = {id, block->first}; site.index < block->end; site.index++)
            tester->active[site.index] =
                is_access(class_at(cfg->code, site.index))
                    ? values_register(tester->values, site, REGISTER_ACTIVE)
                    : ONE_VALUE;
    }
}

TestSet *coverage_of_code(const Values *values, const Routine *routine) {
    static const Analysis analysis = {sizeof(WaysIn), transfer, join, edge_transfer,
                                      .direction = FORWARD};
    const Cfg *cfg = values->cfg;
    if (routine->test_count < 2)
        return NULL;
    g_autofree struct Known *known = g_new0(struct Known, values->ssa.count);
    g_autofree void *ways = g_new(uint32_t, (size_t)EDGE_COUNT * cfg->block_count);
    g_autofree EdgeCondition *taken_if = g_new(EdgeCondition, cfg->block_count);
    g_autofree ValueId *active = g_new(ValueId, cfg->code->count);
    g_autofree TestSet *tests = g_new0(TestSet, cfg->code->count);
    Tester tester = {values, routine, NULL, 0, known, ways, taken_if, active, tests, false};
    g_autoptr(Solver) solver = tester.solver = solver_new(cfg, &analysis, &tester);
    prepare(&tester);
    for (; tester.test < routine->test_count; tester.test++) {
        solver_seed(solver, 0, &(WaysIn){0});
        solver_run(solver, NULL);
        solver_reset(solver);
    }
    return tester.is_lost ? NULL : g_steal_pointer(&tests);
}
