/* What the IR asks for, with all else left out: each function as a graph of memory events. */
#ifndef FENCELINE_IR_PROGRAM_H
#define FENCELINE_IR_PROGRAM_H

#include "base/arrays.h"
#include "base/source_place.h"
#include "target/catalog.h"

/* What is counted on both sides. Plain accesses are counted in bytes, since a compiler splits and
 * merges them; a flat access counts as a global one. */
typedef enum Measure {
    MEASURE_LOADS,
    MEASURE_STORES,
    MEASURE_LOCAL_LOADS,
    MEASURE_LOCAL_STORES,
    PLAIN_MEASURES,
    MEASURE_UPDATES = PLAIN_MEASURES,
    MEASURE_BARRIERS,
    MEASURE_SIGNALS,
    MEASURE_COUNT
} Measure;

enum { WORD = 4, UNBOUNDED = 1 << 28, MOST_TESTS = 128, MOST_TEST_INPUTS = 8, MOST_ROOTS = 31 };

typedef unsigned __int128 TestSet;

static inline void amount_grow(uint32_t *amount, uint32_t more) {
    *amount = MIN(*amount + more, UNBOUNDED);
}

static inline Measure measure_of(bool stores, bool is_local) {
    return (is_local ? MEASURE_LOCAL_LOADS : MEASURE_LOADS) + stores;
}

static inline bool measures_stores(Measure measure) {
    return measure == MEASURE_STORES || measure == MEASURE_LOCAL_STORES;
}

/* A block is a segment, then any number of other nodes with a segment after each. */
typedef enum NodeKind {
    NODE_SEGMENT, /* plain accesses in any order, or none */
    NODE_ACCESS,  /* an atomic or volatile access, which keeps its place among its like */
    NODE_FENCE,
    NODE_SIGNAL,
    NODE_BARRIER,
    NODE_CALL,
    NODE_RETURN
} NodeKind;

/* Which barrier, and in PTX how many threads meet there; 0 is all. AMDGPU's number is 0 for any. */
typedef struct BarrierOperands {
    uint32_t number, threads;
} BarrierOperands;

#define OPERAND_NOT_CONSTANT UINT32_MAX

/* Among a kernel's arguments in memory, or a function's in vector registers. */
typedef struct Argument {
    uint32_t offset, bytes;
} Argument;

typedef enum RootKind { ROOT_ARGUMENT, ROOT_VARIABLE, ROOT_LOADED } RootKind;

/* A pointer that addresses are derived from. */
typedef struct Root {
    uint8_t kind;
    uint8_t parent;   /* the root through which it was loaded */
    Argument place;   /* among the arguments, or from that parent; no bytes where it is unknown */
    const char *name; /* of a variable */
} Root;

#define ANY_ROOT UINT32_MAX

/* Of an operation, or of an instruction. */
typedef struct Address {
    uint32_t roots;        /* bit n: it may be derived from Routine.roots[n]; 0 if unknown */
    uint32_t below, above; /* how far off a like access on the same base may start, or does */
} Address;

/* What the IR says of an operation in the terms of the machine, beside any cell. */
typedef enum States {
    STATES_NOTHING,
    STATES_BITS,     /* the cache bits of an access */
    STATES_STEP,     /* a wait or a cache operation */
    STATES_MARKS,    /* a wait for asynchronous marks */
    STATES_SPELLING, /* that a virtual instruction is there which the model has no cell for */
    STATES_RECORD    /* the virtual instruction that its cell or its barrier was read from */
} States;

/* An operation that is to be checked. */
typedef struct Intent {
    Cell cell;           /* as the IR has it, with no name */
    const char *problem; /* why it has no cell, or NULL */
    const char *callee;  /* of a call that a table names, which has no cell */
    const char *file;
    uint32_t source_line;
    uint32_t line; /* that its instruction bears: the source line, or a tag; 0 for none */
    uint32_t node;
    uint32_t bytes, least_bytes; /* the latter if it is narrowed */
    Address address;
    BarrierOperands barrier;
    uint8_t states;
    Instruction stated;
    const char *stating_row; /* of the tables, or NULL */
    bool is_for_each_lane;   /* a volatile update, which no lane may perform for another */
    bool is_copy;            /* one side of a memcpy or its like, of any number of instructions */
    uint32_t bytes_beside;   /* of a copy: the most that the rest of its segment moves */
    uint8_t update;
    uint8_t narrows_to;  /* memories that a compiler may find a generic pointer to point to */
    bool is_reorderable; /* it may move like a plain access, so `node` is its segment */
    bool is_dispensable; /* it may become a scalar load */
    bool may_vanish; /* nothing needs it, or a plain access of its kind touches the same memory */
    bool has_neighbour;   /* a plain access lies so near that one instruction can serve both */
    bool is_idempotent;   /* it leaves the value as it was */
    bool has_loose_width; /* its type's size need not be what is moved */
} Intent;

