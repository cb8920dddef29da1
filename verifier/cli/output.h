/* Where a command's output goes. A file is replaced whole, or left as it was. */
#ifndef FENCELINE_CLI_OUTPUT_H
#define FENCELINE_CLI_OUTPUT_H

#include <stdio.h>

typedef struct Output {
    FILE *stream;
    const char *name;
    char *path; /* of the file to replace; NULL when the stream is written directly */
    char *text;
    size_t size;
} Output;

/* `path` is NULL for standard output, and may be none of `inputs`, which end in NULL. Both exit
 * with a message when they fail. */
void output_open(Output *output, const char *path, char *const *inputs);
void output_close(Output *output);

/* Exits with a message if the output at `path` would replace this input. Either may be NULL. */
void output_spare(const char *path, const char *input);

/* A new string: the path with no links in it, though the file need not exist. */
char *true_name(const char *path);

#endif
