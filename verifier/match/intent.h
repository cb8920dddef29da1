/* The rules that need to know what the programmer asked for. docs/analyses.md gives the method. */
#ifndef FENCELINE_MATCH_INTENT_H
#define FENCELINE_MATCH_INTENT_H

#include "ir/program.h"
#include "value/facts.h"

/* Checks a function against its IR, and gives how many operations it set out to check. Runs on any
 * thread. */
unsigned check_intent(Facts *facts, const Routine *routine);

#endif
