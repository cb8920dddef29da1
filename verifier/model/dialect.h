/* Virtual instruction sets, such as PTX and SPIR-V. Their instructions state an ordering and a
 * scope, which a record keeps in its bits, and their fences are cache operations to the engine. */
#ifndef FENCELINE_MODEL_DIALECT_H
#define FENCELINE_MODEL_DIALECT_H

#include "model/code.h"
#include "model/toolchain.h"

#define STRENGTH(ordering, scope) ((ordering) << 3 | (scope))

/* The last bit marks an operand value that the tables lack. */
enum { STRENGTH_MASK = 0x3f, STRENGTH_UNDEFINED = 0x40 };

/* Each kind has one class for each space. */
typedef enum Kind {
    KIND_UNKNOWN,
    KIND_LOAD,
    KIND_STORE,
    KIND_ATOMIC,
    KIND_REDUCTION,
    KIND_FENCE,
    KIND_BARRIER,
    KIND_JUMP,
    KIND_BRANCH,
    KIND_CALL,
    KIND_RETURN,
    KIND_END,
    KIND_OTHER
} Kind;

typedef struct Opname {
    const char *word;
    uint8_t kind, bits;
} Opname;

/* The `field` column of virtual/qualifiers.csv. */
typedef enum Qualified {
    QUALIFIES_ORDERING,
    QUALIFIES_SCOPE,
    QUALIFIES_SPACE,
    QUALIFIES_FENCES,
    QUALIFIES_MEETS,
    QUALIFIES_CACHE,
    QUALIFIES_OUTSIDE
} Qualified;

typedef struct Qualifier {
    const char *word, *means, *syncscope;
    uint32_t number;
    uint8_t field, value;
} Qualifier;

typedef enum DialectFormat { DIALECT_PTX, DIALECT_SPIRV } DialectFormat;

struct Dialect {
    DialectFormat format;
    const Architecture *architecture;
    const Opname *mnemonics; /* both lists end with a NULL word */
    const Qualifier *qualifiers;
    bool storage_is_provisional, limits_meetings;
};

typedef struct BarrierCall {
    const Isa *isa;
    const Language *language;
    const Barrier *barrier;
    const char *form, *statement, *declaration;
} BarrierCall;

extern const Processor virtual_processors[];
extern const BarrierCall barrier_calls[];
extern const unsigned virtual_processors_count, barrier_calls_count;
extern const uint8_t generic_space;

static inline Ordering strength_ordering(uint8_t bits) {
    return (bits & STRENGTH_MASK) >> 3;
}

static inline unsigned strength_scope(uint8_t bits) {
    return bits & 7;
}

static inline uint8_t class_of_kind(Kind kind, unsigned space) {
    return kind * spaces_count + (kind >= KIND_LOAD && kind <= KIND_REDUCTION ? space : 0);
}

static inline bool ordering_covers(Ordering given, Ordering due) {
    return given >= due && !(given == ORDERING_RELEASE && due == ORDERING_ACQUIRE);
}

/* The dialect of a processor, or NULL. `processor` may be NULL. */
static inline const Dialect *dialect_of(const Processor *processor) {
    return processor ? processor->isa->dialect : NULL;
}

const Architecture *processor_architecture(const Processor *processor);
/* Targets of one instruction set may differ in pointer size: each then has a map in its name. */
const Architecture *space_map_architecture(const Processor *processor);

/* The first qualifier that sets the field to this value, or NULL. */
const Qualifier *dialect_qualifier(const Dialect *dialect, Qualified field, unsigned value);

/* The rule that an instruction breaks as the access of a sequence, or RULE_COUNT. */
RuleId dialect_judge_access(const Code *code, uint32_t index, const Sequence *sequence,
                            const Step *access);

/* Whether a rule rests on storage classes whose source was not read. It then only warns. */
static inline bool storage_only_warns(const Isa *isa, RuleId rule) {
    return rule == RULE_UNFENCED_STORAGE && isa->dialect->storage_is_provisional;
}

/* A new string: the instruction from its mnemonic on, without its predicate. */
char *ptx_unguarded_text(const Code *code, uint32_t index);

/* Why no program may have this instruction, or NULL. */
const char *dialect_fault(const Code *code, uint32_t index);

#endif
