#include "cli/reporting.h"

#include "cli/output.h"
#include "report/baseline.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BASELINE_MEBIBYTES = 256 };

static GString *read_whole(const char *path) {
    FILE *file = fopen(path, "re");
    GString *text = g_string_new(NULL);
    char block[1 << 16];
    for (size_t size; file && (size = fread(block, 1, sizeof block, file));)
        if (g_string_append_len(text, block, (gssize)size)->len >> 20 >= MOST_BASELINE_MEBIBYTES)
            refuse("%s: a baseline must be smaller than %d MiB", path, MOST_BASELINE_MEBIBYTES);
    if (!file || ferror(file))
        refuse("%s: cannot be read: %s%s", path, g_strerror(errno),
               errno == ENOENT ? "; --write-baseline makes a baseline" : "");
    fclose(file);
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

static char *true_name(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *base = g_path_get_basename(path);
    g_autofree char *true_folder = realpath(folder, NULL);
    char *whole = realpath(path, NULL);
    return whole ? whole : g_build_filename(true_folder ? true_folder : folder, base, NULL);
}

static void refuse_if_report(const char *path, const Options *options) {
    if (!path || !options->output)
        return;
    g_autofree char *own = true_name(path), *output = true_name(options->output);
    if (!strcmp(own, output))
        refuse("%s: is an input too; give -o another name", options->output);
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

Report *reporting_start(const Options *options, const Edition *edition) {
    if (options->accepts_unchecked && !options->baseline && !options->new_baseline)
        refuse("--accept-unchecked needs --baseline or --write-baseline");
    refuse_if_report(options->ir, options);
    refuse_if_report(options->baseline, options);
    refuse_if_report(options->new_baseline, options);
    Report *report = report_new(options->format, edition);
    report->hides_notes = !options->advice;
    report->baseline = options->new_baseline ? start_new_baseline(options)
                       : options->baseline   ? read_baseline(options->baseline, false)
                                             : NULL;
    return report;
}

/* What an incomplete run did not see would be lost from the file, or be missing in it. */
static void write_baseline(const char *path, Report *report, BaselineScope scope) {
    if (report->refusals->len || !report->summary.functions) {
        g_autofree char *message =
            g_strdup_printf("%s: not written, since %s", path,
                            report->refusals->len ? "an input was refused" : NOTHING_CHECKED);
        report_add_refusal(report, message);
        return;
    }
    Output output;
    baseline_update(report, scope);
    output_open(&output, path, (char *const[]){NULL});
    baseline_write(report->baseline, output.stream);
    output_close(&output);
}

int reporting_finish(const Options *options, Report *report, FILE *out) {
    BaselineScope scope = {options->advice, options->accepts_unchecked,
                           options->targets->len && !options->all_targets};
    if (options->new_baseline)
        write_baseline(options->new_baseline, report, scope);
    if (report->baseline)
        baseline_apply(report, scope);
    report_write(report, out);
    return report_exit_status(report);
}
