/* From what the IR says of an operation to the cell that its instruction is held to. */
#ifndef FENCELINE_IR_CELLS_H
#define FENCELINE_IR_CELLS_H

#include "ir/program.h"
#include "target/dialect.h"

/* The cell for an operation that became an instruction of `class`, which is NULL for a fence.
 * NULL when there is none. */
const Cell *cell_at(const Cell *asked, const InstructionClass *class, bool is_one_wave);

/* The cell before any instruction is known. NULL when there is none, or a profile is given that
 * has no sequence for it. */
const Cell *intent_cell(const Intent *intent, const Profile *profile);

/* What performs the operation. To the engine a fence is a cache operation. */
Effect cell_effect(const Cell *cell);

/* Whether an instruction of a virtual set can be a barrier of the IR. */
bool gathers_workgroup(const Code *code, uint32_t index);

/* Of a barrier of PTX. */
BarrierOperands virtual_barrier_operands(const Code *code, uint32_t index, bool reduces);

/* A new string: the mnemonic of an instruction of PTX, with its qualifiers. */
char *virtual_spelling(const Code *code, uint32_t index);

/* Bit n: the operation orders the plain accesses of Measure n. */
unsigned cell_ordered_measures(const Cell *cell);

#endif
