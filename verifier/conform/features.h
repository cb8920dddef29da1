/* Finds the features that a compiler lacks before its batches run, so that their probes need not be
 * isolated one by one. A feature is a scope, or one kind of operation on one address space. */
#ifndef FENCELINE_CONFORM_FEATURES_H
#define FENCELINE_CONFORM_FEATURES_H

#include "conform/batch.h"

typedef struct Lack {
    bool is_refusal; /* else the compiler crashes on it */
    char reason[];
} Lack;

/* A feature is lacking when the compiler declines both the first and the last probe that has it, or
 * crashes on both. */
GHashTable *features_find_lacking(Driver *driver, const Target *target, const GArray *probes);

/* NULL unless the cell needs one of those. */
const Lack *features_lack_of(GHashTable *lacking, const Cell *cell);

#endif
