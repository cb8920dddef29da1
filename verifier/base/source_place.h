/* A line of the program that the user wrote. For inlined code that is the outermost call, unless
 * the call is from the stub that clang wraps an OpenCL kernel in. */
#ifndef FENCELINE_BASE_SOURCE_PLACE_H
#define FENCELINE_BASE_SOURCE_PLACE_H

#include <stdint.h>

typedef struct SourcePlace {
    const char *file; /* NULL when it is not known */
    uint32_t line;
} SourcePlace;

/* A new string: the path of a file that debug information names within a folder, which may be NULL.
 * It is relative if it lies below the working directory. Where the folder has no such file, as
 * after a build on another machine, it is the name alone. */
char *source_path(const char *folder, const char *name);

#endif
