/* Path conditions: what the branches that a wave has taken say of its scalar values. They are kept
 * in the domain of value/relations.h, over the backward slice of the branches' conditions.
 *
 *     s_cmp_eq s8, 1, branch to A     on the edge to A, s8 is 1
 *     A: s_cmp_eq s8, 1, branch to B  so from there the other edge cannot be taken
 *
 * An edge is refused only by proof. value/paths.h follows the paths that are left. */
#ifndef FENCELINE_VALUE_CONDITIONS_H
#define FENCELINE_VALUE_CONDITIONS_H

#include "value/relations.h"
#include "value/values.h"

/* What a branch depends on; UNKNOWN_VALUE where either edge may be taken. */
typedef struct BranchTest {
    ValueId value;
    bool is_set_if_taken;
} BranchTest;

typedef struct Conditions {
    const Cfg *cfg;
    const bool *is_wanted; /* the caller's */
    Values *values;
    Domain domain;
    bool keeps_arguments; /* even where no later branch asks for them */
    bool is_blind;        /* code that it has not seen may lead into the wanted blocks */
    BranchTest *tests;    /* by block */
    GArray *phis;         /* of the slice, each with its register, by block */
    uint32_t *first_phi;  /* by block, and one more */
    uint32_t *earliest;   /* by place in the order: the first place that a path from it can reach */
} Conditions;

/* `detail` is DETAIL_SCALARS, or the slower DETAIL_PATHS, which also knows such things as the id
 * of the wave. Once the budget is spent, answers may be less sharp. */
Conditions *conditions_new(const Function *function, const Cfg *cfg, Detail detail,
                           const bool *is_wanted, Budget *budget);
void conditions_free(Conditions *conditions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conditions, conditions_free)

/* Carries a state along an edge, and says whether it can be taken. Nothing is known beyond the
 * wanted blocks. */
bool conditions_follow(const Conditions *conditions, Relations *state, uint32_t from, Edge edge);

/* Whether a value that was read in a block is still the same number later on a path from there. */
bool conditions_is_one_number(const Conditions *conditions, ValueId id, uint32_t block,
                              bool may_have_looped);

/* A new string, such as "the argument at offset 0x48 is 0", or NULL. It names first what `state`
 * knows and `usual` does not. */
char *conditions_describe(const Conditions *conditions, const Relations *state,
                          const Relations *usual);

#endif
