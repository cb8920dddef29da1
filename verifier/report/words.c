#include "report/writers.h"

#include "base/printable.h"
#include "target/toolchain.h"

#include <inttypes.h>

const Palette no_colours = {{"", "", "", ""}, "", "", "", ""};
const Palette terminal_colours = {{"\033[1;31m", "\033[1;35m", "\033[1;36m", "\033[1;33m"},
                                  "\033[1m",
                                  "\033[32m",
                                  "\033[31m",
                                  "\033[0m"};

static void append_line(GString *text, const char *colour, const char *prefix, const char *raw,
                        const char *end) {
    g_string_append(g_string_append(text, colour), prefix);
    append_printable(text, raw);
    g_string_append_c(g_string_append(text, end), '\n');
}

static void append_excerpt(const Excerpt *excerpt, const Palette *palette, GString *text) {
    for (unsigned i = 0; excerpt->lines && i < excerpt->lines->len; i++) {
        bool is_fixed = excerpt->fix && i == excerpt->fix_at;
        if (is_fixed && excerpt->replaces)
            append_line(text, palette->removed, "  - ", excerpt->lines->pdata[i], palette->end);
        g_auto(GStrv) fixes = is_fixed ? g_strsplit(excerpt->fix, "\n", 0) : NULL;
        for (char **fix = fixes; fix && *fix; fix++)
            append_line(text, palette->added, "  + ", *fix, palette->end);
        if (!is_fixed || !excerpt->replaces)
            append_line(text, "", "    ", excerpt->lines->pdata[i], "");
    }
}

GPtrArray *finding_expected(const Finding *finding) {
    GPtrArray *steps = g_ptr_array_new();
    const Sequence *sequence = finding->cell ? sequence_of(finding->profile, finding->cell) : NULL;
    for (unsigned i = 0; sequence && i < sequence->step_count; i++)
        g_ptr_array_add(steps,
                        (gpointer)string_at(sequence_step(finding->profile, sequence, i)->text));
    if (finding->expected)
        g_ptr_array_add(steps, finding->expected);
    return steps;
}

static void append_sequence(const Finding *finding, GString *text) {
    g_autoptr(GPtrArray) steps = finding_expected(finding);
    for (unsigned i = 0; i < steps->len; i++)
        g_string_append_printf(text, i + 1 < steps->len ? "%s%s" : "%s%s\n",
                               i ? "; " : "  expected: ", (char *)steps->pdata[i]);
}

static void append_cell(const Finding *finding, GString *text) {
    g_string_append_printf(text, "  %s %s", finding->processor->name,
                           string_at(finding->cell->name));
    if (finding->processor->family->mode_count > 1)
        g_string_append_printf(text, " (%s)", finding->mode->name);
    g_string_append_printf(text, ", step %u (%s)\n", finding->step->number, finding->table_row);
}

void finding_append_code_place(const Finding *finding, GString *text) {
    append_printable(text, finding->object ? finding->object : finding->function);
    if (finding->line)
        g_string_append_printf(text, ":%" PRIu32, finding->line);
    else if (finding->has_address)
        g_string_append_printf(text, ":0x%" PRIx64, finding->address);
}

static void append_source(const Finding *finding, GString *text) {
    append_printable(text, finding->source_file);
    g_string_append_printf(text, ":%u", finding->source_line);
}

void finding_append_place(const Finding *finding, GString *text) {
    (finding->stands_at_source ? append_source : finding_append_code_place)(finding, text);
}

static void append_known_fault(const KnownFault *fault, GString *text) {
    g_string_append_printf(text, "  matches the known fault %s: %s. ", fault->name, fault->title);
    if (fault->first)
        g_string_append_printf(text, "Seen since LLVM %u. ", fault->first);
    if (fault->last)
        g_string_append_printf(text, "Mended in LLVM %u.\n", fault->last + 1);
    else
        g_string_append(text, "No release is known to mend it.\n");
}

static void append_function(const Finding *finding, GString *text) {
    g_autofree char *name = demangle_symbol(finding->function);
    append_printable(g_string_append(text, "  in "), name);
    if (finding->source_file)
        (finding->stands_at_source ? finding_append_code_place
                                   : append_source)(finding, g_string_append(text, " at "));
    if (!finding->step)
        g_string_append_printf(text, " on %s", finding_target(finding));
    if (!finding->step && finding->table_row)
        g_string_append_printf(text, " (%s)", finding->table_row);
    g_string_append_c(text, '\n');
}

static void append_mended(const Finding *finding, GString *text) {
    enum { MOST_SHOWN = 8 };
    append_count(text, "  the same wait mends ", finding->mended_count, "more use");
    for (uint32_t i = 0; i < MIN(finding->mended_count, MOST_SHOWN); i++) {
        const Mended *place = &finding->mended[i];
        g_string_append(text, i                           ? ", "
                              : !place->line              ? ", at "
                              : finding->mended_count > 1 ? ", at lines "
                                                          : ", at line ");
        g_string_append_printf(text, place->line ? "%" PRIu64 : "0x%" PRIx64,
                               place->line ? place->line : place->address);
    }
    g_string_append(text, finding->mended_count > MOST_SHOWN ? ", ...\n" : "\n");
}

