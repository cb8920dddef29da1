/* The options --only and --skip. */
#ifndef FENCELINE_CLI_RULES_H
#define FENCELINE_CLI_RULES_H

#include "cli/options.h"

/* `places` are those in which the command runs rules. Exits on a mistake. */
RuleSelection rules_chosen(const Options *options, unsigned places);

#endif