#define NO_INTENT UINT32_MAX
#define NO_NODE UINT32_MAX

typedef struct Node {
    uint8_t kind;
    bool ends_block;
    bool is_optional; /* it may leave no instruction */
    bool is_implied;  /* the signal of a whole barrier, which has code only where that is split */
    bool is_opaque; /* a segment with instructions that cannot be foreseen, as of inline assembly */
    bool has_global;       /* it may access memory that the compiler knows to be global */
    bool is_acquired;      /* on some path an acquire that can bring new data comes before it */
    bool precedes_acquire; /* on some path an acquire fence comes after it */
    uint32_t intent;       /* or NO_INTENT */
    uint32_t block;
    const char *file; /* of a segment's first uniform load */
    uint32_t source_line;
    uint32_t least[MEASURE_COUNT], most[MEASURE_COUNT];
    uint32_t sinking[PLAIN_MEASURES],
        sunk[PLAIN_MEASURES];          /* loads that may leave it, or join it */
    Address addresses[PLAIN_MEASURES]; /* that a segment's accesses may have, unless they float */
    uint32_t floating_least, floating_most; /* the part of its loads that may move anywhere */
    uint32_t uniform_bytes;    /* of loads beyond `least` that are there unless they are scalar */
    uint32_t constant_bytes;   /* the same, of memory that nobody writes */
    uint32_t unaliased_stores; /* the bytes of `most` that no other pointer can reach */
} Node;

/* What some nodes come to, taken together. */
typedef struct NodeTotals {
    uint32_t least[MEASURE_COUNT], most[MEASURE_COUNT];
    bool is_opaque, has_global, has_fence, has_call;
    bool may_load_scalars;
} NodeTotals;

static inline void totals_add(NodeTotals *totals, const Node *node) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        amount_grow(&totals->least[measure], node->least[measure]);
        amount_grow(&totals->most[measure], node->most[measure]);
    }
    totals->is_opaque |= node->is_opaque;
    totals->has_global |= node->has_global;
    totals->has_fence |= node->kind == NODE_FENCE;
    totals->has_call |= node->kind == NODE_CALL;
    totals->may_load_scalars |= node->uniform_bytes || node->constant_bytes;
}

typedef struct RoutineBlock {
    uint32_t first_node, first_successor, successor_count;
    TestSet tests; /* bit n: it may run in test n */
} RoutineBlock;

/* An integer that the function branches on, and its value in each test. */
typedef struct TestInput {
    bool is_in_register; /* else among the kernel's arguments */
    uint32_t place;      /* a vector register, or an offset */
    uint32_t values[MOST_TESTS];
} TestInput;

enum { MOST_SPARED_MARKS = 62 };

/* A call that asynchronous.csv names. */
typedef struct AsyncStep {
    const struct AsyncRow *row;
    uint32_t node;  /* its segment, or a wait's own */
    uint8_t spared; /* the marks that a wait leaves */
} AsyncStep;

typedef struct Routine {
    const char *name, *processor, *features;
    GArray *nodes, *intents;
    GArray *blocks;      /* in reverse postorder */
    GArray *successors;  /* numbers of blocks */
    GArray *inputs;      /* of TestInput */
    GArray *async_steps; /* in the order of the nodes */
    Root roots[MOST_ROOTS];
    uint32_t needed_roots; /* those of accesses that no compiler drops as dead */
    uint32_t root_count, test_count;
    uint32_t most_lanes;     /* in a work-group */
    uint32_t floating_bytes; /* of loads that may move anywhere, as nothing writes their memory */
    uint32_t floating_roots, fixed_roots; /* of those, and of the other loads of their measure */
    uint32_t narrowest_fixed;             /* the bytes that the least of the others may come to */
    uint32_t fork_count, dead_end_count;
    NodeTotals totals;
    bool uses_buffers, has_lines, counts_lanes;
    bool has_dead_arms;         /* they have no nodes, though a compiler may keep their code */
    bool branches_on_undefined; /* so a compiler may drop any arm */
    bool calls_defined;         /* it calls a function that the compiler could have inlined */
} Routine;

