/* The report as one page with no script: a matrix whose squares open to their causes. */
#include "report/baseline.h"
#include "report/causes.h"
#include "report/writers.h"

enum { MOST_PLACES = 200 };

extern const char html_style[]; /* from gen/emit/style.lua */

static const char *const GRADE_CLASSES[] = {"error",   "warning",     "unchecked", "accepted",
                                            "warning", "unsupported", "pass"};

static void write_lines(const char *class, const char *raw, FILE *out) {
    g_auto(GStrv) lines = g_strsplit(raw, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *text = printable(*line);
        write_markup(out, "<span class=\"%s\">%s\n</span>", class, text);
    }
}

static void write_mended(const Excerpt *excerpt, FILE *out) {
    for (unsigned i = 0; i < excerpt->lines->len; i++) {
        if (i == excerpt->fix_at)
            write_lines("due", excerpt->fix, out);
        if (i != excerpt->fix_at || !excerpt->replaces)
            write_lines("line", excerpt->lines->pdata[i], out);
    }
}

/* A probe's cell is known. Other code is shown as it would be once mended. */
static void write_expected(const Finding *finding, FILE *out) {
    g_autoptr(GPtrArray) steps = finding_expected(finding);
    const Excerpt *excerpt = &finding->excerpt;
    bool shows_mended = excerpt->fix && !(finding->square->candidate && finding->step);
    if (!shows_mended && !steps->len)
        return;
    fputs("<div><h4>Expected</h4><pre>", out);
    if (shows_mended)
        write_mended(excerpt, out);
    for (unsigned i = 0; !shows_mended && i < steps->len; i++) {
        bool is_due = !finding->step ||
                      sequence_step(finding->profile, sequence_of(finding->profile, finding->cell),
                                    i) == finding->step;
        write_lines(is_due ? "due" : "line", steps->pdata[i], out);
    }
    fputs("</pre></div>", out);
}

static void write_actual(const Excerpt *excerpt, FILE *out) {
    if (!excerpt->lines || !excerpt->lines->len)
        return;
    fputs("<div><h4>Actual</h4><pre>", out);
    for (unsigned i = 0; i < excerpt->lines->len; i++)
        write_lines(excerpt->fix && i == excerpt->fix_at ? "fault" : "line",
                    excerpt->lines->pdata[i], out);
    fputs("</pre></div>", out);
}

static void write_cause(const GPtrArray *cause, FILE *out) {
    const Finding *first = cause_example(cause);
    const char *severity = severity_names[first->severity];
    const Rule *rule = &rules[first->rule];
    g_autofree char *message = printable(first->message);
    g_autoptr(GString) place = g_string_new(NULL), details = g_string_new(NULL);
    g_autoptr(GString) reach = g_string_new(NULL);
    finding_append_place(first, place);
    finding_append_details(first, details);
    cause_append_reach(cause, MOST_PLACES, reach);
    write_markup(out,
                 "<article><h3><b class=\"%s\">%s%s</b> %s</h3>\n<p><code>%s</code></p>\n"
                 "<p><code>%s</code>: %s</p>\n<div class=\"pair\">",
                 first->is_accepted ? "accepted" : severity, first->is_accepted ? "accepted " : "",
                 severity, message, place->str, rule->id, rule->meaning);
    write_expected(first, out);
    write_actual(&first->excerpt, out);
    fputs("</div>\n", out);
    if (first->step)
        write_markup(out, "<p>%s</p>\n", string_at(first->step->reason));
    write_markup(out, "<pre class=\"details\">%s</pre>\n", details->str);
    if (reach->len)
        write_markup(out,
                     "<details><summary>%u findings have this cause</summary>"
                     "<pre class=\"details\">%s</pre></details>\n",
                     cause->len, reach->str);
    fputs("</article>\n", out);
}

static void write_square(const Report *report, unsigned index, const GPtrArray *causes, FILE *out) {
    static const Severity ORDER[] = {SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_UNCHECKED,
                                     SEVERITY_NOTE};
    const Square *square = report->squares->pdata[index];
    bool is_closed = square->candidate && report->squares->len > 1;
    g_autoptr(GString) counts = g_string_new(NULL);
    tally_append_counts(&square->tally, counts);
    write_markup(out,
                 "<section id=\"square-%u\" class=\"%s\"><h2>%s%s%s</h2>\n"
                 "<p>%s. <a href=\"#top\">Back to the top</a></p>\n",
                 index, is_closed ? "closed" : "open",
                 square->candidate ? square->candidate->command : "",
                 square->candidate ? " on " : "", matrix_row_name(square->target), counts->str);
    /* What is new comes before what is accepted, and the worst first. */
    for (unsigned rank = 0; rank < 2 * SEVERITY_COUNT; rank++)
        for (unsigned i = 0; i < causes->len; i++) {
            const Finding *first = cause_example(causes->pdata[i]);
            if (first->square == square && first->is_accepted == (rank >= SEVERITY_COUNT) &&
                first->severity == ORDER[rank % SEVERITY_COUNT])
                write_cause(causes->pdata[i], out);
        }
    FOR_EACH(const Unsupported, entry, square->unsupported) {
        append_count(g_string_truncate(counts, 0), "", entry->probes, "probe");
        write_markup(out, "<p><b class=\"unsupported\">unsupported</b> %s: %s</p>\n", counts->str,
                     entry->reason);
    }
    fputs("</section>\n", out);
}

