/* The arithmetic of the differences of value/relations.h. Private to that domain. */
#ifndef FENCELINE_VALUE_DIFFERENCE_H
#define FENCELINE_VALUE_DIFFERENCE_H

#include "value/relations.h"

#define WIDEST_DIFFERENCE ((int64_t)UINT32_MAX)

static inline Difference difference_any(void) {
    return (Difference){
        {-WIDEST_DIFFERENCE, -WIDEST_DIFFERENCE}, {WIDEST_DIFFERENCE, WIDEST_DIFFERENCE}, 0, 0};
}

/* That from 0. */
static inline Difference difference_of(Numbers n) {
    return (Difference){
        {n.range.low, n.least}, {n.range.high, n.most}, n.range.zeros, n.range.ones};
}

static inline Difference difference_negate(Difference d) {
    Range bits = range_subtract(range_exactly(0), range_with_bits(d.zeros, d.ones));
    return (Difference){{-d.high[0], -d.high[1]}, {-d.low[0], -d.low[1]}, bits.zeros, bits.ones};
}

static inline Difference difference_add(Difference a, Difference b) {
    Range bits = range_add(range_with_bits(a.zeros, a.ones), range_with_bits(b.zeros, b.ones));
    return (Difference){{a.low[0] + b.low[0], a.low[1] + b.low[1]},
                        {a.high[0] + b.high[0], a.high[1] + b.high[1]},
                        bits.zeros,
                        bits.ones};
}

static inline Difference difference_between(Numbers a, Numbers b) {
    Range bits = range_subtract(a.range, b.range);
    return (Difference){{(int64_t)a.range.low - b.range.high, (int64_t)a.least - b.most},
                        {(int64_t)a.range.high - b.range.low, (int64_t)a.most - b.least},
                        bits.zeros,
                        bits.ones};
}

/* (n + step) - n, which is the step itself unless the sum may wrap. */
static inline Difference difference_of_step(Numbers n, int32_t step) {
    Difference d = difference_any();
    if ((int64_t)n.range.low + step >= 0 && (int64_t)n.range.high + step <= UINT32_MAX)
        d.low[AS_UNSIGNED] = d.high[AS_UNSIGNED] = step;
    if ((int64_t)n.least + step >= INT32_MIN && (int64_t)n.most + step <= INT32_MAX)
        d.low[AS_SIGNED] = d.high[AS_SIGNED] = step;
    d.ones = step;
    d.zeros = ~d.ones;
    return d;
}

static inline Difference difference_meet(Difference a, Difference b) {
    return (Difference){{MAX(a.low[0], b.low[0]), MAX(a.low[1], b.low[1])},
                        {MIN(a.high[0], b.high[0]), MIN(a.high[1], b.high[1])},
                        a.zeros | b.zeros,
                        a.ones | b.ones};
}

static inline Difference difference_join(Difference a, Difference b) {
    return (Difference){{MIN(a.low[0], b.low[0]), MIN(a.low[1], b.low[1])},
                        {MAX(a.high[0], b.high[0]), MAX(a.high[1], b.high[1])},
                        a.zeros & b.zeros,
                        a.ones & b.ones};
}

static inline bool difference_is_empty(Difference d) {
    return d.low[0] > d.high[0] || d.low[1] > d.high[1] || d.zeros & d.ones;
}

static inline bool difference_is_within(Difference part, Difference whole) {
    return part.low[0] >= whole.low[0] && part.low[1] >= whole.low[1] &&
           part.high[0] <= whole.high[0] && part.high[1] <= whole.high[1] &&
           !(whole.zeros & ~part.zeros) && !(whole.ones & ~part.ones);
}

static inline bool difference_may_be_zero(Difference d) {
    return d.low[0] <= 0 && d.high[0] >= 0 && d.low[1] <= 0 && d.high[1] >= 0 && !d.ones;
}

/* Lets the bounds and the low bits narrow each other. */
static inline Difference difference_tighten(Difference d) {
    for (unsigned sign = 0; sign < SIGNEDNESS_COUNT; sign++) {
        uint32_t known = range_low_mask(range_low_run(d.zeros | d.ones));
        d.low[sign] += (d.ones - (uint32_t)d.low[sign]) & known;
        d.high[sign] -= ((uint32_t)d.high[sign] - d.ones) & known;
        if (d.low[sign] == d.high[sign]) {
            d.ones |= (uint32_t)d.low[sign];
            d.zeros |= ~(uint32_t)d.low[sign];
        }
    }
    return d;
}

/* Keeps those of the numbers that lie in `d`. False if none does. */
static inline bool numbers_narrow(Numbers *numbers, Difference d) {
    Difference own = difference_of(*numbers);
    if (difference_is_within(own, d))
        return true;
    d = difference_tighten(difference_meet(own, d));
    if (d.low[AS_SIGNED] < 0 && d.high[AS_SIGNED] >= 0) { /* the other bounds may rule out a sign */
        d.high[AS_SIGNED] = d.low[AS_UNSIGNED] > d.high[AS_SIGNED] ? -1 : d.high[AS_SIGNED];
        d.low[AS_SIGNED] = (uint32_t)d.low[AS_SIGNED] > d.high[AS_UNSIGNED] ? 0 : d.low[AS_SIGNED];
    }
    if (difference_is_empty(d))
        return false;
    Range range = range_tighten((Range){d.low[0], d.high[0], d.zeros, d.ones});
    Numbers narrow = numbers_within(range, d.low[AS_SIGNED], d.high[AS_SIGNED]);
    if (difference_is_empty(difference_of(narrow)))
        return false;
    *numbers = narrow;
    return true;
}

#endif
