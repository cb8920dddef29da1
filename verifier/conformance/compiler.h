/* The compiler under test, driven as its row of compilers.csv says. */
#ifndef FENCELINE_CONFORMANCE_COMPILER_H
#define FENCELINE_CONFORMANCE_COMPILER_H

#include "conformance/probe.h"
#include "conformance/process.h"

typedef struct Compiler {
    const CompilerKind *kind;
    GStrv words; /* the user's command */
    char *version;
    char *target_list;
    double start_seconds; /* what it takes to do nothing */
} Compiler;

/* Gives NULL and a new message when the command cannot be run, or is of no known kind. */
Compiler *compiler_open(const char *command, double time_limit, char **problem);
void compiler_free(Compiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, compiler_free)

bool compiler_has(const Compiler *compiler, const Processor *processor);

/* The command that compiles standard input to standard output. */
GStrv compiler_command(const Compiler *compiler, const Target *target, unsigned level);

/* Where a line of its messages starts to say that it lacks a feature, or NULL. */
const char *compiler_find_refusal(const Compiler *compiler, const char *line);

/* A new string: the words, quoted where a shell needs that. */
char *command_line(char *const *words);

#endif
