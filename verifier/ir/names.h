/* What the tables say of the names of intrinsics, address spaces and mnemonics. */
#ifndef FENCELINE_IR_NAMES_H
#define FENCELINE_IR_NAMES_H

#include "target/code.h"

typedef struct NameRow {
    const char *meaning, *pattern;
    unsigned number; /* the meaning, where that is a width or an update */
} NameRow;

/* Each ends with a row of NULL. */
extern const NameRow intrinsics_table[], pointers_table[], updates_table[], conditions_table[],
    ir_names_table[], virtual_calls_table[], virtual_widths_table[];

/* The meaning in the first row that matches, or "". */
const char *name_meaning(const NameRow *table, const char *name);

/* The same as a number, or 0. */
unsigned name_number(const NameRow *table, const char *name);

/* Whether a row with this meaning matches. */
bool name_means(const NameRow *table, const char *name, const char *meaning);

/* The first name with this meaning, or "". */
const char *name_for(const NameRow *table, const char *meaning);

/* The `computes` column of conditions.csv. */
typedef enum Condition {
    CONDITION_EQUAL,
    CONDITION_UNEQUAL,
    CONDITION_LESS,
    CONDITION_AT_MOST,
    CONDITION_GREATER,
    CONDITION_AT_LEAST,
    CONDITION_AND,
    CONDITION_OR,
    CONDITION_XOR,
    CONDITION_AND_NOT,
    CONDITION_OR_NOT,
    CONDITION_NOT,
    CONDITION_IF_ZERO,
    CONDITION_IF_SET,
    CONDITION_NONE
} Condition;

/* A comparison, which gives 0 or 1, or a logical operation. */
uint32_t condition_apply(Condition condition, bool is_signed, uint32_t a, uint32_t b);

/* The other updates are numbered by their rows in updates.csv. */
enum { UPDATE_ANY, UPDATE_COMPARE };

extern const uint8_t access_bytes_of_mnemonic[], update_of_mnemonic[];

/* The bytes that an access moves in each lane. */
static inline uint8_t access_bytes_at(const Code *code, uint32_t index) {
    return access_bytes_of_mnemonic[encoding_opcodes[code->instructions[index].opcode].name];
}

static inline uint8_t update_at(const Code *code, uint32_t index) {
    return update_of_mnemonic[encoding_opcodes[code->instructions[index].opcode].name];
}

typedef struct Mnemonic {
    bool is_known, is_signed, saves_mask;
    bool compares; /* in a way that `condition` does not say */
    uint8_t condition;
} Mnemonic;

Mnemonic mnemonic_at(const Code *code, uint32_t index);

#endif
