/* Visits every function in some inputs, in parallel, and reports in the order of the inputs. */
#ifndef FENCELINE_API_SURVEY_H
#define FENCELINE_API_SURVEY_H

#include "api/programs.h"
#include "input/module.h"
#include "target/function.h"
#include "target/report.h"

typedef struct Survey {
    ModuleSettings settings;
    unsigned jobs;
    /* Runs on any thread. Gives an array of Finding or NULL, and may append to `text`. */
    GPtrArray *(*visit)(const Function *function, GString *text, void *context);
    /* Receives that text, in order, on the calling thread. May be NULL. */
    void (*take_text)(const GString *text, void *context);
    void *context;
    Input *made;              /* visited before the paths: text that is in no file. May be NULL. */
    const Programs *programs; /* whose files are no code that went unread. May be NULL. */
} Survey;

/* A refused input goes to standard error and to the report, and the others are still visited. */
void survey_run(const Survey *survey, const char *const *paths, size_t count, Report *report);

/* Checking one function. */

typedef struct Checks {
    bool advice;
    Programs *programs; /* the intent, or NULL */
    bool skips[GROUP_COUNT];
    const bool *is_off;      /* by rule */
    const Program *compiled; /* with --compiler: what the code was made of; else NULL */
    unsigned release;        /* of that compiler, or 0 */
} Checks;

/* An array of Finding in the order of the code, or NULL. */
GPtrArray *inspect_function(const Function *function, const Checks *checks);

/* The same for one rule alone: that every instruction can be followed. */
GPtrArray *inspect_readability(const Function *function);

#endif
