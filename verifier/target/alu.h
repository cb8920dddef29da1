/* What the generator makes of the formulas of tables/encodings/arithmetic.csv. */
#ifndef FENCELINE_TARGET_ALU_H
#define FENCELINE_TARGET_ALU_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The nodes of value/ssa.h. */
typedef enum Operator {
    /* These have no inputs. */
    SSA_CONSTANT,
    SSA_ID,      /* the work-item id in dimension `number`, or the wave's for WAVE_DIMENSION */
    SSA_LANE,    /* within the wave */
    SSA_ENTRY,   /* what the function finds in register `number` */
    SSA_UNKNOWN, /* anything, and not the same in every thread */
    /* The word `number` bytes into what a kernel is launched with; with a second input, less. */
    SSA_ARGUMENT,
    SSA_LOAD,   /* what any other scalar load reads, from an address made of its inputs */
    SSA_OPAQUE, /* an unknown function of its inputs; each is new, unless `number` names it */
    SSA_PHI,    /* one of two inputs, where paths join at block `number` */
    /* At block `number`: the value on entry to a loop, or the one that comes round. */
    SSA_LOOP_PHI,
    /* {base, step, trips}: its input plus fewer than `number` times its second. The third is a
     * constant, the block whose loop phi it was. */
    SSA_INDUCTION,
    SSA_TABLE,  /* of three inputs, with the truth table `number` */
    SSA_SELECT, /* the second input where the first is 1, and the third where it is 0 */
    /* A lane mask is a number of which only this thread's bit is worked out. */
    SSA_LANE_BIT,    /* of a mask's low and high halves */
    SSA_MASK,        /* half `number` of a mask whose bit is the input; each is new */
    SSA_LANES_BELOW, /* how many bits of half `number` of a mask are set below this lane */
    SSA_FIRST_LANE,  /* the first input in the first lane in which the second is 1 */
    SSA_OF_LANE,     /* the first input in the lane that the second names */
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

enum { SHIFT_COUNT_MASK = 31, WAVE_DIMENSION = 3 };

/* For SSA_ADD and those after it. */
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

enum { SSA_INPUTS = 3, MOST_FORMULA_STEPS = 20 };

/* In a formula, SSA_ENTRY stands for one of these. */
enum {
    SOURCE_A,
    SOURCE_B,
    SOURCE_C,
    SOURCE_A_HIGH,
    SOURCE_B_HIGH,
    SOURCE_EXEC,
    SOURCE_ACTIVE,
    SOURCE_SECOND
};

/* Steps are numbered from 1, and an input is an earlier one, or 0 if it is not used. */
typedef struct FormulaStep {
    uint32_t number;
    uint8_t operation, inputs[SSA_INPUTS];
} FormulaStep;

/* What the last step gives: the result; a truth for scc or for a lane mask; the new exec; or
 * either of two results. */
typedef enum FormulaKind { FORMULA_D, FORMULA_TEST, FORMULA_EXEC, FORMULA_BOTH } FormulaKind;

typedef struct AluFormula {
    uint16_t first; /* in formula_steps */
    uint8_t count, kind;
    bool is_bitwise; /* it serves for each register of an operand */
} AluFormula;

/* From scc-results.csv. */
typedef enum SccResult { SCC_OTHER, SCC_CARRY, SCC_BORROW, SCC_NONZERO } SccResult;

extern const uint8_t scc_of_mnemonic[];
extern const FormulaStep formula_steps[];
extern const AluFormula alu_formulas[]; /* by AluOperation; `count` is 0 where it has none */

#endif
