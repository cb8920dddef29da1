/* Tells quickly that an instruction keeps clear of some registers. Each register has a byte, so
 * that one load tests a run of them.
 *
 * Machine code is tested by its operand codes, so the bytes are laid out as those are. The first
 * scalars and the vector registers have their own numbers. An accumulator shares the byte of a
 * vector register, and the rest of the scalar state takes all the bytes in between. So a doubt may
 * be raised for a register that was never added. */
#ifndef FENCELINE_TARGET_REGISTER_FILTER_H
#define FENCELINE_TARGET_REGISTER_FILTER_H

#include "target/instruction.h"

#include <glib.h>

enum { FILTER_RUN = sizeof(uint64_t), FILTER_USES = OPERAND_READ | OPERAND_WRITTEN };
enum { FIRST_SHARED_CODE = 64 };

/* Starts as all zeros. */
typedef struct RegisterFilter {
    uint8_t forbidden[REGISTER_COUNT + FILTER_RUN]; /* the OperandFlag of each forbidden use */
} RegisterFilter;

static inline uint64_t filter_run_at(const RegisterFilter *filter, size_t place) {
    uint64_t run;
    memcpy(&run, &filter->forbidden[place], sizeof run);
    return GUINT64_FROM_LE(run);
}

static inline void filter_set_run(RegisterFilter *filter, size_t place, uint64_t run) {
    run = GUINT64_TO_LE(run);
    memcpy(&filter->forbidden[place], &run, sizeof run);
}

/* The uses in each of the low `count` bytes, which are at most FILTER_RUN. */
static inline uint64_t filter_run_of(unsigned uses, unsigned count) {
    static const uint64_t ones[] = {0,
                                    1,
                                    0x101,
                                    0x10101,
                                    0x1010101,
                                    0x101010101,
                                    0x10101010101,
                                    0x1010101010101,
                                    0x101010101010101};
    return ones[count] * uses;
}

static inline unsigned filter_place_of(unsigned number) {
    return number < REGISTER_ACCUMULATOR ? number : number - REGISTER_ACCUMULATOR + REGISTER_VECTOR;
}

/* The bits for uses of this very register, which sit above those that an accumulator shares. */
static inline unsigned filter_own_uses(unsigned number, unsigned uses) {
    return uses << (number < REGISTER_ACCUMULATOR ? 2 : 4);
}

static inline bool is_scalar_state(unsigned number) {
    return number >= REGISTER_VCC && number < REGISTER_VECTOR;
}

/* Forbids the uses of some registers, or else allows them again. Says whether any of them may have
 * been forbidden before. */
static inline bool register_filter_set(RegisterFilter *filter, unsigned first, unsigned count,
                                       unsigned uses, bool forbids) {
    unsigned place = filter_place_of(first);
    uses |= filter_own_uses(first, uses);
    if (G_LIKELY(count <= FILTER_RUN && !is_scalar_state(first))) {
        uint64_t old = filter_run_at(filter, place), run = filter_run_of(uses, count);
        filter_set_run(filter, place, forbids ? old | run : old & ~run);
        return old & run;
    }
    uint8_t *at = &filter->forbidden[is_scalar_state(first) ? FIRST_SHARED_CODE : place];
    uint8_t *end = &filter->forbidden[is_scalar_state(first) ? REGISTER_VECTOR : place + count];
    for (; at < end; at++)
        *at = forbids ? *at | uses : *at & ~uses;
    return true;
}

/* Not 0 if the operand may be forbidden. */
static inline uint64_t register_filter_doubts(const RegisterFilter *filter,
                                              const Operand *operand) {
    unsigned place = operand->count ? filter_place_of(operand->value) : 0, left = operand->count;
    unsigned uses = filter_own_uses(operand->value, operand->flags & FILTER_USES);
    uint64_t doubts = 0;
    for (; G_UNLIKELY(left > FILTER_RUN); left -= FILTER_RUN, place += FILTER_RUN)
        doubts |= filter_run_at(filter, place) & filter_run_of(uses, FILTER_RUN);
    return doubts | (filter_run_at(filter, place) & filter_run_of(uses, left));
}

#endif
