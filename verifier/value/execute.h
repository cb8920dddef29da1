/* What one instruction does to the SSA values that registers hold. Private to this folder. */
#ifndef FENCELINE_VALUE_EXECUTE_H
#define FENCELINE_VALUE_EXECUTE_H

#include "value/values.h"

typedef struct Executor {
    const Function *function;
    Detail detail;
    const Binding *bindings;
    unsigned binding_count;
    Ssa *ssa;
    ValueId *registers;
    uint32_t register_count; /* those from here on are unknown, and are not kept up */
    bool names_loads;        /* see values_with_loads */
    GHashTable *texts;       /* of the tests that no table describes; NULL until there is one */
    Needs needs;             /* of the instruction at hand */
} Executor;

/* Sets the registers that the slice needs as they are where the function is entered. */
void executor_enter(Executor *executor, const CodeSlice *slice, bool is_side_entry);

/* With no operands, as after a call, any register but exec may change. */
void executor_step(Executor *executor, uint32_t index, const Operands *operands);

/* What an active lane reads from one register of an operand. */
ValueId executor_read(Executor *executor, const Operand *operand, unsigned part);

/* A value that is 0 only if all of an operand, of one or two registers, is. */
ValueId executor_any_bit(Executor *executor, const Operand *operand);

/* The pointer that a kernel was started with, if `base` is one plus an offset; else ZERO_VALUE.
 * Where arguments are preloaded only their own pointer counts, since another may be one of them. */
ValueId launch_pointer(const Function *function, const Ssa *ssa, ValueId base, uint32_t *offset);

/* uniform.c, for DETAIL_PATHS: half of the mask of a test; a value, or the scalar that it takes
 * from a lane; and one result of a test that no table describes, or else UNKNOWN_VALUE. */
ValueId shared_mask(Executor *executor, unsigned half, ValueId truth);
ValueId without_first_lane(const Executor *executor, ValueId id);
ValueId repeatable_test(Executor *executor, uint32_t index, const Operands *operands,
                        uint32_t place);

#endif
