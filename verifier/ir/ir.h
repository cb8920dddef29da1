/* The parts of the reader of IR. Nothing else sees LLVM's types. */
#ifndef FENCELINE_IR_IR_H
#define FENCELINE_IR_IR_H

#include "ir/llvm.h"
#include "ir/names.h"
#include "ir/program.h"
#include "target/spaces.h"

/* An access to memory that is not private. */
typedef struct IrAccess {
    LLVMValueRef pointer;
    uint32_t bytes;
    uint32_t intent;  /* NO_INTENT if it is plain */
    uint32_t segment; /* that it is in, or that comes before it */
    Effect effect;
    uint8_t memories; /* that its instruction may be made for */
    bool floats;      /* a load that may move anywhere */
    bool is_dead;     /* a plain load that no effect depends on */
    bool may_shrink;  /* to any width */
} IrAccess;

/* The state of reading one function. */
typedef struct IrReader {
    Program *program;
    LLVMModuleRef module;
    const unsigned *scope_ids; /* two for each scope: its own, and that of its one-as form */
    GHashTable *intrinsics;    /* what each function does, by intrinsics.csv */
    GHashTable *tags;          /* the line to give an instruction; NULL when not tagging */
    GHashTable *paths;         /* of the files of the debug information */
    GHashTable *text_lines;    /* by instruction, where the IR is the user's source; else NULL */
    unsigned nontemporal, last_use, invariant, relaxations; /* kinds of metadata */

    LLVMValueRef function;
    Routine *routine;
    bool is_kernel, is_unoptimised;
    bool has_unaliased;    /* an argument is noalias */
    GPtrArray *blocks;     /* in reverse postorder */
    GHashTable *numbers;   /* of blocks, from 1 */
    GHashTable *divergent; /* values that surely differ from lane to lane */
    GHashTable *addresses; /* of plain accesses since the last acquire, with the node of each */
    GHashTable *decided;   /* branches, with the one successor that each can take */
    GHashTable *needed;    /* values that some effect depends on */
    GArray *accesses;
    SourcePlace last_source; /* while tagging: of the instruction before */
    uint32_t last_tag;       /* and its tag, or 0 if no other may share it */
    uint32_t open_places;    /* see assembly.c */
    uint32_t store_count;    /* of plain ones so far, without optimisation */
} IrReader;

/* blocks.c. The second gives NULL for an arm that is never taken. */
void ir_order_blocks(IrReader *reader);
LLVMBasicBlockRef ir_live_successor(const IrReader *reader, LLVMValueRef terminator,
                                    unsigned index);

/* events.c: adds the nodes of an instruction, and keeps a segment as the last node. */
void ir_read_instruction(IrReader *reader, LLVMValueRef instruction);
Node *ir_add_node(IrReader *reader, NodeKind kind);
Node *ir_current_segment(const IrReader *reader);

/* The intent belongs to the last node. */
void ir_add_intent(IrReader *reader, LLVMValueRef instruction, Intent intent);

/* Gives the last node its intent, which may be NULL, and starts the segment that follows it. */
void ir_end_node(IrReader *reader, LLVMValueRef instruction, const Intent *intent, bool acquires);

/* And the form that a tag asks for. */
void ir_read_scope(const IrReader *reader, LLVMValueRef instruction, Intent *intent);
Ordering ir_ordering(LLVMAtomicOrdering ordering);

/* sources.c. For inlined code the first gives the outermost call. The second gives the tag, which
 * the instructions of one source line share unless one is to have its own. */
SourcePlace ir_source_of(const IrReader *reader, LLVMValueRef instruction);
uint32_t ir_give_tag(IrReader *reader, LLVMValueRef instruction, bool is_its_own);
GHashTable *ir_text_lines(LLVMModuleRef module, GBytes *bytes);

/* accesses.c and calls.c */
void ir_read_access(IrReader *reader, LLVMValueRef access, Operation operation);

/* False unless it calls an intrinsic of availability.csv. */
bool ir_read_scoped_access(IrReader *reader, LLVMValueRef call);
void ir_read_call(IrReader *reader, LLVMValueRef call);

/* accesses.c. The first adds an access whose intent is filled in. The second reads a memcpy or its
 * like, and the third ends the reading of all those of a function. */
void ir_add_written_access(IrReader *reader, LLVMValueRef call, LLVMValueRef pointer,
                           Intent *intent);
void ir_read_copy(IrReader *reader, LLVMValueRef call);
void ir_finish_copies(IrReader *reader);

/* calls.c: a signal or a wait of AMDGPU. */
void ir_add_barrier(IrReader *reader, LLVMValueRef call, NodeKind kind, int number);

