#include "value/concrete.h"

/* How many numbers are kept, and how many of them are worked out in one step of the budget. */
enum { MOST_NUMBERS = 1 << 21, NUMBERS_PER_STEP = 4 };

/* The slots are a ring, in which a new value takes the place of the oldest. */
typedef struct Computed {
    ValueId owner;
    uint32_t numbers[];
} Computed;

static uint32_t fixed_bits(const Evaluator *evaluator, ValueId id) {
    Range range = estimate_range(&evaluator->overall[id]);
    return range.zeros | range.ones;
}

/* A field may be concrete though the rest of its register is not, as with packed ids. */
static uint32_t computed_bits(const Evaluator *evaluator, ValueId id) {
    const SsaValue *node = ssa_at(evaluator->ssa, id),
                   *count = ssa_at(evaluator->ssa, node->inputs[1]);
    const WorkGroup *group = &evaluator->group;
    const Knowledge *knowledge = evaluator->knowledge;
    uint32_t a = knowledge[node->inputs[0]].concrete_bits;
    uint32_t all =
        a & knowledge[node->inputs[1]].concrete_bits & knowledge[node->inputs[2]].concrete_bits;
    uint32_t whole = all == UINT32_MAX ? all : 0;
    switch (node->operation) {
    case SSA_ID:
        return range_is_exact(group_id(group, node->number, 0)) ? UINT32_MAX : 0;
    case SSA_LANE:
        return UINT32_MAX;
    case SSA_AND:
    case SSA_OR:
    case SSA_XOR:
    case SSA_TABLE:
        return all;
    case SSA_ADD:
    case SSA_SUBTRACT:
    case SSA_MULTIPLY:
        return range_low_mask(range_low_run(all));
    case SSA_SHIFT_LEFT:
    case SSA_SHIFT_RIGHT:
        return count->operation == SSA_CONSTANT ? ~operator_fold(node->operation, ~a, count->number)
                                                : whole;
    case SSA_MASK:
    case SSA_OF_LANE: /* these look at other lanes, which must all be threads */
        return group->threads % group->wave ? 0 : whole;
    default:
        return node->operation >= SSA_SELECT ? whole : 0;
    }
}

uint32_t find_concrete_bits(const Evaluator *evaluator, ValueId id) {
    return fixed_bits(evaluator, id) | computed_bits(evaluator, id);
}

static const uint32_t *kept_numbers(const Evaluator *evaluator, ValueId id) {
    uint32_t place = evaluator->knowledge[id].slot;
    const Computed *slot = place < evaluator->slots->len ? evaluator->slots->pdata[place] : NULL;
    return slot && slot->owner == id ? slot->numbers : NULL;
}

static void keep(Evaluator *evaluator, ValueId id, const uint32_t *numbers) {
    uint32_t threads = evaluator->group.threads;
    uint32_t place = evaluator->next_slot++ % (MOST_NUMBERS / MAX(threads, MASK_BITS));
    if (place == evaluator->slots->len)
        g_ptr_array_add(evaluator->slots, g_malloc(sizeof(Computed) + threads * sizeof *numbers));
    Computed *slot = evaluator->slots->pdata[place];
    Range fixed = estimate_range(&evaluator->overall[id]);
    for (uint32_t thread = 0; thread < threads; thread++)
        slot->numbers[thread] = (numbers[thread] & ~fixed.zeros) | fixed.ones;
    slot->owner = id;
    evaluator->knowledge[id].slot = place;
}

/* The operations that look across the `count` lanes of one wave. */
static void compute_wave(const SsaValue *node, const uint32_t *a, const uint32_t *b, uint32_t count,
                         uint32_t *restrict results) {
    uint32_t first = 0, shared = 0, half = node->number * MASK_BITS;
    switch (node->operation) {
    case SSA_LANE_BIT:
        for (uint32_t lane = 0; lane < MIN(count, MASK_BITS); lane++)
            results[lane] = a[lane] >> lane & 1;
        for (uint32_t lane = MASK_BITS; lane < count; lane++)
            results[lane] = b[lane] >> (lane - MASK_BITS) & 1;
        return;
    case SSA_MASK:
        for (uint32_t lane = MIN(count, half + MASK_BITS); lane-- > half;)
            shared = shared << 1 | (a[lane] & 1);
        break;
    case SSA_FIRST_LANE:
        while (first < count && !b[first])
            first++;
        shared = a[first < count ? first : 0];
        break;
    default:
        for (uint32_t lane = 0; lane < count; lane++)
            results[lane] =
                node->operation == SSA_LANE ? lane
                : node->operation == SSA_OF_LANE
                    ? a[b[lane] & (count - 1)]
                    : (uint32_t)__builtin_popcount(a[lane] & (((uint64_t)1 << lane) - 1) >> half);
        return;
    }
    for (uint32_t lane = 0; lane < count; lane++)
        results[lane] = shared;
}

