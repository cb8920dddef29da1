/* A set of registers, with a bit for each name. One name stands for a register in every bank. */
#ifndef FENCELINE_TARGET_REGISTER_SET_H
#define FENCELINE_TARGET_REGISTER_SET_H

#include "target/instruction.h"

#include <glib.h>

/* The accumulators come straight after the names of the vector registers. */
enum { SET_BITS = 64, BANK = 256, SET_ACCUMULATORS = REGISTER_VECTOR + BANK };
enum { SET_WORDS = (SET_ACCUMULATORS + BANK) / SET_BITS + 2 };

typedef struct RegisterSet {
    uint64_t words[SET_WORDS];
} RegisterSet;

static inline unsigned set_place_of(unsigned number) {
    return G_LIKELY(number < SET_ACCUMULATORS) ? number
           : number < REGISTER_ACCUMULATOR     ? REGISTER_VECTOR + number % BANK
                                               : SET_ACCUMULATORS + number % BANK;
}

static inline unsigned set_register_at(unsigned place) {
    return place < SET_ACCUMULATORS ? place : place - SET_ACCUMULATORS + REGISTER_ACCUMULATOR;
}

/* Some registers as bits of two neighbouring words. */
typedef struct RegisterRun {
    unsigned word;
    uint64_t low, high;
} RegisterRun;

static inline RegisterRun run_at(unsigned place, unsigned count) {
    uint64_t bits = count < SET_BITS ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
    unsigned shift = place % SET_BITS;
    return (RegisterRun){place / SET_BITS, bits << shift, bits >> 1 >> (SET_BITS - 1 - shift)};
}

static inline RegisterRun run_of(unsigned first, unsigned count) {
    return run_at(set_place_of(first), count);
}

static inline bool set_has(const RegisterSet *set, unsigned number) {
    unsigned place = set_place_of(number);
    return set->words[place / SET_BITS] >> place % SET_BITS & 1;
}

/* The members from one place on, as bits. */
static inline uint64_t set_from(const RegisterSet *set, unsigned place) {
    const uint64_t *words = &set->words[place / SET_BITS];
    return words[0] >> place % SET_BITS | words[1] << 1 << (SET_BITS - 1 - place % SET_BITS);
}

static inline bool set_meets(const RegisterSet *set, RegisterRun run) {
    return (set->words[run.word] & run.low) | (set->words[run.word + 1] & run.high);
}

/* A store to both words at once would stall the next load of either. */
static inline void set_add(RegisterSet *set, RegisterRun run) {
    set->words[run.word] |= run.low;
    if (G_UNLIKELY(run.high))
        set->words[run.word + 1] |= run.high;
}

static inline void set_remove(RegisterSet *set, RegisterRun run) {
    set->words[run.word] &= ~run.low;
    if (G_UNLIKELY(run.high))
        set->words[run.word + 1] &= ~run.high;
}

/* Says whether it grew. */
static inline bool set_unite(RegisterSet *restrict set, const RegisterSet *restrict other) {
    uint64_t gained = 0;
    for (unsigned i = 0; i < SET_WORDS; i++) {
        gained |= other->words[i] & ~set->words[i];
        set->words[i] |= other->words[i];
    }
    return gained;
}

/* `break` leaves only the word at hand. */
#define FOR_EACH_REGISTER(number, set)                                                             \
    for (unsigned number##_word = 0, (number); number##_word < SET_WORDS; number##_word++)         \
        for (uint64_t number##_rest = (set)->words[number##_word];                                 \
             number##_rest && ((number) = set_register_at(SET_BITS * number##_word +               \
                                                          __builtin_ctzll(number##_rest)),         \
                              true);                                                               \
             number##_rest &= number##_rest - 1)

#endif
