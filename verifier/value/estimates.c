#include "value/estimates.h"

#include "value/concrete.h"

#include <stdlib.h>
#include <string.h>

/* A loop's phis are widened from one round on, and given up at a later one. */
enum { WIDENING_ROUND = 4, LAST_ROUND = 16 };

/* An unknown with more values than this is no index, and may serve as a base. */
enum { WIDEST_INDEX = 0xffff, LARGEST_ID = 1023 };

/* How many values are kept for single threads, and how many more one question may take. */
enum { MOST_VALUES = 1 << 19 };

/* It has the base of `owner`. */
static inline Estimate estimate_from(Numbers numbers, const Estimate *owner, unsigned depends) {
    return (Estimate){numbers, owner->base, owner->base_zeros, owner->base_ones,
                      range_is_exact(numbers.range) ? 0 : depends};
}

static const Estimate no_base;

static inline Estimate estimate_of(Range range, unsigned depends) {
    return estimate_from(numbers_of(range), &no_base, depends);
}

static inline Numbers without_base(const Estimate *estimate) {
    return estimate->base ? numbers_of(estimate_range(estimate)) : estimate->numbers;
}

static inline bool is_number(const Estimate *estimate) {
    return !estimate->base && range_is_exact(estimate->numbers.range);
}

static inline Estimate join(const Estimate *a, const Estimate *b, unsigned depends) {
    depends |= a->depends | b->depends;
    if (a->base != b->base)
        return estimate_of(range_join(estimate_range(a), estimate_range(b)), depends);
    return estimate_from(numbers_join(a->numbers, b->numbers), a, depends);
}

Range group_id(const WorkGroup *group, unsigned dimension, uint32_t thread) {
    const uint32_t *shape = group->shape;
    if (dimension == WAVE_DIMENSION)
        return thread == ALL_THREADS ? range_between(0, group_waves(group) - 1)
                                     : range_exactly(thread / group->wave);
    if (shape[0] && thread == ALL_THREADS)
        return range_between(0, shape[dimension] - 1);
    if (shape[0]) {
        for (unsigned i = 0; i < dimension; i++)
            thread /= shape[i];
        return range_exactly(thread % shape[dimension]);
    }
    if (dimension >= group->dimensions)
        return range_exactly(0);
    return dimension || thread == ALL_THREADS
               ? range_between(0, MIN(group->threads - 1, LARGEST_ID))
               : range_exactly(thread);
}

static Range lanes_below(Range mask, unsigned half, Range lane) {
    uint32_t least = (((uint64_t)1 << lane.low) - 1) >> half * MASK_BITS;
    uint32_t most = (((uint64_t)1 << lane.high) - 1) >> half * MASK_BITS;
    return range_between(__builtin_popcount(mask.ones & least),
                         __builtin_popcount(~mask.zeros & most));
}

static inline Estimate evaluate_lanes(const SsaValue *node, const Estimate *first,
                                      const Estimate *second, Range lane) {
    unsigned half = lane.low / MASK_BITS, bit = lane.low % MASK_BITS;
    bool picks_half = node->operation == SSA_LANE_BIT && range_is_exact(lane);
    const Estimate *input = picks_half && half ? second : first;
    Range a = estimate_range(input), result = RANGE_ANY;
    if (node->operation == SSA_LANE)
        result = lane;
    else if (node->operation == SSA_LANES_BELOW)
        result = lanes_below(a, node->number, lane);
    else if (node->operation == SSA_LANE_BIT)
        result = picks_half ? range_between(a.ones >> bit & 1, ~a.zeros >> bit & 1)
                            : range_between(0, 1);
    else if (range_is_exact(lane) && range_is_exact(a) && half == node->number)
        return estimate_of(range_with_bits((a.low ^ 1) << bit, a.low << bit), DIVERGENT);
    /* The mask of a test that all threads answer alike is the same in every wave. */
    return estimate_of(result,
                       input->depends |
                           (node->operation == SSA_MASK && !range_is_exact(a) ? 0 : DIVERGENT));
}

G_ALWAYS_INLINE static inline Estimate evaluate_arithmetic(Operator operation, const Estimate *a,
                                                           const Estimate *b) {
    unsigned depends = a->depends | b->depends;
    bool keeps_base =
        (operation == SSA_ADD && !(a->base && b->base)) || (operation == SSA_SUBTRACT && !b->base);
    return estimate_from(operator_apply(operation, keeps_base ? a->numbers : without_base(a),
                                        keeps_base ? b->numbers : without_base(b)),
                         !keeps_base ? &no_base
                         : a->base   ? a
                                     : b,
                         depends);
}

