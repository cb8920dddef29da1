#include "conform/conform.h"
#include "cli/options.h"
#include "cli/reporting.h"
#include "cli/targets.h"
#include "conform/folder.h"
#include "conform/suite.h"

enum { USUAL_TIME_LIMIT = 5, SECONDS_TO_START = 60 };

static ConformSettings settings_of(const Options *options) {
    return (ConformSettings){.program = options->program,
                             .pattern = options->probe,
                             .jobs = options->jobs,
                             .time_limit = options->timeout ? options->timeout : USUAL_TIME_LIMIT};
}

static ConformSettings prepare_compiler(Options options, const char *command) {
    char *problem = NULL;
    ConformSettings settings = settings_of(&options);
    options.compiler = command;
    if (!(settings.compiler =
              compiler_open(command, MAX(options.timeout, SECONDS_TO_START), &problem)))
        refuse("%s", problem);
    settings.targets = targets_chosen(&options, settings.compiler);
    g_autofree char *flag = compiler_overridden_flag(settings.compiler, settings.targets);
    if (flag)
        refuse(
            "--compiler '%s': %s would be overridden, and so go untested. Each probe has its own "
            "triple and level, and --target names the processors",
            command, flag);
    return settings;
}

/* By the last candidate. */
static bool was_tested(const Report *report, const char *target) {
    const Candidate *last = report->candidates->pdata[report->candidates->len - 1];
    FOR_EACH(const Square, square, report->squares)
        if (square->candidate == last && !g_strcmp0(square->target, target) &&
            square->tally.probes > square->tally.unsupported)
            return true;
    return false;
}

/* The others must not make a run pass. A suite may take a virtual processor for its architecture.
 */
static void refuse_untested(const Options *options, const char *command, Report *report) {
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH(const Processor, processor, options->all_targets ? NULL : options->targets)
        if (!was_tested(report, processor->name) &&
            !(dialect_of(processor) && was_tested(report, space_map_architecture(processor)->name)))
            g_string_append_printf(names, " %s", processor->name);
    for (const Architecture *next = architectures; next < architectures + architectures_count;
         next++)
        if (options->architectures & architecture_bit(next) && !next->is_amdgpu &&
            !was_tested(report, next->name))
            g_string_append_printf(names, " %s", next->name);
    if (names->len)
        report_add_refusal(report, "%s: no probe was tested on%s, which --target names", command,
                           names->str);
}

/* Takes the compiler and the targets. */
static void test_compiler(const Options *options, const char *command,
                          const ConformSettings *settings, Report *report) {
    uint64_t earlier_probes = report->tally.probes;
    report_add_candidate(report, command, settings->compiler->words[0],
                         settings->compiler->version);
    conform_run(settings, report);
    g_autofree char *why = why_no_probes(options, settings->compiler);
    if (report->tally.probes == earlier_probes && options->compilers->len == 1)
        refuse("%s", why);
    if (report->tally.probes == earlier_probes)
        report_add_refusal(report, "%s: %s", command, why);
    else
        refuse_untested(options, command, report);
    compiler_free(settings->compiler);
    g_array_unref(settings->targets);
}

static int run_compilers(const Options *options, FILE *out) {
    /* A crashing LLVM tool would spend longer on its stack trace than on the probe. */
    g_setenv("LLVM_DISABLE_SYMBOLIZATION", "1", FALSE);
    Report *report = reporting_start(options, options->edition, RUNS_CONFORM);
    g_autofree ConformSettings *runs = g_new(ConformSettings, options->compilers->len);
    /* A mistake in the last command shows before the first compiler has had its minutes. */
    for (unsigned i = 0; i < options->compilers->len; i++)
        runs[i] = prepare_compiler(*options, options->compilers->pdata[i]);
    for (unsigned i = 0; i < options->compilers->len; i++)
        test_compiler(options, options->compilers->pdata[i], &runs[i], report);
    return reporting_finish(options, report, out);
}

static int run_folder(const Options *options, FILE *out) {
    char *problem = NULL;
    g_autoptr(GPtrArray) files = folder_read(options->folder, &problem);
    if (!files)
        refuse("%s", problem);
    const Edition *edition = ((const FolderFile *)files->pdata[0])->target.edition;
    if (options->edition->is_published && !edition->is_published)
        refuse("%s holds the probes of the corrected manual; write them with --as-published",
               options->folder);
    if (options->edition->index != edition->index &&
        options->edition->index != newest_edition()->index)
        refuse("%s holds the probes of edition %s; write them with --edition %s", options->folder,
               edition->name, options->edition->name);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (unsigned i = 0; i < files->len; i++)
        if (target_is_chosen(options, &((const FolderFile *)files->pdata[i])->target))
            g_ptr_array_add(chosen, files->pdata[i]);
    Report *report = reporting_start(options, edition, RUNS_CONFORM);
    ConformSettings settings = settings_of(options);
    report_add_candidate(report, options->folder, "", options->folder);
    conform_folder(&settings, chosen, report);
    if (!report->tally.probes)
        refuse("%s holds no probe that the options select", options->folder);
    refuse_untested(options, options->folder, report);
    return reporting_finish(options, report, out);
}

int run_conform(const Options *options, FILE *out) {
    if (options->compiler && options->folder)
        refuse("conform takes --compiler or --from, not both");
    if (!options->compiler && !options->folder)
        refuse("conform needs --compiler CMD, such as --compiler llc-22, or --from DIR");
    return (options->folder ? run_folder : run_compilers)(options, out);
}
