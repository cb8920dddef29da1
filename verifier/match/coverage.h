/* Block coverage under concrete test inputs, which tells apart the arms of a branch. The IR and the
 * code are both evaluated on each test. An operation and an instruction that each run in some test,
 * but never in the same one, are not each other.
 *
 *     IR:   if (n == 7) A else B                 Test 0 has n = 7, and reaches A and y.
 *     code: compare n with 7, branch to y; x     Test 1 has n = 8, and reaches B and x.
 */
#ifndef FENCELINE_MATCH_COVERAGE_H
#define FENCELINE_MATCH_COVERAGE_H

#include "ir/program.h"
#include "value/values.h"

/* A new array: for each instruction, the tests in which it may be reached, or for an access, in
 * which it may have an active lane. NULL when tests tell nothing. */
TestSet *coverage_of_code(const Values *values, const Routine *routine);

#endif
