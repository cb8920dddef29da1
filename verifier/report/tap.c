/* The report as TAP: one test for each subject, with its findings as comments. */
#include "report/baseline.h"
#include "report/writers.h"

/* An unescaped # in a description would start a directive. */
static void write_description(const char *raw, FILE *out) {
    g_autofree char *text = printable(raw);
    fputc(' ', out);
    for (const char *at = text; *at; at++) {
        if (*at == '\\' || *at == '#')
            fputc_unlocked('\\', out);
        fputc_unlocked(*at, out);
    }
}

static void write_comments(const Finding *finding, FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    finding_append_text(finding, &no_colours, text);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(out, "# %s\n", *line);
}

static void write_subject(const Report *report, const Subject *subject, unsigned number,
                          FILE *out) {
    Grade grade = subject_grade(report, subject);
    fprintf(out, "%s %u -", grade <= GRADE_ACCEPTED ? "not ok" : "ok", number);
    if (report_compares(report))
        write_description(subject->square->candidate->command, out);
    if (subject->square->target)
        write_description(subject->square->target, out);
    write_description(subject->name, out);
    if (subject->skipped) {
        fputs(" # SKIP", out);
        write_description(subject->skipped, out);
    }
    fputs(grade == GRADE_ACCEPTED ? " # TODO " ACCEPTED_BY_BASELINE "\n" : "\n", out);
    for (unsigned i = 0; i < subject->finding_count; i++)
        write_comments(subject_finding(report, subject, i), out);
}

void report_write_tap(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) stale = baseline_stale_lines(report->baseline);
    unsigned number = 0;
    bool is_empty = !report->summary.functions;
    fprintf(out, "TAP version 13\n1..%u\n",
            report->subjects->len + stale->len + report->refusals->len + is_empty);
    for (unsigned i = 0; i < report->subjects->len; i++)
        write_subject(report, &g_array_index(report->subjects, Subject, i), ++number, out);
    /* A harness lists a TODO test that passes, and does not fail on it. */
    for (unsigned i = 0; i < stale->len; i++) {
        fprintf(out, "ok %u -", ++number);
        write_description(stale->pdata[i], out);
        fputs(" # TODO write the baseline again\n", out);
    }
    for (unsigned i = 0; i < report->refusals->len; i++) {
        fprintf(out, "not ok %u -", ++number);
        write_description(report->refusals->pdata[i], out);
        fputc('\n', out);
    }
    if (is_empty)
        fprintf(out, "not ok %u - " NOTHING_CHECKED "\n", ++number);
    g_autoptr(GPtrArray) omissions = report_omission_lines(report);
    for (unsigned i = 0; i < omissions->len; i++)
        fprintf(out, "# %s\n", (char *)omissions->pdata[i]);
    if (report->passed_over->len)
        fprintf(out, "# files passed over: %u\n", report->passed_over->len);
}