/* What the grade alone would hide. */
static void append_remark(const Tally *tally, Grade grade, unsigned cause_count, GString *text) {
    uint64_t unchecked = grade == GRADE_UNCHECKED ? 0 : tally->findings[SEVERITY_UNCHECKED];
    uint64_t unsupported = grade == GRADE_UNSUPPORTED ? 0 : tally->unsupported;
    if (cause_count)
        append_count(text, "", cause_count, "cause");
    else if (tally->probes)
        append_count(text, "", tally->probes, "probe");
    if (tally->findings[SEVERITY_WARNING] && grade != GRADE_WARNING && grade != GRADE_TOLERATED)
        append_count(text, ", ", tally->findings[SEVERITY_WARNING], "warning");
    if (unchecked)
        g_string_append_printf(text, ", %" G_GUINT64_FORMAT " unchecked", unchecked);
    if (unsupported)
        g_string_append_printf(text, ", %" G_GUINT64_FORMAT " unsupported", unsupported);
}

static void write_link(const Report *report, int index, const GPtrArray *causes, FILE *out) {
    if (index < 0) {
        fputs("<td class=\"untried\">not tried</td>", out);
        return;
    }
    const Square *square = report->squares->pdata[index];
    g_autoptr(GString) grade = g_string_new(NULL), remark = g_string_new(NULL);
    unsigned cause_count = 0;
    for (unsigned i = 0; i < causes->len; i++)
        cause_count += cause_example(causes->pdata[i])->square == square;
    tally_append_grade(report, &square->tally, grade);
    append_remark(&square->tally, tally_grade(report, &square->tally), cause_count, remark);
    write_markup(out, "<td><a class=\"%s\" href=\"#square-%d\">%s <small>%s</small></a></td>",
                 GRADE_CLASSES[tally_grade(report, &square->tally)], index, grade->str,
                 remark->str);
}

static void write_matrix(const Report *report, const GPtrArray *causes, FILE *out) {
    const GPtrArray *candidates = report->candidates;
    g_autoptr(GPtrArray) rows = matrix_rows(report);
    fputs("<nav><table><thead><tr><th scope=\"col\">target</th>", out);
    FOR_EACH(const Candidate, candidate, candidates)
        write_markup(out, "<th scope=\"col\">%s <small>%s</small></th>", candidate->command,
                     candidate->version);
    fprintf(out, "%s</tr></thead><tbody>\n", candidates->len ? "" : "<th scope=\"col\">code</th>");
    for (unsigned row = 0; row < rows->len; row++) {
        write_markup(out, "<tr><th scope=\"row\">%s</th>", matrix_row_name(rows->pdata[row]));
        for (unsigned i = 0; i < MAX(candidates->len, 1); i++) {
            const Candidate *candidate = candidates->len ? candidates->pdata[i] : NULL;
            write_link(report, matrix_find(report, candidate, rows->pdata[row]), causes, out);
        }
        fputs("</tr>\n", out);
    }
    fprintf(out, "</tbody></table></nav>\n%s",
            report->squares->len > 1 ? "<p>Choose a square to see its causes.</p>\n" : "");
}

static void write_baseline(const Baseline *baseline, FILE *out) {
    g_autofree char *totals = baseline_describe(baseline);
    g_autoptr(GPtrArray) stale = baseline_stale_lines(baseline);
    write_markup(out, stale->len ? "<details><summary>%s</summary><ul>\n" : "<p>%s</p>\n", totals);
    FOR_EACH(const char, line, stale)
        write_markup(out, "<li><code>%s</code></li>\n", line);
    fputs(stale->len ? "</ul></details>\n" : "", out);
}

static void write_head(const Report *report, FILE *out) {
    static const struct {
        const char *class, *word;
    } BY_STATUS[] = {{"pass", "passed"}, {"error", "failed"}, {"unchecked", "incomplete"}};
    int status = report_exit_status(report);
    const char *command = report->candidates->len ? "conform" : "check";
    g_autoptr(GString) scope = g_string_new(NULL), counts = g_string_new(NULL);
    report_append_scope(report, scope);
    report_append_counts(report, counts);
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>fenceline %s: %s</title>\n<style>\n%s</style></head><body>\n",
            command, BY_STATUS[status].word, html_style);
    write_markup(out, "<h1>fenceline %s <b class=\"%s\">%s</b></h1>\n<p>%s:<br>%s%s.</p>\n",
                 command, BY_STATUS[status].class, BY_STATUS[status].word, scope->str, counts->str,
                 report->summary.functions ? "" : "; " NOTHING_CHECKED);
}

void report_write_html(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) causes = report_causes(report);
    write_head(report, out);
    FOR_EACH(const char, refusal, report->refusals)
        write_markup(out, "<p><b class=\"unchecked\">refused</b> %s</p>\n", refusal);
    g_autoptr(GPtrArray) omissions = report_omission_lines(report);
    FOR_EACH(const char, line, omissions)
        write_markup(out, "<p>%s</p>\n", line);
    if (report->baseline)
        write_baseline(report->baseline, out);
    if (report->squares->len)
        write_matrix(report, causes, out);
    for (unsigned i = 0; i < report->squares->len; i++)
        write_square(report, i, causes, out);
    fputs("</body></html>\n", out);
}
