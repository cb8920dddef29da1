/* The report for a terminal or a log. */
#include "report/baseline.h"
#include "report/causes.h"
#include "report/writers.h"

#include <unistd.h>

enum { MOST_PLACES = 5, MOST_STALE_ENTRIES = 20, COLUMN_GAP = 3 };

static const Palette *palette_for(FILE *out) {
    const char *no_color = g_getenv("NO_COLOR");
    bool is_plain = (no_color && *no_color) || !g_strcmp0(g_getenv("TERM"), "dumb");
    return !is_plain && isatty(fileno(out)) ? &terminal_colours : &no_colours;
}

static unsigned write_causes(const GPtrArray *causes, const Candidate *candidate,
                             const Palette *palette, FILE *out) {
    unsigned written = 0;
    FOR_EACH(const GPtrArray, cause, causes) {
        const Finding *first = cause_example(cause);
        if (first->is_accepted || first->square->candidate != candidate)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        finding_append_text(first, palette, text);
        cause_append_reach(cause, MOST_PLACES, text);
        fprintf(out, "%s\n", text->str);
        written++;
    }
    return written;
}

static void write_unsupported(const Report *report, const Candidate *candidate, FILE *out) {
    FOR_EACH(const Square, square, report->squares) {
        for (unsigned k = 0; square->candidate == candidate && k < square->unsupported->len; k++) {
            const Unsupported *entry = &g_array_index(square->unsupported, Unsupported, k);
            g_autoptr(GString) text = g_string_new(square->target);
            append_count(text, ": unsupported: ", entry->probes, "probe");
            fprintf(out, "%s: %s\n", text->str, entry->reason);
        }
    }
}

static unsigned write_candidate(const Report *report, const Candidate *candidate,
                                const GPtrArray *causes, const Palette *palette, FILE *out) {
    if (report_compares(report))
        fprintf(out, "%s== %s: %s%s\n\n", palette->strong, candidate->command, candidate->version,
                palette->end);
    unsigned written = write_causes(causes, candidate, palette, out);
    write_unsupported(report, candidate, out);
    if (report_compares(report)) {
        Tally tally = candidate_tally(report, candidate);
        g_autoptr(GString) text = g_string_new(NULL);
        tally_append_counts(&tally, text);
        fprintf(out, "%s: %s\n\n", candidate->command, text->str);
    }
    return written;
}

/* Lengthens each line to the longest, and then by the gap between columns. */
static void start_column(GString **lines, unsigned count) {
    glong width = 0;
    for (unsigned i = 0; i < count; i++)
        width = MAX(width, g_utf8_strlen(lines[i]->str, -1));
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(lines[i], "%*s",
                               (int)(width - g_utf8_strlen(lines[i]->str, -1)) + COLUMN_GAP, "");
}

static void write_matrix(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) rows = matrix_rows(report);
    g_autofree GString **lines = g_new(GString *, rows->len + 1);
    for (unsigned line = 0; line <= rows->len; line++)
        lines[line] = g_string_new(line ? rows->pdata[line - 1] : "");
    FOR_EACH(const Candidate, candidate, report->candidates) {
        start_column(lines, rows->len + 1);
        g_string_append(lines[0], candidate->command);
        for (unsigned row = 0; row < rows->len; row++) {
            int index = matrix_find(report, candidate, rows->pdata[row]);
            if (index < 0)
                g_string_append(lines[row + 1], "not tried");
            else
                tally_append_grade(report, &((const Square *)report->squares->pdata[index])->tally,
                                   lines[row + 1]);
        }
    }
    for (unsigned line = 0; line <= rows->len; line++) {
        fprintf(out, "%s\n", lines[line]->str);
        g_string_free(lines[line], TRUE);
    }
    fputc('\n', out);
}

static void write_baseline(const Baseline *baseline, FILE *out) {
    g_autoptr(GPtrArray) stale = baseline_stale_lines(baseline);
    for (unsigned i = 0; i < MIN(stale->len, MOST_STALE_ENTRIES); i++)
        fprintf(out, "%s\n", (char *)stale->pdata[i]);
    if (stale->len > MOST_STALE_ENTRIES)
        fprintf(out, "and %u more, which --format json lists\n", stale->len - MOST_STALE_ENTRIES);
    g_autofree char *totals = baseline_describe(baseline);
    fprintf(out, "%s\n", totals);
}

void report_write_text(const Report *report, FILE *out) {
    const Palette *palette = palette_for(out);
    g_autoptr(GPtrArray) causes = report_causes(report);
    unsigned written = report->candidates->len ? 0 : write_causes(causes, NULL, palette, out);
    FOR_EACH(const Candidate, candidate, report->candidates)
        written += write_candidate(report, candidate, causes, palette, out);
    if (report_compares(report))
        write_matrix(report, out);
    if (report->baseline)
        write_baseline(report->baseline, out);
    g_autoptr(GPtrArray) omissions = report_omission_lines(report);
    FOR_EACH(const char, line, omissions)
        fprintf(out, "%s\n", line);
    g_autoptr(GString) text = g_string_new(NULL);
    report_append_scope(report, text);
    report_append_counts(report, g_string_append(text, ":\n"));
    if (written)
        append_count(text, "; ", written, "cause");
    fprintf(out, "%s%s\n", text->str, report->summary.functions ? "" : "; " NOTHING_CHECKED);
}
