/* What the parts of the verdict on one function's ordered operations share. */
#ifndef FENCELINE_MATCH_VERDICT_H
#define FENCELINE_MATCH_VERDICT_H

#include "match/match.h"

enum { NO_CLAIM = -1 };

typedef struct Standing {
    uint32_t best;  /* its pairing with the fewest faults, or NO_PAIRING */
    uint32_t worst; /* and the most */
    uint32_t choices;
    bool is_blamed;
} Standing;

typedef struct Judge {
    Match *match;
    Reading *reading;
    GArray *claims;
    int32_t *claim_numbers; /* by pairing */
    bool *was_alive;        /* by pairing, before any was cut for its faults */
    Standing *standings;    /* by node */
} Judge;

static inline const SiteClaim *judge_claim(const Judge *judge, uint32_t pairing) {
    return judge->claim_numbers[pairing] == NO_CLAIM
               ? NULL
               : &g_array_index(judge->claims, SiteClaim, judge->claim_numbers[pairing]);
}

/* verdict_faults.c: reports what is wrong with a pairing that no reading avoids. */
void verdict_blame(Judge *judge, uint32_t pairing);

/* verdict_doubts.c: reports what is left undecided, and the updates that became loads. `is_settled`
 * says that a reading is left with no fault but those that were blamed. */
void verdict_doubt(Judge *judge, bool is_settled);

#endif
