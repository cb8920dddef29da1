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

#include "value/range.h"

#include <glib.h>

enum { SSA_INPUTS = 3, MASK_BITS = 32 };

typedef enum Operator {
    /* These have no inputs. */
    SSA_CONSTANT,
    SSA_ID,       /* the work-item id in dimension `number` */
    SSA_LANE,     /* within the wave */
    SSA_ENTRY,    /* what the function finds in register `number` */
    SSA_UNKNOWN,  /* anything, and not the same in every thread */
    SSA_ARGUMENT, /* the word `number` bytes into what a kernel is launched with; see values.h */
    SSA_LOAD,     /* what any other scalar load reads, from an address made of its inputs */
    SSA_OPAQUE,   /* an unknown function of its inputs; each is new */
    SSA_PHI,      /* one of two inputs, where paths join at block `number` */
    /* At block `number`: the value on entry to a loop, or the one that comes round. */
    SSA_LOOP_PHI,
    SSA_INDUCTION, /* {base, step, trips}: its input plus fewer than `number` times its second */
    SSA_TABLE,     /* of three inputs, with the truth table `number` */
    SSA_SELECT,    /* the second input where the first is 1, and the third where it is 0 */
    /* A lane mask is a number of which only this thread's bit is worked out. */
    SSA_LANE_BIT,    /* of a mask's low and high halves */
    SSA_MASK,        /* half `number` of a mask whose bit is the input; each is new */
    SSA_LANES_BELOW, /* how many bits of half `number` of a mask are set below this lane */
    SSA_FIRST_LANE,  /* the first input in the first lane in which the second is 1 */
    /* From here on, the operations of value/range.h. */
    SSA_ADD,
    SSA_SUBTRACT,
    SSA_MULTIPLY,
    SSA_MULTIPLY_HIGH,
    SSA_SHIFT_LEFT,
    SSA_SHIFT_RIGHT,
    SSA_SHIFT_SIGNED,
    SSA_AND,
    SSA_OR,
    SSA_XOR,
    SSA_MINIMUM,
    SSA_EQUAL,
    SSA_LESS,
    SSA_LESS_SIGNED
} Operator;

typedef uint32_t ValueId;

/* The values that every graph begins with. An input that is not used is ZERO_VALUE. */
enum { ZERO_VALUE, ONE_VALUE, ALL_ONES_VALUE, UNKNOWN_VALUE };

typedef struct SsaValue {
    uint32_t operation, number;
    ValueId inputs[SSA_INPUTS];
} SsaValue;

typedef struct Ssa {
    SsaValue *list;
    ValueId *table; /* of the nodes that can be asked for again; open addressing, ids plus one */
    uint32_t count, capacity, shared_count, table_size;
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
ValueId ssa_constant(Ssa *ssa, uint32_t number);

static inline ValueId ssa_binary(Ssa *ssa, Operator operation, ValueId a, ValueId b) {
    return ssa_value(ssa, operation, 0, a, b, ZERO_VALUE);
}

/* One that equals no other. */
ValueId ssa_new(Ssa *ssa, SsaValue node);

/* Splits a value into a constant that was added to it last, and the rest, which it gives. */
ValueId ssa_base(const Ssa *ssa, ValueId id, uint32_t *offset);

/* Whether the form of `part` shows that it has no bit that `whole` lacks. */
bool ssa_is_within(const Ssa *ssa, ValueId part, ValueId whole);

/* For SSA_ADD and those after it: the result for two numbers, and then for two sets of them. */
G_ALWAYS_INLINE static inline uint32_t operator_fold(Operator operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case SSA_ADD:
        return a + b;
    case SSA_SUBTRACT:
        return a - b;
    case SSA_MULTIPLY:
        return a * b;
    case SSA_MULTIPLY_HIGH:
        return (uint64_t)a * b >> 32;
    case SSA_SHIFT_LEFT:
        return a << (b & SHIFT_COUNT_MASK);
    case SSA_SHIFT_RIGHT:
        return a >> (b & SHIFT_COUNT_MASK);
    case SSA_SHIFT_SIGNED:
        return (int32_t)a >> (b & SHIFT_COUNT_MASK);
    case SSA_AND:
        return a & b;
    case SSA_OR:
        return a | b;
    case SSA_XOR:
        return a ^ b;
    case SSA_MINIMUM:
        return MIN(a, b);
    case SSA_EQUAL:
        return a == b;
    case SSA_LESS:
        return a < b;
    default:
        return (int32_t)a < (int32_t)b;
    }
}

G_ALWAYS_INLINE static inline Range operator_apply(Operator operation, Range a, Range b) {
    switch (operation) {
    case SSA_ADD:
        return range_add(a, b);
    case SSA_SUBTRACT:
        return range_subtract(a, b);
    case SSA_MULTIPLY:
        return range_multiply(a, b);
    case SSA_MULTIPLY_HIGH:
        return range_multiply_high(a, b);
    case SSA_SHIFT_LEFT:
        return range_shift_left(a, b);
    case SSA_SHIFT_RIGHT:
        return range_shift_right(a, b);
    case SSA_SHIFT_SIGNED:
        return range_shift_signed(a, b);
    case SSA_AND:
        return range_and(a, b);
    case SSA_OR:
        return range_or(a, b);
    case SSA_XOR:
        return range_xor(a, b);
    case SSA_MINIMUM:
        return range_minimum(a, b);
    case SSA_EQUAL:
        return range_equal(a, b);
    case SSA_LESS:
        return range_less(a, b);
    default:
        return range_less_signed(a, b);
    }
}

#endif
