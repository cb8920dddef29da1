#include "target/report.h"

const char *const severity_names[] = {"error", "warning", "note", "unchecked"};
const char *const format_names[] = {"text", "tap", "json", "sarif", "junit", "html"};

static void square_free(gpointer data) {
    Square *square = data;
    g_array_unref(square->unsupported);
    g_free(square);
}

Report *report_new(Format format, const Edition *edition) {
    Report *report = g_new0(Report, 1);
    report->format = format;
    report->edition = edition;
    report->candidates = g_ptr_array_new_with_free_func(g_free);
    report->squares = g_ptr_array_new_with_free_func(square_free);
    report->findings = g_ptr_array_new_with_free_func(finding_free);
    report->subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    report->refusals = g_ptr_array_new_with_free_func(g_free);
    report->targets = g_ptr_array_new();
    report->passed_over = g_array_new(FALSE, FALSE, sizeof(PassedOver));
    report->inputs = g_ptr_array_new();
    report->strings = g_string_chunk_new(1 << 16);
    return report;
}

void report_free(Report *report) {
    g_ptr_array_unref(report->candidates);
    g_ptr_array_unref(report->squares);
    g_ptr_array_unref(report->findings);
    g_array_unref(report->subjects);
    g_ptr_array_unref(report->refusals);
    g_ptr_array_unref(report->targets);
    g_array_unref(report->passed_over);
    g_ptr_array_unref(report->inputs);
    g_string_chunk_free(report->strings);
    g_free(report);
}

static const char *keep_printable(Report *report, const char *raw) {
    g_autofree char *text = printable(raw);
    return g_string_chunk_insert_const(report->strings, text);
}

void report_add_candidate(Report *report, const char *command, const char *program,
                          const char *version) {
    Candidate candidate = {keep_printable(report, command),
                           g_string_chunk_insert(report->strings, program),
                           keep_printable(report, version)};
    g_ptr_array_add(report->candidates, g_memdup2(&candidate, sizeof candidate));
}

static Square *square_of(Report *report, const char *target) {
    const GPtrArray *candidates = report->candidates;
    const Candidate *candidate = candidates->len ? candidates->pdata[candidates->len - 1] : NULL;
    for (unsigned i = report->squares->len; i-- > 0;) {
        Square *square = report->squares->pdata[i];
        if (square->candidate == candidate && square->target == target)
            return square;
    }
    Square *square = g_new(Square, 1);
    *square =
        (Square){candidate, target, .unsupported = g_array_new(FALSE, FALSE, sizeof(Unsupported))};
    g_ptr_array_add(report->squares, square);
    return square;
}

static void tally_add(Tally *sum, const Tally *part) {
    for (unsigned i = 0; i < SEVERITY_COUNT; i++)
        sum->findings[i] += part->findings[i];
    sum->accepted += part->accepted;
    sum->probes += part->probes;
    sum->unsupported += part->unsupported;
}

static Tally subject_tally(const Report *report, const Subject *subject) {
    Tally tally = {.probes = subject->square->candidate != NULL,
                   .unsupported = subject->skipped != NULL};
    for (unsigned i = 0; i < subject->finding_count; i++) {
        const Finding *finding = subject_finding(report, subject, i);
        ++*(finding->is_accepted ? &tally.accepted : &tally.findings[finding->severity]);
    }
    return tally;
}

static void count_subject(Report *report, Square *square, Subject subject) {
    subject.square = square;
    Tally tally = subject_tally(report, &subject);
    tally_add(&square->tally, &tally);
    tally_add(&report->tally, &tally);
    if (!report_lists_passes(report))
        return;
    subject.name = g_string_chunk_insert(report->strings, subject.name);
    g_array_append_val(report->subjects, subject);
}

static void drop_rules_that_are_off(const Report *report, GPtrArray *findings) {
    unsigned kept = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (report->selection.is_off[finding->rule])
            continue;
        findings->pdata[i] = findings->pdata[kept];
        findings->pdata[kept++] = finding;
    }
    g_ptr_array_set_size(findings, (int)kept);
}

