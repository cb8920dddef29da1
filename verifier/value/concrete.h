/* Concrete evaluation of the SSA graph, for all the threads of a group at once. Most addresses are
 * made of ids and constants alone, and plain numbers are far quicker than estimates.
 *
 *     shift-left id0, 2      0, 4, 8, ... 1020
 */
#ifndef FENCELINE_VALUE_CONCRETE_H
#define FENCELINE_VALUE_CONCRETE_H

#include "value/estimates.h"

/* Knowledge.concrete_bits, from those of the inputs and the overall estimates. */
uint32_t find_concrete_bits(const Evaluator *evaluator, ValueId id);

static inline bool is_concrete(const Evaluator *evaluator, ValueId id) {
    return evaluator->knowledge[id].concrete_bits == UINT32_MAX;
}

/* By thread, until the next call. NULL unless the value is concrete and the budget lasts. */
const uint32_t *evaluate_concretely(Evaluator *evaluator, ValueId id);

#endif
