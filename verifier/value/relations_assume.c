/* Backward propagation of what a branch has found. */
#include "value/deduction.h"

enum { MOST_ROUNDS = 2 }; /* of trying the facts again */

static void narrow(Deduction *deduction, ValueId id, Difference wanted, unsigned depth);

static void narrow_to(Deduction *deduction, ValueId id, Range range, unsigned depth) {
    Difference wanted = difference_any();
    wanted.low[AS_UNSIGNED] = range.low;
    wanted.high[AS_UNSIGNED] = range.high;
    wanted.zeros = range.zeros;
    wanted.ones = range.ones;
    narrow(deduction, id, wanted, depth);
}

static void relate(Deduction *deduction, const Sides *sides, Difference wanted, unsigned depth) {
    Difference d = difference_tighten(difference_meet(sides->difference, wanted));
    deduction->is_impossible |= difference_is_empty(d);
    if (deduction->is_impossible)
        return;
    bool is_a_fixed = is_constant(deduction, sides->a),
         is_b_fixed = is_constant(deduction, sides->b);
    if (!is_a_fixed)
        narrow(deduction, sides->a, difference_add(difference_of(sides->of_b), d), depth);
    if (!is_b_fixed)
        narrow(deduction, sides->b,
               difference_add(difference_of(sides->of_a), difference_negate(d)), depth);
    if (!is_a_fixed && !is_b_fixed)
        deduce_fact(deduction, (Relation){sides->a, sides->b, false, .difference = d});
}

/* Bounds can say that two values differ only where 0 is at one end of their difference. */
static void separate(Deduction *deduction, const Sides *sides, unsigned depth) {
    Difference d = sides->difference;
    for (unsigned sign = 0; sign < SIGNEDNESS_COUNT; sign++) {
        d.low[sign] += !d.low[sign];
        d.high[sign] -= !d.high[sign];
    }
    if (!difference_is_within(sides->difference, d))
        relate(deduction, sides, d, depth);
    else if (!sides->are_unequal)
        deduce_fact(deduction, (Relation){sides->a, sides->b, .is_unequal = true});
}

static void assume_comparison(Deduction *deduction, const SsaValue *node, bool holds,
                              unsigned depth) {
    Sides sides = deduce_sides(deduction, node->inputs[0], node->inputs[1], depth);
    Difference wanted = difference_any();
    unsigned sign = node->operation == SSA_LESS_SIGNED;
    if (node->operation == SSA_EQUAL && !holds) {
        separate(deduction, &sides, depth);
        return;
    }
    if (node->operation == SSA_EQUAL)
        wanted = (Difference){.zeros = UINT32_MAX};
    else if (holds)
        wanted.high[sign] = -1;
    else
        wanted.low[sign] = 0;
    relate(deduction, &sides, wanted, depth);
}

static void assume_selection(Deduction *deduction, const SsaValue *node, Numbers result,
                             unsigned depth) {
    Range condition = deduce_numbers(deduction, node->inputs[0], depth).range;
    bool is_open[2];
    for (unsigned arm = 0; arm < 2; arm++) {
        Numbers numbers = deduce_numbers(deduction, node->inputs[1 + arm], depth);
        is_open[arm] = (arm ? !condition.low : condition.high) &&
                       numbers_narrow(&numbers, difference_of(result));
    }
    deduction->is_impossible |= !is_open[0] && !is_open[1];
    if (is_open[0] == is_open[1])
        return;
    narrow_to(deduction, node->inputs[0],
              is_open[0] ? range_between(1, UINT32_MAX) : range_exactly(0), depth);
    narrow(deduction, node->inputs[is_open[0] ? 1 : 2], difference_of(result), depth);
}