static Estimate evaluate_induction(const Estimate *start, uint32_t step, uint32_t trips) {
    bool falls = step > INT32_MAX;
    Estimate way = estimate_of(
        range_multiply(range_between(0, trips - 1), range_exactly(falls ? -step : step)),
        VARIANT | LOOP_CARRIED);
    return evaluate_arithmetic(falls ? SSA_SUBTRACT : SSA_ADD, start, &way);
}

/* The size of a wave is a power of two. */
static inline uint32_t lane_of(const WorkGroup *group, uint32_t thread) {
    return thread & (group->wave - 1);
}

static inline Column column_of(const Evaluator *evaluator, ValueId id, uint32_t thread) {
    const Knowledge *known = &evaluator->knowledge[id];
    bool is_narrow =
        evaluator->width && known->search == evaluator->search && id != evaluator->answer;
    return !known->column || thread == ALL_THREADS
               ? (Column){&evaluator->overall[id], 0}
               : (Column){known->column, is_narrow ? evaluator->width - 1 : UINT32_MAX};
}

G_ALWAYS_INLINE static inline Estimate evaluate(const Evaluator *evaluator, ValueId id,
                                                const SsaValue *node, const Column *inputs,
                                                uint32_t thread, unsigned round) {
    const WorkGroup *group = &evaluator->group;
    const Estimate *a = column_at(inputs[0], thread), *b = column_at(inputs[1], thread);
    const Estimate *c = column_at(inputs[2], thread);
    switch (node->operation) {
    case SSA_CONSTANT:
        return estimate_of(range_exactly(node->number), 0);
    case SSA_ID:
        return estimate_of(group_id(group, node->number, thread),
                           group->shape[0] || node->number == WAVE_DIMENSION ? DIVERGENT
                           : node->number          ? DIVERGENT | SHAPE_DEPENDENT
                           : group->dimensions > 1 ? DIVERGENT | FOLDED
                                                   : DIVERGENT);
    case SSA_UNKNOWN:
        return estimate_of(RANGE_ANY, DIVERGENT | VARIANT | DATA_DEPENDENT);
    case SSA_ENTRY:
        return estimate_of(RANGE_ANY, node->number >= REGISTER_VECTOR ? DIVERGENT : 0);
    case SSA_ARGUMENT:
    case SSA_LOAD:
    case SSA_OPAQUE:
        return estimate_of(RANGE_ANY, a->depends | b->depends | c->depends);
    case SSA_LOOP_PHI:
        return round ? join(a, b, VARIANT | LOOP_CARRIED) : *a;
    case SSA_PHI:
        return join(a, b, VARIANT);
    case SSA_INDUCTION:
        return evaluate_induction(a, evaluator->ssa->list[node->inputs[1]].number, node->number);
    case SSA_TABLE:
        return estimate_of(
            range_from_table(node->number, estimate_range(a), estimate_range(b), estimate_range(c)),
            a->depends | b->depends | c->depends);
    case SSA_SELECT:
        return is_number(a) ? *(a->numbers.range.low ? b : c) : join(b, c, a->depends);
    case SSA_FIRST_LANE:
        if (thread == ALL_THREADS)
            return *a;
        if (lane_of(group, thread))
            return *column_at(column_of(evaluator, id, thread), thread - 1);
        return b->numbers.range.low ? *a : evaluator->overall[id];
    case SSA_OF_LANE:
        return evaluator->overall[node->inputs[0]];
    case SSA_LANE:
    case SSA_LANE_BIT:
    case SSA_MASK:
    case SSA_LANES_BELOW:
        return evaluate_lanes(node, a, b,
                              thread == ALL_THREADS ? range_between(0, group->wave - 1)
                                                    : range_exactly(lane_of(group, thread)));
    default:
        return evaluate_arithmetic(node->operation, a, b);
    }
}

static inline bool differ(const Estimate *a, const Estimate *b) {
    return memcmp(&a->numbers, &b->numbers, sizeof a->numbers) != 0 || a->base != b->base ||
           a->depends != b->depends;
}

