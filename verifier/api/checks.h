/* Checking one function. */
#ifndef FENCELINE_API_CHECKS_H
#define FENCELINE_API_CHECKS_H

#include "ir/program.h"
#include "target/function.h"

typedef struct Checks {
    bool advice;
    Program *program; /* the intent, or NULL */
    bool skips[GROUP_COUNT];
} Checks;

/* An array of Finding in the order of the code, or NULL. */
GPtrArray *inspect_function(const Function *function, const Checks *checks);

/* The same for one rule alone: that every instruction can be followed. */
GPtrArray *inspect_readability(const Function *function);

#endif
