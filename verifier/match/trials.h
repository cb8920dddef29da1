/* Trials tell apart the arms of a branch. The integers that a function branches on are given sets
 * of values, and both the IR and the code are followed with each. An operation and an instruction
 * that each run in some trial, but never in the same one, are not each other. */
#ifndef FENCELINE_MATCH_TRIALS_H
#define FENCELINE_MATCH_TRIALS_H

#include "ir/names.h"
#include "ir/program.h"

/* A new array: for each instruction, the trials in which it may be reached, or for an access, in
 * which it may have an active lane. NULL when trials tell nothing. */
TrialSet *trials_of_code(const Code *code, const Routine *routine);

#endif
