#ifndef FENCELINE_CHECK_METADATA_H
#define FENCELINE_CHECK_METADATA_H

#include "check/inspection.h"

/* For a rule that needs the size of the work-group. Reports a function only once. */
void report_unreadable_metadata(Inspection *inspection);

#endif
