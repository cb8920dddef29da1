/* Resolves phis along a path. Where paths join, a phi only says that a register holds one of
 * several values. An environment says which, and substitution puts that into what is made of it.
 *
 *     loop: p = phi(0, p ^ 256)      On entry the environment is {p = 0}, in which p + 4 is 4.
 *           read at p + 4            Across the back edge it becomes {p = 256}.
 */
#ifndef FENCELINE_VALUE_PHIS_H
#define FENCELINE_VALUE_PHIS_H

#include "value/estimates.h"
#include "value/values.h"

/* A value that is needed in a block. */
typedef struct Use {
    ValueId value;
    uint32_t block;
} Use;

typedef struct PhiValue {
    ValueId phi, value;
} PhiValue;

enum { MOST_LIVE_PHIS = 128 };

/* It may leave out any phi. Only `environment_size` bytes of it need exist. */
typedef struct Environment {
    uint32_t count;
    PhiValue list[MOST_LIVE_PHIS];
} Environment;

static inline size_t environment_size(const Environment *environment) {
    return offsetof(Environment, list) + environment->count * sizeof(PhiValue);
}

/* What the uses ask of one value. */
typedef struct Demand {
    uint32_t last; /* the position of the last block that needs it */
    uint32_t bits; /* those that they depend on; 0 if it is not needed */
    bool is_read;  /* it is more than an inner link in the chain of phis for one register */
    bool is_new;   /* it has grown since its inputs were told */
    bool has_phi;  /* it is made from one that is followed */
    ValueId next;  /* the next followed phi of its block, or 0 */
    ValueId substitute;
    uint32_t stamp; /* of that */
} Demand;

typedef struct Phis {
    Values *values;
    Budget *budget;
    /* For comparing waves. A value is then unknown unless the environment has all its phis. */
    bool is_strict;
    Demand *demands; /* by value, for those that there were at first */
    ValueId *first;  /* by block: its first followed phi, or 0 */
    uint32_t count, stamp;
} Phis;

/* `uses` is an array of Use. With an evaluator, they do not need what cannot make them exact. */
Phis phis_new(Values *values, const GArray *uses, const Evaluator *evaluator, Budget *budget);
void phis_clear(Phis *phis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Phis, phis_clear)

/* The block of a phi or an induction variable; else NO_BLOCK. */
uint32_t phi_block(const Ssa *ssa, ValueId id);

/* Follows the phis that the uses need and that `accepts`. Says whether there are any. */
bool phis_choose(Phis *phis, bool (*accepts)(void *context, ValueId phi), void *context);

/* Sets the environment for `phis_substitute`. */
void phis_assume(Phis *phis, const Environment *environment);
ValueId phis_substitute(Phis *phis, ValueId id);

/* Carries an environment along an edge, after which none is assumed. Gives the place in its list
 * from which the phis are those that the edge sets. */
uint32_t phis_cross(Phis *phis, Environment *environment, uint32_t from, Edge edge);

#endif
