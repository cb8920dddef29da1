/* One function beside its IR. The files of this folder that work on it share this. */
#ifndef FENCELINE_MATCH_MATCH_H
#define FENCELINE_MATCH_MATCH_H

#include "ir/names.h"
#include "match/findings.h"
#include "match/product.h"
#include "sequence/obligations.h"
#include "value/facts.h"

typedef struct Match {
    Facts *facts;
    const Routine *routine;
    Code code; /* with each flat access that is known to be global as a global one */
    Cfg graph;
    const Mode *mode;
    const Profile *profile;
    MachineEvents events;
    Constraints constraints;
    Product product;
    bool is_short[MEASURE_COUNT];   /* the code has less than the IR needs */
    bool lacks_some[MEASURE_COUNT]; /* or less than it allows */
    uint8_t *roles;
    GArray *scalar_loads; /* the instructions that may be a load of the IR */
    bool *is_reported;    /* by intent */
} Match;

/* match.c: aligns under the strictest constraints that allow it. Else gives why none does. */
const char *match_find(Match *match);

/* Aligns again with one access free to move. False if that leaves no alignment. */
bool match_allow_move(Match *match);

/* Whether the pairing makes its event's instruction one of its node's. */
bool pairing_takes_event(const Match *match, const NodePairing *pairing);

static inline const Node *pairing_node(const Match *match, const NodePairing *pairing) {
    return routine_node(match->routine, pairing->node);
}

/* NULL for a segment or a call. */
static inline const Intent *pairing_intent(const Match *match, const NodePairing *pairing) {
    uint32_t intent = pairing_node(match, pairing)->intent;
    return intent == NO_INTENT ? NULL : routine_intent(match->routine, intent);
}

static inline uint32_t pairing_site(const Match *match, const NodePairing *pairing) {
    return match->events.list[pairing->event].index;
}

/* reorderable.c and verdict.c: judge the operations that move like plain accesses, and the rest. */
void judge_reorderable(Match *match);
void judge_ordered(Match *match);

/* obligation.c: NULL when the tables have no sequence for it there. */
const Cell *match_cell(const Match *match, const Intent *intent, uint32_t site);
Obligation match_obligation(const Match *match, const Cell *cell, uint32_t site);

/* Each of these places a finding at an instruction, and counts the operation as reported. */
void match_report(Match *match, const Intent *intent, uint32_t site, Finding *finding);
void match_report_breaches(Match *match, const Intent *intent, const Obligation *obligation);
void match_report_vanished(Match *match, const Intent *intent, uint32_t site);
void match_report_unchecked(Match *match, const Intent *intent, uint32_t site, const char *why);

#endif
