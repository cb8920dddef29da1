/* Waits and registers as assembly spells them. */
#ifndef FENCELINE_TARGET_SPELLING_H
#define FENCELINE_TARGET_SPELLING_H

#include "target/isa.h"

/* A new string: the waits for these counts, one instruction a line. NO_WAIT leaves a counter out.
 */
char *spell_waits(const Isa *isa, const uint8_t *counts);

/* A new string, for a number of the register file in target/instruction.h. */
char *spell_register(unsigned number);

#endif
