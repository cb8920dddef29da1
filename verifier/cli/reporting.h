/* What conform and check do before and after a run: the baseline, and then the report. */
#ifndef FENCELINE_CLI_REPORTING_H
#define FENCELINE_CLI_REPORTING_H

#include "cli/options.h"

#define REPORTING_OPTIONS                                                                          \
    "  --format F        text, tap, json, sarif, junit or html\n"                                  \
    "  --fail-on S       warning, the default, or error: the least that fails the run\n"           \
    "  --only R[,R]      run only these rules, or the groups sequences, registers and lds\n"       \
    "  --skip R[,R]      run all but these\n"                                                      \
    "  --baseline FILE   accept the findings that this file lists\n"                               \
    "  --write-baseline FILE\n"                                                                    \
    "                    list the findings of this run there, and accept them\n"                   \
    "  --accept-unchecked\n"                                                                       \
    "                    let the baseline list and accept what could not be checked too\n"

/* Reads the baseline first, and exits on a mistake, so that no long run is wasted.
 * `places` are those in which the command runs rules. The report lasts as long as the process. */
Report *reporting_start(const Options *options, const Edition *edition, unsigned places);

/* Exits if -o names a file that the run found GPU code in. */
void reporting_spare_inputs(const Options *options, const Report *report);

/* Gives the exit status. */
int reporting_finish(const Options *options, Report *report, FILE *out);

/* rules.c: what --only and --skip leave on. Exits on a mistake. */
RuleSelection rules_chosen(const Options *options, unsigned places);

#endif
