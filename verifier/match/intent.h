/* The rules that need to know what the programmer asked for. docs/analyses.md gives the method. */
#ifndef FENCELINE_MATCH_INTENT_H
#define FENCELINE_MATCH_INTENT_H

#include "ir/program.h"
#include "target/report.h"
#include "value/facts.h"

/* Checks a function against its IR, if the Program has any for it. Runs on any thread. */
void check_intent(Facts *facts, Program *program);

/* Its part for a virtual instruction set. Gives how many operations it set out to check. */
unsigned check_virtual(Facts *facts, const Routine *routine);

/* Counts the operations, and reports those whose function did not turn up. */
void program_conclude(const Program *program, Report *report);

#endif
