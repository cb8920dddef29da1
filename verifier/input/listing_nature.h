/* Tells AMDGPU assembly from text that only mentions or quotes it. */
#ifndef FENCELINE_INPUT_LISTING_NATURE_H
#define FENCELINE_INPUT_LISTING_NATURE_H

#include "input/assembly_includes.h"

typedef enum Nature {
    NATURE_OTHER,
    NATURE_MIXED,       /* much of it is assembly, and some is plainly not */
    NATURE_DEFINITIONS, /* assembly that defines macros and symbols, and makes no code */
    NATURE_PART,        /* code with no target and no whole kernel, as another file may include */
    NATURE_PROGRAM
} Nature;

/* Whether it names its target or its format before any instruction, as a tool's output does. */
bool text_announces_itself(Text text);

/* Whether it has the marks with which Markdown or a program sets off other text. */
bool text_quotes_code(Text text);

Nature text_nature(Text text, const Includes *includes);

/* Whether assembly in the same folder includes this file, and is not itself included. */
bool is_included_by_neighbour(const Input *input, const Includes *includes);

#endif
