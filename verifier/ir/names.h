/* What the tables say of the names of intrinsics, address spaces and mnemonics. */
#ifndef FENCELINE_IR_NAMES_H
#define FENCELINE_IR_NAMES_H

#include "target/code.h"

typedef struct NameRow {
    const char *meaning;
    const char *patterns; /* one space apart */
} NameRow;

/* Each ends with a row of NULL. */
extern const NameRow intrinsics_table[], pointers_table[], access_widths_table[], updates_table[],
    conditions_table[], ir_names_table[], virtual_calls_table[], virtual_widths_table[];

/* The meaning in the first row that matches, or "". */
const char *name_meaning(const NameRow *table, const char *name);

/* Whether a row with this meaning matches. */
bool name_means(const NameRow *table, const char *name, const char *meaning);

/* The names in the first row with this meaning, or "". */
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

/* Updates are numbered by their rows in updates.csv, from 1. */
enum { UPDATE_ANY, UPDATE_COMPARE };

uint8_t update_named(const char *name);

typedef struct Mnemonic {
    bool is_known, is_signed, saves_mask;
    bool compares; /* in a way that `condition` does not say */
    uint8_t bytes, update, condition;
} Mnemonic;

Mnemonic mnemonic_at(const Code *code, uint32_t index);

#endif
