/* Finds and reads the files that assembly includes. */
#ifndef FENCELINE_INPUT_ASSEMBLY_INCLUDES_H
#define FENCELINE_INPUT_ASSEMBLY_INCLUDES_H

#include "input/module.h"

typedef struct Includes {
    char *folder; /* the input's own; NULL inside a container, which may include nothing */
    const GPtrArray *more_folders; /* or NULL */
} Includes;

Includes includes_of(const Input *input, const ModuleSettings *settings);
void includes_clear(Includes *includes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Includes, includes_clear)

/* A new path, or NULL. `includer` is the path of an included file, or NULL for the input. */
char *includes_find(const Includes *includes, Text name, const char *includer);

/* A new path for a name that counts from `folder`. */
char *path_from(const char *folder, const char *name);

/* NULL for what is not a regular file of text, within the limit, that can be read. */
GBytes *read_included_file(const char *path);

#endif
