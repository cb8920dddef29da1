/* Discharges the steps of a sequence on every path through a function. */
#ifndef FENCELINE_ANALYSIS_OBLIGATIONS_H
#define FENCELINE_ANALYSIS_OBLIGATIONS_H

#include "analysis/graph.h"
#include "analysis/pending.h"

typedef enum Role {
    ROLE_OTHER,
    ROLE_UNSHARED, /* an access that no other thread can see, such as a spill */
    ROLE_SITE      /* the access of the sequence, a barrier in its place, or that of a fence */
} Role;

typedef struct Breach {
    RuleId rule;
    const Step *step;
    uint32_t due;     /* the instruction that the step had to come before, or the access itself */
    uint32_t culprit; /* what is outstanding, too weak or out of order; or NO_INSTRUCTION */
} Breach;

typedef struct Breaches {
    unsigned count;
    Breach list[MAX_STEPS]; /* at most one for each step */
} Breaches;

/* A new array with one Role for each instruction, and no site yet. */
uint8_t *roles_new(const Code *code);

Breaches obligations_check(const Graph *graph, const uint8_t *roles, const Profile *profile,
                           const Sequence *sequence);

/* Whether the steps are met within one straight run, given the accesses outstanding at its start.
 */
bool obligations_hold_in(const Code *code, const uint8_t *roles, const Block *run,
                         const Pending *outstanding, const Profile *profile,
                         const Sequence *sequence);

#endif
