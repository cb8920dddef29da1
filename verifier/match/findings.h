/* The findings on an operation of the IR that read alike for every instruction set. */
#ifndef FENCELINE_MATCH_FINDINGS_H
#define FENCELINE_MATCH_FINDINGS_H

#include "ir/program.h"
#include "sequence/obligations.h"
#include "target/finding.h"

/* Such as "store release agent global". */
const char *intent_name(const Routine *routine, const Intent *intent);

const char *why_no_sequence(const Intent *intent);

/* `file` may be NULL, which leaves the finding as it is. */
void finding_set_source(Finding *finding, const char *file, uint32_t line);

/* For one of the obligation's breaches. */
Finding *finding_from_obligation(const Code *code, const Profile *profile, const Cell *cell,
                                 const Obligation *obligation, const Breach *breach);
Finding *finding_crossed(const Routine *routine, const Intent *intent, bool is_store, bool sank);
Finding *finding_vanished(const Routine *routine, const Intent *intent);
Finding *finding_unmatched(const Routine *routine, const Intent *intent, const char *why);

#endif
