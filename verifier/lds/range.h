/* A set of 32-bit numbers, as an interval and the bits that all of them share. */
#ifndef FENCELINE_LDS_RANGE_H
#define FENCELINE_LDS_RANGE_H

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

Range range_between(uint32_t low, uint32_t high);
Range range_with_bits(uint32_t zeros, uint32_t ones);
Range range_join(Range a, Range b);

/* Covers both, in a way that cannot go on growing. A count that rises in small steps is taken not
 * to wrap round, so it keeps its lower bound. */
Range range_widen(Range old, Range next);

/* Each covers the results of the operation, modulo 2^32, on all members. */
Range range_add(Range a, Range b);
Range range_subtract(Range a, Range b);
Range range_multiply(Range a, Range b);
Range range_multiply_high(Range a, Range b);
Range range_shift_left(Range a, Range count);
Range range_shift_right(Range a, Range count);
Range range_shift_signed(Range a, Range count);
Range range_and(Range a, Range b);
Range range_or(Range a, Range b);
Range range_xor(Range a, Range b);
Range range_minimum(Range a, Range b);
Range range_from_table(unsigned truth_table, Range a, Range b, Range c);

/* These give 0, 1 or both. The answer holds with signs and without. */
Range range_equal(Range a, Range b);
Range range_less(Range a, Range b);

#endif
