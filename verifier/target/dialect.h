/* Virtual instruction sets, such as PTX and SPIR-V. Their instructions state an ordering and a
 * scope, which a record keeps in its bits, and their fences are cache operations to the engine. */
#ifndef FENCELINE_TARGET_DIALECT_H
#define FENCELINE_TARGET_DIALECT_H

#include "target/alu.h"
#include "target/code.h"
#include "target/toolchain.h"

#define STRENGTH(ordering, scope) ((ordering) << 3 | (scope))

/* The last bit marks an instruction that has a flaw. */
enum { STRENGTH_MASK = 0x3f, STRENGTH_FLAWED = 0x40 };

/* In Instruction.qualifiers: a storage class that is none of the memories, and the most objects. */
enum { FENCED_OTHER = 0x80, MOST_OBJECTS = 64 };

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
    uint16_t first_form, form_count;
} Opname;

/* The `field` column of virtual/qualifiers.csv, and then the fields that only forms have. */
typedef enum Qualified {
    QUALIFIES_ORDERING,
    QUALIFIES_SCOPE,
    QUALIFIES_SPACE,
    QUALIFIES_FENCES,
    QUALIFIES_CACHE,
    QUALIFIES_OUTSIDE,
    QUALIFIES_NEUTRAL,
    QUALIFIES_MEETS,
    QUALIFIES_FAILURE
} Qualified;

typedef struct Qualifier {
    const char *word, *means, *syncscope;
    uint32_t number;
    uint8_t field, value;
} Qualifier;

/* A word that an instruction may have. `lacking` has a bit for each of `virtual_processors`. */
typedef struct Word {
    const char *text;
    uint8_t field;
    uint8_t factor; /* from virtual/widths.csv, or 0 */
    uint64_t bit;   /* 0 if no form speaks of it */
    uint64_t lacking;
} Word;

enum { MOST_GROUPS = 7 };

/* A row of virtual/forms.csv. Each group is a set of words, and each list ends with an empty one.
 */
typedef struct Form {
    uint64_t required[MOST_GROUPS + 1], optional[MOST_GROUPS + 1];
    uint64_t lacking;
    uint16_t version; /* in tenths */
} Form;

/* Why an instruction fits no form. */
typedef enum Flaw {
    FLAW_NONE,
    FLAW_UNDEFINED,
    FLAW_TARGET,
    FLAW_VERSION,
    FLAW_NO_SCOPE,
    FLAW_NO_ORDERING,
    FLAW_MEETS,
    FLAW_FAILURE,
    FLAW_SCOPE,
    FLAW_SPACE,
    FLAW_CACHE,
    FLAW_ORDERING,
    FLAW_MIXTURE
} Flaw;

/* One spelling of virtual/arithmetic.csv. A move is a sum of one input. */
typedef struct Arithmetic {
    StringId spelling;
    uint8_t operation, input_count;
    bool is_swapped, is_negated;
} Arithmetic;

typedef enum TermKind {
    TERM_NAME,
    TERM_CONSTANT,
    TERM_ARGUMENT,
    TERM_FIRST_ID,
    TERM_WITHIN /* some address in the variable that it names */
} TermKind;

typedef enum TermUse { TERM_INPUT, TERM_RESULT, TERM_ADDRESS, TERM_GUARD } TermUse;

/* An operand. Registers have no limit, so they go by name, as variables do. A branch is taken where
 * its guard holds. */
typedef struct Term {
    uint8_t kind, use;
    bool is_negated;
    uint32_t number; /* from name_number, or a constant, or from argument_place */
    int32_t offset;  /* that is added to an address */
} Term;

/* Each argument has a range of offsets to itself, as if they lay in memory. */
static inline uint32_t argument_place(unsigned index) {
    return index << 16;
}

/* By FNV-1a. It is no AMDGPU register, and no id of SPIR-V. */
static inline uint32_t name_number(const char *name, size_t length) {
    uint32_t hash = 0x811c9dc5;
    while (length--)
        hash = (hash ^ (uint8_t)*name++) * 0x1000193;
    return hash | 1U << 31;
}

typedef enum DialectFormat { DIALECT_PTX, DIALECT_SPIRV } DialectFormat;

struct Dialect {
    DialectFormat format;
    const Architecture *architecture;
    const Opname *mnemonics; /* these three lists end with a NULL string */
    const Qualifier *qualifiers;
    const Word *words;
    const Form *forms;
    const Arithmetic *arithmetic; /* it ends with a row of zeros */
    bool names_storage;           /* a fence orders only the memories that it names */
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

static inline bool is_reduction(const Code *code, uint32_t index) {
    return code->instructions[index].class_id / spaces_count == KIND_REDUCTION;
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

/* 1 + the index of its row, or 0. */
unsigned dialect_arithmetic(const Dialect *dialect, const char *spelling, size_t length);

/* Why no program may have this instruction, or NULL. */
const char *dialect_fault(const Code *code, uint32_t index);

#endif
