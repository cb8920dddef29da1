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
    LOOP_CARRIED = 8,    /* a loop phi or an induction variable */
    FOLDED = 16,         /* an X id that other waves may have too, since the shape is not known */
    DATA_DEPENDENT = 32  /* what a vector load gives, or another vector that is not known */
};

typedef struct Estimate {
    Numbers numbers;
    /* An unknown number, the same in every thread and iteration, that is added to it; or 0. */
    ValueId base;
    uint32_t base_zeros, base_ones; /* the known bits of that */
    uint8_t depends;
} Estimate;

/* Offsets from a base start here, so that negative ones stay in order. */
enum { BASE_BIAS = 1 << 23 };

static inline Range estimate_range(const Estimate *estimate) {
    return estimate->base ? range_add(range_with_bits(estimate->base_zeros, estimate->base_ones),
                                      range_add(estimate->numbers.range, range_exactly(-BASE_BIAS)))
                          : estimate->numbers.range;
}

typedef struct WorkGroup {
    uint32_t threads, wave;
    /* With no shape, threads are numbered by their X ids, and `dimensions` ids are given. */
    uint32_t shape[3], dimensions;
} WorkGroup;

WorkGroup work_group_of(const Function *function);

static inline unsigned group_waves(const WorkGroup *group) {
    return (group->threads + group->wave - 1) / group->wave;
}

/* What SSA_ID gives in one thread, or in ALL_THREADS. */
#define ALL_THREADS UINT32_MAX
Range group_id(const WorkGroup *group, unsigned dimension, uint32_t thread);

/* A value's estimate in each thread. The mask is 0 where one value stands for all of them. */
typedef struct Column {
    Estimate *values;
    uint32_t mask;
} Column;

static inline Estimate *column_at(Column column, uint32_t thread) {
    return &column.values[thread & column.mask];
}

/* What the evaluator keeps of one value, beside its overall estimate. */
typedef struct Knowledge {
    Estimate *column;       /* by thread, or NULL until that is worked out */
    uint32_t concrete_bits; /* those that value/concrete.h can work out in every thread */
    uint32_t slot;          /* for that file */
    uint32_t search;        /* the last one that met it */
    uint32_t changed_in;    /* 1 + the last round in which it did */
    bool is_estimated;
    bool is_per_thread; /* one thread may know it better than `overall` does */
    bool follows_loop;  /* it is made from a loop phi, so later rounds may change it */
} Knowledge;

typedef struct Evaluator {
    const Ssa *ssa;
    WorkGroup group;
    Budget *budget;
    Estimate *overall;    /* by value */
    Knowledge *knowledge; /* by value */
    uint32_t capacity;    /* of those two */
    GArray *kept;         /* of ValueId: those that have a column */
    ValueId *due;         /* those that are being worked out */
    uint32_t search;
    uint32_t width;   /* of the columns of those, where they cannot all be kept; else 0 */
    ValueId answer;   /* the one whose column is whole even so */
    GPtrArray *slots; /* for value/concrete.c, as is the next */
    uint32_t next_slot;
} Evaluator;

/* Works out `overall` for the values in `wanted` and all that they are made of, or for every
 * value if that is NULL. */
Evaluator evaluator_new(const Ssa *ssa, WorkGroup group, Budget *budget, const ValueId *wanted,
                        size_t wanted_count);
void evaluator_clear(Evaluator *evaluator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluator, evaluator_clear)

/* The same for one more, which may be newer than the evaluator. No other value may be asked about.
 */
Estimate evaluate_overall(Evaluator *evaluator, ValueId id);

/* The column lasts until evaluator_limit_memory. */
Column evaluate_threads(Evaluator *evaluator, ValueId id);
void evaluator_limit_memory(Evaluator *evaluator);

#endif
