#include "conformance/conform.h"
#include "cli/commands.h"
#include "cli/targets.h"
#include "conformance/folder.h"

enum { SECONDS_TO_START = 60 };

static ConformSettings settings_of(const Options *options) {
    return (ConformSettings){.program = options->program,
                             .pattern = options->probe,
                             .jobs = options->jobs,
                             .time_limit = options->timeout};
}

static int run_compiler(const Options *options, FILE *out) {
    /* A crashing LLVM tool would spend longer on its stack trace than on the probe. */
    g_setenv("LLVM_DISABLE_SYMBOLIZATION", "1", FALSE);
    char *problem = NULL;
    g_autoptr(Compiler) compiler =
        compiler_open(options->compiler, MAX(options->timeout, SECONDS_TO_START), &problem);
    if (!compiler)
        refuse("%s", problem);
    g_autoptr(GArray) targets = targets_chosen(options, compiler);
    g_autoptr(Report) report = report_new(options->format, options->edition);
    ConformSettings settings = settings_of(options);
    settings.compiler = compiler;
    settings.targets = targets;
    report->compiler = compiler->version;
    report->text_omits_notes = !options->advice;
    conform_run(&settings, report);
    if (!report->summary.probes)
        refuse_no_probes(options, compiler);
    report_write(report, out);
    return report_exit_status(report);
}

static int run_folder(const Options *options, FILE *out) {
    char *problem = NULL;
    g_autoptr(GPtrArray) files = folder_read(options->folder, &problem);
    if (!files)
        refuse("%s", problem);
    const Edition *edition = ((const FolderFile *)files->pdata[0])->target.edition;
    if (options->edition != edition && options->edition != newest_edition())
        refuse("%s holds the probes of edition %s; write them with --edition %s", options->folder,
               edition->name, options->edition->name);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (unsigned i = 0; i < files->len; i++)
        if (target_is_chosen(options, &((const FolderFile *)files->pdata[i])->target))
            g_ptr_array_add(chosen, files->pdata[i]);
    g_autoptr(Report) report = report_new(options->format, edition);
    ConformSettings settings = settings_of(options);
    report->compiler = options->folder;
    report->text_omits_notes = !options->advice;
    conform_folder(&settings, chosen, report);
    if (!report->summary.probes)
        refuse("%s holds no probe that the options select", options->folder);
    report_write(report, out);
    return report_exit_status(report);
}

static int run(const Options *options, FILE *out) {
    if (options->compiler && options->folder)
        refuse("conform takes --compiler or --from, not both");
    if (!options->compiler && !options->folder)
        refuse("conform needs --compiler CMD, such as --compiler llc-22, or --from DIR");
    return (options->folder ? run_folder : run_compiler)(options, out);
}

const Command conform_command = {
    "conform", "ACDEFLMPSTWjo",
    "usage: fenceline conform --compiler CMD [OPTION...]\n"
    "       fenceline conform --from DIR [OPTION...]\n"
    "\n"
    "Gives the compiler a small function for every cell of the tables, and checks its output.\n"
    "\n"
    "  --compiler CMD    such as llc-22, clang-22 or gcc-12; it may carry arguments, and is\n"
    "                    never given to a shell\n"
    "  --from DIR        judge what a compiler made of the files of 'fenceline probes --out DIR'\n"
    "  --target T[,T]    processors, or all; by default one of each family that the compiler has.\n"
    "                    address-spaces also takes amdgcn, nvptx64 and spir64\n"
    "                    PTX and SPIR-V targets, such as sm_90 and spirv64, run only when named\n"
    "  --mode M          only this execution mode, such as cu or tgsplit\n"
    "  --probe PATTERN   only the probes whose symbols match, such as 'store_release_*'\n"
    "  --suite NAME      sequences, the default, address-spaces or barriers\n"
    "  --language L[,L]  only the probes in these languages; by default all that it takes\n"
    "  --edition E       the edition of the manual to check against; by default the newest\n"
    "  --timeout N       seconds after which one probe counts as a hang; 5 by default\n"
    "  --advice          show notes in text too, such as needless barriers that a pass kept\n"
    "  --format F        text, tap or json\n"
    "  -j N              compilers to run at once; by default one for each core\n"
    "  -o FILE           write the report there\n",
    false, run};