/* Along X, ids count up within each row. */
static void count_ids(const WorkGroup *group, unsigned dimension, uint32_t *results) {
    uint32_t row = dimension == WAVE_DIMENSION ? group->wave
                   : group->shape[0]           ? group->shape[0]
                                               : group->threads;
    for (uint32_t first = 0; first < group->threads; first += row) {
        uint32_t id = group_id(group, dimension, first).low;
        for (uint32_t i = 0, count = MIN(row, group->threads - first); i < count; i++)
            results[first + i] = dimension ? id : i;
    }
}

/* With the operation known as it is compiled, the loop takes several threads at a time. */
#define FOLD_ALL(operation)                                                                        \
    case operation:                                                                                \
        for (uint32_t thread = 0; thread < group->threads; thread++)                               \
            results[thread] = operator_fold(operation, a[thread], b[thread]);                      \
        return

static void compute(const WorkGroup *group, const SsaValue *node, const uint32_t **inputs,
                    bool has_constant, uint32_t *restrict results) {
    const uint32_t *a = inputs[0], *b = inputs[1], *c = inputs[2];
    if (has_constant && (node->operation == SSA_SHIFT_LEFT || node->operation == SSA_SHIFT_RIGHT)) {
        unsigned by = b[0] & SHIFT_COUNT_MASK; /* one count for all is far quicker */
        for (uint32_t thread = 0; thread < group->threads; thread++)
            results[thread] = node->operation == SSA_SHIFT_LEFT ? a[thread] << by : a[thread] >> by;
        return;
    }
    switch (node->operation) {
        FOLD_ALL(SSA_ADD);
        FOLD_ALL(SSA_MULTIPLY);
        FOLD_ALL(SSA_SHIFT_LEFT);
        FOLD_ALL(SSA_SHIFT_RIGHT);
        FOLD_ALL(SSA_AND);
        FOLD_ALL(SSA_OR);
        FOLD_ALL(SSA_XOR);
        FOLD_ALL(SSA_SUBTRACT);
        FOLD_ALL(SSA_EQUAL);
        FOLD_ALL(SSA_LESS);
        FOLD_ALL(SSA_LESS_SIGNED);
    case SSA_SELECT:
        for (uint32_t thread = 0; thread < group->threads; thread++) {
            uint32_t then = b[thread], otherwise = c[thread];
            results[thread] = a[thread] ? then : otherwise;
        }
        return;
    default:
        break;
    }
    if (node->operation == SSA_ID) {
        count_ids(group, node->number, results);
        return;
    }
    bool is_lanewise = node->operation >= SSA_ADD || node->operation == SSA_TABLE;
    for (uint32_t thread = 0; thread < group->threads; thread += is_lanewise ? 1 : group->wave)
        if (node->operation >= SSA_ADD)
            results[thread] = operator_fold(node->operation, a[thread], b[thread]);
        else if (node->operation == SSA_TABLE)
            results[thread] = range_from_table(node->number, range_exactly(a[thread]),
                                               range_exactly(b[thread]), range_exactly(c[thread]))
                                  .low;
        else
            compute_wave(node, a + thread, b + thread, MIN(group->wave, group->threads - thread),
                         results + thread);
}

const uint32_t *evaluate_concretely(Evaluator *evaluator, ValueId id) {
    if (!is_concrete(evaluator, id) || kept_numbers(evaluator, id))
        return is_concrete(evaluator, id) ? kept_numbers(evaluator, id) : NULL;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(ValueId));
    uint32_t results[MOST_GROUP_THREADS];
    for (ValueId next = id; !kept_numbers(evaluator, id);) {
        const SsaValue *node = ssa_at(evaluator->ssa, next);
        bool needs_inputs = computed_bits(evaluator, next) & ~fixed_bits(evaluator, next);
        const uint32_t *inputs[SSA_INPUTS];
        unsigned ready = 0;
        while (needs_inputs && ready < SSA_INPUTS &&
               (inputs[ready] = kept_numbers(evaluator, node->inputs[ready])))
            ready++;
        if (needs_inputs && ready < SSA_INPUTS) {
            g_array_append_val(stack, next);
            next = node->inputs[ready];
            continue;
        }
        if (!budget_spend(evaluator->budget, evaluator->group.threads / NUMBERS_PER_STEP + 1))
            return NULL;
        if (needs_inputs)
            compute(&evaluator->group, node, inputs,
                    ssa_at(evaluator->ssa, node->inputs[1])->operation == SSA_CONSTANT, results);
        else
            memset(results, 0, evaluator->group.threads * sizeof *results);
        keep(evaluator, next, results);
        if (stack->len) {
            next = g_array_index(stack, ValueId, stack->len - 1);
            g_array_set_size(stack, stack->len - 1);
        }
    }
    return kept_numbers(evaluator, id);
}