void report_add_subject(Report *report, const char *target, const char *name, GPtrArray *findings) {
    if (findings)
        drop_rules_that_are_off(report, findings);
    Square *square = square_of(report, target);
    Subject subject = {.name = name,
                       .first_finding = report->findings->len,
                       .finding_count = findings ? findings->len : 0};
    if (target && !g_ptr_array_find(report->targets, target, NULL))
        g_ptr_array_add(report->targets, (gpointer)target);
    for (unsigned i = 0; i < subject.finding_count; i++)
        ((Finding *)findings->pdata[i])->square = square;
    if (findings)
        g_ptr_array_extend_and_steal(report->findings, findings);
    count_subject(report, square, subject);
}

void report_add_unsupported(Report *report, const char *target, const char *name,
                            const char *reason) {
    Square *square = square_of(report, target);
    reason = keep_printable(report, reason);
    count_subject(report, square, (Subject){.name = name, .skipped = reason});
    for (unsigned i = square->unsupported->len; i-- > 0;) {
        Unsupported *known = &g_array_index(square->unsupported, Unsupported, i);
        if (known->reason == reason) {
            known->probes++;
            return;
        }
    }
    Unsupported first = {reason, 1};
    g_array_append_val(square->unsupported, first);
}

void report_add_refusal(Report *report, const char *format, ...) {
    g_autofree char *message = FORMATTED(format);
    char *line = printable(message);
    fprintf(stderr, "fenceline: %s\n", line);
    g_ptr_array_add(report->refusals, line);
}

void report_add_passed_over(Report *report, const char *file, const char *reason) {
    PassedOver entry = {g_string_chunk_insert(report->strings, file),
                        keep_printable(report, reason)};
    g_array_append_val(report->passed_over, entry);
}

void report_add_input(Report *report, const char *path) {
    GPtrArray *inputs = report->inputs;
    if (!inputs->len || strcmp(inputs->pdata[inputs->len - 1], path) != 0)
        g_ptr_array_add(inputs, g_string_chunk_insert(report->strings, path));
}

void report_accept(Report *report, Finding *finding) {
    Tally *const tallies[] = {&report->tally, &finding->square->tally};
    finding->is_accepted = true;
    for (unsigned i = 0; i < G_N_ELEMENTS(tallies); i++) {
        tallies[i]->findings[finding->severity]--;
        tallies[i]->accepted++;
    }
}

Grade tally_grade(const Report *report, const Tally *tally) {
    bool has_warnings = tally->findings[SEVERITY_WARNING];
    return tally->findings[SEVERITY_ERROR]                        ? GRADE_ERROR
           : has_warnings && !report->tolerates_warnings          ? GRADE_WARNING
           : tally->findings[SEVERITY_UNCHECKED]                  ? GRADE_UNCHECKED
           : tally->accepted                                      ? GRADE_ACCEPTED
           : has_warnings                                         ? GRADE_TOLERATED
           : tally->probes && tally->probes == tally->unsupported ? GRADE_UNSUPPORTED
                                                                  : GRADE_PASS;
}

Grade subject_grade(const Report *report, const Subject *subject) {
    Tally tally = subject_tally(report, subject);
    return tally_grade(report, &tally);
}

Tally candidate_tally(const Report *report, const Candidate *candidate) {
    Tally sum = {0};
    for (unsigned i = 0; i < report->squares->len; i++) {
        const Square *square = report->squares->pdata[i];
        if (square->candidate == candidate)
            tally_add(&sum, &square->tally);
    }
    return sum;
}

int report_exit_status(const Report *report) {
    Grade grade = tally_grade(report, &report->tally);
    if (grade <= GRADE_WARNING)
        return 1;
    return grade == GRADE_UNCHECKED || report->refusals->len || !report->summary.functions ? 2 : 0;
}
