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
    for (char *rest = g_strchomp(text->str); rest;)
        fprintf(out, "# %s\n", strsep(&rest, "\n"));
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

static void write_test(const char *result, unsigned number, const char *text, const char *directive,
                       FILE *out) {
    fprintf(out, "%s %u -", result, number);
    write_description(text, out);
    fprintf(out, "%s\n", directive);
}

void report_write_tap(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) stale = baseline_stale_lines(report->baseline);
    unsigned number = 0;
    g_autoptr(GPtrArray) problems = report_problems(report);
    fprintf(out, "TAP version 13\n1..%u\n", report->subjects->len + stale->len + problems->len);
    for (unsigned i = 0; i < report->subjects->len; i++)
        write_subject(report, &g_array_index(report->subjects, Subject, i), ++number, out);
    /* A harness lists a TODO test that passes, and does not fail on it. */
    FOR_EACH(const char, line, stale)
        write_test("ok", ++number, line, " # TODO write the baseline again", out);
    FOR_EACH(const char, problem, problems)
        write_test("not ok", ++number, problem, "", out);
    g_autoptr(GPtrArray) omissions = report_omission_lines(report);
    FOR_EACH(const char, line, omissions)
        fprintf(out, "# %s\n", line);
    if (report->passed_over->len)
        fprintf(out, "# files passed over: %u\n", report->passed_over->len);
}
