#include "cli/options.h"
#include "cli/output.h"
#include "cli/policy.h"
#include "target/version.h"

/* From gen/emit/usage.lua. */
extern const char program_usage[], check_usage[], conform_usage[], diff_usage[], explain_usage[],
    probes_usage[], show_usage[];

static int print_version(const Options *options G_GNUC_UNUSED, FILE *out) {
    fputs("fenceline " VERSION "\neditions:", out);
    for (unsigned i = 0; i < editions_count; i++)
        fprintf(out, " %s", editions[i].name);
    fprintf(out, "\ntables: sha256:%s\n", tables_digest);
    return 0;
}

static int print_usage(const Options *options G_GNUC_UNUSED, FILE *out) {
    fputs(program_usage, out);
    return 0;
}

static const Command COMMANDS[] = {
    {"check", check_usage, true, run_check},
    {"conform", conform_usage, false, run_conform},
    {"diff", diff_usage, true, run_diff},
    {"explain", explain_usage, true, run_explain},
    {"probes", probes_usage, false, run_probes},
    {"show", show_usage, true, run_show},
    {"--version", program_usage, false, print_version},
    {"--help", program_usage, true, print_usage},
};

static const Command *find_command(const char *name) {
    for (unsigned i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (!strcmp(name, COMMANDS[i].name))
            return &COMMANDS[i];
    if (!strcmp(name, "-h") || !strcmp(name, "help"))
        return find_command("--help");
    refuse("unknown command '%s'; try 'fenceline --help'", name);
}

int main(int argc, char **argv) {
    policy_install();
    if (argc < 2) {
        fputs(program_usage, stderr);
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
