/* Whether two lane masks share a lane, by the truth table of the steps that made them.
 *
 *     then = mask & exec, else = then ^ exec      no row of (mask, exec) has both
 */
#ifndef FENCELINE_VALUE_LANES_H
#define FENCELINE_VALUE_LANES_H

#include "value/ssa.h"

/* Whether no lane has 1 for both of two values of REGISTER_ACTIVE. False where it cannot tell. */
bool lanes_are_disjoint(const Ssa *ssa, ValueId first, ValueId second);

#endif
