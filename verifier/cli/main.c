#include "cli/options.h"
#include "cli/output.h"
#include "cli/policy.h"
#include "target/version.h"

static const Command *const COMMANDS[] = {&check_command,   &conform_command, &diff_command,
                                          &explain_command, &probes_command,  &show_command};

static const char USAGE[] =
    "usage: fenceline COMMAND [OPTION...]\n"
    "\n"
    "Checks what GPU compilers emit against the documented memory model. Needs no GPU.\n"
    "\n"
    "  conform   test a compiler on every atomic, fence and volatile access\n"
    "  check     find faults in assembly, code objects and libraries\n"
    "  explain   list the memory instructions of such a file, with what each implements\n"
    "  diff      print what changes between two editions or two targets\n"
    "  probes    print the functions that conform gives to a compiler\n"
    "  show      print the code sequence for an operation, with its reasons\n"
    "\n"
    "'fenceline COMMAND --help' lists a command's options.\n"
    "'fenceline --version' names the editions of the manual, and gives a digest of the tables.\n"
    "Exit status: 1 if there is an error or a warning; else 2 if anything was refused or left\n"
    "unchecked; else 0.\n";

static int print_version(const Options *options G_GNUC_UNUSED, FILE *out) {
    fputs("fenceline " VERSION "\neditions:", out);
    for (unsigned i = 0; i < editions_count; i++)
        fprintf(out, " %s", editions[i].name);
    fprintf(out, "\ntables: sha256:%s\n", tables_digest);
    return 0;
}

static int print_usage(const Options *options G_GNUC_UNUSED, FILE *out) {
    fputs(USAGE, out);
    return 0;
}

static const Command *find_command(const char *name) {
    static const Command version = {"--version", USAGE, false, print_version};
    static const Command help = {"--help", USAGE, true, print_usage};
    for (unsigned i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (!strcmp(name, COMMANDS[i]->name))
            return COMMANDS[i];
    if (!strcmp(name, version.name))
        return &version;
    if (!strcmp(name, help.name) || !strcmp(name, "-h") || !strcmp(name, "help"))
        return &help;
    refuse("unknown command '%s'; try 'fenceline --help'", name);
}

int main(int argc, char **argv) {
    policy_install();
    if (argc < 2) {
        fputs(USAGE, stderr);
        return STATUS_REFUSED;
    }
    const Command *command = find_command(argv[1]);
    const Options *options = options_parse(command, argv[0], argc - 1, argv + 1);
    Output output;
    output_open(&output, options->output, options->operands);
    int status = command->run(options, output.stream);
    output_close(&output);
    return status;
}
