/* For developers: what the analyses know of a function. The layout may change. */
#ifndef FENCELINE_REPORT_DUMP_H
#define FENCELINE_REPORT_DUMP_H

#include "target/function.h"

typedef enum DumpPart { DUMP_CFG, DUMP_VALUES, DUMP_IN_FLIGHT, DUMP_PART_COUNT } DumpPart;

extern const char *const dump_part_names[DUMP_PART_COUNT];

/* Appends one separator character, and then the function. `parts` has a bit for each DumpPart. */
void dump_function(const Function *function, unsigned parts, GString *text);

#endif