void finding_append_details(const Finding *finding, GString *text) {
    if (finding->mended_count)
        append_mended(finding, text);
    if (finding->step)
        append_cell(finding, text);
    if (finding->expected)
        g_string_append_printf(text, "  expected on %s: %s (%s)\n", finding_target(finding),
                               finding->expected, finding->table_row);
    if (finding->object && finding->function)
        append_function(finding, text);
    if (finding->known_fault)
        append_known_fault(finding->known_fault, text);
    if (finding->known_alike)
        g_string_append_printf(text,
                               "  the baseline accepts %" PRIu64
                               " like this in the function, and any of them may be the new one\n",
                               finding->known_alike);
    if (finding->reproducer)
        append_line(text, "", "  reproduce: ", finding->reproducer, "");
}

void finding_append_text(const Finding *finding, const Palette *palette, GString *text) {
    finding_append_place(finding, g_string_append(text, palette->strong));
    g_string_append_printf(text, ":%s %s%s:%s ", palette->end,
                           palette->severities[finding->severity],
                           severity_names[finding->severity], palette->end);
    append_printable(text, finding->message);
    g_string_append_printf(text, " [%s]%s\n", rules[finding->rule].id,
                           finding->is_accepted ? " (accepted)" : "");
    append_excerpt(&finding->excerpt, palette, text);
    if (finding->step && finding->square->candidate)
        append_sequence(finding, text);
    finding_append_details(finding, text);
}

void tally_append_counts(const Tally *tally, GString *text) {
    if (tally->probes)
        append_count(text, "", tally->probes, "probe");
    append_count(text, tally->probes ? ", " : "", tally->findings[SEVERITY_ERROR], "error");
    append_count(text, ", ", tally->findings[SEVERITY_WARNING], "warning");
    if (tally->findings[SEVERITY_NOTE])
        append_count(text, ", ", tally->findings[SEVERITY_NOTE], "note");
    g_string_append_printf(text, ", %" PRIu64 " unchecked", tally->findings[SEVERITY_UNCHECKED]);
    if (tally->probes)
        g_string_append_printf(text, ", %" PRIu64 " unsupported", tally->unsupported);
    if (tally->accepted)
        g_string_append_printf(text, ", %" PRIu64 " accepted", tally->accepted);
}

void tally_append_grade(const Report *report, const Tally *tally, GString *text) {
    Grade grade = tally_grade(report, tally);
    if (grade == GRADE_ERROR)
        append_count(text, "", tally->findings[SEVERITY_ERROR], "error");
    else if (grade == GRADE_WARNING || grade == GRADE_TOLERATED)
        append_count(text, "", tally->findings[SEVERITY_WARNING], "warning");
    else if (grade == GRADE_UNCHECKED)
        g_string_append_printf(text, "%" PRIu64 " unchecked", tally->findings[SEVERITY_UNCHECKED]);
    else if (grade == GRADE_ACCEPTED)
        g_string_append_printf(text, "%" PRIu64 " accepted", tally->accepted);
    else if (grade == GRADE_UNSUPPORTED)
        g_string_append(text, "unsupported");
    else
        g_string_append(text, tally->probes ? "conforms" : "no fault found");
}

void report_append_scope(const Report *report, GString *text) {
    const Summary *summary = &report->summary;
    if (report_compares(report)) {
        append_count(text, "", report->candidates->len, "compiler");
    } else if (report->candidates->len) {
        g_string_append(text, ((const Candidate *)report->candidates->pdata[0])->version);
    } else {
        append_count(text, "", summary->code_objects, "code object");
        append_count(text, ", ", summary->functions, "function");
        append_count(text, ", ", summary->instructions, "instruction");
    }
    g_string_append_printf(text, " against %s%s", report->edition->name,
                           report->edition->is_published ? " as published" : "");
    for (unsigned i = 0; i < report->targets->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : " on ", (char *)report->targets->pdata[i]);
}

void report_append_counts(const Report *report, GString *text) {
    tally_append_counts(&report->tally, text);
    if (report->refusals->len)
        g_string_append_printf(text, ", %u refused", report->refusals->len);
    if (report->passed_over->len) {
        append_count(text, "; ", report->passed_over->len, "file");
        g_string_append(text, " passed over");
    }
}

GPtrArray *report_omission_lines(const Report *report) {
    g_autoptr(GArray) omissions = selection_omissions(&report->selection, report->targets);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < omissions->len; i++)
        g_ptr_array_add(lines, omission_describe(&g_array_index(omissions, Omission, i)));
    return lines;
}

GPtrArray *report_problems(const Report *report) {
    GPtrArray *problems = g_ptr_array_new();
    g_ptr_array_extend(problems, report->refusals, NULL, NULL);
    if (!report->summary.functions)
        g_ptr_array_add(problems, NOTHING_CHECKED);
    return problems;
}
