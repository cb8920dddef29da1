/* Abstract interpretation of the SSA graph: the numbers that a value can be over a whole
 * work-group, and then, on demand, thread by thread. Loop phis are iterated to a fixed point, with
 * widening.
 *
 *     shift-left id0, 2      overall 0..1020 with two low zeros, and DIVERGENT; in thread 3, 12
 */
#ifndef FENCELINE_VALUE_ESTIMATES_H
#define FENCELINE_VALUE_ESTIMATES_H

#include "flow/budget.h"
#include "target/function.h"
#include "value/transfer.h"

/* What a value that is not exact depends on. With none of these it is uniform and invariant. */
enum {
    DIVERGENT = 1,       /* the thread */
    VARIANT = 2,         /* the trip of a loop, or the path */
    SHAPE_DEPENDENT = 4, /* a Y or Z id that is not known */
    LOOP_CARRIED = 8     /* a loop phi or an induction variable */
};

typedef struct Estimate {
    Numbers numbers;
    /* An unknown number, the same in every thread and iteration, that is added to it; or 0. */
    ValueId base;
    uint8_t depends;
} Estimate;

static inline Range estimate_range(const Estimate *estimate) {
    return estimate->base ? RANGE_ANY : estimate->numbers.range;
}

typedef struct WorkGroup {
    uint32_t threads, wave;
    /* With no shape, threads are numbered by their X ids, and `dimensions` ids are given. */
    uint32_t shape[3], dimensions;
} WorkGroup;

WorkGroup work_group_of(const Function *function);

/* A value's estimate in each thread. The mask is 0 where one value stands for all of them. */
typedef struct Column {
    Estimate *values;
    uint32_t mask;
} Column;

static inline Estimate *column_at(Column column, uint32_t thread) {
    return &column.values[thread & column.mask];
}

typedef struct Evaluator {
    const Ssa *ssa;
    WorkGroup group;
    Estimate *overall;   /* by value */
    bool *is_per_thread; /* by value: one thread may know it better than `overall` does */
    bool *follows_loop;  /* by value: it is made from a loop phi, so later rounds may change it */
    Column *columns;     /* by value: its overall value, until it is worked out for each thread */
    GArray *kept;        /* of ValueId: those that are */
    ValueId *due;        /* those that are being worked out */
    uint32_t *seen, search; /* by value: the last search that met it */
    Budget *budget;
} Evaluator;

/* Works out `overall` for the values in `wanted` and all that they are made of, or for every
 * value if that is NULL. No others may be asked about. */
Evaluator evaluator_new(const Ssa *ssa, WorkGroup group, Budget *budget, const ValueId *wanted,
                        size_t wanted_count);
void evaluator_clear(Evaluator *evaluator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluator, evaluator_clear)

/* The column lasts until evaluator_limit_memory. */
Column evaluate_threads(Evaluator *evaluator, ValueId id);
void evaluator_limit_memory(Evaluator *evaluator);

/* Whether nothing is known of a value in any thread. */
bool evaluator_is_top(const Evaluator *evaluator, ValueId id);

#endif
