/* Follows each two classes of waves through the product of their graphs; see pairing.h. Private to
 * pairing.c, which notes where they meet, and to surpluses.c, which counts their arrivals. */
#ifndef FENCELINE_RULES_LDS_LOCKSTEP_H
#define FENCELINE_RULES_LDS_LOCKSTEP_H

#include "rules/lds/pairing.h"

/* One side may run so many barriers ahead, in search of the branch at which the other stands. */
enum { SIDES = 2, MOST_LEAD = 4 };

/* A node of the product. */
typedef struct Position {
    uint32_t blocks[SIDES]; /* NO_BLOCK once a side has ended */
    uint32_t leader, lead;
    uint32_t unmatched[MOST_LEAD]; /* the leader's arrivals that the other has yet to make */
} Position;

typedef struct State {
    Position position;
    bool is_sure; /* see Meeting */
    Environment environments[SIDES];
} State;

/* A state as it is kept, with only as much of the environments as is used. */
typedef struct Kept {
    Position position;
    bool is_sure, is_queued;
    Environment *environments[SIDES];
    uint8_t endings; /* in counting, as is the next */
    GSList *sources; /* of Kept: the states that lead here */
} Kept;

typedef struct Matcher {
    Addresses *addresses;
    Effect arrival;
    const bool *is_counted; /* by block, or NULL for every arrival */
    Budget budget;
    Phis phis;       /* those that branches test */
    uint32_t *stops; /* by block: where all paths from it first do what matters here, or NO_BLOCK */
    uint32_t waves[SIDES];
    GHashTable *states; /* of Kept */
    GQueue queue;
    void (*step)(struct Matcher *matcher, Kept *kept); /* reaches the states that follow one */
    bool (*is_wanted)(struct Matcher *matcher);        /* of two classes; NULL for any two */
    void (*conclude)(struct Matcher *matcher); /* once they have been followed; may be NULL */
    BarrierPairing *pairing;
    GArray *surpluses; /* in its place, in counting */
    uint32_t most_lead;
    bool is_lost; /* nothing will be proved of these two classes */
} Matcher;

static inline bool is_uniform(void *context, ValueId id) {
    return !(((const Addresses *)context)->evaluator.overall[id].depends & DIVERGENT);
}

static inline bool arrives(const Matcher *matcher, uint32_t id) {
    return id != NO_BLOCK && matcher->addresses->partition.parts[id].effect == matcher->arrival &&
           (!matcher->is_counted || matcher->is_counted[id]);
}

static inline uint32_t next_of(const Matcher *matcher, uint32_t id, unsigned side, Edge edge) {
    return matcher->addresses->partition.parts[id].ways[edge] & matcher->waves[side]
               ? matcher->addresses->graph->blocks[id].successors[edge]
               : NO_BLOCK;
}

static inline bool branches(const Matcher *matcher, uint32_t id, unsigned side) {
    return id != NO_BLOCK && next_of(matcher, id, side, EDGE_TAKEN) != NO_BLOCK &&
           next_of(matcher, id, side, EDGE_NOT_TAKEN) != NO_BLOCK;
}

/* Takes an edge, or for EDGE_COUNT the only one, and goes on to an arrival or a branch. */
void lockstep_move(Matcher *matcher, State *state, unsigned side, Edge edge);

Kept *lockstep_reach(Matcher *matcher, State *state);

void lockstep_restore(State *state, const Kept *kept);

/* What a side's branch tests, if the other side could be seen to test it too; else UNKNOWN_VALUE.
 * Sets the edge that it takes where that is not 0. */
ValueId lockstep_tested_by(Matcher *matcher, const State *state, unsigned side, Edge *if_set);

/* Of two sides of which at least one stands at a branch: which is to go both ways alone. */
unsigned lockstep_lone_side(const Matcher *matcher, const Position *position,
                            const ValueId *tested);

/* Says whether waves can part at all. */
bool lockstep_follow(Matcher *matcher);

#endif
