/* One function beside its IR. The files of this folder that work on it share this. */
#ifndef FENCELINE_MATCH_MATCH_H
#define FENCELINE_MATCH_MATCH_H

#include "ir/cells.h"
#include "ir/names.h"
#include "match/findings.h"
#include "match/product.h"
#include "value/paths.h"

/* The pairings of one node that are alive. */
typedef struct Ranking {
    const NodePairing *best, *worst; /* with the fewest faults and the most; NULL if it has none */
    uint32_t choices;
    bool is_blamed;
} Ranking;

/* All NULL until a path is asked for. */
typedef struct PathSearch {
    Budget budget;
    bool *is_wanted;
    Conditions *conditions;
    Paths *paths;
} PathSearch;

typedef struct Match {
    const Routine *routine; /* less any loads that were set apart; the reporter has it whole */
    Reporter reporter;
    Prover prover; /* of the next two */
    Code code;     /* with each flat access that is known to be global as a global one */
    Cfg graph;
    const Values *values;
    MachineEvents events;
    Constraints constraints;
    Product product;
    bool kept_to_tests; /* so the product may lack some alignments */
    PathSearch search;
    GArray *scalar_loads; /* the instructions that may be a load of the IR */
    Ranking *rankings;    /* by node, while judge_ordered runs */
    bool *has_moved;      /* by event, likewise; NULL until a crossing is reported */
} Match;

/* match.c: aligns under the strictest constraints that allow it. Else gives why none does. */
const char *match_find(Match *match);

/* Aligns again with any one access free to move, if only some were; or with every load that may
 * float left out; or with the paths that no test takes. False if it does not. */
bool match_allow_move(Match *match);

/* Adds the obligation of an operation at an instruction. False if the tables have no sequence. */
bool match_add_obligation(const Match *match, const Intent *intent, uint32_t site,
                          GArray *obligations);

static inline const Node *pairing_node(const Match *match, const NodePairing *pairing) {
    return routine_node(match->routine, pairing->node);
}

/* NULL for a segment or a call. */
static inline const Intent *pairing_intent(const Match *match, const NodePairing *pairing) {
    return node_intent(match->routine, pairing_node(match, pairing));
}

static inline uint32_t pairing_site(const Match *match, const NodePairing *pairing) {
    return match->events.list[pairing->event].index;
}

/* Whether the pairing makes its event's instruction one of its node's. */
static inline bool pairing_takes_event(const Match *match, const NodePairing *pairing) {
    return pairing_has_place(pairing) && pairing_node(match, pairing)->kind != NODE_FENCE;
}

/* reorderable.c and verdict.c: judge the operations that move like plain accesses, and the rest. */
void judge_reorderable(Match *match);
void judge_ordered(Match *match);

/* stated.c: judges what the IR states in the terms of the machine. */
void judge_stated(Match *match);

/* marks.c: judges the waits for asynchronous marks. It cuts pairings, so it comes last. */
void judge_marks(Match *match);

/* verdict_faults.c: reports what is wrong with a pairing that no alignment avoids. */
void verdict_blame(Match *match, const NodePairing *pairing);

/* verdict_doubts.c: reports what is left undecided, and the updates that became loads. `is_settled`
 * says that an alignment is left with no fault but those that were blamed. */
void verdict_doubt(Match *match, bool is_settled);

/* feasible_waits.c: false if each is a wait for an access that no wave can bring there. */
bool breaches_are_feasible(Match *match, const Breaches *breaches);
void path_search_clear(PathSearch *search);

/* barriers.c: whether the instruction of a pairing is another barrier than the IR names. */
typedef enum Likeness { ALIKE, MAY_DIFFER, DIFFERENT } Likeness;
Likeness barrier_likeness(const Match *match, const NodePairing *pairing);
void report_other_barrier(Match *match, const NodePairing *pairing);

/* A virtual set has no cells for volatile and nontemporal accesses. */
static inline bool is_judged(const Match *match, const Intent *intent) {
    return !match->code.isa->dialect || intent->cell.ordering || intent->callee ||
           intent_cell(intent, match->prover.profile);
}

/* Reports the pairing's operation as unchecked, at its instruction. */
static inline void pairing_doubt(Match *match, const NodePairing *pairing, const char *why) {
    report_unmatched(&match->reporter, pairing_intent(match, pairing), pairing_site(match, pairing),
                     why);
}

#endif
