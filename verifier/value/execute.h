/* What one instruction does to the terms that registers hold. */
#ifndef FENCELINE_VALUE_EXECUTE_H
#define FENCELINE_VALUE_EXECUTE_H

#include "target/code.h"
#include "value/term.h"

/* Three places among the scalars that no register has. */
enum {
    REGISTER_ACTIVE = REGISTER_VECTOR - 1,  /* 1 where exec has this lane's bit */
    REGISTER_WINDOWS = REGISTER_VECTOR - 2, /* see ALU_SET_WINDOWS */
    REGISTER_INDEXING = REGISTER_VECTOR - 3 /* 1 after ALU_INDEXING_ON */
};

typedef struct Executor {
    const Code *code;
    Terms *terms;
    TermId *registers;
    uint32_t register_count; /* those from here on are unknown, and are not kept up */
} Executor;

/* Sets every register as it is at the function's entry. */
void executor_enter(Executor *executor);

/* With no operands, as for a call, any register but exec may change. */
void executor_step(Executor *executor, const Operands *operands);

/* What an active lane reads from one register of an operand. */
TermId executor_read(Executor *executor, const Operand *operand, unsigned part);

static inline bool operand_is_vector(const Operand *operand) {
    return operand->count && operand->value >= REGISTER_VECTOR;
}

#endif
