/* What the commands ask of a compiler: every probe of some targets, or a user's program. */
#ifndef FENCELINE_CONFORM_CONFORM_H
#define FENCELINE_CONFORM_CONFORM_H

#include "conform/compiler.h"
#include "ir/program.h"
#include "target/report.h"

typedef struct ConformSettings {
    Compiler *compiler;  /* NULL for a folder */
    const char *program; /* how the user calls fenceline, for reproducers */
    GArray *targets;     /* of Target; probes that the compiler does not take are left out */
    const char *pattern; /* for the symbols of the probes, or NULL */
    unsigned jobs;
    double time_limit;
} ConformSettings;

void conform_run(const ConformSettings *settings, Report *report);

/* Judges the outputs in a folder of probes instead. `files` is an array of FolderFile pointers. */
void conform_folder(const ConformSettings *settings, const GPtrArray *files, Report *report);

/* compile.c, for check --compiler: from a user's source to its optimised IR, and from that to
 * assembly. */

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

#endif
