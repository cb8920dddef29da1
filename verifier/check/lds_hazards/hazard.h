/* What the search for LDS hazards hands to their wording. Private to this folder. */
#ifndef FENCELINE_CHECK_LDS_HAZARDS_HAZARD_H
#define FENCELINE_CHECK_LDS_HAZARDS_HAZARD_H

#include "check/inspection.h"
#include "lds/overlap.h"

/* The worst that was found at one barrier, or at one access of the same wave. */
typedef struct Hazard {
    Overlap overlap;
    uint32_t source, later;
    bool is_elsewhere; /* see Standing */
} Hazard;

/* `hazards` has one entry for each instruction. */
void report_lds_hazards(Inspection *inspection, const Hazard *hazards);

#endif
