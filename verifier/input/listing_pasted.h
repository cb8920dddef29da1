/* Takes off what a terminal, a web page or a log adds to the lines of a listing. */
#ifndef FENCELINE_INPUT_LISTING_PASTED_H
#define FENCELINE_INPUT_LISTING_PASTED_H

#include "input/text.h"

/* A new reference to the same lines, less colours, no-break spaces, timestamps and line numbers. */
GBytes *without_decoration(GBytes *bytes);

/* Such as "$ llvm-objdump -d k.o" and "me@host:~$". */
bool is_shell_prompt(Text line);

#endif
