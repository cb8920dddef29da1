/* The memory instructions of a function, each with its policy and the cells that it implements. */
#ifndef FENCELINE_REPORT_EXPLAIN_H
#define FENCELINE_REPORT_EXPLAIN_H

#include "target/function.h"

/* Each appends one separator character, and then the function. */
void explain_as_text(const Function *function, GString *text);
void explain_as_json(const Function *function, GString *text);

#endif
