/* The report as JUnit XML: a suite for each square, and a case for each subject. */
#include "report/baseline.h"
#include "report/causes.h"
#include "report/writers.h"

typedef struct Counts {
    unsigned tests, failures, errors, skipped;
} Counts;

static const char *const ELEMENTS[GRADE_PASS + 1] = {[GRADE_ERROR] = "failure",
                                                     [GRADE_WARNING] = "failure",
                                                     [GRADE_UNCHECKED] = "error",
                                                     [GRADE_ACCEPTED] = "skipped",
                                                     [GRADE_UNSUPPORTED] = "skipped"};

/* Of one square, or with NULL of all. */
static Counts count_subjects(const Report *report, const Square *square) {
    Counts counts = {0};
    FOR_EACH(const Subject, subject, report->subjects) {
        if (square && subject->square != square)
            continue;
        Grade grade = subject_grade(report, subject);
        counts.tests++;
        counts.failures += grade <= GRADE_WARNING;
        counts.errors += grade == GRADE_UNCHECKED;
        counts.skipped += grade == GRADE_ACCEPTED || grade == GRADE_UNSUPPORTED;
    }
    return counts;
}

static void open_suite(const char *name, Counts counts, FILE *out) {
    write_markup(out,
                 " <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" "
                 "skipped=\"%u\">\n",
                 name, counts.tests, counts.failures, counts.errors, counts.skipped);
}

static void open_case(const char *suite, const char *name, FILE *out) {
    write_markup(out, "  <testcase classname=\"%s\" name=\"%s\">", suite, name);
}

static const Finding *first_new(const Report *report, const Subject *subject, Severity severity) {
    unsigned i = 0;
    while (subject_finding(report, subject, i)->severity != severity ||
           subject_finding(report, subject, i)->is_accepted)
        i++;
    return subject_finding(report, subject, i);
}

static void write_subject(const Report *report, const Subject *subject, const char *suite,
                          FILE *out) {
    Grade grade = subject_grade(report, subject);
    const char *element = ELEMENTS[grade];
    g_autofree char *name = printable(subject->name);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < subject->finding_count; i++)
        finding_append_text(subject_finding(report, subject, i), &no_colours, text);
    open_case(suite, name, out);
    if (grade <= GRADE_UNCHECKED) {
        static const Severity WORST[] = {SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_UNCHECKED};
        const Finding *first = first_new(report, subject, WORST[grade]);
        g_autofree char *message = printable(first->message);
        write_markup(out, "<%s type=\"%s\" message=\"%s\">%s</%s>", element, rules[first->rule].id,
                     message, text->str, element);
    } else {
        if (element)
            write_markup(out, "<%s message=\"%s\"/>", element,
                         subject->skipped ? subject->skipped : ACCEPTED_BY_BASELINE);
        if (text->len)
            write_markup(out, "<system-out>%s</system-out>", text->str);
    }
    fputs("</testcase>\n", out);
}

static void write_square(const Report *report, const Square *square, FILE *out) {
    g_autofree char *name = g_strconcat(square->candidate ? square->candidate->command : "check",
                                        " ", matrix_row_name(square->target), NULL);
    open_suite(name, count_subjects(report, square), out);
    FOR_EACH(const Subject, subject, report->subjects)
        if (subject->square == square)
            write_subject(report, subject, name, out);
    fputs(" </testsuite>\n", out);
}

/* A suite of cases that stand for no code, each of which is only a message. */
static void write_messages(const char *suite, const GPtrArray *messages, Grade grade, FILE *out) {
    unsigned count = messages->len, errors = grade == GRADE_UNCHECKED ? count : 0;
    if (!count)
        return;
    open_suite(suite, (Counts){count, 0, errors, count - errors}, out);
    for (unsigned i = 0; i < count; i++) {
        open_case(suite, messages->pdata[i], out);
        write_markup(out, "<%s message=\"%s\"/></testcase>\n", ELEMENTS[grade],
                     (char *)messages->pdata[i]);
    }
    fputs(" </testsuite>\n", out);
}

void report_write_junit(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) problems = report_problems(report);
    g_autoptr(GPtrArray) stale = baseline_stale_lines(report->baseline);
    g_autoptr(GPtrArray) omissions = report_omission_lines(report);
    Counts counts = count_subjects(report, NULL);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites name=\"fenceline\" tests=\"%u\" failures=\"%u\" errors=\"%u\">\n",
            counts.tests + problems->len + stale->len + omissions->len, counts.failures,
            counts.errors + problems->len);
    FOR_EACH(const Square, square, report->squares)
        write_square(report, square, out);
    write_messages("baseline", stale, GRADE_ACCEPTED, out);
    write_messages("rules", omissions, GRADE_UNSUPPORTED, out);
    write_messages("inputs", problems, GRADE_UNCHECKED, out);
    fputs("</testsuites>\n", out);
}
