#ifndef FENCELINE_CLI_COMMANDS_H
#define FENCELINE_CLI_COMMANDS_H

#include "cli/options.h"

extern const Command conform_command, probes_command, show_command;

#endif
