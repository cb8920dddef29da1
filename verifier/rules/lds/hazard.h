/* What the search for LDS hazards hands to their wording. Private to this folder. */
#ifndef FENCELINE_RULES_LDS_HAZARD_H
#define FENCELINE_RULES_LDS_HAZARD_H

#include "rules/rules.h"
#include "value/overlap.h"

/* Why a hazard is no likely fault. */
typedef enum Excuse {
    EXCUSE_NONE,
    EXCUSE_POLLED, /* see Polling */
    EXCUSE_BATCH,  /* copies in flight together are the rule, and no address says that they meet */
    EXCUSE_NEGATIVE, /* see Feasibility.assumes_counts */
    EXCUSE_UNUSED    /* one is a read whose result nothing uses */
} Excuse;

/* An access that can overtake another. */
typedef struct LdsHazard {
    Overlap overlap;
    uint32_t source, later;
    uint32_t place;     /* where a wait belongs: the later one itself, or an arrival at a barrier */
    uint8_t queue, age; /* of the source there */
    uint8_t excuse;
    bool is_elsewhere;  /* the other wave arrives by an instruction that is not sure to meet this */
    bool lacks_address; /* the later one has no address, so it may touch any byte */
    bool is_signalled;  /* the source is a copy that signals, or is in one of Polling.counters */
} LdsHazard;

/* Where a wave may learn through a barrier object in LDS that its copies are complete. */
typedef struct Polling {
    unsigned counters; /* those in which an arrival at such a barrier queues with copies */
    uint32_t end;      /* of the first loop that may poll it, or NO_INSTRUCTION */
} Polling;

Polling polling_find(const Facts *facts);

/* `hazards` is an array of LdsHazard, which it sorts. */
void report_lds_hazards(Facts *facts, GArray *hazards);

#endif
