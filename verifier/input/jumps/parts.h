/* Private to this folder. */
#ifndef FENCELINE_JUMPS_PARTS_H
#define FENCELINE_JUMPS_PARTS_H

#include "input/jumps/jumps.h"

enum { SCALAR_COUNT = REGISTER_VECTOR, SCALAR_WORDS = SCALAR_COUNT / SET_BITS };

/* The scalar registers at one point of one path. */
typedef struct Tracker {
    const Code *code;
    JumpReader *reader;
    Known registers[SCALAR_COUNT];
} Tracker;

static inline bool is_scalar(const Operand *operand) {
    return operand->count && operand->value < SCALAR_COUNT;
}

static inline bool is_transfer(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    return effect == EFFECT_INDIRECT || effect == EFFECT_CALL;
}

/* constants.c. Gives the address that an instruction goes to, or else its result. */
Known tracker_step(Tracker *tracker, uint32_t index);

/* Where the instruction `from` gets with an address: see JumpReader.locate. */
uint32_t tracker_destination(const Tracker *tracker, uint32_t from, const Known *address);

typedef struct ScalarSet {
    uint64_t words[SCALAR_WORDS];
} ScalarSet;

static inline bool scalars_have(const ScalarSet *set, unsigned number) {
    return set->words[number / SET_BITS] >> number % SET_BITS & 1;
}

/* The registers that may still decide where a jump goes. A number counts only as far as the next
 * jump with no target yet: past it, so many might that their numbers would part all paths. */
typedef struct Live {
    ScalarSet numbers, addresses; /* the second includes the first */
    bool writes_scalar;           /* the instruction may, be it live or not */
} Live;

/* liveness.c. A new array: before each instruction, and after the last. */
Live *find_live_scalars(const Code *code);

/* copies.c. `unsettled` is the first transfer that has no target yet. */
void copy_paths(Code *code, JumpReader *reader, uint32_t unsettled, Copies *copies);

#endif
