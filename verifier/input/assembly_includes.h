/* Finds and reads the files that assembly includes, and with them tells what a text is. */
#ifndef FENCELINE_INPUT_ASSEMBLY_INCLUDES_H
#define FENCELINE_INPUT_ASSEMBLY_INCLUDES_H

#include "input/module.h"

typedef struct Includes {
    const char
        *folder; /* the input's own, interned; NULL inside a container, which may include nothing */
    const GPtrArray *more_folders; /* or NULL */
} Includes;

Includes includes_of(const Input *input, const ModuleSettings *settings);

/* A new path, or NULL. `includer` is the path of an included file, or NULL for the input. */
char *includes_find(const Includes *includes, Text name, const char *includer);

/* A new path for a name that counts from `folder`. */
char *path_from(const char *folder, const char *name);

/* NULL for what is not a regular file of text, within the limit, that can be read. */
GBytes *read_included_file(const char *path);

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
