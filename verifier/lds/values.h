/* The numbers that terms can have: over a whole work-group, and then thread by thread. */
#ifndef FENCELINE_LDS_VALUES_H
#define FENCELINE_LDS_VALUES_H

#include "lds/term.h"

/* What a value that is not exact depends on. */
enum { ON_THREAD = 1, ON_ITERATION = 2, ON_SHAPE = 4 /* a Y or Z id that is not known */ };

typedef struct Value {
    Range range;
    /* An unknown number, the same in every thread and iteration, that is added to it; or 0. */
    TermId base;
    uint8_t depends;
    bool is_set;
} Value;

typedef struct Group {
    uint32_t threads, wave;
    /* With no shape, threads are numbered by their X ids, and `dimensions` ids are given. */
    uint32_t shape[3], dimensions;
} Group;

typedef struct Evaluator {
    const Terms *terms;
    Group group;
    Value *overall, *current; /* by term */
    bool *is_sharper;         /* by term: one thread may know it better than `overall` does */
    GHashTable *by_thread;    /* from a term to what evaluate_threads gave */
    uint32_t *seen, search;   /* by term: the last search that met it */
    uint64_t work;
} Evaluator;

/* Works out `overall`. */
Evaluator evaluator_new(const Terms *terms, Group group);
void evaluator_clear(Evaluator *evaluator);

/* A term's value in each thread. It lasts until `by_thread` is emptied. */
const Value *evaluate_threads(Evaluator *evaluator, TermId term);

/* Whether nothing is known of a term in any thread. */
bool evaluator_is_blind(const Evaluator *evaluator, TermId term);

#endif
