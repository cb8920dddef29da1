#include "cli/reporting.h"

#include "base/mapping.h"
#include "cli/output.h"
#include "report/baseline.h"
#include "report/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_BASELINE_MEBIBYTES = 256 };

static GString *read_whole(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    GString *text = file < 0 ? NULL : read_rest(file, (MOST_BASELINE_MEBIBYTES << 20) - 1);
    if (!text && errno == EFBIG)
        refuse("%s: a baseline must be smaller than %d MiB", path, MOST_BASELINE_MEBIBYTES);
    if (!text)
        refuse("%s: cannot be read: %s%s", path, g_strerror(errno),
               errno == ENOENT ? "; --write-baseline makes a baseline" : "");
    close(file);
    return text;
}

/* A file that is no baseline is never replaced: it may be an input, taken for the option's value.
 */
static Baseline *read_baseline(const char *path, bool is_replaced) {
    g_autoptr(GString) text = !is_replaced || g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                  ? read_whole(path)
                                  : g_string_new(NULL);
    if (is_replaced && !text->len)
        return baseline_new(path);
    char *problem;
    Baseline *baseline = baseline_parse(path, text->str, text->len, &problem);
    if (!baseline)
        refuse("%s%s", problem, is_replaced ? "; --write-baseline leaves it as it is" : "");
    return baseline;
}

static Baseline *start_new_baseline(const Options *options) {
    const char *path = options->new_baseline;
    g_autofree char *name = true_name(path), *folder = g_path_get_dirname(name);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        refuse("%s: is a directory; --write-baseline takes the name of the file to write", path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && access(folder, W_OK))
        refuse("%s: cannot be written: %s", path, g_strerror(errno));
    g_autoptr(Baseline) replaced = read_baseline(path, true);
    if (!options->baseline || !strcmp(options->baseline, path) || replaced->entries->len)
        return g_steal_pointer(&replaced);
    Baseline *model = read_baseline(options->baseline, false);
    g_free(model->name);
    model->name = printable(path);
    return model;
}

Report *reporting_start(const Options *options, const Edition *edition, unsigned places) {
    if (options->accepts_unchecked && !options->baseline && !options->new_baseline)
        refuse("--accept-unchecked needs --baseline or --write-baseline");
    output_spare(options->output, options->baseline);
    output_spare(options->output, options->new_baseline);
    /* Never freed, since that would add a tenth to a run with many findings. */
    __attribute__((used)) static Report *report;
    report = report_new(options->format, edition);
    report->hides_notes = !options->advice;
    report->tolerates_warnings = options->tolerates_warnings;
    report->selection = rules_chosen(options, places);
    report->baseline = options->new_baseline ? start_new_baseline(options)
                       : options->baseline   ? read_baseline(options->baseline, false)
                                             : NULL;
    return report;
}

/* The file is replaced, so a lock on it would not last. Gives a descriptor to close. */
static int lock_folder_of(const char *path) {
    g_autofree char *name = true_name(path), *folder = g_path_get_dirname(name);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_EX))
        refuse("%s: cannot be written, since its folder cannot be locked: %s", path,
               g_strerror(errno));
    return descriptor;
}

/* What an incomplete run did not see would be lost from the file, or be missing in it. */
static void write_baseline(const char *path, Report *report, BaselineScope scope) {
    if (report->refusals->len || !report->summary.functions) {
        report_add_refusal(report, "%s: not written, since %s", path,
                           report->refusals->len ? "an input was refused" : NOTHING_CHECKED);
        return;
    }
    Output output;
    int lock = lock_folder_of(path);
    /* Another run may have written it since this one began. */
    g_autoptr(Baseline) current = read_baseline(path, true);
    if (current->entries->len) {
        baseline_protect_since(current, report->baseline);
        g_autoptr(Baseline) outdated G_GNUC_UNUSED = report->baseline;
        report->baseline = g_steal_pointer(&current);
    }
    baseline_update(report, scope);
    output_open(&output, path, (char *const[]){NULL});
    baseline_write(report->baseline, output.stream);
    output_close(&output);
    close(lock);
}

void reporting_spare_inputs(const Options *options, const Report *report) {
    FOR_EACH(const char, input, report->inputs)
        output_spare(options->output, input);
}

static void refuse_if_no_rule_ran(Report *report) {
    unsigned places = report->targets->len ? RUNS_CONFORM : ~0U;
    for (unsigned i = 0; !report->candidates->len && i < report->targets->len; i++)
        places |= places_of(processor_named(report->targets->pdata[i]));
    if (!selection_runs_any(&report->selection, GROUP_NONE, places))
        report_add_refusal(report, "none of the rules that are on runs on these targets");
}

int reporting_finish(const Options *options, Report *report, FILE *out) {
    BaselineScope scope = {options->advice, options->accepts_unchecked,
                           options->targets->len && !options->all_targets};
    reporting_spare_inputs(options, report);
    refuse_if_no_rule_ran(report);
    if (options->new_baseline)
        write_baseline(options->new_baseline, report, scope);
    if (report->baseline)
        baseline_apply(report, scope);
    report_write(report, out);
    return report_exit_status(report);
}
