/* The accesses by which work-groups signal to each other. Code does not mark them, so they are
 * known by where their addresses and data come from, and by what their results decide.
 *
 *     data[id] = x                        while (load(flag) == 0)      a poll
 *     store(flag, 1)      a flag          if (add(count, 1) == n - 1)  a counter: the last one in
 */
#ifndef FENCELINE_RULES_RACES_SIGNALS_H
#define FENCELINE_RULES_RACES_SIGNALS_H

#include "flow/budget.h"
#include "value/estimates.h"
#include "value/facts.h"

/* What an instruction is to a hand-over.  */
typedef enum SignalPart {
    PART_NONE,
    PART_PAYLOAD,        /* any other write to global memory */
    PART_SINGLE_PAYLOAD, /* to one address for all threads, so it is taken for one wave's */
    PART_LATE_FLAG,      /* a flag if a barrier parts it from the payload; else more payload */
    PART_GLANCE,         /* a load of a flag that no loop repeats */
    PART_POLL,
    PART_COUNTER,
    PART_FLAG
} SignalPart;

/* What a value depends on. The last three speak of the access that signals_follow was given. */
typedef enum Mark {
    ON_THREAD = 1,
    ON_LOADED_DATA = 2,
    ON_RESULT = 4,   /* it is computed from the result */
    ON_OUTCOME = 8,  /* or chosen by it */
    ON_EQUALITY = 16 /* by whether the result equals something */
} Mark;

/* A set of the arguments that addresses are offsets from. It is empty where they are not known. */
typedef uint64_t Pointers;

typedef struct Signals {
    Facts *facts;
    Values *values;
    Budget *budget;
    uint8_t *parts;   /* by instruction; the caller's */
    uint8_t *marks;   /* by value */
    bool *is_guarded; /* by block: it runs only after a branch that is ON_EQUALITY */
    struct Origin *origins;
    Pointers loaded, written; /* by the function; all, if some access is through an unknown one */
    Pointers retried;         /* by a compare-exchange that is no poll */
    Evaluator lanes;          /* for signals_leaves_out, which makes it */
} Signals;

/* A new array of SignalPart by instruction, or NULL if none can be a signal. It errs towards
 * signals. */
uint8_t *guess_parts(const Facts *facts);

/* Whether each lane polls two words, and the function writes two words of data at once. Scans pack
 * a state and a value so, and need no fence. */
bool polls_packed_words(const Facts *facts, const uint8_t *parts, uint32_t poll);

/* Whether a signal may be made by one wave for a group of several. Its address is then a scalar. */
bool may_speak_for_group(const Facts *facts, uint32_t signal);

/* Corrects the guesses. */
Signals signals_find(Facts *facts, uint8_t *parts, Budget *budget);
void signals_clear(Signals *signals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signals, signals_clear)

/* Makes the marks speak of a poll or a counter. */
void signals_follow(Signals *signals, uint32_t signal);

/* The marks of what decides whether a thread runs an instruction. */
unsigned signals_guard(const Signals *signals, uint32_t index);

/* Whether a signal at one address leaves out some wave that can make an access. */
bool signals_leaves_out(Signals *signals, uint32_t signal, uint32_t access);

/* Whether its result is computed into the address, or into the data, of some global access. */
bool signals_result_reaches(const Signals *signals, bool address);

/* Whether a load waits for the signal that is being followed. */
bool signals_guards_load(const Signals *signals, uint32_t signal, uint32_t load);

/* Why such a load may fetch nothing that is handed over; or NULL. */
const char *signals_doubt_load(const Signals *signals, uint32_t signal, uint32_t load);

static inline bool is_global_access(const InstructionClass *class) {
    return class->memories & MEMORY_GLOBAL || (class->scalar && is_access(class));
}

/* Whether an access meets those of other work-groups, past the caches that they do not share. The
 * tables have no policies for scalar accesses, so there any cache bit counts. */
static inline bool reaches_agent(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    uint8_t bits = code->instructions[index].bits;
    return class->scalar ? bits || class->effect == EFFECT_ATOMIC
                         : isa_policy(code->isa, class->effect, bits)->scope >= SCOPE_AGENT;
}

static inline bool returns_value(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return class->effect == EFFECT_LOAD || class->returns ||
           (class->effect == EFFECT_ATOMIC && class->scalar && code->instructions[index].bits);
}

/* Of an atomic. The increment and the decrement have no row in updates.csv. */
static inline bool is_count(const Code *code, uint32_t index) {
    return update_at(code, index) == UPDATE_ADD || update_at(code, index) == UPDATE_ANY;
}

/* Whether a write shows that it is meant for other work-groups, as an atomic store or a swap. */
static inline bool is_marked_write(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return class->effect == EFFECT_ATOMIC ? update_at(code, index) == UPDATE_SWAP
           : class->scalar                ? code->instructions[index].bits != 0
                                          : has_scope_bits(code, index);
}

static inline bool may_be_flag(const Code *code, uint32_t index) {
    return access_bytes_at(code, index) <= sizeof(uint64_t) && !class_at(code, index)->copies;
}

#endif
