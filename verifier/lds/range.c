#include "lds/range.h"

#include <glib.h>

/* Where a rising count stops: far past any LDS, with room to be scaled without wrapping. */
enum { FAR = 0xffffff, COUNT_MASK = 31 };

static uint32_t low_mask(unsigned bits) {
    return bits < 32 ? (1U << bits) - 1 : UINT32_MAX;
}

/* How many of the lowest bits are set. */
static unsigned low_run(uint32_t bits) {
    return ~bits ? __builtin_ctz(~bits) : 32;
}

/* Lets the interval and the bits narrow each other. */
static Range tighten(Range range) {
    range.low = MAX(range.low, range.ones);
    range.high = MIN(range.high, ~range.zeros);
    uint32_t differing = range.low ^ range.high;
    uint32_t shared = differing ? ~(UINT32_MAX >> __builtin_clz(differing)) : UINT32_MAX;
    range.zeros |= shared & ~range.low;
    range.ones |= shared & range.low;
    return range;
}

Range range_between(uint32_t low, uint32_t high) {
    return tighten((Range){low, high, 0, 0});
}

Range range_with_bits(uint32_t zeros, uint32_t ones) {
    return (Range){ones, ~zeros, zeros, ones};
}

/* From bounds that have not yet been reduced modulo 2^32. */
static Range wrap(uint64_t low, uint64_t high, uint32_t zeros, uint32_t ones) {
    return low >> 32 == high >> 32 ? tighten((Range){low, high, zeros, ones})
                                   : range_with_bits(zeros, ones);
}

Range range_join(Range a, Range b) {
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high), a.zeros & b.zeros, a.ones & b.ones};
}

Range range_widen(Range old, Range next) {
    Range both = range_join(old, next);
    if (both.low == old.low && both.high == old.high)
        return both;
    uint32_t kept = low_mask(low_run(both.zeros | both.ones));
    bool rises = both.low == old.low && both.high <= 2 * FAR && old.high <= FAR;
    return rises ? tighten((Range){old.low, FAR, both.zeros & kept, both.ones & kept})
                 : range_with_bits(both.zeros & kept, both.ones & kept);
}

/* A bit of the sum is known where both terms are, and the least and greatest carries agree. */
static Range add_with_carry(Range a, Range b, unsigned carry) {
    uint32_t least = a.ones + b.ones + carry, most = ~a.zeros + ~b.zeros + carry;
    uint32_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ most);
    return wrap((uint64_t)a.low + b.low + carry, (uint64_t)a.high + b.high + carry, known & ~least,
                known & least);
}

Range range_add(Range a, Range b) {
    return add_with_carry(a, b, 0);
}

static Range complement(Range a) {
    return (Range){~a.high, ~a.low, a.ones, a.zeros};
}

Range range_subtract(Range a, Range b) {
    return add_with_carry(a, complement(b), 1);
}

Range range_multiply(Range a, Range b) {
    uint32_t known = low_mask(MIN(low_run(a.zeros | a.ones) + low_run(b.zeros),
                                  low_run(b.zeros | b.ones) + low_run(a.zeros)));
    uint32_t product = a.ones * b.ones;
    return wrap((uint64_t)a.low * b.low, (uint64_t)a.high * b.high, known & ~product,
                known & product);
}

Range range_multiply_high(Range a, Range b) {
    return range_between((uint64_t)a.low * b.low >> 32, (uint64_t)a.high * b.high >> 32);
}

Range range_shift_left(Range a, Range count) {
    unsigned by = count.low & COUNT_MASK;
    if (!range_is_exact(count))
        return range_with_bits(low_mask(low_run(a.zeros)), 0);
    return wrap((uint64_t)a.low << by, (uint64_t)a.high << by, a.zeros << by | low_mask(by),
                a.ones << by);
}

Range range_shift_right(Range a, Range count) {
    unsigned by = count.low & COUNT_MASK;
    if (!range_is_exact(count))
        return range_between(0, a.high);
    return tighten((Range){a.low >> by, a.high >> by, a.zeros >> by, a.ones >> by});
}

Range range_shift_signed(Range a, Range count) {
    if (a.high <= INT32_MAX)
        return range_shift_right(a, count);
    return a.low > INT32_MAX ? complement(range_shift_right(complement(a), count)) : RANGE_ANY;
}

Range range_and(Range a, Range b) {
    return tighten((Range){0, MIN(a.high, b.high), a.zeros | b.zeros, a.ones & b.ones});
}

/* Neither `or` nor `xor` gives more than the sum. */
static uint32_t greatest_sum(Range a, Range b) {
    return MIN((uint64_t)a.high + b.high, UINT32_MAX);
}

Range range_or(Range a, Range b) {
    return tighten(
        (Range){MAX(a.low, b.low), greatest_sum(a, b), a.zeros & b.zeros, a.ones | b.ones});
}

Range range_xor(Range a, Range b) {
    return tighten((Range){0, greatest_sum(a, b), (a.zeros & b.zeros) | (a.ones & b.ones),
                           (a.zeros & b.ones) | (a.ones & b.zeros)});
}

Range range_minimum(Range a, Range b) {
    return tighten(
        (Range){MIN(a.low, b.low), MIN(a.high, b.high), a.zeros & b.zeros, a.ones & b.ones});
}

Range range_from_table(unsigned truth_table, Range a, Range b, Range c) {
    uint32_t can_be[2] = {0, 0};
    for (unsigned row = 0; row < 8; row++)
        can_be[truth_table >> row & 1] |= ~(row & 4 ? a.zeros : a.ones) &
                                          ~(row & 2 ? b.zeros : b.ones) &
                                          ~(row & 1 ? c.zeros : c.ones);
    return range_with_bits(~can_be[1], ~can_be[0]);
}

static Range truth(bool surely, bool possibly) {
    return range_between(surely, possibly);
}

Range range_equal(Range a, Range b) {
    return truth(range_is_exact(a) && range_is_exact(b) && a.low == b.low, ranges_meet(a, b));
}

Range range_less(Range a, Range b) {
    bool may_be_negative = (a.high | b.high) > INT32_MAX;
    return may_be_negative ? truth(false, true) : truth(a.high < b.low, a.low < b.high);
}
