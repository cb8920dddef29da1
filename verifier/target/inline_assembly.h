/* The text of inline assembly as records. The readers of input/ answer this. */
#ifndef FENCELINE_TARGET_INLINE_ASSEMBLY_H
#define FENCELINE_TARGET_INLINE_ASSEMBLY_H

#include "target/code.h"

/* Visits the code that the text makes, which lasts as long as the call. False if it cannot be read.
 * `processor` may be NULL, and then one is chosen that has the first instruction. */
bool inline_assembly_read(const Processor *processor, const char *text,
                          void (*visit)(const Code *code, void *context), void *context);

#endif
