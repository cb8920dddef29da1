/* What a run found, in an order that does not depend on the number of threads. */
#ifndef FENCELINE_TARGET_REPORT_H
#define FENCELINE_TARGET_REPORT_H

#include "base/printable.h"
#include "target/finding.h"
#include "target/selection.h"

typedef enum Format {
    FORMAT_TEXT,
    FORMAT_TAP,
    FORMAT_JSON,
    FORMAT_SARIF,
    FORMAT_JUNIT,
    FORMAT_HTML,
    FORMAT_COUNT
} Format;

/* A compiler under test, or the folder that holds what one made. */
typedef struct Candidate {
    const char *command, *program, *version;
} Candidate;

typedef struct Tally {
    uint64_t findings[SEVERITY_COUNT]; /* less those that the baseline accepts */
    uint64_t accepted, probes, unsupported;
} Tally;

typedef struct Unsupported {
    const char *reason;
    uint64_t probes;
} Unsupported;

/* One compiler on one target. */
typedef struct Square {
    const Candidate *candidate; /* NULL for check */
    const char *target;         /* NULL for code whose target is not known */
    Tally tally;
    GArray *unsupported;
} Square;

/* One thing that was checked, such as a probe: a test in TAP. It owns a run of the findings. */
typedef struct Subject {
    const Square *square;
    const char *name;
    const char *skipped; /* why it is unsupported, or NULL */
    unsigned first_finding, finding_count;
} Subject;

typedef struct Summary {
    uint64_t code_objects, functions, instructions, operations;
} Summary;

typedef struct PassedOver {
    const char *file, *reason;
} PassedOver;

typedef struct Report {
    Format format;
    const Edition *edition;
    bool hides_notes; /* from people; it still counts them */
    bool tolerates_warnings;
    RuleSelection selection;
    Summary summary;
    Tally tally;
    GPtrArray *candidates; /* empty for check */
    GPtrArray *squares;    /* those of one candidate are neighbours */
    GPtrArray *findings;
    GArray *subjects;    /* kept only where `report_lists_passes` */
    GPtrArray *refusals; /* messages about inputs that could not be read */
    GPtrArray *targets;  /* the names of those on which something was judged */
    GArray *passed_over;
    GPtrArray *inputs;         /* the paths of the files that hold GPU code, or may */
    struct Baseline *baseline; /* lent */
    GStringChunk *strings;
} Report;

Report *report_new(Format format, const Edition *edition);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* The subjects that follow are this compiler's probes. */
void report_add_candidate(Report *report, const char *command, const char *program,
                          const char *version);

/* Takes the findings, an array of Finding or NULL, and drops those of rules that are off. */
void report_add_subject(Report *report, const char *target, const char *name, GPtrArray *findings);
void report_add_unsupported(Report *report, const char *target, const char *name,
                            const char *reason);

/* Also prints the message on standard error. */
void report_add_refusal(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

void report_add_passed_over(Report *report, const char *file, const char *reason);
void report_add_input(Report *report, const char *path);

/* Takes a finding of the report out of its verdict. */
void report_accept(Report *report, Finding *finding);

/* Whether subjects with no finding are kept, and so need a name. A baseline asks which probes were
 * tried. */
static inline bool report_lists_passes(const Report *report) {
    return report->format == FORMAT_TAP || report->format == FORMAT_JUNIT ||
           (report->baseline && report->candidates->len);
}

static inline bool report_compares(const Report *report) {
    return report->candidates->len > 1;
}

static inline const Finding *subject_finding(const Report *report, const Subject *subject,
                                             unsigned index) {
    return report->findings->pdata[subject->first_finding + index];
}

/* Worst first. */
typedef enum Grade {
    GRADE_ERROR,
    GRADE_WARNING,
    GRADE_UNCHECKED,
    GRADE_ACCEPTED,
    GRADE_TOLERATED, /* a warning, under --fail-on error */
    GRADE_UNSUPPORTED,
    GRADE_PASS
} Grade;

Grade tally_grade(const Report *report, const Tally *tally);
Grade subject_grade(const Report *report, const Subject *subject);
Tally candidate_tally(const Report *report, const Candidate *candidate);

int report_exit_status(const Report *report);

#define NOTHING_CHECKED "nothing was checked"

extern const char *const severity_names[SEVERITY_COUNT], *const format_names[FORMAT_COUNT];

#endif
