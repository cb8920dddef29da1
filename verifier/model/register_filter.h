/* A few words that tell quickly that an instruction keeps clear of some registers. It may raise a
 * doubt for a register that was never added, since numbers 64 apart share a bit. */
#ifndef FENCELINE_MODEL_REGISTER_FILTER_H
#define FENCELINE_MODEL_REGISTER_FILTER_H

#include "model/instruction.h"

enum { FILTER_BANKS = 3 }; /* numbered scalars, other scalar state, vectors */

typedef struct RegisterFilter {
    uint64_t banks[2][FILTER_BANKS]; /* not to be read; not to be written */
} RegisterFilter;

static inline unsigned register_bank(int32_t first) {
    return (first >= REGISTER_VCC) + (first >= REGISTER_VECTOR);
}

/* No operand has as many as 64 registers. */
static inline uint64_t register_bits(int32_t first, unsigned count) {
    uint64_t run = (UINT64_C(1) << (count & 63)) - 1;
    return run << (first & 63) | run >> (-(unsigned)first & 63);
}

static inline void register_filter_add(RegisterFilter *filter, int32_t first, unsigned count,
                                       bool forbids_reads) {
    uint64_t bits = count < 64 ? register_bits(first, count) : UINT64_MAX;
    filter->banks[0][register_bank(first)] |= forbids_reads ? bits : 0;
    filter->banks[1][register_bank(first)] |= bits;
}

static inline bool register_filter_may_hold(const RegisterFilter *filter, int32_t number) {
    return filter->banks[1][register_bank(number)] >> (number & 63) & 1;
}

static inline uint64_t register_filter_doubts(const RegisterFilter *filter,
                                              const Operand *operand) {
    return filter->banks[(operand->flags & OPERAND_WRITTEN) != 0][register_bank(operand->value)] &
           register_bits(operand->value, operand->count);
}

#endif
