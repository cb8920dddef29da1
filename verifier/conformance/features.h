/* Finds the features that a compiler lacks before its batches run, so that their probes need not be
 * isolated one by one. A feature is a scope, or one kind of operation on one address space. */
#ifndef FENCELINE_CONFORMANCE_FEATURES_H
#define FENCELINE_CONFORMANCE_FEATURES_H

#include "conformance/batch.h"

/* A feature is lacking when the compiler declines both the first and the last probe that has it. */
GHashTable *features_find_lacking(Driver *driver, const Target *target, const GArray *probes);

/* The compiler's reason if the cell needs one of those, or NULL. `cell` may be NULL. */
const char *features_why_lacking(GHashTable *lacking, const Cell *cell);

#endif