typedef struct Program {
    char *name;
    GPtrArray *routines; /* those with something to check */
    GHashTable *by_name; /* every function, with NULL for one that has nothing to check */
    GStringChunk *strings;
    GString *tagged;            /* see Reading */
    GArray *tags;               /* with it: the SourcePlace that each tag stands for */
    const Processor *processor; /* that it was read for, or NULL */
    bool needs_processor;       /* what was read depends on that */
    const char *triple;         /* empty if it has none */
    const Dialect *dialect;     /* that it is compiled to; NULL for AMDGPU */
    char *unfit; /* a message, if it is for no GPU or is empty. It then has no routine. */
} Program;

typedef struct Reading {
    const Dialect *dialect;     /* of IR with no triple */
    const Processor *processor; /* of the code, where that is known */
    bool tags; /* also make a text of the IR whose only debug information is its tags */
    bool
        is_source; /* the user wrote it, so its own lines serve where it has no debug information */
} Reading;

/* Whether its suffix is one of IR or of bitcode. */
bool is_named_like_ir(const char *path);

/* Each gives NULL and a new message. For the first, "-" is standard input. */
GBytes *program_load(const char *path, char **problem);
Program *program_read(const char *name, GBytes *bytes, Reading reading, char **problem);

/* Before the first reading: take the library that is nearest to a compiler, so that it can read the
 * tagged text. `version` is what it prints for --version. */
void program_suit_compiler(const char *command, const char *version);

void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

static inline Node *routine_node(const Routine *routine, uint32_t index) {
    return &g_array_index(routine->nodes, Node, index);
}

static inline Intent *routine_intent(const Routine *routine, uint32_t index) {
    return &g_array_index(routine->intents, Intent, index);
}

static inline RoutineBlock *routine_block(const Routine *routine, uint32_t index) {
    return &g_array_index(routine->blocks, RoutineBlock, index);
}

static inline uint32_t routine_successor(const Routine *routine, const RoutineBlock *block,
                                         uint32_t index) {
    return g_array_index(routine->successors, uint32_t, block->first_successor + index);
}

/* A node that can come straight after another, by its number from 0; or NO_NODE past the last. */
static inline uint32_t node_successor(const Routine *routine, uint32_t node, uint32_t index) {
    const RoutineBlock *block = routine_block(routine, routine_node(routine, node)->block);
    if (!routine_node(routine, node)->ends_block)
        return index ? NO_NODE : node + 1;
    return index < block->successor_count
               ? routine_block(routine, routine_successor(routine, block, index))->first_node
               : NO_NODE;
}

/* NULL for a segment or a call. */
static inline const Intent *node_intent(const Routine *routine, const Node *node) {
    return node->intent == NO_INTENT ? NULL : routine_intent(routine, node->intent);
}

/* Whether it has no sequence to be held to. */
static inline bool intent_only_states(const Intent *intent) {
    return intent->states && !intent->cell.ordering && !intent->cell.is_volatile;
}

static inline bool intents_ask_the_same(const Intent *first, const Intent *second) {
    return first->stated.bits == second->stated.bits &&
           !memcmp(&first->cell.operation, &second->cell.operation,
                   offsetof(Cell, returning) - offsetof(Cell, operation));
}

static inline bool ordering_acquires(Ordering ordering) {
    return ordering == ORDERING_ACQUIRE || ordering >= ORDERING_ACQ_REL;
}

static inline bool cell_acquires(const Cell *cell) {
    return cell->operation != OPERATION_STORE &&
           (ordering_acquires(cell->ordering) || ordering_acquires(cell->failure));
}

static inline bool cell_releases(const Cell *cell) {
    return cell->operation != OPERATION_LOAD && cell->ordering >= ORDERING_RELEASE;
}

#endif
