/* The rules that need to know what the programmer asked for. docs/intent.md gives the method. */
#ifndef FENCELINE_INTENT_INTENT_H
#define FENCELINE_INTENT_INTENT_H

#include "check/inspection.h"
#include "intent/program.h"
#include "report/report.h"

/* Checks a function against its IR, if the Program has any for it. Runs on any thread. */
void check_intent(Inspection *inspection, Program *program);

/* Its part for a virtual instruction set. Gives how many operations it set out to check. */
unsigned check_stated(Inspection *inspection, const Routine *routine);

/* Counts the operations, and reports those whose function did not turn up. */
void program_conclude(const Program *program, Report *report);

#endif
