/* `fenceline show` for the name of an address space, in any language. */
#ifndef FENCELINE_CLI_SHOW_SPACES_H
#define FENCELINE_CLI_SHOW_SPACES_H

#include "cli/options.h"

/* Prints nothing and gives false when the first operand names no space, and may be meant as a
 * processor. Exits on any other mistake. */
bool show_spaces(const Options *options, FILE *out);

#endif
