/* The text reader: one function of a listing as instruction records. */
#ifndef FENCELINE_INPUT_ASSEMBLY_H
#define FENCELINE_INPUT_ASSEMBLY_H

#include "input/listing.h"
#include "model/code.h"

/* The records live in `buffer`, an array of Instruction that may be used again afterwards.
 * What cannot be read becomes an instruction of class 0. */
Code assembly_read_function(const Listing *listing, const ListedFunction *function,
                            const Processor *processor, GArray *buffer);

/* The text of a record that this reader made. */
Text assembly_statement(const Code *code, uint32_t index);

/* The parts of the reader. */
/* The opcodes that a name without a suffix may stand for, shortest first, up to a 0. */
const uint16_t *assembly_forms(const Encoding *encoding, Text mnemonic);
void assembly_look_up_mnemonic(const Processor *processor, Text mnemonic, Instruction *instruction);
bool assembly_read_operands(const Code *code, uint32_t index, Operands *operands);
void assembly_resolve_branches(const Listing *listing, const ListedFunction *function, Code *code);

#endif
