/* What the generator says of the atomics and fences of source languages. */
#ifndef FENCELINE_TARGET_ATOMICS_H
#define FENCELINE_TARGET_ATOMICS_H

#include <stdint.h>

typedef struct AtomicApi {
    const char *name, *type;
    const char *header; /* or NULL */
    uint32_t languages; /* bit n: `languages[n]` has it */
    uint32_t architectures;
} AtomicApi;

typedef struct AtomicCall {
    const AtomicApi *api;
    const char *name, *statement;
} AtomicCall;

/* A call with its arguments, and the cell that it asks for. */
typedef struct SourceCell {
    uint16_t cell, call;
    uint16_t order, failure, scope; /* indexes into `atomic_words` */
} SourceCell;

extern const AtomicCall atomic_calls[];
extern const char *const atomic_words[]; /* the first is empty */
extern const SourceCell source_cells[];
extern const unsigned source_cells_count;

#endif
