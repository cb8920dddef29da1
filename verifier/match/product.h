/* Aligns the code with the IR, as a simulation relation on the product of their two graphs.
 *
 *     IR                      code             The segment takes a and b, which make its 8 bytes.
 *     segment: 8 bytes        a: store 4       Then the release takes c. Had the segment stopped
 *     store release           b: store 4       at a, the release would take b, and no node c:
 *     return                  c: store 4       so that state is dead.
 *
 * A state pairs a node with a machine event, and an edge moves one or both on. Where the IR
 * branches, every arm must be followed; everywhere else one way on is enough. So a state is alive
 * when the code from its event on can follow each path of the IR from its node on. An alignment is
 * one such choice of ways. Reordered, merged and repeated blocks need no special case, nor do the
 * paths that a compiler adds. */
#ifndef FENCELINE_MATCH_PRODUCT_H
#define FENCELINE_MATCH_PRODUCT_H

#include "match/machine_events.h"
#include "sequence/obligations.h"

#define NO_PAIRING UINT32_MAX

typedef enum Move {
    MOVE_ON,
    MOVE_MATCH,  /* the node takes the event; a fence stands before it */
    MOVE_SINK,   /* the same, but an access has crossed down over it, which it forbids */
    MOVE_HOIST,  /* or up */
    MOVE_LOSE,   /* the node has no instruction */
    MOVE_SCALAR, /* a segment after an acquire ends short of a load that can have become scalar */
    MOVE_COUNT
} Move;

/* What the edges with one node, event and move have in common. */
typedef struct NodePairing {
    uint32_t node, event;
    uint8_t move;
    uint8_t measure;  /* of the access that crossed */
    bool is_balanced; /* some path reaches it with no access out of its segment */
    bool is_alive;    /* it is part of a complete alignment */

    /* The caller fills in the rest. */
    bool is_cut;                  /* it is ruled out */
    bool was_alive;               /* before any was cut for its faults */
    uint8_t faults;               /* their weight */
    const Obligation *obligation; /* or NULL */
} NodePairing;

static inline bool pairing_has_place(const NodePairing *pairing) {
    return pairing->move < MOVE_LOSE;
}

typedef struct ProductState {
    uint32_t node, event;
    int32_t counts[PLAIN_MEASURES]; /* bytes taken in a segment; after it, the balance */
    uint8_t taken;                  /* of an access that was split */
    bool has_lost, is_at_branch;
    bool may_loop;      /* the IR has gone round a loop since the last event was taken */
    int16_t mismatched; /* bytes taken at foreign addresses, less the deficit that it inherited */
    uint8_t mismatched_measure;
    uint8_t swapped;    /* bit n: an access of measure n has changed places with one yet to come */
    bool may_drop;      /* the load that is owed may have sunk into an arm that this path misses */
    bool has_lapped;    /* the code has gone round its loop before the IR */
    uint8_t padding[2]; /* states are compared as bytes */
} ProductState;

typedef struct ProductEdge {
    uint32_t from, to;
    uint32_t pairing; /* or NO_PAIRING */
} ProductEdge;

typedef struct Product {
    ProductState *states; /* the first is the entry */
    ProductEdge *edges;   /* by `from` */
    uint32_t state_count, edge_count;
    GArray *pairings;
    bool is_too_large;
    const NodePairing *cause; /* after a failure: a pairing that was cut, and would have helped */
} Product;

/* How far the plain accesses of the code may differ from those of the IR. */
typedef enum Relaxation {
    RELAX_NONE,
    RELAX_SUNK,     /* a load may be in the later block that uses it */
    RELAX_MOVED,    /* any one may be in another segment */
    RELAX_UNLOOPED, /* even out of its loop */
    RELAX_BULK,     /* many may, at once */
    RELAX_LOADS,    /* a segment with loads may have any number */
    RELAX_STORES,   /* and so for stores */
    RELAX_ANY
} Relaxation;

typedef struct Constraints {
    Relaxation relaxation;
    bool by_line, by_test, by_form, by_position; /* what else narrows the match */
    bool by_address;     /* an access at a foreign address counts as one that moved */
    bool keeps_to_tests; /* even between instructions, which misses paths that no test takes */
    bool moves_in_lds;   /* only accesses to LDS may move, so the global ones stay certain */
    bool may_lose;       /* one operation on each path, unless the code is short of more */
    bool floats_freely;  /* whatever may be a load that floats need not be in any segment */
    bool splits_barriers;
    bool is_one_wave, has_scalar_loads, has_calls;
} Constraints;

static inline bool constraints_allow_moves(const Constraints *constraints) {
    return constraints->relaxation >= RELAX_MOVED && constraints->relaxation <= RELAX_BULK;
}

/* Whether an alignment is complete though no node takes the event. */
static inline bool event_may_be_left(const Constraints *constraints, const MachineEvent *event) {
    return event->is_optional || (event->may_float && constraints->floats_freely);
}

/* constraints.c: a new array of the routine's nodes, with the bounds that the constraints give
 * them. */
Node *constrained_nodes(const Routine *routine, const MachineEvents *events,
                        const Constraints *constraints);

/* A copy with new nodes, which leave out the loads that may move anywhere. */
Routine routine_without_floating(const Routine *routine);

/* Whether an access, a barrier or a call can be the instruction of an event. */
bool node_can_take(const Routine *routine, const MachineEvents *events,
                   const Constraints *constraints, const Node *node, const MachineEvent *event);

/* What a node orders, or NULL. A barrier of a virtual set is a fence too. */
static inline const Cell *node_ordering(const Routine *routine, const Node *node,
                                        const MachineEvents *events) {
    static const Cell fence = {
        .operation = OPERATION_FENCE, .ordering = ORDERING_ACQ_REL, .space = SPACE_GENERIC};
    const Intent *intent = node_intent(routine, node);
    return !intent                                                                ? NULL
           : node->kind == NODE_BARRIER && events->is_virtual && !intent->problem ? &fence
                                                                                  : &intent->cell;
}

/* Whether the address of a plain event shows that it is none of the segment's own. */
bool is_foreign_to(const Node *segment, const MachineEvent *event);

/* product.c: every state that the entry leads to. */
Product product_build(const Routine *routine, const MachineEvents *events,
                      const Constraints *constraints);
void product_clear(Product *product);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Product, product_clear)

/* simulation.c: says whether an alignment is left, and if so marks the pairings that are alive. */
bool product_simulate(Product *product);

static inline NodePairing *product_pairing(const Product *product, uint32_t index) {
    return &g_array_index(product->pairings, NodePairing, index);
}

#endif
