/* Which rules a run has on, and which of them did not run. */
#ifndef FENCELINE_TARGET_SELECTION_H
#define FENCELINE_TARGET_SELECTION_H

#include "target/catalog.h"

/* All zeros has every rule on. */
typedef struct RuleSelection {
    bool is_off[RULE_COUNT];   /* by --only or --skip */
    bool is_asked[RULE_COUNT]; /* --only names it */
    unsigned places;           /* RulePlace: where this command runs rules */
    bool lacks_notes;          /* the rules that give only notes do not run */
} RuleSelection;

/* The first is empty. */
extern const char *const group_names[GROUP_COUNT];

/* Whether the command runs a rule in any of these places, unless it is off. */
bool selection_offers(const RuleSelection *selection, RuleId rule, unsigned places);

/* Whether any rule that judges code runs in these places. `group` may be GROUP_NONE, for all. */
bool selection_runs_any(const RuleSelection *selection, RuleGroup group, unsigned places);

unsigned places_of(const Processor *processor);

/* Some rules that did not run, for one reason. */
typedef struct Omission {
    GPtrArray *targets; /* the names of those that lack them; empty for rules that are off */
    bool has_rule[RULE_COUNT];
} Omission;

/* A new array of Omission. `targets` are the names of those that were checked. */
GArray *selection_omissions(const RuleSelection *selection, const GPtrArray *targets);

/* A new string of one line. */
char *omission_describe(const Omission *omission);

#endif
