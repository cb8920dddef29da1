#include "lds/values.h"

#include <string.h>

/* A loop's terms are widened from one round on, and given up at a later one. */
enum { WIDENING_ROUND = 4, LAST_ROUND = 16 };

/* An unknown with more values than this is no index, and may serve as a base. Offsets from a base
 * start at BIAS, so that negative ones stay in order. */
enum { WIDEST_INDEX = 0xffff, BIAS = 1 << 23, LARGEST_ID = 1023 };

#define ALL_THREADS UINT32_MAX

static Value value_of(Range range, unsigned depends) {
    return (Value){range, ZERO_TERM, range_is_exact(range) ? 0 : depends, true};
}

static Range absolute(const Value *value) {
    return value->base ? RANGE_ANY : value->range;
}

static Value either(const Value *a, const Value *b, unsigned depends) {
    if (!a->is_set || !b->is_set)
        return a->is_set ? *a : *b;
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

static Value evaluate_lanes(const Term *term, const Value *values, Range lane) {
    unsigned half = lane.low / MASK_BITS, bit = lane.low % MASK_BITS;
    bool picks_half = term->operation == TERM_LANE_BIT && range_is_exact(lane);
    const Value *input = &values[term->inputs[picks_half ? half : 0]];
    Range a = absolute(input), result = RANGE_ANY;
    if (term->operation == TERM_LANE)
        result = lane;
    else if (term->operation == TERM_LANES_BELOW)
        result = lanes_below(a, term->number, lane);
    else if (term->operation == TERM_LANE_BIT)
        result = picks_half ? range_between(a.ones >> bit & 1, ~a.zeros >> bit & 1)
                            : range_between(0, 1);
    else if (range_is_exact(lane) && range_is_exact(a) && half == term->number % 2)
        return value_of(range_with_bits((a.low ^ 1) << bit, a.low << bit), ON_THREAD);
    return value_of(result, input->depends | ON_THREAD);
}

static Value evaluate_arithmetic(Operator operation, const Value *a, const Value *b) {
    unsigned depends = a->depends | b->depends;
    bool keeps_base = (operation == TERM_ADD && !(a->base && b->base)) ||
                      (operation == TERM_SUBTRACT && !b->base);
    if (!keeps_base)
        return value_of(operator_apply(operation, absolute(a), absolute(b)), depends);
    Value result = value_of(operator_apply(operation, a->range, b->range), depends);
    result.base = a->base | b->base;
    return result;
}

static Value evaluate_counted(const Value *start, uint32_t step, uint32_t trips) {
    bool falls = step > INT32_MAX;
    Value way =
        value_of(range_multiply(range_between(0, trips - 1), range_exactly(falls ? -step : step)),
                 ON_ITERATION);
    return evaluate_arithmetic(falls ? TERM_SUBTRACT : TERM_ADD, start, &way);
}

static Value evaluate(const Evaluator *evaluator, const Value *values, TermId id, uint32_t thread) {
    const Group *group = &evaluator->group;
    const Term *term = &evaluator->terms->list[id];
    const Value *a = &values[term->inputs[0]], *b = &values[term->inputs[1]];
    const Value *c = &values[term->inputs[2]];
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
        return value_of(RANGE_ANY, a->depends | b->depends);
    case TERM_EITHER:
    case TERM_LOOP:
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
        if (thread % group->wave)
            return values[id];
        return b->range.low ? *a : evaluator->overall[id];
    case TERM_LANE:
    case TERM_LANE_BIT:
    case TERM_MASK:
    case TERM_LANES_BELOW:
        return evaluate_lanes(term, values,
                              thread == ALL_THREADS ? range_between(0, group->wave - 1)
                                                    : range_exactly(thread % group->wave));
    default:
        return evaluate_arithmetic(term->operation, a, b);
    }
}

/* Says whether the value of a loop term grew. */
static bool grow(Value *value, Value next, unsigned round) {
    Value old = *value;
    *value = either(&old, &next, ON_ITERATION);
    if (old.is_set && round >= WIDENING_ROUND && old.base == value->base)
        value->range = range_widen(old.range, value->range);
    if (round >= LAST_ROUND)
        *value = value_of(RANGE_ANY, ON_THREAD | ON_ITERATION | ON_SHAPE);
    return !old.is_set || memcmp(&old.range, &value->range, sizeof old.range) != 0 ||
           old.base != value->base || old.depends != value->depends;
}

static Value as_base_if_fixed(Value value, TermId id) {
    if (value.depends || value.base || value.range.high - value.range.low <= WIDEST_INDEX)
        return value;
    return (Value){range_exactly(BIAS), id, 0, true};
}

