/* The parts of `fenceline show` for barriers and for address spaces. */
#ifndef FENCELINE_CLI_SHOW_H
#define FENCELINE_CLI_SHOW_H

#include "cli/options.h"

/* A new array of Cell, empty unless one of the words is "barrier". With no other word it holds all
 * barriers, and else the one that fences just the spaces named. A word that names a mode is put in
 * `mode`. Exits on an unknown word. */
GPtrArray *barriers_selected(char *const *words, int count, const Processor *processor,
                             const char **mode);

/* Prints nothing and gives false when the first operand names no space, and may be meant as a
 * processor. Exits on any other mistake. */
bool show_spaces(const Options *options, FILE *out);

#endif
