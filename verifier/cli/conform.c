#include "conformance/conform.h"
#include "cli/commands.h"
#include "cli/targets.h"

enum { SECONDS_TO_START = 60 };

static int run(const Options *options, FILE *out) {
    if (!options->compiler)
        refuse("conform needs --compiler CMD, such as --compiler llc-22");
    /* A crashing LLVM tool would spend longer on its stack trace than on the probe. */
    g_setenv("LLVM_DISABLE_SYMBOLIZATION", "1", FALSE);
    char *problem = NULL;
    g_autoptr(Compiler) compiler =
        compiler_open(options->compiler, MAX(options->timeout, SECONDS_TO_START), &problem);
    if (!compiler)
        refuse("%s", problem);
    g_autoptr(GArray) targets = targets_chosen(options, compiler);
    g_autoptr(Report) report = report_new(options->format, options->edition);
    report->compiler = compiler->version;
    conform_run(&(ConformSettings){compiler, options->program, targets, options->probe,
                                   options->jobs, options->timeout},
                report);
    if (!report->summary.probes)
        refuse_no_probes(options, compiler);
    report_write(report, out);
    return report_exit_status(report);
}

const Command conform_command = {
    "conform", "CEFLMPSTWjo",
    "usage: fenceline conform --compiler CMD [OPTION...]\n"
    "\n"
    "Gives the compiler a small function for every cell of the tables, and checks its output.\n"
    "\n"
    "  --compiler CMD    such as llc-22; it may carry arguments, and is never given to a shell\n"
    "  --target T[,T]    processors, or all; by default one of each family that the compiler has\n"
    "  --mode M          only this execution mode, such as cu or tgsplit\n"
    "  --probe PATTERN   only the probes whose symbols match, such as 'store_release_*'\n"
    "  --suite NAME      sequences or barriers\n"
    "  --language L[,L]  only the probes in these languages; by default all that it takes\n"
    "  --edition E       the edition of the manual to check against; by default the newest\n"
    "  --timeout N       seconds after which one probe counts as a hang; 5 by default\n"
    "  --format F        text, tap or json\n"
    "  -j N              compilers to run at once; by default one for each core\n"
    "  -o FILE           write the report there\n",
    false, run};
