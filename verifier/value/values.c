#include "value/values.h"

#include <stdlib.h>
#include <string.h>

/* A loop's terms are widened from one round on, and given up at a later one. */
enum { WIDENING_ROUND = 4, LAST_ROUND = 16 };

/* An unknown with more values than this is no index, and may serve as a base. Offsets from a base
 * start at BIAS, so that negative ones stay in order. */
enum { WIDEST_INDEX = 0xffff, BIAS = 1 << 23, LARGEST_ID = 1023 };

/* How many values are kept for single threads, and how many more one question may take. */
enum { MOST_VALUES = 1 << 19 };

#define ALL_THREADS UINT32_MAX

static inline Value value_of(Range range, unsigned depends) {
    return (Value){range, ZERO_TERM, range_is_exact(range) ? 0 : depends};
}

static Range absolute(const Value *value) {
    return value->base ? RANGE_ANY : value->range;
}

static inline Value either(const Value *a, const Value *b, unsigned depends) {
    depends |= a->depends | b->depends;
    if (a->base != b->base)
        return value_of(RANGE_ANY, depends);
    Value result = value_of(range_join(a->range, b->range), depends);
    result.base = a->base;
    return result;
}

static Range id_range(const Group *group, unsigned dimension, uint32_t thread) {
    const uint32_t *shape = group->shape;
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

static inline Value evaluate_lanes(const Term *term, const Value *first, const Value *second,
                                   Range lane) {
    unsigned half = lane.low / MASK_BITS, bit = lane.low % MASK_BITS;
    bool picks_half = term->operation == TERM_LANE_BIT && range_is_exact(lane);
    const Value *input = picks_half && half ? second : first;
    Range a = absolute(input), result = RANGE_ANY;
    if (term->operation == TERM_LANE)
        result = lane;
    else if (term->operation == TERM_LANES_BELOW)
        result = lanes_below(a, term->number, lane);
    else if (term->operation == TERM_LANE_BIT)
        result = picks_half ? range_between(a.ones >> bit & 1, ~a.zeros >> bit & 1)
                            : range_between(0, 1);
    else if (range_is_exact(lane) && range_is_exact(a) && half == term->number)
        return value_of(range_with_bits((a.low ^ 1) << bit, a.low << bit), ON_THREAD);
    return value_of(result, input->depends | ON_THREAD);
}

G_ALWAYS_INLINE static inline Value evaluate_arithmetic(Operator operation, const Value *a,
                                                        const Value *b) {
    unsigned depends = a->depends | b->depends;
    bool keeps_base = (operation == TERM_ADD && !(a->base && b->base)) ||
                      (operation == TERM_SUBTRACT && !b->base);
    Value result = value_of(operator_apply(operation, keeps_base ? a->range : absolute(a),
                                           keeps_base ? b->range : absolute(b)),
                            depends);
    result.base = keeps_base ? a->base | b->base : ZERO_TERM;
    return result;
}

static Value evaluate_counted(const Value *start, uint32_t step, uint32_t trips) {
    bool falls = step > INT32_MAX;
    Value way =
        value_of(range_multiply(range_between(0, trips - 1), range_exactly(falls ? -step : step)),
                 ON_ITERATION);
    return evaluate_arithmetic(falls ? TERM_SUBTRACT : TERM_ADD, start, &way);
}

/* The size of a wave is a power of two. */
static inline uint32_t lane_of(const Group *group, uint32_t thread) {
    return thread & (group->wave - 1);
}

G_ALWAYS_INLINE static inline Value evaluate(const Evaluator *evaluator, TermId id,
                                             const Term *term, const Column *inputs,
                                             uint32_t thread, unsigned round) {
    const Group *group = &evaluator->group;
    const Value *a = column_at(inputs[0], thread), *b = column_at(inputs[1], thread);
    const Value *c = column_at(inputs[2], thread);
    switch (term->operation) {
    case TERM_CONSTANT:
        return value_of(range_exactly(term->number), 0);
    case TERM_ID:
        return value_of(id_range(group, term->number, thread),
                        term->number && !group->shape[0] ? ON_THREAD | ON_SHAPE : ON_THREAD);
    case TERM_UNKNOWN:
        return value_of(RANGE_ANY, ON_THREAD | ON_ITERATION);
    case TERM_ARGUMENT:
    case TERM_OPAQUE:
        return value_of(RANGE_ANY, a->depends | b->depends | c->depends);
    case TERM_LOOP:
        return round ? either(a, b, ON_ITERATION) : *a;
    case TERM_EITHER:
        return either(a, b, ON_ITERATION);
    case TERM_COUNTED:
        return evaluate_counted(a, evaluator->terms->list[term->inputs[1]].number, term->number);
    case TERM_TABLE:
        return value_of(range_from_table(term->number, absolute(a), absolute(b), absolute(c)),
                        a->depends | b->depends | c->depends);
    case TERM_SELECT:
        return !a->base && range_is_exact(a->range) ? *(a->range.low ? b : c)
                                                    : either(b, c, a->depends);
    case TERM_FIRST_LANE:
        if (thread == ALL_THREADS)
            return *a;
        if (lane_of(group, thread))
            return *column_at(evaluator->columns[id], thread - 1);
        return b->range.low ? *a : evaluator->overall[id];
    case TERM_LANE:
    case TERM_LANE_BIT:
    case TERM_MASK:
    case TERM_LANES_BELOW:
        return evaluate_lanes(term, a, b,
                              thread == ALL_THREADS ? range_between(0, group->wave - 1)
                                                    : range_exactly(lane_of(group, thread)));
    default:
        return evaluate_arithmetic(term->operation, a, b);
    }
}

/* Says whether the value of a loop term grew. */
static bool grow(Value *value, Value next, unsigned round) {
    if (!round) {
        *value = next;
        return true;
    }
    Value old = *value;
    *value = either(&old, &next, ON_ITERATION);
    if (round >= WIDENING_ROUND && old.base == value->base)
        value->range = range_widen(old.range, value->range);
    if (round >= LAST_ROUND)
        *value = value_of(RANGE_ANY, ON_THREAD | ON_ITERATION | ON_SHAPE);
    return memcmp(&old.range, &value->range, sizeof old.range) != 0 || old.base != value->base ||
           old.depends != value->depends;
}

static Value as_base_if_fixed(Value value, TermId id) {
    if (value.depends || value.base || value.range.high - value.range.low <= WIDEST_INDEX)
        return value;
    return (Value){range_exactly(BIAS), id, 0};
}

/* So many threads from `first` on, or the one that stands for ALL_THREADS. */
typedef struct Slice {
    uint32_t first, count;
} Slice;

/* Says whether it is a loop term that grew. */
static bool evaluate_slice(Evaluator *evaluator, TermId id, Slice slice, unsigned round) {
    const Term term = evaluator->terms->list[id];
    const Column *columns = evaluator->columns, own = columns[id];
    const Column inputs[] = {columns[term.inputs[0]], columns[term.inputs[1]],
                             columns[term.inputs[2]]};
    bool grew = false;
    for (uint32_t thread = slice.first; thread != slice.first + slice.count; thread++) {
        Value next = evaluate(evaluator, id, &term, inputs, thread, round);
        if (term.operation == TERM_LOOP)
            grew |= grow(column_at(own, thread), next, round);
        else
            *column_at(own, thread) = thread == ALL_THREADS ? as_base_if_fixed(next, id) : next;
    }
    evaluator->work += slice.count;
    return grew;
}

/* The terms that are due must be in order. Later rounds start at the first loop term. */
static void settle(Evaluator *evaluator, uint32_t count, Slice slice) {
    const Term *terms = evaluator->terms->list;
    const TermId *list = evaluator->due;
    uint32_t start = 0;
    while (start < count && terms[list[start]].operation != TERM_LOOP)
        start++;
    for (unsigned round = 0, grew = true; grew; round++) {
        grew = false;
        for (uint32_t i = round ? start : 0; i < count; i++)
            grew |= evaluate_slice(evaluator, list[i], slice, round);
    }
}

bool evaluator_is_blind(const Evaluator *evaluator, TermId term) {
    const Range *range = &evaluator->overall[term].range;
    return !evaluator->is_sharper[term] && !range->low && range->high == UINT32_MAX;
}

/* A wrong `false` costs only precision. */
static bool can_be_sharper(const Evaluator *evaluator, TermId id) {
    const Term *term = &evaluator->terms->list[id];
    bool has_sharper = false, has_blind = false, has_base = false;
    for (unsigned i = 0; i < TERM_INPUTS; i++) {
        has_sharper |= evaluator->is_sharper[term->inputs[i]];
        has_blind |= evaluator_is_blind(evaluator, term->inputs[i]);
        has_base |= evaluator->overall[term->inputs[i]].base != ZERO_TERM;
    }
    switch (term->operation) {
    case TERM_ID:
    case TERM_LANE:
    case TERM_LANES_BELOW:
        return true;
    case TERM_OPAQUE:
        return false;
    case TERM_MASK:
        return has_sharper || range_is_exact(evaluator->overall[term->inputs[0]].range);
    case TERM_LANE_BIT:
        return has_sharper || !has_blind;
    case TERM_EQUAL:
    case TERM_LESS:
        return has_sharper && !has_blind && !has_base;
    case TERM_EITHER:
    case TERM_LOOP:
    case TERM_ADD:
    case TERM_SUBTRACT:
    case TERM_XOR:
        return has_sharper && !has_blind;
    default:
        return has_sharper;
    }
}

/* Most of a kernel's arithmetic involves loaded data, and is not worth repeating for each thread.
 */
static void find_sharper(Evaluator *evaluator, uint32_t count) {
    bool grew = true;
    for (unsigned round = 0; grew && round < LAST_ROUND; round++) {
        grew = false;
        for (unsigned i = 0; i < count; i++) {
            TermId id = evaluator->due[i];
            if (!evaluator->is_sharper[id] && evaluator->overall[id].depends & ON_THREAD &&
                can_be_sharper(evaluator, id))
                grew = evaluator->is_sharper[id] = true;
        }
    }
}

static int compare_ids(gconstpointer first, gconstpointer second) {
    TermId a = *(const TermId *)first, b = *(const TermId *)second;
    return (a > b) - (a < b);
}

/* Once the overall values are known, the only terms left to work out are those that vary. */
static inline void add_if_due(Evaluator *evaluator, TermId id, bool by_thread, uint32_t *count) {
    if (evaluator->seen[id] == evaluator->search ||
        (by_thread && (!evaluator->is_sharper[id] || evaluator->columns[id].mask)))
        return;
    evaluator->seen[id] = evaluator->search;
    evaluator->due[(*count)++] = id;
}

/* Lists in `due` some terms and those that they are made of, and gives their number. */
static uint32_t gather(Evaluator *evaluator, const TermId *roots, size_t root_count,
                       bool by_thread) {
    uint32_t count = 0;
    evaluator->search++;
    for (size_t i = 0; i < root_count; i++)
        add_if_due(evaluator, roots[i], by_thread, &count);
    for (uint32_t next = 0; next < count; next++)
        for (unsigned i = 0; i < TERM_INPUTS; i++)
            add_if_due(evaluator, evaluator->terms->list[evaluator->due[next]].inputs[i], by_thread,
                       &count);
    return count;
}

static Column overall_column(const Evaluator *evaluator, TermId id) {
    return (Column){&evaluator->overall[id], 0};
}

Evaluator evaluator_new(const Terms *terms, Group group, const GArray *wanted) {
    Evaluator evaluator = {terms,
                           group,
                           .overall = g_new(Value, terms->count),
                           .is_sharper = g_new0(bool, terms->count),
                           .columns = g_new(Column, terms->count),
                           .kept = g_array_new(FALSE, FALSE, sizeof(TermId)),
                           .due = g_new(TermId, terms->count),
                           .seen = g_new0(uint32_t, terms->count)};
    uint32_t count = gather(&evaluator, (const TermId *)(void *)wanted->data, wanted->len, false);
    for (TermId id = 0, placed = 0; placed < count; id++)
        if (evaluator.seen[id]) {
            evaluator.due[placed++] = id;
            evaluator.columns[id] = overall_column(&evaluator, id);
        }
    settle(&evaluator, count, (Slice){ALL_THREADS, 1});
    find_sharper(&evaluator, count);
    return evaluator;
}

static void drop_column(Evaluator *evaluator, TermId id) {
    g_free(evaluator->columns[id].values);
    evaluator->columns[id] = overall_column(evaluator, id);
}

static void drop_kept(Evaluator *evaluator) {
    for (unsigned i = 0; i < evaluator->kept->len; i++)
        drop_column(evaluator, g_array_index(evaluator->kept, TermId, i));
    g_array_set_size(evaluator->kept, 0);
}

void evaluator_limit_memory(Evaluator *evaluator) {
    if ((size_t)evaluator->kept->len * evaluator->group.threads > MOST_VALUES)
        drop_kept(evaluator);
}

void evaluator_clear(Evaluator *evaluator) {
    drop_kept(evaluator);
    g_free(evaluator->overall);
    g_free(evaluator->is_sharper);
    g_free(evaluator->columns);
    g_array_unref(evaluator->kept);
    g_free(evaluator->due);
    g_free(evaluator->seen);
}

/* Addresses share most of their steps, so each step is kept for later questions. Where there are
 * too many, they go two threads at a time, and only the answer is kept. */
Column evaluate_threads(Evaluator *evaluator, TermId term) {
    uint32_t count = gather(evaluator, &term, 1, true), threads = evaluator->group.threads;
    bool keeps_steps = (size_t)count * threads <= MOST_VALUES;
    uint32_t width = keeps_steps ? threads : 2;
    qsort(evaluator->due, count, sizeof(TermId), compare_ids);
    for (const TermId *id = evaluator->due; id < evaluator->due + count; id++) {
        bool is_kept = keeps_steps || *id == term;
        evaluator->columns[*id] = is_kept ? (Column){g_new(Value, threads), UINT32_MAX}
                                          : (Column){g_new(Value, width), width - 1};
        if (is_kept)
            g_array_append_val(evaluator->kept, *id);
    }
    for (uint32_t first = 0; first < threads; first += width)
        settle(evaluator, count, (Slice){first, MIN(width, threads - first)});
    for (uint32_t i = 0; !keeps_steps && i < count; i++)
        if (evaluator->due[i] != term)
            drop_column(evaluator, evaluator->due[i]);
    return evaluator->columns[term];
}