/* `ids` is in order. Later rounds start at the first loop term. */
static void settle(Evaluator *evaluator, Value *values, const GArray *ids, uint32_t thread) {
    const Term *terms = evaluator->terms->list;
    const TermId *list = (const TermId *)(void *)ids->data;
    uint32_t start = ids->len;
    for (uint32_t i = ids->len; i-- > 0;)
        if (terms[list[i]].operation == TERM_LOOP)
            start = i;
    for (uint32_t i = start; i < ids->len; i++)
        if (terms[list[i]].operation != TERM_FIRST_LANE)
            values[list[i]].is_set = false;
    for (unsigned round = 0, grew = true; grew; round++) {
        grew = false;
        for (uint32_t i = round ? start : 0; i < ids->len; i++) {
            TermId id = list[i];
            Value next = evaluate(evaluator, values, id, thread);
            if (terms[id].operation == TERM_LOOP)
                grew |= grow(&values[id], round ? next : values[terms[id].inputs[0]], round);
            else
                values[id] = thread == ALL_THREADS ? as_base_if_fixed(next, id) : next;
            evaluator->work++;
        }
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
static void find_sharper(Evaluator *evaluator) {
    bool grew = true;
    for (unsigned round = 0; grew && round < LAST_ROUND; round++) {
        grew = false;
        for (TermId id = 0; id < evaluator->terms->count; id++)
            if (!evaluator->is_sharper[id] && evaluator->overall[id].depends & ON_THREAD &&
                can_be_sharper(evaluator, id))
                grew = evaluator->is_sharper[id] = true;
    }
}

Evaluator evaluator_new(const Terms *terms, Group group) {
    Evaluator evaluator = {terms,
                           group,
                           .overall = g_new0(Value, terms->count),
                           .is_sharper = g_new0(bool, terms->count),
                           .by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .seen = g_new0(uint32_t, terms->count)};
    g_autoptr(GArray) ids = g_array_sized_new(FALSE, FALSE, sizeof(TermId), terms->count);
    g_array_set_size(ids, terms->count);
    for (TermId id = 0; id < terms->count; id++)
        g_array_index(ids, TermId, id) = id;
    settle(&evaluator, evaluator.overall, ids, ALL_THREADS);
    find_sharper(&evaluator);
    evaluator.current = g_memdup2(evaluator.overall, terms->count * sizeof(Value));
    return evaluator;
}

void evaluator_clear(Evaluator *evaluator) {
    g_free(evaluator->overall);
    g_free(evaluator->current);
    g_free(evaluator->is_sharper);
    g_hash_table_unref(evaluator->by_thread);
    g_free(evaluator->seen);
}

static int compare_ids(gconstpointer first, gconstpointer second) {
    TermId a = *(const TermId *)first, b = *(const TermId *)second;
    return (a > b) - (a < b);
}

/* A term that was worked out before. */
typedef struct Known {
    TermId id;
    const Value *values;
} Known;

/* Other terms have their overall value in every thread. */
static void add_if_varying(Evaluator *evaluator, TermId id, GArray *ids, GArray *known) {
    if (evaluator->seen[id] == evaluator->search || !evaluator->is_sharper[id])
        return;
    evaluator->seen[id] = evaluator->search;
    Known earlier = {id, g_hash_table_lookup(evaluator->by_thread, GUINT_TO_POINTER(id))};
    if (earlier.values)
        g_array_append_val(known, earlier);
    else
        g_array_append_val(ids, id);
}

const Value *evaluate_threads(Evaluator *evaluator, TermId term) {
    Value *values = g_hash_table_lookup(evaluator->by_thread, GUINT_TO_POINTER(term));
    if (values)
        return values;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(Known));
    evaluator->search++;
    add_if_varying(evaluator, term, ids, known);
    for (unsigned next = 0; next < ids->len; next++) {
        const Term *user = &evaluator->terms->list[g_array_index(ids, TermId, next)];
        for (unsigned i = 0; i < TERM_INPUTS; i++)
            add_if_varying(evaluator, user->inputs[i], ids, known);
    }
    g_array_sort(ids, compare_ids);
    values = g_new(Value, evaluator->group.threads);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread++) {
        for (unsigned i = 0; i < known->len; i++) {
            const Known *earlier = &g_array_index(known, Known, i);
            evaluator->current[earlier->id] = earlier->values[thread];
        }
        settle(evaluator, evaluator->current, ids, thread);
        values[thread] = evaluator->current[term];
    }
    g_hash_table_insert(evaluator->by_thread, GUINT_TO_POINTER(term), values);
    return values;
}
