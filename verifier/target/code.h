/* One function as instruction records, whichever reader made them. Every rule works on this. */
#ifndef FENCELINE_TARGET_CODE_H
#define FENCELINE_TARGET_CODE_H

#include "target/catalog.h"
#include "target/register_filter.h"
#include "target/register_set.h"

typedef struct Code Code;

/* Quicker than reading every operand. */
typedef struct Shortcuts {
    /* Passes over instructions from `first` that only compute, and that are quickly seen to keep
     * clear of the filter. Gives the one that it stops at, or `end`, and says whether that one
     * keeps clear too. */
    uint32_t (*skip_clear)(const Code *code, uint32_t first, uint32_t end,
                           const RegisterFilter *filter, bool *is_clear);
    /* Lists only the operands that are written. */
    void (*read_results)(const Code *code, uint32_t index, Operands *operands);
    /* Each is false only where the answer is no. The second is about the whole function. */
    bool (*may_write)(const Code *code, uint32_t index, const RegisterSet *set);
    bool (*may_have_source)(const Code *code, unsigned operand_code);
} Shortcuts;

/* What a record leaves out is fetched from the input when it is needed. */
typedef struct CodeReader {
    /* False when they cannot be read, as with a register named by a symbol. */
    bool (*read_operands)(const Code *code, uint32_t index, Operands *operands);
    void (*append_text)(const Code *code, uint32_t index, GString *text);
    const Shortcuts *shortcuts; /* or NULL */
    /* Of a virtual set: appends each operand as a Term, and gives what dialect_arithmetic does. */
    unsigned (*read_terms)(const Code *code, uint32_t index, GArray *terms);
} CodeReader;

/* In order, at least those instructions that have an effect, a queue or a modifier. */
typedef struct Events {
    const uint32_t *first, *end;
} Events;

struct Code {
    const Processor *processor;
    const Isa *isa;
    bool is_kernel;
    bool wave64;                  /* decides how wide a lane mask is */
    bool has_traps, has_indexing; /* the second: m0 may be added to a register's number */
    bool has_skips;               /* see ALU_SKIP_VECTORS */
    Instruction *instructions;
    uint32_t count;
    Events events; /* where the reader has them anyway; else NULL */
    const CodeReader *reader;
    const uint8_t *bytes; /* Instruction.offset counts from here */
    size_t size;
    struct Symbols *symbols;                  /* of assembly text */
    const struct UnitFunction *unit_function; /* of a virtual instruction set */
    /* May be NULL. A new string, or NULL, that says why a record is of class 0. */
    char *(*why_unknown)(const Code *code, uint32_t index);
    const char *why_lost; /* may be NULL; why a jump has no target */
    /* NULL unless the records are copies, as of a routine for each call of it: for each, its index
     * in the input. Copies keep their offsets, which then need not rise. */
    const uint32_t *origins;
    uint32_t original_count; /* where there are origins */
};

static inline uint32_t code_origin(const Code *code, uint32_t index) {
    return code->origins ? code->origins[index] : index;
}

static inline uint32_t code_original_count(const Code *code) {
    return code->origins ? code->original_count : code->count;
}

static inline const InstructionClass *class_at(const Code *code, uint32_t index) {
    return class_of(code->isa, &code->instructions[index]);
}

extern const uint8_t access_bytes_of_mnemonic[];

/* The bytes that an access moves in each lane. It is 1 in SPIR-V, which moves each value whole. */
static inline uint8_t access_bytes_at(const Code *code, uint32_t index) {
    if (G_UNLIKELY(code->isa->dialect))
        return MAX(code->instructions[index].qualifiers.bytes, 1);
    return access_bytes_of_mnemonic[encoding_opcodes[code->instructions[index].opcode].name];
}

/* The other updates follow, numbered by their rows in updates.csv. */
enum { UPDATE_ANY, UPDATE_COMPARE, UPDATE_SWAP, UPDATE_ADD, UPDATE_MINIMUM };

extern const uint8_t update_of_mnemonic[];

static inline uint8_t update_at(const Code *code, uint32_t index) {
    return code->isa->dialect
               ? UPDATE_ANY
               : update_of_mnemonic[encoding_opcodes[code->instructions[index].opcode].name];
}

/* A reader calls this for each record of FINISH_RARE. */
static inline void code_note_rare(Code *code, const Instruction *instruction) {
    *(class_of(code->isa, instruction)->traps ? &code->has_traps
      : encoding_opcodes[instruction->opcode].alu_operation == ALU_SKIP_VECTORS
          ? &code->has_skips
          : &code->has_indexing) = true;
}

/* A return or a tail call: an indirect jump that does not stay in the function. */
static inline bool leaves_function(const Code *code, uint32_t index) {
    return class_at(code, index)->effect == EFFECT_INDIRECT &&
           code->instructions[index].target == NO_INSTRUCTION;
}

/* NULL unless it is an invalidate or a write-back. */
static inline const CacheOperation *code_cache_operation(const Code *code, uint32_t index) {
    return class_at(code, index)->effect == EFFECT_CACHE
               ? isa_cache_operation(code->isa, &code->instructions[index])
               : NULL;
}

/* Whether it is the trap that ends the wave. LLVM leaves nonsense after one, as where a function
 * that no kernel calls uses LDS. */
bool code_trap_aborts(const Code *code, uint32_t index);

static inline bool code_aborts(const Code *code, uint32_t index) {
    return class_at(code, index)->traps && code_trap_aborts(code, index);
}

/* What holds on an edge: that a register is zero, or that it is not. */
typedef struct EdgeCondition {
    Operand tested; /* its count is 0 where the edge is always taken, or the tables do not say */
    bool is_set;
} EdgeCondition;

/* Of the edge that a branch takes. */
static inline EdgeCondition branch_condition(const Operands *operands) {
    if (operands->alu_operation == ALU_SELECT) /* of an address, so that it parts two paths */
        return (EdgeCondition){{REGISTER_SCC, 1, OPERAND_READ | OPERAND_IMPLICIT, 0}, true};
    bool is_set = operands->alu_operation == ALU_BRANCH_IF_SET;
    return operands->count && (is_set || operands->alu_operation == ALU_BRANCH_IF_CLEAR)
               ? (EdgeCondition){operands->list[0], is_set}
               : (EdgeCondition){0};
}

/* The same of any instruction. */
EdgeCondition code_branch_condition(const Code *code, uint32_t index);

/* False too where its operands cannot be read. */
bool code_reads_register(const Code *code, uint32_t index, int32_t number);

/* Whether some instruction reads a register that only a first source can name. */
bool code_has_source(const Code *code, int32_t number);

/* Whether the first operand of a call or a return is that of the calling convention. */
bool code_names_return_address(const Code *code, uint32_t index);

enum { GROUP_BARRIER = -1, CLUSTER_BARRIER = -3 };

/* The constant that a signal or a wait has for the number of its barrier; else 0. */
int code_barrier_number(const Code *code, uint32_t index);

/* A new string. */
char *code_text(const Code *code, uint32_t index);

/* Whether it is a spill or another access to the stack frame, which no other thread can see. */
bool code_is_frame_access(const Code *code, uint32_t index);

#endif
