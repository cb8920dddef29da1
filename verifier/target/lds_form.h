/* What the generator makes of tables/instructions/lds-accesses.csv and tensor-descriptor.csv. */
#ifndef FENCELINE_TARGET_LDS_FORM_H
#define FENCELINE_TARGET_LDS_FORM_H

#include "target/encoding.h"

typedef enum LdsAddress {
    LDS_ADDRESS_UNKNOWN,
    LDS_ADDRESS_OPERAND,
    LDS_ADDRESS_PAIR,
    LDS_ADDRESS_DATA,
    LDS_ADDRESS_LANES,
    LDS_ADDRESS_TENSOR
} LdsAddress;

typedef struct LdsForm {
    uint8_t address, bytes, stride;
    bool copies_out; /* a copy that reads LDS */
} LdsForm;

typedef enum TensorFieldId {
    TENSOR_VALID,
    TENSOR_GATHERS,
    TENSOR_ADDRESS,
    TENSOR_ELEMENT_SIZE,
    TENSOR_SIGNALS,
    TENSOR_ITERATES,
    TENSOR_PADS,
    TENSOR_PAD_INTERVAL,
    TENSOR_PAD_AMOUNT,
    TENSOR_TILE_0,
    TENSOR_TILE_1,
    TENSOR_TILE_2,
    TENSOR_TILE_3,
    TENSOR_TILE_4,
    TENSOR_FIELD_COUNT
} TensorFieldId;

typedef struct TensorField {
    uint8_t group, word, shift, width;
} TensorField;

extern const TensorField tensor_fields[];
extern const LdsForm lds_forms[];
extern const uint8_t lds_form_of_mnemonic[];

static inline const LdsForm *lds_form_of(const Instruction *instruction) {
    return &lds_forms[lds_form_of_mnemonic[encoding_opcodes[instruction->opcode].name]];
}

#endif
