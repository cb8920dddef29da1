/* The numbers that terms can have: over a whole work-group, and then thread by thread. */
#ifndef FENCELINE_VALUE_VALUES_H
#define FENCELINE_VALUE_VALUES_H

#include "value/term.h"

/* What a value that is not exact depends on. */
enum { ON_THREAD = 1, ON_ITERATION = 2, ON_SHAPE = 4 /* a Y or Z id that is not known */ };

typedef struct Value {
    Range range;
    /* An unknown number, the same in every thread and iteration, that is added to it; or 0. */
    TermId base;
    uint8_t depends;
} Value;

typedef struct Group {
    uint32_t threads, wave;
    /* With no shape, threads are numbered by their X ids, and `dimensions` ids are given. */
    uint32_t shape[3], dimensions;
} Group;

/* A term's value in each thread. The mask is 0 where one value stands for all of them. */
typedef struct Column {
    Value *values;
    uint32_t mask;
} Column;

static inline Value *column_at(Column column, uint32_t thread) {
    return &column.values[thread & column.mask];
}

typedef struct Evaluator {
    const Terms *terms;
    Group group;
    Value *overall;         /* by term */
    bool *is_sharper;       /* by term: one thread may know it better than `overall` does */
    Column *columns;        /* by term: its overall value, until it is worked out for each thread */
    GArray *kept;           /* of TermId: those that are */
    TermId *due;            /* those that are being worked out */
    uint32_t *seen, search; /* by term: the last search that met it */
    uint64_t work;
} Evaluator;

/* Works out `overall` for the terms in `wanted` and all that they are made of. No others may be
 * asked about. */
Evaluator evaluator_new(const Terms *terms, Group group, const GArray *wanted);
void evaluator_clear(Evaluator *evaluator);

/* The column lasts until evaluator_limit_memory. */
Column evaluate_threads(Evaluator *evaluator, TermId term);
void evaluator_limit_memory(Evaluator *evaluator);

/* Whether nothing is known of a term in any thread. */
bool evaluator_is_blind(const Evaluator *evaluator, TermId term);

#endif
