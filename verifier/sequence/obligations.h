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

/* Those that an instruction reaches and another thread can see. `roles` may be NULL. */
static inline uint8_t shared_memories(const Code *code, const uint8_t *roles, uint32_t index) {
    return roles && roles[index] == ROLE_UNSHARED
               ? 0
               : class_at(code, index)->memories & (MEMORY_GLOBAL | MEMORY_LOCAL);
}

/* Where invalidates and write-backs fall due, with intent or without: at an access to global
 * memory, or where another function takes over, since whatever it does next may be one. */
static inline bool is_deadline(const Code *code, const uint8_t *roles, uint32_t index) {
    return shared_memories(code, roles, index) & MEMORY_GLOBAL || leaves_function(code, index) ||
           class_at(code, index)->effect == EFFECT_CALL;
}

/* The earlier accesses that the leading waits of a sequence are there for. */
typedef enum Awaited { AWAITS_ALL, AWAITS_ATOMIC_READS, AWAITS_SEQ_CST } Awaited;

/* A barrier is judged in halves: up to its first instruction, and from its last. */
typedef enum SequencePart { PART_WHOLE, PART_ARRIVING, PART_LEAVING } SequencePart;

/* That the code at one place implements a cell: by its sequence, or by an alternative to that. */
typedef struct Obligation {
    const Cell *cell;
    uint32_t site; /* a fence stands before it */
    uint8_t awaited, part;
    bool guards_local; /* it acquires, so its waits are due at an LDS access too */

    bool is_undecided;  /* steps were still open a long way on */
    Breaches *breaches; /* of the first sequence; NULL when there are none */
} Obligation;

/* A new array of Obligation, which frees their breaches. */
GArray *obligations_new(void);

/* What obligations are judged on. */
typedef struct Prover {
    const Code *code;
    const Cfg *graph;
    uint8_t *roles;
    const Profile *profile; /* it has a sequence for each cell that is asked for */
    /* In place of a graph: one straight run, and the accesses outstanding at its start. */
    const Block *run;
    const InFlight *outstanding;
} Prover;

/* Judges each obligation by itself, in one pass over the function for each sequence among them. */
void obligations_judge(const Prover *prover, GArray *obligations);

/* The breaches of one obligation at its site, if it has one, and at every ROLE_SITE. */
Breaches obligation_breaches(const Prover *prover, Obligation obligation);

/* Whether it is met at its site alone. */
bool obligation_holds(const Prover *prover, Obligation obligation);

#endif
