/* What the generator says of one instruction set: classes, counters, modifiers and caches. */
#ifndef FENCELINE_TARGET_ISA_H
#define FENCELINE_TARGET_ISA_H

#include "target/feature.h"
#include "target/instruction.h"
#include "target/string_table.h"

#include <glib.h>
#include <stdbool.h>

enum { MAX_QUEUES = 16, ACCESS_KINDS = 3, ON_SCALAR = 1 << 15 };

/* The `effect` column of classes.csv. The three kinds of access come first, to index policies. */
typedef enum Effect {
    EFFECT_LOAD,
    EFFECT_STORE,
    EFFECT_ATOMIC,
    EFFECT_CACHE,
    EFFECT_WAIT,
    EFFECT_SIGNAL, /* arrives at a barrier without waiting there */
    EFFECT_BARRIER,
    EFFECT_JUMP,
    EFFECT_BRANCH,
    EFFECT_INDIRECT, /* a return, a tail call or a long branch */
    EFFECT_CALL,
    EFFECT_END,
    EFFECT_MARKER,
    EFFECT_OTHER,
    EFFECT_UNKNOWN
} Effect;

typedef enum Memory { MEMORY_GLOBAL = 1, MEMORY_LOCAL = 2, MEMORY_PRIVATE = 4 } Memory;

typedef struct InstructionClass {
    const char *name;
    uint8_t effect;
    uint8_t memories; /* the shared or private memories that the memory model sees it reach */
    bool returns;     /* an atomic that gives back the old value */
    bool stack;       /* with no vector address, it is a spill or another frame access */
    bool scalar;
    bool traps;
    bool copies;          /* between LDS and global memory */
    bool opaque;          /* it has effects that no table describes */
    uint8_t variant_bits; /* any of these modifier bits turns it into the class `variant` */
    uint8_t variant;
    uint8_t as_global;           /* of a flat access: its class where it cannot reach LDS */
    uint16_t queues;             /* the queues that it joins */
    uint16_t claims_in;          /* those of them in which it may claim registers */
    uint16_t ends;               /* the queues whose claims it ends */
    uint8_t earlier_in;          /* bit n: it is among the earlier in Isa.orders[n] */
    uint8_t later_in, barred_in; /* or the later, in a row of write-order.csv or issue-order.csv */
    bool only_computes;          /* it joins no queue, ends no claim and has no effect of note */
    bool sets_windows;
    bool reorders; /* two of them may reach LDS in either order */
    bool names_hardware_register, sets_float_mode;
    bool has_stand_ins;
} InstructionClass;

/* The class that the register rules take another for. Each condition is 0 or NULL if it has none.
 */
typedef struct StandIn {
    uint8_t class_id, stand_in;
    uint8_t feature;
    uint8_t first_target, last_target; /* of an export, as is the prefix */
    const char *target_prefix, *mode, *mnemonic;
} StandIn;

/* A row of write-order.csv or of issue-order.csv. */
typedef struct Order {
    uint8_t feature; /* without which it does not hold, or 0 */
    const char *row;
} Order;

typedef struct Counter {
    const char *name;
    const char *wait; /* the instruction that drains it, as text */
    uint8_t maximum;
    uint16_t count_at; /* the offset of the count in `wait`, or 0 if it has none */
    uint16_t named_at; /* that of an operand such as " vmcnt(0)", which can join others; or 0 */
    bool is_hexadecimal;
} Counter;

/* The `claims` column of queues.csv: registers that an operation has yet to write or to read. */
typedef enum Claimed {
    CLAIM_RESULT = 1,
    CLAIM_OTHER_HALF = 2,
    CLAIM_DATA = 4,
    CLAIM_ADDRESS = 8,
    CLAIM_SCALARS = 16,
    CLAIM_EXEC = 32,
    CLAIM_REPLAY = 64
} Claimed;

/* Operations that share a counter and, if ordered, finish in the order of issue. */
typedef struct Queue {
    uint8_t counter;
    bool ordered;
    bool pending_at_entry; /* of a function; nothing is pending at a kernel's entry */
    bool pending_after_call;
    uint8_t drained_by; /* counters whose waits apply to it: its own, and those that imply it */
    uint8_t claims;
    uint8_t orders; /* those of Isa.orders that are about its counter */
    const char *row;
} Queue;

