/* The backward slice of a function's addresses, and of the branches that lead to them, by strong
 * liveness: a result is needed if one of those, or another that is needed, is made from it. Most of
 * a kernel computes data, and is then left out of every pass over the values.
 *
 *     v_add v1, 4, v0      needed
 *     v_add v2, v3, v4     not needed, though the write stores it
 *     ds_write v1, v2
 */
#ifndef FENCELINE_VALUE_SLICE_H
#define FENCELINE_VALUE_SLICE_H

#include "flow/cfg.h"

/* The accesses whose addresses are asked for. */
enum {
    SLICE_LDS = 1,
    SLICE_SCALAR_LOADS = 2,
    SLICE_GLOBAL = 4,
    SLICE_DATA = 8,       /* only the stores among those, and what they store instead */
    SLICE_NO_VECTORS = 16 /* what an instruction makes from a vector is taken to be unknown */
};

/* What is needed of an instruction. The lower bits stand for its operands; see need_of_result. */
typedef uint16_t Needs;
enum {
    NEED_OTHER_LANES = 1 << 13, /* what a vector result leaves in the lanes that are not active */
    NEED_EFFECT = 1 << 14,      /* it branches, calls or sets some state */
    NEED_READS = 1 << 15,       /* it is one of the accesses */
    NEED_ALL = UINT16_MAX
};

static inline Needs need_of_result(unsigned operand) {
    return MIN(1U << operand, NEED_OTHER_LANES / 2);
}

/* The registers that are needed at the start of a block, and those of which it writes a needed
 * value. */
typedef struct BlockNeeds {
    RegisterSet live, written;
} BlockNeeds;

typedef struct CodeSlice {
    const Cfg *cfg;
    unsigned criteria;
    bool *is_wanted;    /* by block; no other has anything that is needed */
    bool *has_barrier;  /* by block; or a signal or a call */
    BlockNeeds *blocks; /* NULL where an index may lead to any register, so that all are needed */
    Needs *needs;       /* by instruction */
    uint32_t *places;   /* the same: in `store`, or 0 */
    uint32_t *store;    /* the operands that were read, less those that no value is made from */
    size_t used, capacity;
    bool has_banks, reads_lds_directly;
} CodeSlice;

/* `is_wanted` must include all that lead to its blocks, and their branches are needed. With NULL,
 * they are those that lead to an access or a barrier. */
CodeSlice slice_new(const Cfg *cfg, unsigned criteria, const bool *is_wanted);
void slice_clear(CodeSlice *slice);

/* Of an instruction that is needed. NULL where they cannot be read. Only `count` of their list
 * exist. */
static inline const Operands *slice_operands(const CodeSlice *slice, uint32_t index) {
    return slice->places[index] ? (const Operands *)(slice->store + slice->places[index]) : NULL;
}

static inline bool slice_is_live(const CodeSlice *slice, uint32_t block, unsigned number) {
    return !slice->blocks || set_has(&slice->blocks[block].live, number);
}

#endif
