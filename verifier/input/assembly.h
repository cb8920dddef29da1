/* The text reader: one function of a listing as instruction records. */
#ifndef FENCELINE_INPUT_ASSEMBLY_H
#define FENCELINE_INPUT_ASSEMBLY_H

#include "input/jumps/jumps.h"
#include "input/listing.h"

/* The records live in `buffer`, an array of Instruction that may be used again afterwards.
 * What cannot be read becomes an instruction of class 0. */
Code assembly_read_function(const Listing *listing, const ListedFunction *function,
                            const Processor *processor, GArray *buffer);

/* follow_jumps, for such a function. */
void assembly_follow_jumps(const Listing *listing, const ListedFunction *function, Code *code,
                           Copies *copies);

/* False where a disassembly shows an address at which no kernel can start. */
bool assembly_may_start_kernel(const Code *code);

/* The text of a record that this reader made. */
Text assembly_statement(const Code *code, uint32_t index);

/* The first processor that has such an instruction, or NULL. */
const Processor *processor_with_mnemonic(Text mnemonic);

/* One that is a plain word does not count, since other languages have such statements too. */
bool is_gpu_mnemonic(Text word);
bool gpu_mnemonic_stands_alone(Text mnemonic);

/* Writes to the text. Where the mnemonic is in upper case, its registers and modifiers go to the
 * lower case that the assembler needs. */
void assembly_lower_case(Text statement);

/* The parts of the reader. */
/* The opcodes that a name without a suffix may stand for, shortest first, up to a 0. */
const uint16_t *assembly_forms(const Encoding *encoding, Text mnemonic);
void assembly_look_up_mnemonic(const Processor *processor, Text mnemonic, Instruction *instruction);
uint8_t assembly_modifier_bits(const Isa *isa, const InstructionClass *class, Text operands);
/* A quick look at what follows a mnemonic. NULL if it has no modifier; else none is before this. */
const char *assembly_skip_plain_operands(Text rest, bool is_access);
/* Its `at` is NULL if there is none. */
Text assembly_unknown_modifier(const Code *code, const InstructionClass *class, Text operands);
/* In bytes; 0 if the text leaves that open. */
unsigned assembly_length(const Code *code, uint32_t index);
bool assembly_read_operands(const Code *code, uint32_t index, Operands *operands);
void assembly_resolve_branches(const Listing *listing, const ListedFunction *function, Code *code);

#endif
