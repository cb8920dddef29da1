/* What conform and check do before and after a run: the baseline, and then the report. */
#ifndef FENCELINE_CLI_REPORTING_H
#define FENCELINE_CLI_REPORTING_H

#include "cli/options.h"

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
