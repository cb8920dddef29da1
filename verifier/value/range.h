/* A set of 32-bit numbers, as an interval and the bits that all of them share. The operations
 * are inline, since they run for every thread of a group. */
#ifndef FENCELINE_VALUE_RANGE_H
#define FENCELINE_VALUE_RANGE_H

#include "target/alu.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Range {
    uint32_t low, high;
    uint32_t zeros, ones;
} Range;

#define RANGE_ANY ((Range){0, UINT32_MAX, 0, 0})

static inline Range range_exactly(uint32_t number) {
    return (Range){number, number, ~number, number};
}

static inline bool range_is_exact(Range range) {
    return range.low == range.high;
}

static inline bool ranges_meet(Range a, Range b) {
    return a.low <= b.high && b.low <= a.high && !(a.zeros & b.ones) && !(a.ones & b.zeros);
}

/* Where a rising count stops: far past any LDS, with room to be scaled without wrapping. */
enum { RANGE_FAR = 0xffffff };

static inline uint32_t range_low_mask(unsigned bits) {
    return bits < 32 ? (1U << bits) - 1 : UINT32_MAX;
}

/* How many of the lowest bits are set. */
static inline unsigned range_low_run(uint32_t bits) {
    return ~bits ? __builtin_ctz(~bits) : 32;
}

/* Lets the interval and the bits narrow each other. */
static inline Range range_tighten(Range range) {
    range.low = MAX(range.low, range.ones);
    range.high = MIN(range.high, ~range.zeros);
    uint32_t differing = range.low ^ range.high;
    uint32_t shared = differing ? ~(UINT32_MAX >> __builtin_clz(differing)) : UINT32_MAX;
    range.zeros |= shared & ~range.low;
    range.ones |= shared & range.low;
    return range;
}

static inline Range range_between(uint32_t low, uint32_t high) {
    return range_tighten((Range){low, high, 0, 0});
}

static inline Range range_with_bits(uint32_t zeros, uint32_t ones) {
    return (Range){ones, ~zeros, zeros, ones};
}

/* From bounds that have not yet been reduced modulo 2^32. */
static inline Range range_wrap(uint64_t low, uint64_t high, uint32_t zeros, uint32_t ones) {
    return low >> 32 == high >> 32 ? range_tighten((Range){low, high, zeros, ones})
                                   : range_with_bits(zeros, ones);
}

static inline Range range_join(Range a, Range b) {
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high), a.zeros & b.zeros, a.ones & b.ones};
}

/* Covers both, in a way that cannot go on growing. A count that rises in small steps is taken not
 * to wrap round, so it keeps its lower bound. */
static inline Range range_widen(Range old, Range next) {
    Range both = range_join(old, next);
    if (both.low == old.low && both.high == old.high)
        return both;
    uint32_t kept = range_low_mask(range_low_run(both.zeros | both.ones));
    bool rises = both.low == old.low && both.high <= 2 * RANGE_FAR && old.high <= RANGE_FAR;
    return rises ? range_tighten((Range){old.low, RANGE_FAR, both.zeros & kept, both.ones & kept})
                 : range_with_bits(both.zeros & kept, both.ones & kept);
}

/* A bit of the sum is known where both terms are, and the least and greatest carries agree. */
static inline Range range_add_with_carry(Range a, Range b, unsigned carry) {
    uint32_t least = a.ones + b.ones + carry, most = ~a.zeros + ~b.zeros + carry;
    uint32_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ most);
    return range_wrap((uint64_t)a.low + b.low + carry, (uint64_t)a.high + b.high + carry,
                      known & ~least, known & least);
}

/* This and those below cover the results of the operation, modulo 2^32, on all members. */
static inline Range range_add(Range a, Range b) {
    return range_add_with_carry(a, b, 0);
}

static inline Range range_complement(Range a) {
    return (Range){~a.high, ~a.low, a.ones, a.zeros};
}

static inline Range range_subtract(Range a, Range b) {
    return range_add_with_carry(a, range_complement(b), 1);
}

static inline Range range_multiply(Range a, Range b) {
    uint32_t known = range_low_mask(MIN(range_low_run(a.zeros | a.ones) + range_low_run(b.zeros),
                                        range_low_run(b.zeros | b.ones) + range_low_run(a.zeros)));
    uint32_t product = a.ones * b.ones;
    return range_wrap((uint64_t)a.low * b.low, (uint64_t)a.high * b.high, known & ~product,
                      known & product);
}

static inline Range range_multiply_high(Range a, Range b) {
    return range_between((uint64_t)a.low * b.low >> 32, (uint64_t)a.high * b.high >> 32);
}

static inline Range range_shift_left(Range a, Range count) {
    unsigned by = count.low & SHIFT_COUNT_MASK;
    if (!range_is_exact(count))
        return range_with_bits(range_low_mask(range_low_run(a.zeros)), 0);
    return range_wrap((uint64_t)a.low << by, (uint64_t)a.high << by,
                      a.zeros << by | range_low_mask(by), a.ones << by);
}

static inline Range range_shift_right(Range a, Range count) {
    unsigned by = count.low & SHIFT_COUNT_MASK;
    if (!range_is_exact(count))
        return range_between(0, a.high);
    return range_tighten((Range){a.low >> by, a.high >> by, a.zeros >> by, a.ones >> by});
}

static inline Range range_shift_signed(Range a, Range count) {
    if (a.high <= INT32_MAX)
        return range_shift_right(a, count);
    return a.low > INT32_MAX ? range_complement(range_shift_right(range_complement(a), count))
                             : RANGE_ANY;
}

static inline Range range_and(Range a, Range b) {
    return range_tighten((Range){0, MIN(a.high, b.high), a.zeros | b.zeros, a.ones & b.ones});
}

/* Neither `or` nor `xor` gives more than the sum. */
static inline uint32_t range_greatest_sum(Range a, Range b) {
    return MIN((uint64_t)a.high + b.high, UINT32_MAX);
}

static inline Range range_or(Range a, Range b) {
    return range_tighten(
        (Range){MAX(a.low, b.low), range_greatest_sum(a, b), a.zeros & b.zeros, a.ones | b.ones});
}

static inline Range range_xor(Range a, Range b) {
    return range_tighten((Range){0, range_greatest_sum(a, b),
                                 (a.zeros & b.zeros) | (a.ones & b.ones),
                                 (a.zeros & b.ones) | (a.ones & b.zeros)});
}

static inline Range range_minimum(Range a, Range b) {
    return range_tighten(
        (Range){MIN(a.low, b.low), MIN(a.high, b.high), a.zeros & b.zeros, a.ones & b.ones});
}

static inline Range range_from_table(unsigned truth_table, Range a, Range b, Range c) {
    uint32_t can_be[2] = {0, 0};
    for (unsigned row = 0; row < 8; row++)
        can_be[truth_table >> row & 1] |= ~(row & 4 ? a.zeros : a.ones) &
                                          ~(row & 2 ? b.zeros : b.ones) &
                                          ~(row & 1 ? c.zeros : c.ones);
    return range_with_bits(~can_be[1], ~can_be[0]);
}

static inline Range range_truth(bool surely, bool possibly) {
    return range_between(surely, possibly);
}

#endif
