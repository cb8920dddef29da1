/* What the parts of the verdict on one function's ordered operations share. */
#ifndef FENCELINE_MATCH_VERDICT_H
#define FENCELINE_MATCH_VERDICT_H

#include "match/match.h"

enum { NO_OBLIGATION = -1 };

typedef struct Ranking {
    uint32_t best;  /* its pairing with the fewest faults, or NO_PAIRING */
    uint32_t worst; /* and the most */
    uint32_t choices;
    bool is_blamed;
} Ranking;

typedef struct Judge {
    Match *match;
    Product *product;
    GArray *obligations;
    int32_t *obligation_numbers; /* by pairing */
    bool *was_alive;             /* by pairing, before any was cut for its faults */
    Ranking *rankings;           /* by node */
} Judge;

static inline const Obligation *judge_obligation(const Judge *judge, uint32_t pairing) {
    return judge->obligation_numbers[pairing] == NO_OBLIGATION
               ? NULL
               : &g_array_index(judge->obligations, Obligation, judge->obligation_numbers[pairing]);
}

/* verdict_faults.c: reports what is wrong with a pairing that no alignment avoids. */
void verdict_blame(Judge *judge, uint32_t pairing);

/* verdict_doubts.c: reports what is left undecided, and the updates that became loads. `is_settled`
 * says that an alignment is left with no fault but those that were blamed. */
void verdict_doubt(Judge *judge, bool is_settled);

#endif
