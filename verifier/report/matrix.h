/* The squares of a report, with a row for each target and a column for each compiler. */
#ifndef FENCELINE_REPORT_MATRIX_H
#define FENCELINE_REPORT_MATRIX_H

#include "target/report.h"

/* The names of the targets, which are lent. One is NULL if some code has no known target. */
GPtrArray *matrix_rows(const Report *report);

/* The index among the report's squares, or -1 where that compiler was not tried on that target. */
int matrix_find(const Report *report, const Candidate *candidate, const char *target);

static inline const char *matrix_row_name(const char *target) {
    return target ? target : "no target";
}

#endif
