/* The command line: options, and the checks of them that several commands share. */
#ifndef FENCELINE_CLI_OPTIONS_H
#define FENCELINE_CLI_OPTIONS_H

#include "target/report.h"
#include "target/toolchain.h"

enum { STATUS_REFUSED = 2 };

/* A command lists the options that it takes by these letters. */
typedef enum OptionLetter {
    OPTION_ADVICE = 'A',
    OPTION_ANY_EDITION = '*', /* no option: --target may name a processor of any edition */
    OPTION_BASELINE = 'B',
    OPTION_COMPILER = 'C',
    OPTION_FROM = 'D',
    OPTION_EDITION = 'E',
    OPTION_FORMAT = 'F',
    OPTION_DUMP = 'G',
    OPTION_FUNCTION = 'H',
    OPTION_IR = 'I',
    OPTION_LANGUAGE = 'L',
    OPTION_MODE = 'M',
    OPTION_WRITE_BASELINE = 'N',
    OPTION_OUT = 'O',
    OPTION_PROBE = 'P',
    OPTION_SUITE = 'S',
    OPTION_TARGET = 'T',
    OPTION_ACCEPT_UNCHECKED = 'U',
    OPTION_TIMEOUT = 'W',
    OPTION_DEFINE = 'd',
    OPTION_FAIL_ON = 'f',
    OPTION_HELP = 'h',
    OPTION_INCLUDE = 'i',
    OPTION_JOBS = 'j',
    OPTION_ONLY = 'n',
    OPTION_OUTPUT = 'o',
    OPTION_SKIP = 's'
} OptionLetter;

typedef struct Options {
    const char *program;
    GPtrArray *compilers; /* each command once */
    const char *compiler; /* the first of them, or NULL */
    const char *mode, *probe, *output;
    const char *baseline, *new_baseline;
    const char *function;
    unsigned dumped; /* a bit for each DumpPart */
    const char *suite, *language, *ir;
    const char *folder; /* of probes, from --from or --out */
    GPtrArray *targets; /* of Processor, from --target */
    GPtrArray *include_folders, *definitions;
    GPtrArray *only, *skip; /* the names of rules and groups */
    uint32_t architectures; /* those that --target names, as bits */
    bool all_targets, advice, has_timeout, accepts_unchecked, tolerates_warnings;
    const Edition *edition;
    Format format;
    unsigned jobs;
    double timeout;
    char **operands;
    int operand_count;
    int after_dashes; /* how many of them follow -- */
} Options;

typedef struct Command {
    const char *name, *letters, *usage;
    bool takes_operands;
    int (*run)(const Options *options, FILE *out);
} Command;

/* `argv[0]` is the command's name. Exits after --help, and on a mistake. */
Options options_parse(const Command *command, const char *program, int argc, char **argv);

void options_clear(Options *options);

/* Prints a message and exits with STATUS_REFUSED. */
_Noreturn void refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Exits unless the format is one of these two. */
void require_text_or_json(const Options *options, const char *command);

/* Each of these exits with a message when the name will not do. A NULL edition is any. */
const Edition *require_edition(const char *name);
const Processor *require_processor(const char *name, const Edition *edition);
const Mode *require_mode(const Processor *processor, const char *name);
const Language *require_language(const char *name);
unsigned require_choice(const char *what, const char *given, NameList names);

#endif
