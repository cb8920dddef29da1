/* The findings on an operation of the IR that read alike for every instruction set. */
#ifndef FENCELINE_MATCH_FINDINGS_H
#define FENCELINE_MATCH_FINDINGS_H

#include "ir/program.h"
#include "sequence/obligations.h"
#include "value/facts.h"

#define DOES_NOT_FOLLOW "the plain accesses around it do not follow the IR"
#define CANNOT_BE_FOLLOWED "the code of its function cannot be followed"

typedef struct Reporter {
    Facts *facts;
    const Routine *routine;
    const Prover *prover;
    bool *is_reported; /* by intent; may be NULL */
} Reporter;

/* Each of these places a finding at an instruction, and counts the operation as reported. For the
 * first, `intent` may be NULL. */
void report_intent(const Reporter *reporter, const Intent *intent, uint32_t site, Finding *finding);
void report_breaches(const Reporter *reporter, const Intent *intent, const Cell *cell,
                     const Obligation *obligation);
void report_vanished(const Reporter *reporter, const Intent *intent, uint32_t site);

/* Says nothing of an operation that has been reported. */
void report_unmatched(const Reporter *reporter, const Intent *intent, uint32_t site,
                      const char *why);

/* Such as "store release agent global". */
const char *intent_name(const Routine *routine, const Intent *intent);

const char *why_no_sequence(const Intent *intent);

/* `file` may be NULL, which leaves the finding as it is. */
void finding_set_source(Finding *finding, const char *file, uint32_t line);

Finding *finding_crossed(const Routine *routine, const Intent *intent, bool is_store, bool sank);
Finding *finding_unmatched(const Routine *routine, const Intent *intent, const char *why);

#endif
