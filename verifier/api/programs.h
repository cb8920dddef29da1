/* Which IR each function of the code was compiled from, among any number of files. */
#ifndef FENCELINE_API_PROGRAMS_H
#define FENCELINE_API_PROGRAMS_H

#include "ir/program.h"
#include "target/report.h"
#include "value/facts.h"

typedef struct Programs Programs;

Programs *programs_new(void);
void programs_free(Programs *programs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Programs, programs_free)

/* Reads a file of IR, or all those under a folder. Gives a new message if the run cannot go on.
 * What is wrong with one file of a folder goes to the report. */
char *programs_add_path(Programs *programs, const char *path, Report *report);

/* Takes the IR that all of the code was just compiled from. */
void programs_add_compiled(Programs *programs, Program *program);

/* Whether a file was read as IR. `programs` may be NULL. */
bool programs_has_read(const Programs *programs, const char *path);

/* Checks a function against its IR, or reports that it has none. Runs on any thread. */
void programs_check(Programs *programs, Facts *facts);

/* Counts the operations, and reports those whose function did not turn up. `targets` are those that
 * the user named, and may be none. */
void programs_conclude(const Programs *programs, const GPtrArray *targets, Report *report);

#endif