/* assembly.c. The second reads a call as if it were this text. */
void ir_read_assembly(IrReader *reader, LLVMValueRef call);
void ir_read_as_assembly(IrReader *reader, LLVMValueRef call, const char *text);

/* declarations.c: as llvm_parse. */
LLVMModuleRef ir_parse(const char *name, GBytes *bytes, char **problem);

/* asynchronous.c: says whether that is all there is to read of the call. */
bool ir_read_asynchronous(IrReader *reader, LLVMValueRef call);

/* policies.c. Bit n of `stated` asks for the rows of stated_bits with the number n. */
void ir_state_bits(IrReader *reader, uint64_t stated, Intent *intent);

/* Says whether its bytes were counted among those of its segment. */
bool ir_read_cache_operand(IrReader *reader, LLVMValueRef call);

/* NULL until the IR has met its code. */
static inline const Processor *ir_processor(const IrReader *reader) {
    reader->program->needs_processor = true;
    return reader->program->processor;
}

/* values.c. The first gives NULL when the tables do not have the pointer's space. */
const AddressSpace *ir_space_of(const IrReader *reader, LLVMValueRef pointer);
bool ir_points_to(const IrReader *reader, LLVMValueRef pointer, SpaceId wanted);
NameMeaning ir_intrinsic_does(IrReader *reader, LLVMValueRef call);
void ir_note_divergence(IrReader *reader, LLVMValueRef instruction);

/* Where a pointer comes from, as far as a compiler could tell. */
typedef struct PointerOrigin {
    uint8_t memories;  /* of the pointers that a generic one was made from */
    bool is_unaliased; /* a noalias argument, which no fence is taken to touch */
    bool is_aliased;   /* any other pointer */
    bool is_stack;     /* an alloca or a copied argument, in whatever address space */
} PointerOrigin;

PointerOrigin ir_origin(const IrReader *reader, LLVMValueRef pointer);

/* Equal for values that are spelled alike. */
gpointer ir_spelling_key(LLVMValueRef pointer);

/* Whether the result of an instruction comes to have an effect within its own block. */
bool ir_is_used_in_block(IrReader *reader, LLVMValueRef instruction);

/* Whether every user takes only a part of the value. */
bool ir_is_narrowed(LLVMValueRef load);

/* liveness.c. The second fills in `needed`. */
bool ir_has_effect(IrReader *reader, LLVMValueRef instruction);
void ir_find_needed(IrReader *reader);

/* A pointer as a compiler may come to see it, if no index wraps. */
typedef struct Location {
    gpointer base; /* equal for pointers that differ only in their constants */
    int64_t offset;
} Location;

/* mergeable.c: marks the intents that may be merged with a plain access. */
void ir_find_mergeable(IrReader *reader);

/* addresses.c. The second fills in the roots of the routine, and the addresses of its
 * intents and segments. */
Location ir_location(const IrReader *reader, LLVMValueRef pointer);
void ir_find_addresses(IrReader *reader);

/* False when the argument's place cannot be told. */
bool ir_locate_argument(const IrReader *reader, LLVMValueRef wanted, Argument *argument);

/* test_inputs.c: fills in the inputs of the routine and the tests of its blocks. */
void ir_choose_tests(IrReader *reader);

/* Every bit is set if it holds. */
uint32_t ir_compare(LLVMIntPredicate predicate, uint32_t a, uint32_t b);

/* tags.c: a new text of the module. */
GString *ir_tag(LLVMModuleRef module, GHashTable *tags);

enum { UNTAGGED_LINE = 1 };

/* An update may become a loop of compare-exchange, which starts with a load. A compare-exchange
 * needs no loop, unless it is of a part of a word. */
static inline bool ir_may_load_first(const Intent *intent) {
    return intent->cell.operation == OPERATION_ATOMICRMW ||
           (intent->cell.operation == OPERATION_CMPXCHG && intent->bytes < WORD);
}

/* A virtual set has one measure for all memories, since its generic accesses may stay generic. */
static inline Measure ir_measure(const IrReader *reader, bool stores, bool is_local) {
    return measure_of(stores, is_local && !reader->program->dialect);
}

static inline uint64_t ir_size_of(const IrReader *reader, LLVMTypeRef type) {
    return llvm.StoreSizeOfType(llvm.GetModuleDataLayout(reader->module), type);
}

/* Whether it makes a pointer from its first operand. */
static inline bool ir_derives_pointer(LLVMOpcode opcode) {
    return opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast;
}

static inline uint32_t ir_block_number(const IrReader *reader, LLVMBasicBlockRef block) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(reader->numbers, block)) - 1;
}

#endif
