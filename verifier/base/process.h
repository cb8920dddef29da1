/* Runs a program without a shell, feeding it text and collecting what it prints. */
#ifndef FENCELINE_BASE_PROCESS_H
#define FENCELINE_BASE_PROCESS_H

#include "base/janitor.h"

#include <glib.h>
#include <stdbool.h>

typedef enum Ending {
    ENDING_EXITED,
    ENDING_SIGNALLED,
    ENDING_TIMED_OUT,
    ENDING_FLOODED, /* it printed more than any compiler would */
    ENDING_NOT_STARTED
} Ending;

typedef struct Process {
    Ending ending;
    int code; /* the exit status, the signal, or the errno that kept it from starting */
    double seconds;
    GString *output, *errors;
} Process;

/* Whatever it started is killed when it ends, when time runs out, and when we end. */
Process process_run(char *const *argv, const GString *input, double time_limit);
/* For a program that reads all its input before it acts on any, which is when these take hold. */
typedef struct Confinement {
    const char *folder; /* where it starts, or NULL */
    double seconds;
    size_t memory; /* in bytes */
    bool opens_no_files;
} Confinement;

/* The same for input that is not trusted. It leaves no core file. */
Process process_run_confined(char *const *argv, const GString *input, const Confinement *limits);

void process_clear(Process *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Process, process_clear)

static inline bool process_succeeded(const Process *process) {
    return process->ending == ENDING_EXITED && process->code == 0;
}

/* A new string such as "exited with status 1". */
char *process_describe_ending(const Process *process);

/* New strings: the line of `text` that `inside` points into, without the space around it; and the
 * first line that a process printed about an error, since warnings may come first, or else its
 * first. */
char *line_around(const char *text, const char *inside);
char *process_first_error(const Process *process);

#endif
