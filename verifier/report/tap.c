/* The report as TAP: one test for each subject, with its findings as comments. */
#include "report/report.h"

static bool has_failed(const Report *report, const Subject *subject) {
    for (unsigned i = 0; i < subject->finding_count; i++) {
        const Finding *finding = report->findings->pdata[subject->first_finding + i];
        if (finding->severity == SEVERITY_ERROR || finding->severity == SEVERITY_UNCHECKED)
            return true;
    }
    return false;
}

/* An unescaped # in a description would start a directive. */
static void write_description(const char *raw, FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_printable(text, raw);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "#", "\\#", 0);
    fprintf(out, " %s", text->str);
}

static void write_comments(const Finding *finding, FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    finding_append_text(finding, text);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(out, "# %s\n", *line);
}

void report_write_tap(const Report *report, FILE *out) {
    unsigned count = report->subjects->len;
    bool is_empty = !report->summary.functions;
    fprintf(out, "TAP version 13\n1..%u\n", count + report->refusals->len + is_empty);
    for (unsigned i = 0; i < count; i++) {
        const Subject *subject = &g_array_index(report->subjects, Subject, i);
        fprintf(out, "%s %u -", has_failed(report, subject) ? "not ok" : "ok", i + 1);
        if (subject->target)
            write_description(subject->target, out);
        write_description(subject->name, out);
        if (subject->skipped) {
            fputs(" # SKIP", out);
            write_description(subject->skipped, out);
        }
        fputc('\n', out);
        for (unsigned k = 0; k < subject->finding_count; k++)
            write_comments(report->findings->pdata[subject->first_finding + k], out);
    }
    for (unsigned i = 0; i < report->refusals->len; i++) {
        fprintf(out, "not ok %u -", ++count);
        write_description(report->refusals->pdata[i], out);
        fputc('\n', out);
    }
    if (is_empty)
        fprintf(out, "not ok %u - nothing was checked\n", count + 1);
}
