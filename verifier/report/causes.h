/* Findings as people read them: one for each cause, with how far that reaches, and in a matrix. */
#ifndef FENCELINE_REPORT_CAUSES_H
#define FENCELINE_REPORT_CAUSES_H

#include "target/report.h"

/* Arrays of Finding, in the order in which each cause first appears. A cause lies in one square,
 * and is accepted whole or not at all. Hidden notes are left out. */
GPtrArray *report_causes(const Report *report);

static inline const Finding *cause_example(const GPtrArray *cause) {
    return cause->pdata[0];
}

/* Appends lines that say which other probes show the cause, or up to `most` other places. */
void cause_append_reach(const GPtrArray *cause, unsigned most, GString *text);

/* The squares of a report, with a row for each target and a column for each compiler. */

/* The names of the targets, which are lent. One is NULL if some code has no known target. */
GPtrArray *matrix_rows(const Report *report);

/* The index among the report's squares, or -1 where that compiler was not tried on that target. */
int matrix_find(const Report *report, const Candidate *candidate, const char *target);

static inline const char *matrix_row_name(const char *target) {
    return target ? target : "no target";
}

#endif