/* What one input must be, given the result and the other input. */
static Numbers invert(Operator operation, bool is_first, Numbers result, Numbers other) {
    Range n = result.range, o = other.range;
    unsigned by = o.low & SHIFT_COUNT_MASK;
    bool is_shifted = is_first && range_is_exact(o);
    switch (operation) {
    case SSA_ADD:
        return operator_apply(SSA_SUBTRACT, result, other);
    case SSA_SUBTRACT:
        return is_first ? operator_apply(SSA_ADD, result, other)
                        : operator_apply(SSA_SUBTRACT, other, result);
    case SSA_XOR:
        return operator_apply(SSA_XOR, result, other);
    case SSA_AND:
        return numbers_of((Range){n.low, UINT32_MAX, n.zeros & o.ones, n.ones});
    case SSA_OR:
        return o.high ? numbers_of((Range){0, n.high, n.zeros, n.ones & o.zeros}) : result;
    case SSA_MINIMUM:
        return o.low > n.high ? result : numbers_of(range_between(n.low, UINT32_MAX));
    case SSA_SHIFT_LEFT:
        return numbers_of(is_shifted ? range_with_bits(n.zeros >> by, n.ones >> by) : RANGE_ANY);
    case SSA_SHIFT_RIGHT:
        return numbers_of(is_shifted && n.high <= UINT32_MAX >> by
                              ? (Range){n.low << by, n.high << by | range_low_mask(by),
                                        n.zeros << by, n.ones << by}
                              : RANGE_ANY);
    default:
        return numbers_of(RANGE_ANY);
    }
}

static void push_back(Deduction *deduction, ValueId id, Numbers result, unsigned depth) {
    const SsaValue *node = node_of(deduction, id);
    if (!depth-- || !is_computed(node))
        return;
    if (node->operation == SSA_SELECT)
        assume_selection(deduction, node, result, depth);
    else if (node->operation >= SSA_EQUAL && range_is_exact(result.range))
        assume_comparison(deduction, node, result.range.low, depth);
    for (unsigned i = 0; i < 2 && node->operation >= SSA_ADD && node->operation < SSA_EQUAL; i++)
        if (!is_constant(deduction, node->inputs[i])) {
            Numbers other = deduce_numbers(deduction, node->inputs[1 - i], depth);
            narrow(deduction, node->inputs[i],
                   difference_of(invert(node->operation, !i, result, other)), depth);
        }
}

/* A fact is kept only where those about the inputs do not imply it. */
static void narrow(Deduction *deduction, ValueId id, Difference wanted, unsigned depth) {
    Numbers numbers = deduce_numbers(deduction, id, depth);
    if (difference_is_within(difference_of(numbers), wanted))
        return;
    deduction->is_impossible |= !numbers_narrow(&numbers, wanted);
    if (deduction->is_impossible)
        return;
    push_back(deduction, id, numbers, depth);
    if (!is_computed(node_of(deduction, id)) ||
        !difference_is_within(difference_of(deduce_numbers(deduction, id, depth)),
                              difference_of(numbers)))
        deduce_fact(deduction,
                    (Relation){id, ZERO_VALUE, false, .difference = difference_of(numbers)});
}

static void try_again(Deduction *deduction, Relation fact) {
    if (fact.y || fact.is_unequal) {
        Sides sides = deduce_sides(deduction, fact.x, fact.y, MOST_DEPTH);
        if (fact.is_unequal)
            separate(deduction, &sides, MOST_DEPTH);
        else
            relate(deduction, &sides, fact.difference, MOST_DEPTH);
    } else if (is_computed(node_of(deduction, fact.x))) {
        push_back(deduction, fact.x, deduce_numbers(deduction, fact.x, MOST_DEPTH), MOST_DEPTH);
    }
}

bool relations_assume(const Domain *domain, Relations *state, ValueId id, bool is_set) {
    Deduction deduction;
    deduction_begin(&deduction, domain, state);
    uint32_t count = state->count;
    narrow_to(&deduction, id, is_set ? range_between(1, UINT32_MAX) : range_exactly(0), MOST_DEPTH);
    for (unsigned round = 0; round < MOST_ROUNDS && deduction.news; round++) {
        uint32_t news = deduction.news;
        deduction.news = 0;
        for (const Relation *fact = state->list;
             fact < state->list + count && !deduction.is_impossible; fact++)
            if (fact->leaves & news)
                try_again(&deduction, *fact);
        count = state->count;
    }
    return !deduction.is_impossible;
}