/* Says whether the value of a loop phi grew. */
static bool grow(Estimate *value, Estimate next, unsigned round) {
    if (!round) {
        *value = next;
        return true;
    }
    Estimate old = *value;
    *value = join(&old, &next, VARIANT | LOOP_CARRIED);
    if (round >= WIDENING_ROUND && old.base == value->base)
        value->numbers = numbers_widen(old.numbers, value->numbers);
    if (round >= LAST_ROUND)
        *value = estimate_of(RANGE_ANY,
                             DIVERGENT | VARIANT | SHAPE_DEPENDENT | LOOP_CARRIED | DATA_DEPENDENT);
    return differ(&old, value);
}

static Estimate as_base_if_fixed(Estimate value, ValueId id) {
    if (value.depends || value.base ||
        value.numbers.range.high - value.numbers.range.low <= WIDEST_INDEX)
        return value;
    return (Estimate){numbers_of(range_exactly(BASE_BIAS)), id, value.numbers.range.zeros,
                      value.numbers.range.ones, 0};
}

/* So many threads from `first` on, or the one that stands for ALL_THREADS. */
typedef struct Slice {
    uint32_t first, count;
} Slice;

/* Says whether it may have changed. */
G_ALWAYS_INLINE static inline bool evaluate_slice(Evaluator *evaluator, ValueId id, Slice slice,
                                                  unsigned round) {
    const SsaValue node = evaluator->ssa->list[id];
    const Column own = column_of(evaluator, id, slice.first);
    const Column inputs[] = {column_of(evaluator, node.inputs[0], slice.first),
                             column_of(evaluator, node.inputs[1], slice.first),
                             column_of(evaluator, node.inputs[2], slice.first)};
    bool grew = false;
    for (uint32_t thread = slice.first; thread != slice.first + slice.count; thread++) {
        Estimate next = evaluate(evaluator, id, &node, inputs, thread, round);
        Estimate *value = column_at(own, thread);
        if (node.operation == SSA_LOOP_PHI) {
            grew |= grow(value, next, round);
            continue;
        }
        next = thread == ALL_THREADS ? as_base_if_fixed(next, id) : next;
        grew = grew || !round || differ(value, &next);
        *value = next;
    }
    budget_spend(evaluator->budget, slice.count);
    return grew;
}

/* Whether an input has changed since the value had its turn in the round before. */
static inline bool is_stale(const Evaluator *evaluator, ValueId id, unsigned round) {
    const SsaValue *node = ssa_at(evaluator->ssa, id);
    if (node->operation == SSA_LOOP_PHI && round == 1)
        return true;
    for (unsigned i = 0; i < SSA_INPUTS; i++) {
        const Knowledge *input = &evaluator->knowledge[node->inputs[i]];
        if (input->search == evaluator->search &&
            input->changed_in >= round + (node->inputs[i] < id))
            return true;
    }
    return false;
}

/* The values that are due must be in order. */
G_ALWAYS_INLINE static inline void settle(Evaluator *evaluator, uint32_t count, Slice slice) {
    for (unsigned round = 0, grew = true; grew; round++) {
        grew = false;
        for (const ValueId *id = evaluator->due; id < evaluator->due + count; id++) {
            Knowledge *known = &evaluator->knowledge[*id];
            if ((round && !(known->follows_loop && is_stale(evaluator, *id, round))) ||
                !evaluate_slice(evaluator, *id, slice, round))
                continue;
            known->changed_in = round + 1;
            grew |= ssa_at(evaluator->ssa, *id)->operation == SSA_LOOP_PHI;
        }
    }
}

/* Whether nothing is known of a value in any thread. */
static bool is_top(const Evaluator *evaluator, ValueId id) {
    const Range *range = &evaluator->overall[id].numbers.range;
    return !evaluator->knowledge[id].is_per_thread && !range->low && range->high == UINT32_MAX;
}

