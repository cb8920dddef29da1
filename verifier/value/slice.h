/* The backward slice of a function's branches and LDS addresses, by strong liveness: an instruction
 * is needed if one of those, or another that is needed, reads what it writes. Most of a kernel
 * computes data, and is then left out of every pass over the values.
 *
 *     v_add v1, 4, v0      needed
 *     v_add v2, v3, v4     not needed, though the write stores it
 *     ds_write v1, v2
 */
#ifndef FENCELINE_VALUE_SLICE_H
#define FENCELINE_VALUE_SLICE_H

#include "flow/cfg.h"

/* It keeps each instruction's operands, less those that no value is made from. */
typedef struct CodeSlice {
    const Cfg *cfg;
    uint32_t *places; /* by instruction: in `store` */
    uint8_t *needs;   /* by instruction; 0 if it is not needed */
    char *store;
    bool keeps_pointers; /* global addresses are needed too */
    bool has_banks, reads_lds_directly;
} CodeSlice;

CodeSlice slice_new(const Cfg *cfg, bool keeps_pointers);
void slice_clear(CodeSlice *slice);

/* NULL where they cannot be read. Only `count` of their list exist. */
static inline const Operands *slice_operands(const CodeSlice *slice, uint32_t index) {
    return slice->places[index] == UINT32_MAX
               ? NULL
               : (const Operands *)((const uint32_t *)slice->store + slice->places[index]);
}

#endif
