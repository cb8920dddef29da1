/* Every probe of some targets, through a compiler, into a report. */
#ifndef FENCELINE_CONFORM_CONFORM_H
#define FENCELINE_CONFORM_CONFORM_H

#include "conform/compiler.h"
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

#endif
