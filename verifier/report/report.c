#include "report/report.h"

const char *const severity_names[] = {"error", "warning", "note", "unchecked"};

Report *report_new(Format format, const Edition *edition) {
    Report *report = g_new0(Report, 1);
    report->format = format;
    report->edition = edition;
    report->findings = g_ptr_array_new_with_free_func(finding_free);
    report->subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    report->unsupported = g_array_new(FALSE, FALSE, sizeof(Unsupported));
    report->refusals = g_ptr_array_new_with_free_func(g_free);
    report->targets = g_ptr_array_new();
    report->strings = g_string_chunk_new(1 << 16);
    return report;
}

void report_free(Report *report) {
    g_ptr_array_unref(report->findings);
    g_array_unref(report->subjects);
    g_array_unref(report->unsupported);
    g_ptr_array_unref(report->refusals);
    g_ptr_array_unref(report->targets);
    g_string_chunk_free(report->strings);
    g_free(report);
}

static void keep_subject(Report *report, Subject subject) {
    if (!report_lists_passes(report))
        return;
    subject.name = g_string_chunk_insert(report->strings, subject.name);
    g_array_append_val(report->subjects, subject);
}

void report_add_subject(Report *report, const char *target, const char *name, GPtrArray *findings) {
    unsigned count = findings ? findings->len : 0;
    keep_subject(report, (Subject){target, name, NULL, report->findings->len, count});
    if (target && !g_ptr_array_find(report->targets, target, NULL))
        g_ptr_array_add(report->targets, (gpointer)target);
    for (unsigned i = 0; i < count; i++)
        report->summary.findings[((Finding *)findings->pdata[i])->severity]++;
    if (findings)
        g_ptr_array_extend_and_steal(report->findings, findings);
}

void report_add_unsupported(Report *report, const char *target, const char *name,
                            const char *reason) {
    reason = g_string_chunk_insert_const(report->strings, reason);
    keep_subject(report, (Subject){.target = target, .name = name, .skipped = reason});
    report->summary.unsupported++;
    for (unsigned i = report->unsupported->len; i-- > 0;) {
        Unsupported *known = &g_array_index(report->unsupported, Unsupported, i);
        if (known->target == target && known->reason == reason) {
            known->probes++;
            return;
        }
    }
    Unsupported first = {target, reason, 1};
    g_array_append_val(report->unsupported, first);
}

void report_add_refusal(Report *report, const char *message) {
    GString *line = g_string_new(NULL);
    append_printable(line, message);
    fprintf(stderr, "fenceline: %s\n", line->str);
    g_ptr_array_add(report->refusals, g_string_free(line, FALSE));
}

int report_exit_status(const Report *report) {
    const Summary *summary = &report->summary;
    if (summary->findings[SEVERITY_ERROR])
        return 1;
    return summary->findings[SEVERITY_UNCHECKED] || report->refusals->len || !summary->functions
               ? 2
               : 0;
}

void report_write(const Report *report, FILE *out) {
    static void (*const writers[FORMAT_COUNT])(const Report *, FILE *) = {
        report_write_text, report_write_tap, report_write_json};
    writers[report->format](report, out);
}

void append_printable(GString *text, const char *raw) {
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    for (const char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(text, "\\x%02x", *at);
        else
            g_string_append_c(text, *at);
}
