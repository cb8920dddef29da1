/* A relational abstract domain: zones with congruences. A state is a short list of facts about SSA
 * values, each of which bounds the difference of two of them and knows some of its bits. What is
 * assumed of a value is pushed back to its inputs, and then every related fact is tried again.
 *
 *     i < n, and i is even        i - n <= -1
 *     not (i + 1 < n)             (i + 1) - n >= 0, so it is 0, and n is odd
 *
 * Where the list is full the oldest fact goes, which only makes the state allow more. */
#ifndef FENCELINE_VALUE_RELATIONS_H
#define FENCELINE_VALUE_RELATIONS_H

#include "flow/budget.h"
#include "value/transfer.h"

enum { MOST_RELATIONS = 64 };
enum { AS_UNSIGNED, AS_SIGNED, SIGNEDNESS_COUNT };

/* A difference: its bounds as a whole number, and its bits modulo 2^32. */
typedef struct Difference {
    int64_t low[SIGNEDNESS_COUNT], high[SIGNEDNESS_COUNT];
    uint32_t zeros, ones;
} Difference;

/* Of x - y. A fact about one value has ZERO_VALUE for y. */
typedef struct Relation {
    ValueId x, y;
    bool is_unequal; /* it says only that the difference is not 0 */
    uint32_t leaves; /* those of both sides, once it is in a state */
    Difference difference;
} Relation;

/* With a count of 0 it allows everything. Only relations_size bytes of it are ever touched. */
typedef struct Relations {
    uint32_t count;
    Relation list[MOST_RELATIONS];
} Relations;

static inline size_t relations_size(const Relations *relations) {
    return offsetof(Relations, list) + relations->count * sizeof(Relation);
}

/* What holds of a value on every path. */
typedef struct Variable {
    Numbers overall;
    ValueId base; /* it is this plus `offset`; ZERO_VALUE for a constant */
    uint32_t offset;
    uint32_t threshold; /* the last of its own, counted from 1; or 0 */
    uint32_t leaves;    /* a bit for each variable that it is made from, which several may share */
    uint32_t birth;  /* grows with the place, in the order, of the last block that can change it */
    uint32_t needed; /* 1 + the last such place that tests or copies a variable of it; else 0 */
    bool is_vague;   /* it is made from UNKNOWN_VALUE, so it is not one number */
} Variable;

/* A number that a value is compared with, at which its bounds may stop as they widen. */
typedef struct Threshold {
    uint32_t number;
    uint32_t earlier; /* as Variable.threshold */
} Threshold;

typedef struct Domain {
    const Ssa *ssa;
    Variable *variables; /* by value */
    GArray *thresholds;
    Budget *budget;
} Domain;

/* What an edge brings to a phi. */
typedef struct PhiCopy {
    ValueId phi, value;
} PhiCopy;

/* Whether the domain looks into a value. Any other is a variable. */
static inline bool is_computed(const SsaValue *node) {
    return node->operation >= SSA_ADD || node->operation == SSA_SELECT;
}

/* Fills in a variable from those of its inputs. One with none keeps its `overall`. */
void domain_describe(const Domain *domain, ValueId id);

/* The numbers that a value can be. */
Numbers relations_evaluate(const Domain *domain, const Relations *state, ValueId id);

bool relations_imply(const Domain *domain, const Relations *state, const Relation *fact);

/* Assumes that a value is 0, or that it is not. False if the state rules that out. */
bool relations_assume(const Domain *domain, Relations *state, ValueId id, bool is_set);

/* Makes all the copies at once, and forgets the values whose birth is `reborn` or later. */
void relations_copy(const Domain *domain, Relations *state, const PhiCopy *copies, unsigned count,
                    uint32_t reborn);

/* Weakens `state` to allow all that `other` does, and says whether that changed it. A state cannot
 * go on changing for ever where this `widens`. */
bool relations_join(const Domain *domain, Relations *state, const Relations *other, bool widens);

#endif
