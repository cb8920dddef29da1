/* What a run found, in an order that does not depend on the number of threads. */
#ifndef FENCELINE_REPORT_REPORT_H
#define FENCELINE_REPORT_REPORT_H

#include "report/finding.h"

#include <stdio.h>

typedef enum Format { FORMAT_TEXT, FORMAT_TAP, FORMAT_JSON, FORMAT_COUNT } Format;

/* One thing that was checked, such as a probe: a test in TAP. It owns a run of the findings. */
typedef struct Subject {
    const char *target, *name;
    const char *skipped; /* why it is unsupported, or NULL */
    unsigned first_finding, finding_count;
} Subject;

typedef struct Unsupported {
    const char *target, *reason;
    uint64_t probes;
} Unsupported;

typedef struct Summary {
    uint64_t findings[SEVERITY_COUNT];
    uint64_t code_objects, functions, instructions, probes, unsupported, operations;
} Summary;

typedef struct Report {
    Format format;
    const Edition *edition;
    const char *compiler;  /* its version, when one was tested */
    bool text_omits_notes; /* it still counts them */
    Summary summary;
    GPtrArray *findings;
    GArray *subjects; /* kept only for the formats that list passes */
    GArray *unsupported;
    GPtrArray *refusals; /* messages about inputs that could not be read */
    GPtrArray *targets;  /* their names */
    GStringChunk *strings;
} Report;

Report *report_new(Format format, const Edition *edition);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* Takes the findings, an array of Finding or NULL. */
void report_add_subject(Report *report, const char *target, const char *name, GPtrArray *findings);
void report_add_unsupported(Report *report, const char *target, const char *name,
                            const char *reason);

/* Also prints the message on standard error. */
void report_add_refusal(Report *report, const char *message);

/* Whether subjects with no finding are shown, and so need a name. */
static inline bool report_lists_passes(const Report *report) {
    return report->format == FORMAT_TAP;
}

int report_exit_status(const Report *report);

void report_write(const Report *report, FILE *out);
void report_write_text(const Report *report, FILE *out);
void report_write_tap(const Report *report, FILE *out);
void report_write_json(const Report *report, FILE *out);

/* Appends one finding as the text format shows it. */
void finding_append_text(const Finding *finding, GString *text);

/* Appends text from outside as one line of valid UTF-8 with no control characters. */
void append_printable(GString *text, const char *raw);

extern const char *const severity_names[SEVERITY_COUNT];

#endif
