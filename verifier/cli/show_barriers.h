/* The words of `fenceline show TARGET barrier [SPACE...]`. */
#ifndef FENCELINE_CLI_SHOW_BARRIERS_H
#define FENCELINE_CLI_SHOW_BARRIERS_H

#include "target/catalog.h"

/* A new array of Cell, empty unless one of the words is "barrier". With no other word it holds all
 * barriers, and else the one that fences just the spaces named. A word that names a mode is put in
 * `mode`. Exits on an unknown word. */
GPtrArray *barriers_selected(char *const *words, int count, const Processor *processor,
                             const char **mode);

#endif