/* Where the immediate of a wait instruction keeps one count, in one or two pieces.
 * A field of no width always waits for zero. */
typedef struct WaitField {
    uint8_t counter;
    uint8_t shift, width;
    uint8_t high_shift, high_width;
} WaitField;

typedef struct WaitLayout {
    const char *mnemonic;
    uint8_t class_id;
    uint8_t field_count;
    WaitField fields[MAX_COUNTERS];
} WaitLayout;

/* A word that may follow the operands, such as a cache bit. */
typedef struct Modifier {
    const char *spelling;
    uint8_t mask, value; /* within Instruction.bits */
    uint16_t effects;    /* one bit for each Effect that it may stand on, and ON_SCALAR */
} Modifier;

typedef struct Policy {
    StringId description, row;
    bool valid, coherent;
    uint8_t scope;      /* the widest scope at which it is coherent */
    uint64_t satisfies; /* bit n: it is at least as strong as the policy with bits n */
} Policy;

typedef struct CacheOperation {
    const char *text;
    const char *description;
    uint8_t class_id;
    uint8_t mask, bits;
    bool invalidates, writes_back;
    uint32_t satisfies; /* bit n: it does all that cache operation n does */
} CacheOperation;

typedef struct Dialect Dialect;

typedef struct Isa {
    const char *name;
    const Dialect *dialect;          /* of a virtual instruction set; else NULL */
    const InstructionClass *classes; /* class 0 is the unknown instruction */
    const Counter *counters;
    const Queue *queues;
    const Order *orders;
    const StandIn *stand_ins;
    const WaitLayout *waits;
    const Modifier *modifiers;
    const CacheOperation *cache_operations;
    const Policy *policies[ACCESS_KINDS]; /* indexed by the bits under the kind's policy mask */
    uint8_t policy_masks[ACCESS_KINDS];
    uint8_t invalid_bit;    /* in Instruction.bits: it carries a modifier that cannot stand there */
    const char *marker;     /* the mnemonic that brackets the operation of a probe */
    int16_t return_address; /* a scalar register, or -1 if no calling convention is known */
    uint16_t late_queues,
        replay_queues;      /* those that claim no result, and those with CLAIM_REPLAY */
    uint16_t scalar_queues; /* those in which scalar loads count */
    uint16_t shared_queues; /* and accesses to global memory or LDS */
    bool has_windows;
    uint8_t class_count, counter_count, queue_count, wait_count, modifier_count;
    uint8_t cache_operation_count, stand_in_count;
    bool packed_ids, flat_for_global, gives_wave_id, scales_offsets; /* see isas.csv */
} Isa;

static inline const InstructionClass *class_of(const Isa *isa, const Instruction *instruction) {
    return &isa->classes[instruction->class_id];
}

static inline bool is_access(const InstructionClass *class) {
    return class->effect <= EFFECT_ATOMIC;
}

/* Whether only its address decides if it reaches LDS or global memory. */
static inline bool is_flat(const InstructionClass *class) {
    return class->memories & MEMORY_GLOBAL && class->memories & MEMORY_LOCAL;
}

/* Modifiers can change what an instruction is: an atomic that returns, a load that fills LDS. */
static inline uint8_t class_with_bits(const Isa *isa, uint8_t class_id, uint8_t bits) {
    const InstructionClass *class = &isa->classes[class_id];
    return (bits & class->variant_bits) ? class->variant : class_id;
}

/* The layout of an instruction of effect EFFECT_WAIT. */
const WaitLayout *isa_wait_layout(const Isa *isa, const Instruction *wait);

/* Fills in the counts of a wait instruction from its immediate. */
void isa_unpack_wait(const Isa *isa, uint32_t immediate, Instruction *wait);

/* What an instruction of effect EFFECT_CACHE performs; NULL if the tables do not list its bits. */
const CacheOperation *isa_cache_operation(const Isa *isa, const Instruction *instruction);

const Policy *isa_policy(const Isa *isa, Effect access, uint8_t bits);

static inline bool modifier_fits(const Modifier *modifier, const InstructionClass *class) {
    return modifier->effects & (class->scalar ? ON_SCALAR : 1 << class->effect);
}

/* Appends the modifiers that an instruction's bits stand for, each after a space. */
void isa_spell_bits(const Isa *isa, const Instruction *instruction, GString *text);

#endif
