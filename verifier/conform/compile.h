/* For check --compiler: from a user's source to its optimised IR, and from that to assembly. */
#ifndef FENCELINE_CONFORM_COMPILE_H
#define FENCELINE_CONFORM_COMPILE_H

#include "conform/compiler.h"
#include "ir/program.h"

typedef struct Compilation {
    const Compiler *compiler;
    const Processor *processor;
    const Mode *mode;
    const Language *language; /* or NULL, to go by the file's extension */
    char *const *flags;       /* the user's, ending with NULL */
    double time_limit;
} Compilation;

/* Gives the program and its new assembly, or NULL and a new message. */
Program *compile_program(const Compilation *compilation, const char *path, GBytes **assembly,
                         char **problem);

/* The same for IR alone. "-" is standard input. */
Program *program_read_file(const char *path, char **problem);

#endif
