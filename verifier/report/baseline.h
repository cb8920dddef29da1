/* Known findings, which a run accepts. docs/reports.md defines the file. */
#ifndef FENCELINE_REPORT_BASELINE_H
#define FENCELINE_REPORT_BASELINE_H

#include "target/report.h"

/* The formats of a baseline's entries. */
typedef enum IdentityFormat { IDENTITY_1, IDENTITY_2, IDENTITY_COUNT } IdentityFormat;

extern const char *const format_versions[IDENTITY_COUNT];

/* What tells one known finding from another. None of it changes when code only moves. */
typedef enum KeyField {
    KEY_TARGET,
    KEY_RULE,
    KEY_SEVERITY,
    KEY_FUNCTION,
    KEY_INSTRUCTION,
    KEY_EXPECTED,
    KEY_ACTUAL,
    KEY_PRODUCER,
    KEY_COUNTER,
    KEY_COMPILER, /* empty for any */
    KEY_VERSION,  /* of the format: 1 has neither producer nor counter, and takes any */
    KEY_FIELD_COUNT
} KeyField;

extern const char *const key_field_names[KEY_FIELD_COUNT];

/* The fields of a finding, printable. */
GStrv identity_of(const Finding *finding, IdentityFormat format);

/* A new string, which is equal for equal fields. */
char *identity_key(const char *const fields[KEY_FIELD_COUNT]);

/* A new string: a symbol, printable, less the parts that a rebuild may change. */
char *stable_symbol(const char *symbol);

#define ACCEPTED_BY_BASELINE "accepted by the baseline"

typedef struct BaselineEntry {
    const char *fields[KEY_FIELD_COUNT]; /* printable */
    GStrv notes;                         /* the user's own columns, or NULL */
    bool is_tried;                       /* the run looked where it would fire */
    uint64_t guarded;                    /* of `count`, what another run has just written */
    unsigned line;                       /* in the file that was read, or 0 */
    uint64_t count;                      /* how many findings it accepts */
    uint64_t found;                      /* the most that any one compiler has */
} BaselineEntry;

typedef struct Baseline {
    char *name; /* printable */
    GPtrArray *entries;
    GHashTable *by_key;
    GPtrArray *note_columns; /* their names */
    GPtrArray *title;        /* the lines above the header */
    GPtrArray *stale;        /* entries that accept more than was found */
    unsigned untried;        /* entries on which the run has no word */
    uint64_t added, removed; /* findings, by `baseline_update` */
    GStringChunk *strings;
} Baseline;

/* What the run set out to find. It has no word on other entries. */
typedef struct BaselineScope {
    bool has_notes, has_unchecked;
    bool selects_targets;
} BaselineScope;

Baseline *baseline_new(const char *name);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* The entry with these fields, which is added with a count of 0 if there is none. */
BaselineEntry *baseline_entry(Baseline *baseline, const char *const fields[KEY_FIELD_COUNT]);

/* Gives NULL and a new message, which names the line, when the text will not do. */
Baseline *baseline_parse(const char *name, const char *text, size_t size, char **problem);
void baseline_write(const Baseline *baseline, FILE *out);

/* Keeps `baseline_update` from lowering any count that has grown since an earlier reading. */
void baseline_protect_since(Baseline *baseline, const Baseline *earlier);

/* Makes the report's baseline accept exactly the report's findings, within the scope. */
void baseline_update(const Report *report, BaselineScope scope);

/* Accepts the report's known findings, and works out `stale` and `untried`. */
void baseline_apply(Report *report, BaselineScope scope);

/* A new string of one line. */
char *baseline_describe(const Baseline *baseline);

/* An array that holds the description of each stale entry. `baseline` may be NULL. */
GPtrArray *baseline_stale_lines(const Baseline *baseline);

#endif
