/* The compiler under test, driven as its rows of the compiler tables say. */
#ifndef FENCELINE_CONFORM_COMPILER_H
#define FENCELINE_CONFORM_COMPILER_H

#include "base/process.h"
#include "conform/probe.h"

typedef struct Compiler {
    const CompilerKind *kind;
    GStrv words;  /* the user's command */
    char *helper; /* the path of its second program, or NULL */
    char *version;
    char *target_list;    /* NULL when its kind lists none */
    double start_seconds; /* what it takes to do nothing */
    const char *source;   /* for check --compiler: the user's file and flags */
    char *const *flags;
    const char *triple; /* that the file states, or NULL */
} Compiler;

/* Gives NULL and a new message when the command cannot be run, or is of no known kind. */
Compiler *compiler_open(const char *command, double time_limit, char **problem);
void compiler_free(Compiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, compiler_free)

/* The major number of its version, or 0. */
unsigned compiler_release(const Compiler *compiler);

bool compiler_has(const Compiler *compiler, const Processor *processor);

/* A new string, or NULL: a flag of the user's command that asks for a triple, a processor or a
 * level that the probes of none of these Targets get. */
char *compiler_overridden_flag(const Compiler *compiler, const GArray *targets);

/* Whether compilers of a kind take the target's language, and can make the probe's product. */
bool compiler_kind_takes(const CompilerKind *kind, const Target *target, const Probe *probe);

/* Makes the product of `probe`, at its level, from `source`. Gives the last step's process, or
 * that of the one that failed. */
Process compiler_run(const Compiler *compiler, const Target *target, const Probe *probe,
                     const GString *source, double time_limit);

/* A new string: the same steps as a shell command, from standard input to standard output. */
char *compiler_shell_command(const Compiler *compiler, const Target *target, const Probe *probe);

/* New strings for a shell script whose arguments are the compiler: the same command, and the lines
 * that must come before it. */
char *compiler_script_command(const CompilerKind *kind, const Target *target, const Probe *probe);
char *compiler_script_helper(const CompilerKind *kind);

/* Where a line of its messages starts to say that it lacks a feature, or NULL. */
const char *compiler_find_refusal(const CompilerKind *kind, const char *line);

/* A new string: the words, quoted where a shell needs that. */
char *command_line(char *const *words);

#endif
