/* Expressions for what registers hold in one thread. Equal expressions are one term, and every
 * term comes after its inputs, but for the second input of a loop or a count. */
#ifndef FENCELINE_VALUE_TERM_H
#define FENCELINE_VALUE_TERM_H

#include "value/range.h"

#include <glib.h>

enum { TERM_INPUTS = 3, MASK_BITS = 32 };

typedef enum Operator {
    /* These have no inputs. */
    TERM_CONSTANT,
    TERM_ID,       /* the work-item id in dimension `number` */
    TERM_LANE,     /* within the wave */
    TERM_ARGUMENT, /* what a kernel finds in scalar register `number` */
    TERM_UNKNOWN,
    /* An unknown function of its inputs; each is new. */
    TERM_OPAQUE,
    TERM_EITHER,
    TERM_LOOP,    /* the value on entry to a loop, or the one that comes round */
    TERM_COUNTED, /* its input plus fewer than `number` times its second, a constant */
    TERM_TABLE,   /* of three inputs, with the truth table `number` */
    TERM_SELECT,  /* the second input where the first is 1, and the third where it is 0 */
    /* A lane mask is a number of which only this thread's bit is worked out. */
    TERM_LANE_BIT,    /* of a mask's low and high halves */
    TERM_MASK,        /* half `number` of a mask whose bit is the input; each is new */
    TERM_LANES_BELOW, /* how many bits of half `number` of a mask are set below this lane */
    TERM_FIRST_LANE,  /* the first input in the first lane in which the second is 1 */
    /* From here on, the operations of value/range.h. */
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_MULTIPLY_HIGH,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_SHIFT_SIGNED,
    TERM_AND,
    TERM_OR,
    TERM_XOR,
    TERM_MINIMUM,
    TERM_EQUAL,
    TERM_LESS
} Operator;

typedef uint32_t TermId;

/* The terms that every set begins with. An input that is not used is ZERO_TERM. */
enum { ZERO_TERM, ONE_TERM, ALL_ONES_TERM, UNKNOWN_TERM };

typedef struct Term {
    uint32_t operation, number;
    TermId inputs[TERM_INPUTS];
} Term;

typedef struct Terms {
    Term *list;
    TermId *table; /* of the terms that can be asked for again; open addressing, ids plus one */
    uint32_t count, capacity, shared_count, table_size;
} Terms;

/* Starts a set, which may be all zeros or an old one. */
void terms_reset(Terms *terms);
void terms_clear(Terms *terms);

/* Folds constants, and undoes the steps by which compilers narrow and restore a lane mask. */
TermId term_of(Terms *terms, Operator operation, uint32_t number, TermId first, TermId second,
               TermId third);
TermId term_constant(Terms *terms, uint32_t number);

static inline TermId term_binary(Terms *terms, Operator operation, TermId a, TermId b) {
    return term_of(terms, operation, 0, a, b, ZERO_TERM);
}

/* One that equals no other. */
TermId term_new(Terms *terms, Term term);

/* Whether the form of `part` shows that it has no bit that `whole` lacks. */
bool term_is_within(const Terms *terms, TermId part, TermId whole);

/* For TERM_ADD and those after it. */
G_ALWAYS_INLINE static inline Range operator_apply(Operator operation, Range a, Range b) {
    switch (operation) {
    case TERM_ADD:
        return range_add(a, b);
    case TERM_SUBTRACT:
        return range_subtract(a, b);
    case TERM_MULTIPLY:
        return range_multiply(a, b);
    case TERM_MULTIPLY_HIGH:
        return range_multiply_high(a, b);
    case TERM_SHIFT_LEFT:
        return range_shift_left(a, b);
    case TERM_SHIFT_RIGHT:
        return range_shift_right(a, b);
    case TERM_SHIFT_SIGNED:
        return range_shift_signed(a, b);
    case TERM_AND:
        return range_and(a, b);
    case TERM_OR:
        return range_or(a, b);
    case TERM_XOR:
        return range_xor(a, b);
    case TERM_MINIMUM:
        return range_minimum(a, b);
    case TERM_EQUAL:
        return range_equal(a, b);
    default:
        return range_less(a, b);
    }
}

#endif
