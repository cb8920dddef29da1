/* Tests tell apart the arms of a branch. The integers that a function branches on are given sets
 * of values, and both the IR and the code are followed with each. An operation and an instruction
 * that each segment in some test, but never in the same one, are not each other. */
#ifndef FENCELINE_MATCH_COVERAGE_H
#define FENCELINE_MATCH_COVERAGE_H

#include "ir/names.h"
#include "ir/program.h"

/* A new array: for each instruction, the tests in which it may be reached, or for an access, in
 * which it may have an active lane. NULL when tests tell nothing. */
TestSet *coverage_of_code(const Code *code, const Routine *routine);

#endif
