/* What the tables say of the names of intrinsics, address spaces and mnemonics. */
#ifndef FENCELINE_IR_NAMES_H
#define FENCELINE_IR_NAMES_H

#include "target/code.h"

#include <fnmatch.h>

/* The `does` column of intrinsics.csv, cache-operands.csv and virtual/calls.csv, and the `is` of
 * ir-names.csv. */
typedef enum NameMeaning {
    MEANS_NOTHING,
    MEANS_LANE_NUMBER,
    MEANS_SAME_FOR_ALL,
    MEANS_BARRIER,
    MEANS_SIGNAL,
    MEANS_WAIT,
    MEANS_CLUSTER_BARRIER,
    MEANS_COPY,
    MEANS_BUFFER_ACCESS,
    MEANS_ACCESS,
    MEANS_LIBRARY,
    MEANS_FLAGGED_BARRIER,
    MEANS_UNJUDGED,
    MEANS_AS_SPELLED,
    MEANS_NONE,
    MEANS_LOAD,
    MEANS_STORE,
    MEANS_FORMATTED_LOAD,
    MEANS_FORMATTED_STORE,
    MEANS_TYPED_LOAD,
    MEANS_TYPED_STORE,
    MEANS_LOAD_TO_LDS,
    MEANS_UPDATE,
    MEANS_LAST_USE,
    MEANS_LANE_COUNT,
    MEANS_FENCE_TAG,
    MEANS_GROUP_SIZES,
    MEANS_FIRST_ID,
    MEANS_NATURAL_ARGUMENTS,
    MEANS_ARCHITECTURE
} NameMeaning;

/* Only names that an input makes up are left as patterns. The generator resolves the rest. */
typedef struct NameRow {
    const char *pattern;
    NameMeaning meaning;
} NameRow;

/* Each ends with a row of NULL. */
extern const NameRow intrinsics_table[], cache_operands_table[], ir_names_table[],
    virtual_calls_table[];
extern const char group_sizes_attribute[], last_use_metadata[];

/* One modifier of a row of stated-bits.csv. The list ends with a row of NULL. */
typedef struct StatedBit {
    uint8_t number;
    const char *modifier, *row;
} StatedBit;

enum { STATED_LAST_USE = 32 };
extern const StatedBit stated_bits[];

/* The meaning in the first row that matches. */
static inline NameMeaning name_meaning(const NameRow *row, const char *name) {
    while (row->pattern && fnmatch(row->pattern, name, FNM_NOESCAPE))
        row++;
    return row->meaning;
}

typedef enum AsyncMeaning { ASYNC_COPY, ASYNC_TRACKED_COPY, ASYNC_MARK, ASYNC_WAIT } AsyncMeaning;

/* One name of a row of asynchronous.csv. Only a copy has a class. */
typedef struct AsyncRow {
    const char *pattern, *class_name, *row;
    AsyncMeaning does;
} AsyncRow;

/* A row of async-probes.csv. */
typedef struct AsyncProbe {
    const char *name, *isas, *intrinsic, *arguments, *class_name;
    uint8_t since; /* index into `editions` */
} AsyncProbe;

/* A row of declarations.csv. */
typedef struct Declaration {
    const char *intrinsic, *text;
} Declaration;

/* Each ends with a row of NULL. */
extern const AsyncRow async_rows[];
extern const AsyncProbe async_probes[];
extern const Declaration declarations[];

/* NULL when no row matches. */
static inline const AsyncRow *async_row_of(const char *name) {
    const AsyncRow *row = async_rows;
    while (row->pattern && fnmatch(row->pattern, name, FNM_NOESCAPE))
        row++;
    return row->pattern ? row : NULL;
}

extern const uint8_t update_of_atomicrmw[15]; /* by LLVMAtomicRMWBinOp, up to fmin */
extern const uint8_t space_of_number[256];    /* on AMDGPU: 1 + a SpaceId, or 0 */

#endif
