#ifndef FENCELINE_RULES_LDS_METADATA_H
#define FENCELINE_RULES_LDS_METADATA_H

#include "rules/rules.h"

/* For a rule that needs the size of the work-group. Reports a function only once. */
void report_unreadable_metadata(Facts *facts);

#endif
