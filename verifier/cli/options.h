/* The command line: options, and the checks of them that several commands share. */
#ifndef FENCELINE_CLI_OPTIONS_H
#define FENCELINE_CLI_OPTIONS_H

#include "target/function.h"
#include "target/report.h"
#include "target/toolchain.h"

enum { STATUS_REFUSED = 2 };

typedef struct Options {
    const char *program;
    GPtrArray *compilers; /* each command once */
    const char *compiler; /* the first of them, or NULL */
    const char *mode, *probe, *output;
    const char *baseline, *new_baseline;
    const char *function;
    unsigned dumped; /* a bit for each DumpPart */
    const char *suite, *language;
    const char *folder; /* of probes, from --from or --out */
    GPtrArray *targets; /* of Processor, from --target */
    GPtrArray *ir;      /* files and folders */
    GPtrArray *include_folders, *definitions;
    GPtrArray *only, *skip; /* the names of rules and groups */
    uint32_t architectures; /* those that --target names, as bits */
    bool all_targets, advice, accepts_unchecked, tolerates_warnings;
    const Edition *edition;
    Format format;
    unsigned jobs;
    GroupSize group_size; /* zeros unless it is given */
    double timeout;       /* 0 unless it is given */
    char **operands;
    int operand_count;
    int after_dashes; /* how many of them follow -- */
} Options;

typedef int Runner(const Options *options, FILE *out);

typedef struct Command {
    const char *name, *usage;
    bool takes_operands;
    Runner *run;
} Command;

/* `argv[0]` is the command's name. Exits after --help, and on a mistake. The options last as long
 * as the process. */
const Options *options_parse(const Command *command, const char *program, int argc, char **argv);

/* Prints a message and exits with STATUS_REFUSED. */
_Noreturn void refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Exits unless the format is one of these two. */
void require_text_or_json(const Options *options, const char *command);

/* Each of these exits with a message when the name will not do. A NULL edition is any. */
const Edition *require_edition(const char *name);
void require_sequences(const Processor *processor);
const Processor *require_processor(const char *name, const Edition *edition);
const Mode *require_mode(const Processor *processor, const char *name);
const Language *require_language(const char *name);
unsigned require_choice(const char *what, const char *given, NameList names);

/* Each gives the exit status. */
Runner run_check, run_conform, run_diff, run_explain, run_probes, run_show;

/* Prints nothing and gives false when the first operand names no space, and may be meant as a
 * processor. Exits on any other mistake. */
bool show_spaces(const Options *options, FILE *out);

#endif
