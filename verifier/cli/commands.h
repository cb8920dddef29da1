#ifndef FENCELINE_CLI_COMMANDS_H
#define FENCELINE_CLI_COMMANDS_H

#include "cli/options.h"

extern const Command check_command, conform_command, diff_command, explain_command, probes_command,
    show_command;

#endif
