/* What the generator makes of tables/instructions/lds-accesses.csv. */
#ifndef FENCELINE_TARGET_LDS_FORM_H
#define FENCELINE_TARGET_LDS_FORM_H

#include "target/encoding.h"

typedef enum LdsAddress {
    LDS_ADDRESS_UNKNOWN,
    LDS_ADDRESS_OPERAND,
    LDS_ADDRESS_PAIR,
    LDS_ADDRESS_DATA,
    LDS_ADDRESS_LANES
} LdsAddress;

typedef struct LdsForm {
    uint8_t address, bytes, stride;
    bool copies_out; /* a copy that reads LDS */
} LdsForm;

extern const LdsForm lds_forms[];
extern const uint8_t lds_form_of_mnemonic[];

static inline const LdsForm *lds_form_of(const Instruction *instruction) {
    return &lds_forms[lds_form_of_mnemonic[encoding_opcodes[instruction->opcode].name]];
}

#endif
