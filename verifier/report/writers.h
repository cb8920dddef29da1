/* One writer for each format, and the wording of findings and totals that they share. */
#ifndef FENCELINE_REPORT_WRITERS_H
#define FENCELINE_REPORT_WRITERS_H

#include "target/report.h"

void report_write(const Report *report, FILE *out);
void report_write_text(const Report *report, FILE *out);
void report_write_tap(const Report *report, FILE *out);
void report_write_json(const Report *report, FILE *out);
void report_write_sarif(const Report *report, FILE *out);
void report_write_junit(const Report *report, FILE *out);
void report_write_html(const Report *report, FILE *out);

/* What starts each colour on a terminal, and what ends one. */
typedef struct Palette {
    const char *severities[SEVERITY_COUNT], *strong, *added, *removed, *end;
} Palette;

extern const Palette no_colours, terminal_colours;

/* Appends lines: the headline, the excerpt with its fix, and then the details. */
void finding_append_text(const Finding *finding, const Palette *palette, GString *text);

/* Where it stands, and where it is in the input. They differ if it stands at its source. */
void finding_append_place(const Finding *finding, GString *text);
void finding_append_code_place(const Finding *finding, GString *text);

/* Appends lines that name the cell, the table's row and the function, and that reproduce it. */
void finding_append_details(const Finding *finding, GString *text);

/* An array of the strings that the tables expect, which are lent. It may be empty. */
GPtrArray *finding_expected(const Finding *finding);

/* Such as "26080 probes, 2 errors, 0 warnings, 0 unchecked, 0 unsupported". */
void tally_append_counts(const Tally *tally, GString *text);

/* Only the worst of it, such as "2 errors" or "conforms". */
void tally_append_grade(const Report *report, const Tally *tally, GString *text);

/* What was checked against what, such as "3 code objects, ... against llvm-22 on gfx942". */
void report_append_scope(const Report *report, GString *text);

/* The totals of a whole run, with the files that were refused or passed over. */
void report_append_counts(const Report *report, GString *text);

/* A new array of strings, which name the rules that did not run. */
GPtrArray *report_omission_lines(const Report *report);

/* A new array of the lent strings that say why the run is incomplete. */
GPtrArray *report_problems(const Report *report);

#endif
