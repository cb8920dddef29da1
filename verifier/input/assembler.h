/* Runs LLVM's assembler, and clang's preprocessor, on text in memory. */
#ifndef FENCELINE_INPUT_ASSEMBLER_H
#define FENCELINE_INPUT_ASSEMBLER_H

#include "input/assembler_source.h"

typedef struct Assembling {
    const Input *input;
    const Includes *includes;
    const GPtrArray *definitions; /* or NULL */
    const Processor *processor;   /* NULL while it is not known */
    const char *target_id;        /* as in .amdgcn_target, or NULL */
} Assembling;

/* Whether the value in NAME=VALUE is text, which only the preprocessor can define. */
bool definition_is_text(const char *definition);

/* Each gives NULL on failure, with what follows the input's name in a message. */
GBytes *assembler_preprocess(const Assembling *assembling, Text text, char **refusal);
GBytes *assembler_assemble(const Assembling *assembling, const MarkedSource *source,
                           char **refusal);

#endif
