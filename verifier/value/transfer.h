/* The transfer functions of the abstract domain: a reduced product of unsigned bounds, known bits
 * and signed bounds, in which each part narrows the others.
 *
 *     x in -4..4 has no unsigned bound, but x + 4 is in 0..8, and so its high 28 bits are 0.
 */
#ifndef FENCELINE_VALUE_TRANSFER_H
#define FENCELINE_VALUE_TRANSFER_H

#include "value/ssa.h"

typedef struct Numbers {
    Range range;
    int32_t least, most;
} Numbers;

static inline Numbers numbers_of(Range range) {
    return (int32_t)(range.low ^ range.high) >= 0
               ? (Numbers){range, range.low, range.high}
               : (Numbers){range, range.ones | INT32_MIN, ~range.zeros & INT32_MAX};
}

/* From signed bounds that have not yet been reduced modulo 2^32. */
static inline Numbers numbers_within(Range range, int64_t least, int64_t most) {
    Numbers numbers = numbers_of(range);
    if (least < INT32_MIN || most > INT32_MAX || (least <= numbers.least && most >= numbers.most))
        return numbers;
    numbers.least = MAX(numbers.least, least);
    numbers.most = MIN(numbers.most, most);
    if ((numbers.least ^ numbers.most) >= 0)
        numbers.range = range_tighten((Range){MAX(range.low, (uint32_t)numbers.least),
                                              MIN(range.high, (uint32_t)numbers.most), range.zeros,
                                              range.ones});
    return numbers;
}

static inline Numbers numbers_join(Numbers a, Numbers b) {
    return (Numbers){range_join(a.range, b.range), MIN(a.least, b.least), MAX(a.most, b.most)};
}

/* As range_widen. Signed bounds that have moved are given up. */
static inline Numbers numbers_widen(Numbers old, Numbers next) {
    Numbers wide = numbers_of(range_widen(old.range, next.range));
    bool has_moved = next.least < old.least || next.most > old.most;
    return has_moved ? wide : (Numbers){wide.range, old.least, old.most};
}

static inline Numbers numbers_multiply(Numbers a, Numbers b) {
    int64_t p = (int64_t)a.least * b.least, q = (int64_t)a.least * b.most;
    int64_t r = (int64_t)a.most * b.least, s = (int64_t)a.most * b.most;
    return numbers_within(range_multiply(a.range, b.range), MIN(MIN(p, q), MIN(r, s)),
                          MAX(MAX(p, q), MAX(r, s)));
}

/* For SSA_ADD and those after it: covers operator_fold of all members. */
G_ALWAYS_INLINE static inline Numbers operator_apply(Operator operation, Numbers a, Numbers b) {
    bool is_count_exact = range_is_exact(b.range);
    unsigned by = b.range.low & SHIFT_COUNT_MASK;
    if (is_count_exact && range_is_exact(a.range)) {
        uint32_t number = operator_fold(operation, a.range.low, b.range.low);
        return (Numbers){range_exactly(number), number, number};
    }
    switch (operation) {
    case SSA_ADD:
        return numbers_within(range_add(a.range, b.range), (int64_t)a.least + b.least,
                              (int64_t)a.most + b.most);
    case SSA_SUBTRACT:
        return numbers_within(range_subtract(a.range, b.range), (int64_t)a.least - b.most,
                              (int64_t)a.most - b.least);
    case SSA_MULTIPLY:
        return numbers_multiply(a, b);
    case SSA_MULTIPLY_HIGH:
        return numbers_of(range_multiply_high(a.range, b.range));
    case SSA_SHIFT_LEFT:
        return is_count_exact
                   ? numbers_within(range_shift_left(a.range, b.range),
                                    a.least * ((int64_t)1 << by), a.most * ((int64_t)1 << by))
                   : numbers_of(range_shift_left(a.range, b.range));
    case SSA_SHIFT_RIGHT:
        return numbers_of(range_shift_right(a.range, b.range));
    case SSA_SHIFT_SIGNED:
        return numbers_within(range_shift_signed(a.range, b.range),
                              is_count_exact ? a.least >> by : MIN(a.least, 0),
                              is_count_exact ? a.most >> by : MAX(a.most, -1));
    case SSA_AND:
        return numbers_of(range_and(a.range, b.range));
    case SSA_OR:
        return numbers_of(range_or(a.range, b.range));
    case SSA_XOR:
        return numbers_of(range_xor(a.range, b.range));
    case SSA_MINIMUM:
        return numbers_of(range_minimum(a.range, b.range));
    case SSA_EQUAL:
        return numbers_of(range_truth(false, ranges_meet(a.range, b.range) && a.least <= b.most &&
                                                 b.least <= a.most));
    case SSA_LESS:
        return numbers_of(range_truth(a.range.high < b.range.low, a.range.low < b.range.high));
    default:
        return numbers_of(range_truth(a.most < b.least, a.least < b.most));
    }
}

#endif