/* A wrong `false` costs only precision. */
static bool is_worth_threads(const Evaluator *evaluator, ValueId id) {
    const SsaValue *node = &evaluator->ssa->list[id];
    if (is_concrete(evaluator, id))
        return true;
    bool has_per_thread = false, has_top = false, has_base = false;
    for (unsigned i = 0; i < SSA_INPUTS; i++) {
        has_per_thread |= evaluator->knowledge[node->inputs[i]].is_per_thread;
        has_top |= is_top(evaluator, node->inputs[i]);
        has_base |= evaluator->overall[node->inputs[i]].base != ZERO_VALUE;
    }
    switch (node->operation) {
    case SSA_ID:
    case SSA_LANES_BELOW:
        return true;
    case SSA_OF_LANE:
    case SSA_LOAD:
    case SSA_OPAQUE:
        return false;
    case SSA_MASK:
        return has_per_thread || range_is_exact(evaluator->overall[node->inputs[0]].numbers.range);
    case SSA_LANE_BIT:
        return has_per_thread || !has_top;
    case SSA_EQUAL:
    case SSA_LESS:
    case SSA_LESS_SIGNED:
        return has_per_thread && !has_top && !has_base;
    case SSA_PHI:
    case SSA_LOOP_PHI:
    case SSA_ADD:
    case SSA_SUBTRACT:
    case SSA_XOR:
        return has_per_thread && !has_top;
    default:
        return has_per_thread;
    }
}

/* Most of a kernel's arithmetic involves loaded data, and is not worth repeating for each thread.
 */
static void find_per_thread(Evaluator *evaluator, uint32_t count) {
    bool grew = true;
    for (unsigned round = 0; grew && round < LAST_ROUND; round++) {
        grew = false;
        for (unsigned i = 0; i < count; i++) {
            ValueId id = evaluator->due[i];
            Knowledge *known = &evaluator->knowledge[id];
            if (known->is_per_thread || (round && !known->follows_loop) ||
                !(evaluator->overall[id].depends & DIVERGENT) || !is_worth_threads(evaluator, id))
                continue;
            known->is_per_thread = true;
            grew |= known->follows_loop;
        }
    }
}

static int compare_ids(gconstpointer first, gconstpointer second) {
    ValueId a = *(const ValueId *)first, b = *(const ValueId *)second;
    return (a > b) - (a < b);
}

/* Puts a value's numbers into a column, as the input of one that is not concrete. */
static bool spread(Evaluator *evaluator, ValueId id) {
    const uint32_t *numbers = evaluate_concretely(evaluator, id);
    if (!numbers)
        return false;
    Estimate *column = evaluator->knowledge[id].column = g_new(Estimate, evaluator->group.threads);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread++)
        column[thread] = estimate_of(range_exactly(numbers[thread]), 0);
    g_array_append_val(evaluator->kept, id);
    return true;
}

static bool has_room(const Evaluator *evaluator, size_t columns) {
    return columns * evaluator->group.threads <= MOST_VALUES;
}

/* Once the overall values are known, the only values left to work out are those that vary. */
static inline void add_if_due(Evaluator *evaluator, ValueId id, bool by_thread, uint32_t *count) {
    Knowledge *known = &evaluator->knowledge[id];
    if (known->search == evaluator->search ||
        (by_thread ? !known->is_per_thread || known->column : known->is_estimated) ||
        (by_thread && has_room(evaluator, evaluator->kept->len / 2) && spread(evaluator, id)))
        return;
    known->search = evaluator->search;
    evaluator->due[(*count)++] = id;
}

/* Lists in `due`, in order, some values and those that they are made of, and gives their number.
 * With no roots it lists all. */
static uint32_t gather(Evaluator *evaluator, const ValueId *roots, size_t root_count,
                       bool by_thread) {
    enum { SPARSE = 32 };
    uint32_t count = 0;
    evaluator->search++;
    for (size_t i = 0; i < root_count; i++)
        add_if_due(evaluator, roots ? roots[i] : i, by_thread, &count);
    for (uint32_t next = 0; next < count; next++)
        for (unsigned i = 0; i < SSA_INPUTS; i++)
            add_if_due(evaluator, evaluator->ssa->list[evaluator->due[next]].inputs[i], by_thread,
                       &count);
    ValueId least = UINT32_MAX, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        least = MIN(least, evaluator->due[i]);
        most = MAX(most, evaluator->due[i]);
    }
    if (count && count < (most - least) / SPARSE)
        qsort(evaluator->due, count, sizeof(ValueId), compare_ids);
    else
        for (ValueId id = least, placed = 0; placed < count; id++)
            if (evaluator->knowledge[id].search == evaluator->search)
                evaluator->due[placed++] = id;
    return count;
}

WorkGroup work_group_of(const Function *function) {
    GroupSize size = function_group_size(function);
    return (WorkGroup){size.most ? size.most : MOST_GROUP_THREADS,
                       function->code.wave64 ? 2 * MASK_BITS : MASK_BITS,
                       {size.required[0], size.required[1], size.required[2]},
                       function->code.is_kernel ? MAX(function_launch(function).dimensions, 1)
                                                : G_N_ELEMENTS(size.required)};
}

