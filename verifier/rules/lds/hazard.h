/* What the search for LDS hazards hands to their wording. Private to this folder. */
#ifndef FENCELINE_RULES_LDS_HAZARD_H
#define FENCELINE_RULES_LDS_HAZARD_H

#include "rules/rules.h"
#include "value/overlap.h"

/* Why a hazard is no likely fault. */
typedef enum Excuse {
    EXCUSE_NONE,
    EXCUSE_POLLED, /* see Polling */
    EXCUSE_BATCH   /* copies in flight together are the rule, and no address says that they meet */
} Excuse;

/* The worst that was found at one barrier, or at one access of the same wave. */
typedef struct LdsHazard {
    Overlap overlap;
    uint32_t source, later;
    bool is_elsewhere;  /* see AccessState */
    bool lacks_address; /* the later one has no address, so it may touch any byte */
    Doubt doubt;        /* of one that is neither, and only possible */
    bool is_signalled;  /* the source is a copy in one of Polling.counters */
    Excuse excuse;
} LdsHazard;

/* Where a wave may learn through a barrier object in LDS that its copies are complete. */
typedef struct Polling {
    unsigned counters; /* those in which an arrival at such a barrier queues with copies */
    uint32_t end;      /* of the first loop that may poll it, or NO_INSTRUCTION */
} Polling;

Polling polling_find(const Facts *facts);

/* `hazards` has one entry for each instruction. */
void report_lds_hazards(Facts *facts, const LdsHazard *hazards);

#endif
