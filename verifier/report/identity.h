/* What a finding is known by from one build to the next. */
#ifndef FENCELINE_REPORT_IDENTITY_H
#define FENCELINE_REPORT_IDENTITY_H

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

#endif
