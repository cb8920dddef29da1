/* The record that the text reader and the binary reader both produce. */
#ifndef FENCELINE_TARGET_INSTRUCTION_H
#define FENCELINE_TARGET_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_COUNTERS = 8, NO_WAIT = 0xff, MAX_OPERANDS = 24 };

#define NO_INSTRUCTION UINT32_MAX

/* Kept to 16 bytes, since a library holds tens of millions. Operands are read on demand. */
typedef struct Instruction {
    uint32_t offset;  /* bytes from the start of the function's text or machine code */
    uint16_t opcode;  /* index into encoding_opcodes; 0 for an unknown instruction */
    uint8_t class_id; /* index into Isa.classes, after the bits have chosen a variant */
    uint8_t bits;     /* cache bits and other modifiers, laid out as Isa.modifiers says */
    union {
        uint8_t counts[MAX_COUNTERS]; /* a wait: what may stay outstanding, or NO_WAIT */
        uint32_t target;              /* a branch: an instruction index, or NO_INSTRUCTION */
        struct {
            uint8_t failure; /* the ordering of a compare that fails */
            uint8_t fenced;  /* the memories whose storage classes it names */
            uint8_t meets;   /* the scope at which a barrier gathers threads */
            uint8_t policy;  /* 1 + the index of its cache operator among the qualifiers, or 0 */
            uint8_t flaw;    /* why no program may have it, where its bits say so */
            uint8_t object;  /* 1 + the number of what its pointer leads into, or 0 */
            uint8_t origin;  /* the memories that this object may lie in */
            uint8_t bytes;   /* that a load or a store of PTX moves, or 0 if no word says */
        } qualifiers;        /* in a virtual instruction set, beside its bits */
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
    REGISTER_SHARED_BASE = REGISTER_SPECIAL + 26, /* where flat addresses reach LDS */
    REGISTER_CHANGING = REGISTER_SPECIAL + 30,    /* from here on they change unwritten */
    REGISTER_LDS_DIRECT = REGISTER_SPECIAL + 33,  /* a source that stands for a word of LDS */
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
    uint8_t window; /* of a VGPR: which two bits of ALU_SET_WINDOWS extend it, 1 to 4; else 0 */
} Operand;

/* The operations of tables/encodings/arithmetic.csv that C names. The rest follow them. */
typedef enum AluOperation {
    ALU_NONE,
    ALU_MOVE,
    ALU_SELECT,
    ALU_MOVE_IF,
    ALU_ADD,
    ALU_ADD_CARRY,
    ALU_SUBTRACT,
    ALU_OR,
    ALU_TRUTH_TABLE,
    ALU_OF_LANE,
    ALU_TO_LANE,
    ALU_SKIP_VECTORS,
    ALU_GET_PC,
    ALU_ADD_PC,
    ALU_SET_PC,
    ALU_SET_WINDOWS,
    ALU_BRANCH_IF_CLEAR,
    ALU_BRANCH_IF_SET,
    ALU_INDEXING_ON,
    ALU_INDEXING_OFF,
    ALU_SET_INDEX,
    ALU_SET_INDEX_MODE,
    ALU_MOVE_FROM_INDEXED,
    ALU_MOVE_TO_INDEXED,
    ALU_MOVE_BOTH_INDEXED,
    ALU_MOVE_INDEXED_APART,
    ALU_NAMED
} AluOperation;

static inline bool alu_moves_by_index(AluOperation operation) {
    return operation >= ALU_MOVE_FROM_INDEXED && operation <= ALU_MOVE_INDEXED_APART;
}

static inline bool alu_writes_by_index(AluOperation operation) {
    return alu_moves_by_index(operation) && operation != ALU_MOVE_FROM_INDEXED;
}

/* Explicit operands in assembly order, then implicit ones. Left out are those that are `off`,
 * symbolic ones such as labels, and constants in an address, which count as offset.
 * The null register and a symbol's value keep their places, with neither registers nor a value. */
typedef struct Operands {
    uint8_t count;
    uint8_t alu_operation;
    uint8_t second_half;      /* of a dual instruction: where its operands begin; else 0 */
    uint8_t second_operation; /* and its AluOperation */
    uint8_t truth_table;      /* see ALU_TRUTH_TABLE */
    bool offset_unknown;      /* the text gives it by a symbol */
    uint8_t wait_count;       /* of an instruction that has a wait built in */
    int32_t offsets[2];       /* the immediate offsets of a memory access, in bytes */
    int32_t constant_address; /* the part of offsets[0] that stands in an operand's place */
    Operand list[MAX_OPERANDS];
} Operands;

static inline bool operands_use(const Operands *operands, int32_t number, OperandFlag use) {
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        if ((uint32_t)number - (uint32_t)operand->value < operand->count && operand->flags & use)
            return true;
    return false;
}

static inline bool operands_name_vector(const Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++)
        if (operands->list[i].count && operands->list[i].value >= REGISTER_VECTOR)
            return true;
    return false;
}

static inline bool operands_read(const Operands *operands, int32_t number) {
    return operands_use(operands, number, OPERAND_READ);
}

#endif
