/* Reasoning on one state of value/relations.h. Private to that domain. */
#ifndef FENCELINE_VALUE_DEDUCTION_H
#define FENCELINE_VALUE_DEDUCTION_H

#include "value/difference.h"

enum { MOST_DEPTH = 6 }; /* how far an expression is looked into */

/* Expressions share their parts, so what was deduced is remembered until the next new fact. */
typedef struct Deduced {
    ValueId id;
    uint32_t depth;
    Numbers numbers;
} Deduced;

typedef struct Deduction {
    const Domain *domain;
    Relations *state;
    bool is_impossible;
    uint32_t known, news;      /* the leaves of all the facts, and of those just learnt */
    uint64_t bounded, related; /* see note_fact */
    uint32_t remembered;       /* a bit for each entry in use */
    Deduced deduced[32];
} Deduction;

static inline uint64_t bit_for(ValueId id) {
    return (uint64_t)1 << id % 64;
}

/* Bloom filters spare most searches of the list: of the values that have a fact of their own, and
 * of the bases of the sides of the other facts. */
static inline void note_fact(Deduction *deduction, const Relation *fact) {
    const Variable *variables = deduction->domain->variables;
    deduction->known |= fact->leaves;
    if (fact->y || fact->is_unequal)
        deduction->related |= bit_for(variables[fact->x].base) | bit_for(variables[fact->y].base);
    else
        deduction->bounded |= bit_for(fact->x);
}

static inline bool may_be_related(const Deduction *deduction, ValueId id) {
    return deduction->related & bit_for(deduction->domain->variables[id].base);
}

/* It leaves the large `deduced` as it is. */
static inline void deduction_begin(Deduction *deduction, const Domain *domain,
                                   const Relations *state) {
    memset(deduction, 0, offsetof(Deduction, deduced));
    deduction->domain = domain;
    deduction->state = (Relations *)state;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        note_fact(deduction, fact);
}

static inline const SsaValue *node_of(const Deduction *deduction, ValueId id) {
    return ssa_at(deduction->domain->ssa, id);
}

static inline bool is_constant(const Deduction *deduction, ValueId id) {
    return node_of(deduction, id)->operation == SSA_CONSTANT;
}

static inline Relation *find_relation(Relations *state, ValueId x, ValueId y, bool is_unequal) {
    for (Relation *known = state->list; known < state->list + state->count; known++)
        if (known->x == x && known->y == y && known->is_unequal == is_unequal)
            return known;
    return NULL;
}

/* Says whether two values are the same but for a constant, and gives what `to` has more. */
static inline bool is_step_from(const Deduction *deduction, ValueId from, ValueId to,
                                int32_t *step) {
    const Variable *a = &deduction->domain->variables[from], *b = &deduction->domain->variables[to];
    *step = (int32_t)(b->offset - a->offset);
    return a->base == b->base && !a->is_vague;
}

/* Two values, as they are now known. */
typedef struct Sides {
    ValueId a, b;
    Numbers of_a, of_b;
    Difference difference;
    bool are_unequal;
} Sides;

/* Adds a fact to the state. */
void deduce_fact(Deduction *deduction, Relation fact);

Numbers deduce_numbers(Deduction *deduction, ValueId id, unsigned depth);
Sides deduce_sides(Deduction *deduction, ValueId a, ValueId b, unsigned depth);

#endif
