/* Every way of reading the code as the IR.
 *
 * A state pairs a node with a point, and an edge moves one or both on. Where the IR branches, every
 * arm must be read; everywhere else one way on is enough. So a state is alive when the code from
 * its point on can follow each path of the IR from its node on. Reordered, merged and repeated
 * blocks need no special case, nor do the paths that a compiler adds. */
#ifndef FENCELINE_MATCH_READING_H
#define FENCELINE_MATCH_READING_H

#include "match/points.h"

#define NO_PAIRING UINT32_MAX

typedef enum Move {
    MOVE_ON,
    MOVE_MATCH,  /* the node takes the point; a fence stands before it */
    MOVE_SINK,   /* the same, but an access has crossed down over it, which it forbids */
    MOVE_HOIST,  /* or up */
    MOVE_LOSE,   /* the node has no instruction */
    MOVE_SCALAR, /* a run after an acquire ends short of a load that can have become scalar */
    MOVE_COUNT
} Move;

/* What the edges with one node, point and move have in common. */
typedef struct Pairing {
    uint32_t node, point;
    uint8_t move;
    uint8_t measure; /* of the access that crossed */
    uint8_t faults;  /* how many, as the caller finds */
    bool is_still;   /* on some way to it no access has crossed the node, in either direction */
    bool is_cut;     /* the caller rules it out */
    bool is_alive;   /* it is part of a whole reading */
} Pairing;

static inline bool pairing_has_place(const Pairing *pairing) {
    return pairing->move < MOVE_LOSE;
}

typedef struct State {
    uint32_t node, point;
    int32_t counts[PLAIN_MEASURES]; /* what its run has taken, or what is owed to a later one */
    uint8_t taken;                  /* of an access that was split */
    bool has_lost, is_at_branch;
    bool may_loop;     /* the IR has gone round a loop since the last point was taken */
    int16_t strangers; /* bytes that its run took at addresses of others, less what it was owed */
    uint8_t stranger_measure;
    uint8_t swapped; /* bit n: an access of measure n has changed places with one yet to come */
} State;

typedef struct Transition {
    uint32_t from, to;
    uint32_t pairing; /* or NO_PAIRING */
} Transition;

typedef struct Reading {
    GArray *states; /* the first is the entry */
    GArray *edges;  /* by `from` */
    GArray *pairings;
    bool is_too_large;
    uint32_t cause; /* after a failure: a pairing that was cut, and would have helped */
} Reading;

/* How far the plain accesses of the code may differ from those of the IR. */
typedef enum Leeway {
    LEEWAY_NONE,
    LEEWAY_SUNK,     /* a load may be in the later block that uses it */
    LEEWAY_MOVED,    /* any one may be in another run */
    LEEWAY_UNLOOPED, /* even out of its loop */
    LEEWAY_LOADS,    /* a run with loads may have any number */
    LEEWAY_STORES,   /* and so for stores */
    LEEWAY_FLOATING, /* and loads of constant memory may be anywhere */
    LEEWAY_ANY
} Leeway;

typedef struct Terms {
    Leeway leeway;
    bool by_line, by_trial, by_form, by_band; /* what else narrows the match */
    bool by_address;      /* a run takes the address of another only as an access that moved */
    bool keeps_to_trials; /* even between instructions, which misses paths that no trial takes */
    bool may_lose;        /* one operation on each path */
    bool splits_barriers;
    bool is_one_wave, has_scalar_loads;
} Terms;

static inline bool terms_allow_moves(const Terms *terms) {
    return terms->leeway == LEEWAY_MOVED || terms->leeway == LEEWAY_UNLOOPED;
}

/* terms.c: a new array of the routine's nodes, with the bounds that the terms give them. */
Node *nodes_on_terms(const Routine *routine, const Terms *terms);

/* Whether an access, a barrier or a call can be the instruction of a point. */
bool node_can_take(const Routine *routine, const Points *points, const Terms *terms,
                   const Node *node, const Point *point);

/* reading.c: every state that the entry leads to. */
Reading reading_explore(const Routine *routine, const Points *points, const Terms *terms);
void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* survival.c: says whether a whole reading is left, and if so marks the pairings that are alive. */
bool reading_solve(Reading *reading);

static inline Pairing *reading_pairing(const Reading *reading, uint32_t index) {
    return &g_array_index(reading->pairings, Pairing, index);
}

/* Whether the totals show that the code has less of a measure than the IR needs. */
bool is_short_of(const Routine *routine, const Points *points, Measure measure);

#endif
