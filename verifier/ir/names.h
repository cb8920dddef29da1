/* What the tables say of the names of intrinsics, address spaces and mnemonics. */
#ifndef FENCELINE_IR_NAMES_H
#define FENCELINE_IR_NAMES_H

#include "target/code.h"

typedef struct NameRow {
    const char *meaning, *pattern;
    unsigned number; /* the meaning, where that is a width or an update */
} NameRow;

/* Each ends with a row of NULL. */
extern const NameRow intrinsics_table[], pointers_table[], updates_table[], ir_names_table[],
    virtual_calls_table[], virtual_widths_table[];

/* The meaning in the first row that matches, or "". */
const char *name_meaning(const NameRow *table, const char *name);

/* The same as a number, or 0. */
unsigned name_number(const NameRow *table, const char *name);

/* Whether a row with this meaning matches. */
bool name_means(const NameRow *table, const char *name, const char *meaning);

/* The first name with this meaning, or "". */
const char *name_for(const NameRow *table, const char *meaning);

/* The other updates are numbered by their rows in updates.csv. */
enum { UPDATE_ANY, UPDATE_COMPARE };

extern const uint8_t update_of_mnemonic[];

/* The bytes that an access moves in each lane. */
static inline uint8_t update_at(const Code *code, uint32_t index) {
    return update_of_mnemonic[encoding_opcodes[code->instructions[index].opcode].name];
}

#endif
