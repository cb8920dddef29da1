/* Findings as people read them: one for each cause, and then how far that cause reaches. */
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

#endif
