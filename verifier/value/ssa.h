/* Static single assignment form with hash-consing, which is value numbering: what a register holds
 * in one thread is a node of one graph, and equal expressions are the same node.
 *
 *     v_lshlrev v1, 2, v0      %5 = shift-left id0, 2
 *     v_lshlrev v2, 2, v0      %5 again
 *     v_add v3, 64, v2         %7 = add %5, 64
 *
 * A node comes after its inputs, but for the second input of a loop phi or an induction. */
#ifndef FENCELINE_VALUE_SSA_H
#define FENCELINE_VALUE_SSA_H

#include "target/alu.h"
#include "value/range.h"

#include <glib.h>

enum { MASK_BITS = 32 };

typedef uint32_t ValueId;

/* The values that every graph begins with. An input that is not used is ZERO_VALUE. */
enum { ZERO_VALUE, ONE_VALUE, ALL_ONES_VALUE, UNKNOWN_VALUE };

typedef struct SsaValue {
    uint32_t operation, number;
    ValueId inputs[SSA_INPUTS];
} SsaValue;

/* Most constants lie in this range, and are found without hashing. */
enum { LEAST_SMALL = -16, SMALL_COUNT = 272 };

typedef struct Ssa {
    SsaValue *list;
    ValueId *table; /* of the nodes that can be asked for again; open addressing, ids plus one */
    uint32_t count, capacity, shared_count, table_size;
    ValueId small[SMALL_COUNT]; /* ids plus one */
    bool names_unknowns; /* each unknown that is read has its own node, so a node is one number */
} Ssa;

static inline const SsaValue *ssa_at(const Ssa *ssa, ValueId id) {
    return &ssa->list[id];
}

/* Starts a graph, which may be all zeros or an old one. */
void ssa_reset(Ssa *ssa);
void ssa_clear(Ssa *ssa);

/* Folds constants, and undoes the steps by which compilers narrow and restore a lane mask. */
ValueId ssa_value(Ssa *ssa, Operator operation, uint32_t number, ValueId first, ValueId second,
                  ValueId third);

static inline ValueId ssa_binary(Ssa *ssa, Operator operation, ValueId a, ValueId b) {
    return ssa_value(ssa, operation, 0, a, b, ZERO_VALUE);
}

/* The node as it is. The second equals no other. */
ValueId ssa_shared(Ssa *ssa, SsaValue node);
ValueId ssa_new(Ssa *ssa, SsaValue node);

static inline ValueId ssa_constant(Ssa *ssa, uint32_t number) {
    uint32_t place = number - LEAST_SMALL;
    if (place >= SMALL_COUNT)
        return ssa_shared(ssa, (SsaValue){.operation = SSA_CONSTANT, .number = number});
    if (!ssa->small[place])
        ssa->small[place] =
            1 + ssa_new(ssa, (SsaValue){.operation = SSA_CONSTANT, .number = number});
    return ssa->small[place] - 1;
}

/* Splits a value into a constant that was added to it last, and the rest, which it gives. */
ValueId ssa_base(const Ssa *ssa, ValueId id, uint32_t *offset);

/* Whether the form of `part` shows that it has no bit that `whole` lacks. */
bool ssa_is_within(const Ssa *ssa, ValueId part, ValueId whole);

#endif
