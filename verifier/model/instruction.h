/* The record that the text reader and the binary reader both produce. */
#ifndef FENCELINE_MODEL_INSTRUCTION_H
#define FENCELINE_MODEL_INSTRUCTION_H

#include <stdint.h>

enum { MAX_COUNTERS = 8, NO_WAIT = 0xff, MAX_OPERANDS = 24 };

#define NO_INSTRUCTION UINT32_MAX

/* Kept to 16 bytes, since a library holds tens of millions. Operands are read on demand. */
typedef struct Instruction {
    uint32_t offset;  /* bytes from the start of the function's text or machine code */
    uint16_t opcode;  /* the mnemonic, as an index that the instruction set can name */
    uint8_t class_id; /* index into Isa.classes, after the bits have chosen a variant */
    uint8_t bits;     /* cache bits and other modifiers, laid out as Isa.modifiers says */
    union {
        uint8_t counts[MAX_COUNTERS]; /* a wait: what may stay outstanding, or NO_WAIT */
        uint32_t target;              /* a branch: an instruction index, or NO_INSTRUCTION */
    };
} Instruction;

/* One numbering for every register file and every generation. */
enum {
    REGISTER_SCALAR = 0,
    REGISTER_VCC = 128, /* and its high half */
    REGISTER_EXEC = 130,
    REGISTER_M0 = 132,
    REGISTER_SCC = 133,
    REGISTER_SPECIAL = 134, /* the remaining scalar state, such as trap temporaries */
    REGISTER_VECTOR = 256,
    REGISTER_ACCUMULATOR = REGISTER_VECTOR + 1024,
    REGISTER_COUNT = REGISTER_ACCUMULATOR + 256
};

typedef enum OperandFlag {
    OPERAND_READ = 1,
    OPERAND_WRITTEN = 2,
    OPERAND_LOW_HALF = 4, /* only these 16 bits of the register */
    OPERAND_HIGH_HALF = 8,
    OPERAND_IMPLICIT = 16,
    OPERAND_ADDRESS = 32, /* helps to form the address of a memory access */
    OPERAND_CONSTANT = 64 /* an immediate: `value` holds it and `count` is 0 */
} OperandFlag;

typedef struct Operand {
    int32_t value; /* the first register, or the immediate */
    uint8_t count; /* consecutive 32-bit registers */
    uint8_t flags;
} Operand;

/* Explicit operands in assembly order, then implicit ones. */
typedef struct Operands {
    uint8_t count;
    uint8_t alu_operation; /* what the tables say it computes; 0 when they do not say */
    int32_t offsets[2];    /* the immediate offsets of a memory access */
    Operand list[MAX_OPERANDS];
} Operands;

#endif
