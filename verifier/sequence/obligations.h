/* Discharges the steps of a sequence on every path through a function. */
#ifndef FENCELINE_SEQUENCE_OBLIGATIONS_H
#define FENCELINE_SEQUENCE_OBLIGATIONS_H

#include "flow/cfg.h"
#include "sequence/chain.h"

typedef enum Role {
    ROLE_OTHER,
    ROLE_UNSHARED, /* an access that no other thread can see, such as a spill */
    ROLE_SITE,     /* the access of the sequence, a barrier in its place, or that of a fence */
    ROLE_ATOMIC,   /* known to be an atomic or a barrier, which a fence can pair with */
    ROLE_SEQ_CST   /* the same, and sequentially consistent */
} Role;

/* A new array with one Role for each instruction, and no site yet. */
uint8_t *roles_new(const Code *code);

/* The earlier accesses that the leading waits of a sequence are there for. */
typedef enum Awaited { AWAITS_ALL, AWAITS_ATOMIC_READS, AWAITS_SEQ_CST } Awaited;

/* That the code at one place implements a sequence. A fence stands before its `site`. */
typedef struct Obligation {
    const Sequence *sequence;
    uint32_t site;
    uint8_t awaited;
    bool guards_local; /* it acquires, so its waits are due at an LDS access too */

    bool is_undecided;  /* steps were still open a long way on */
    Breaches *breaches; /* NULL when there are none; for g_free */
} Obligation;

/* Judges each obligation by itself, in one pass over the function for each sequence among them. */
void obligations_judge(const Cfg *graph, const uint8_t *roles, const Profile *profile,
                       Obligation *obligations, size_t count);

/* The breaches of one sequence, required at every ROLE_SITE. */
Breaches obligations_check(const Cfg *graph, const uint8_t *roles, const Profile *profile,
                           const Sequence *sequence);

/* Whether the steps are met within one straight run, given the accesses outstanding at its start.
 */
bool obligations_hold_in(const Code *code, const uint8_t *roles, const Block *run,
                         const InFlight *outstanding, const Profile *profile,
                         const Sequence *sequence);

#endif