static void estimate(Evaluator *evaluator, const ValueId *wanted, size_t wanted_count) {
    const Ssa *ssa = evaluator->ssa;
    uint32_t old = evaluator->capacity;
    if (old < ssa->count) {
        uint32_t capacity = evaluator->capacity = ssa->count + ssa->count / 4;
        evaluator->overall = g_renew(Estimate, evaluator->overall, capacity);
        evaluator->knowledge = g_renew(Knowledge, evaluator->knowledge, capacity);
        evaluator->due = g_renew(ValueId, evaluator->due, capacity);
        memset(evaluator->knowledge + old, 0, (capacity - old) * sizeof(Knowledge));
    }
    Knowledge *knowledge = evaluator->knowledge;
    uint32_t count = gather(evaluator, wanted, wanted_count, false);
    for (const ValueId *id = evaluator->due; id < evaluator->due + count; id++) {
        const SsaValue *node = ssa_at(ssa, *id);
        knowledge[*id].is_estimated = true;
        knowledge[*id].follows_loop = node->operation == SSA_LOOP_PHI;
        for (unsigned i = 0; i < SSA_INPUTS; i++)
            knowledge[*id].follows_loop |= knowledge[node->inputs[i]].follows_loop;
    }
    settle(evaluator, count, (Slice){ALL_THREADS, 1});
    for (const ValueId *id = evaluator->due; id < evaluator->due + count; id++)
        knowledge[*id].concrete_bits = find_concrete_bits(evaluator, *id);
    find_per_thread(evaluator, count);
}

Evaluator evaluator_new(const Ssa *ssa, WorkGroup group, Budget *budget, const ValueId *wanted,
                        size_t wanted_count) {
    Evaluator evaluator = {ssa, group, budget, .kept = g_array_new(FALSE, FALSE, sizeof(ValueId)),
                           .slots = g_ptr_array_new_with_free_func(g_free)};
    estimate(&evaluator, wanted, wanted ? wanted_count : ssa->count);
    return evaluator;
}

static void drop_kept(Evaluator *evaluator) {
    for (unsigned i = 0; i < evaluator->kept->len; i++)
        g_clear_pointer(&evaluator->knowledge[g_array_index(evaluator->kept, ValueId, i)].column,
                        g_free);
    g_array_set_size(evaluator->kept, 0);
}

Estimate evaluate_overall(Evaluator *evaluator, ValueId id) {
    if (id >= evaluator->capacity || !evaluator->knowledge[id].is_estimated)
        estimate(evaluator, &id, 1);
    return evaluator->overall[id];
}

void evaluator_limit_memory(Evaluator *evaluator) {
    if (!has_room(evaluator, evaluator->kept->len))
        drop_kept(evaluator);
}

void evaluator_clear(Evaluator *evaluator) {
    drop_kept(evaluator);
    g_free(evaluator->overall);
    g_free(evaluator->knowledge);
    g_array_unref(evaluator->kept);
    g_free(evaluator->due);
    g_ptr_array_unref(evaluator->slots);
}

/* Addresses share most of their steps, so each step is kept for later questions. Where there are
 * too many, they go two threads at a time, and only the answer is kept. */
Column evaluate_threads(Evaluator *evaluator, ValueId wanted) {
    uint32_t count = gather(evaluator, &wanted, 1, true), threads = evaluator->group.threads;
    evaluator->width = has_room(evaluator, count) ? 0 : 2;
    evaluator->answer = wanted;
    uint32_t width = evaluator->width ? evaluator->width : threads;
    for (const ValueId *id = evaluator->due; id < evaluator->due + count; id++) {
        bool is_kept = !evaluator->width || *id == wanted;
        evaluator->knowledge[*id].column = g_new(Estimate, is_kept ? threads : width);
        if (is_kept)
            g_array_append_val(evaluator->kept, *id);
    }
    for (uint32_t first = 0; first < threads; first += width)
        settle(evaluator, count, (Slice){first, MIN(width, threads - first)});
    for (uint32_t i = 0; evaluator->width && i < count; i++)
        if (evaluator->due[i] != wanted)
            g_clear_pointer(&evaluator->knowledge[evaluator->due[i]].column, g_free);
    evaluator->width = 0;
    return column_of(evaluator, wanted, 0);
}
