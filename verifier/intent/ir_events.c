/* Turns one instruction of IR into nodes and intents. */
#include "input/container/code_object.h"
#include "intent/cells.h"
#include "intent/ir.h"
#include "intent/names.h"
#include "model/dialect.h"
#include "model/spaces.h"

enum { WORD = 4 };

Node *ir_add_node(IrReader *reader, NodeKind kind) {
    Routine *routine = reader->routine;
    Node node = {.kind = kind, .intent = NO_INTENT, .block = routine->blocks->len - 1};
    g_array_append_val(routine->nodes, node);
    return routine_node(routine, routine->nodes->len - 1);
}

static Node *current_run(const IrReader *reader) {
    return routine_node(reader->routine, reader->routine->nodes->len - 1);
}

static void grow(uint32_t *amount, uint32_t more) {
    *amount = MIN(*amount + more, UNBOUNDED);
}

/* NULL when it has no debug location. */
static const char *file_of(const IrReader *reader, LLVMValueRef instruction) {
    unsigned length = 0;
    const char *file =
        llvm.GetDebugLocLine(instruction) ? llvm.GetDebugLocFilename(instruction, &length) : NULL;
    g_autofree char *name = file ? g_strndup(file, length) : NULL;
    return name ? g_string_chunk_insert_const(reader->program->strings, name) : NULL;
}

/* The intent belongs to the last node. */
static void add_intent(IrReader *reader, LLVMValueRef instruction, Intent intent) {
    Routine *routine = reader->routine;
    intent.node = routine->nodes->len - 1;
    intent.line = intent.source_line = llvm.GetDebugLocLine(instruction);
    intent.file = file_of(reader, instruction);
    if (reader->tags) {
        intent.line = UNTAGGED_LINE + 1 + routine->intents->len;
        g_hash_table_insert(reader->tags, instruction, GUINT_TO_POINTER(intent.line));
    }
    routine->has_lines |= intent.line != 0;
    if (!intent.is_pooled)
        routine_node(routine, intent.node)->intent = routine->intents->len;
    g_array_append_val(routine->intents, intent);
}

static Ordering ordering_of(LLVMAtomicOrdering ordering) {
    /* LLVM leaves a number free after monotonic. */
    return (Ordering)(ordering - (ordering > LLVMAtomicOrderingMonotonic));
}

static void read_scope(const IrReader *reader, LLVMValueRef instruction, Intent *intent) {
    unsigned id = llvm.GetAtomicSyncScopeID(instruction);
    for (unsigned i = 0; i < reader->scope_ids->len; i++)
        if (g_array_index(reader->scope_ids, unsigned, i) == id) {
            intent->cell.scope = i / 2;
            intent->cell.one_as = i % 2;
            return;
        }
    intent->problem = "the tables do not have its scope";
}

static void read_space(IrReader *reader, LLVMValueRef pointer, Intent *intent) {
    unsigned number = llvm.GetPointerAddressSpace(llvm.TypeOf(pointer));
    if (reader->program->dialect) {
        const SpaceNumber *row = space_numbered(number, reader->program->dialect->architecture);
        intent->cell.space = space_index(row ? row->space->name : "private");
        return;
    }
    for (intent->cell.space = 0; intent->cell.space < spaces_count; intent->cell.space++)
        if (spaces[intent->cell.space].number == number)
            return;
    g_autofree char *spelled = g_strdup_printf("%u", number);
    const char *like = name_meaning(pointers_table, spelled);
    intent->cell.space = space_index(*like ? like : "private");
    reader->routine->uses_buffers |= g_str_equal(like, "global");
    if (!*like)
        intent->problem = "the tables do not have its address space";
}

static bool is_text(LLVMValueRef metadata, const char *text) {
    unsigned length;
    const char *held = llvm.IsAMDString(metadata) ? llvm.GetMDString(metadata, &length) : NULL;
    return held && length == strlen(text) && !memcmp(held, text, length);
}

/* Bit n: a tag names `spaces[n]`. The metadata is one pair of strings, or a list of pairs. */
static unsigned tagged_spaces(LLVMValueRef tags) {
    unsigned named = 0;
    int count = llvm.GetNumOperands(tags);
    if (count != 2 || !llvm.IsAMDString(llvm.GetOperand(tags, 0))) {
        while (count--)
            named |= tagged_spaces(llvm.GetOperand(tags, count));
        return named;
    }
    LLVMValueRef prefix = llvm.GetOperand(tags, 0);
    if (is_text(prefix, "amdgpu-synchronize-as") || is_text(prefix, "amdgpu-as"))
        for (unsigned i = 0; i < spaces_count; i++)
            if (spaces[i].fence_tag && is_text(llvm.GetOperand(tags, 1), spaces[i].fence_tag))
                named |= 1U << i;
    return named;
}

static void end_node(IrReader *reader, bool acquires) {
    if (acquires)
        g_hash_table_remove_all(reader->addresses);
    ir_add_node(reader, NODE_RUN);
}

static void read_fence(IrReader *reader, LLVMValueRef fence) {
    LLVMValueRef tags = llvm.GetMetadata(fence, reader->relaxations);
    unsigned named = tags ? tagged_spaces(tags) : 0;
    Intent intent = {.cell = {.operation = OPERATION_FENCE,
                              .ordering = ordering_of(llvm.GetOrdering(fence)),
                              .space = __builtin_popcount(named) == 1 ? __builtin_ctz(named)
                                                                      : space_index("generic")}};
    read_scope(reader, fence, &intent);
    ir_add_node(reader, NODE_FENCE);
    add_intent(reader, fence, intent);
    end_node(reader, cell_acquires(&intent.cell));
}

static bool is_in(const Intent *intent, const char *space) {
    return g_str_equal(spaces[intent->cell.space].name, space);
}

static bool is_undefined(LLVMValueRef value) {
    LLVMValueKind kind = llvm.GetValueKind(value);
    return kind == LLVMUndefValueValueKind || kind == LLVMPoisonValueValueKind;
}

/* The bytes that must stay of a plain access, whatever is found to be dead or known. */
static uint32_t bytes_that_stay(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                                const Intent *intent) {
    bool stores = intent->cell.operation == OPERATION_STORE;
    gpointer key = ir_spelling_key(pointer), run = GUINT_TO_POINTER(reader->routine->nodes->len);
    gpointer seen_in = g_hash_table_lookup(reader->addresses, key);
    if (stores || !seen_in)
        g_hash_table_insert(reader->addresses, key, stores ? run : GUINT_TO_POINTER(UINT32_MAX));
    if (stores ? seen_in == run || is_undefined(llvm.GetOperand(access, 0))
               : seen_in || !ir_use(access))
        return 0;
    return intent->has_loose_width || (!stores && ir_is_narrowed(access)) ? 1 : intent->bytes;
}

static void read_plain(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                       Intent *intent) {
    Node *run = current_run(reader);
    Origin origin = ir_origin(reader, pointer);
    bool stores = intent->cell.operation == OPERATION_STORE;
    Measure measure = measure_of(stores, is_in(intent, "local"));
    uint32_t least = bytes_that_stay(reader, access, pointer, intent);
    uint32_t most = intent->bytes == 3 * WORD ? 4 * WORD : intent->bytes;
    if (origin.memories & (MEMORY_LOCAL | MEMORY_PRIVATE) && !is_in(intent, "local")) {
        /* A kernel's private array may be moved to LDS. */
        if (origin.memories & MEMORY_LOCAL || reader->is_kernel)
            grow(&run->most[measure_of(stores, true)], most);
        least = 0;
    }
    intent->least_bytes = !intent->cell.is_volatile ? least
                          : intent->has_loose_width ? 1
                                                    : intent->bytes;
    if (is_in(intent, "private"))
        return;
    run->has_global |= origin.memories & MEMORY_GLOBAL;
    grow(&run->most[measure], most);
    bool is_constant = is_in(intent, "constant") || llvm.GetMetadata(access, reader->invariant);
    bool floats = measure == MEASURE_LOADS && (is_constant || origin.is_unaliased);
    bool may_be_scalar = measure == MEASURE_LOADS && origin.memories & MEMORY_GLOBAL &&
                         (reader->is_kernel || is_constant) &&
                         !g_hash_table_contains(reader->divergent, pointer);
    if (floats)
        grow(&reader->routine->floating_bytes, most);
    intent->is_dispensable = may_be_scalar;
    if (may_be_scalar && !floats && !run->uniform_bytes) {
        run->file = file_of(reader, access);
        run->source_line = llvm.GetDebugLocLine(access);
    }
    if (may_be_scalar)
        grow(floats ? &run->constant_bytes : &run->uniform_bytes, least);
    else
        grow(&run->least[measure], least);
    if (!stores && ir_use(access) == USE_ELSEWHERE)
        grow(&run->sinking[measure], most);
}

static void read_ordered(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                         Intent *intent) {
    bool updates = intent->cell.operation >= OPERATION_ATOMICRMW;
    bool stores = intent->cell.operation == OPERATION_STORE;
    Origin origin = ir_origin(reader, pointer);
    intent->narrows_to |= origin.memories;
    if (reader->program->dialect && is_in(intent, "generic") &&
        (origin.is_stack || origin.memories & MEMORY_PRIVATE)) {
        intent->problem = "it may be in private memory, where a plain access serves";
        current_run(reader)->is_opaque = true;
    }
    /* An update may become a loop of compare-exchange, which starts with a load. */
    for (unsigned local = 0; updates && local < 2; local++)
        if (local ? intent->narrows_to & MEMORY_LOCAL : !is_in(intent, "local"))
            grow(&current_run(reader)->most[measure_of(false, local)], MAX(intent->bytes, WORD));
    current_run(reader)->has_global |= updates && intent->narrows_to & MEMORY_GLOBAL;
    Node *node = ir_add_node(reader, NODE_ACCESS);
    node->is_optional = is_in(intent, "generic") && intent->narrows_to & MEMORY_PRIVATE;
    node->has_global = intent->narrows_to & MEMORY_GLOBAL;
    Measure measure = updates ? MEASURE_UPDATES : measure_of(stores, is_in(intent, "local"));
    bool is_sure = !node->is_optional && !intent->is_idempotent &&
                   (updates || is_in(intent, "local") || !(intent->narrows_to & MEMORY_LOCAL));
    node->most[measure] = updates ? 1 : intent->bytes;
    node->least[measure] = !is_sure ? 0 : intent->has_loose_width ? 1 : node->most[measure];
    add_intent(reader, access, *intent);
    end_node(reader, cell_acquires(&intent->cell));
}

static void read_update(LLVMValueRef update, Intent *intent) {
    static const char *const names[] = {"xchg", "add",  "sub",  "and",  "nand",
                                        "or",   "xor",  "max",  "min",  "umax",
                                        "umin", "fadd", "fsub", "fmax", "fmin"};
    LLVMAtomicRMWBinOp operation = llvm.GetAtomicRMWBinOp(update);
    int64_t operand;
    intent->update = operation < G_N_ELEMENTS(names) ? update_named(names[operation]) : UPDATE_ANY;
    /* With no flat form of it, the code asks at run time which memory a pointer is in. */
    intent->narrows_to =
        operation == LLVMAtomicRMWBinOpFAdd && is_in(intent, "generic") ? MEMORY_LOCAL : 0;
    if (!llvm_constant(llvm.GetOperand(update, 1), &operand))
        return;
    bool keeps_ones = operation == LLVMAtomicRMWBinOpAnd || operation == LLVMAtomicRMWBinOpUMin;
    bool keeps_zero = operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub ||
                      operation == LLVMAtomicRMWBinOpOr || operation == LLVMAtomicRMWBinOpXor ||
                      operation == LLVMAtomicRMWBinOpUMax;
    intent->is_idempotent = (keeps_ones && operand == -1) || (keeps_zero && operand == 0);
}

static void read_access(IrReader *reader, LLVMValueRef access, Operation operation) {
    bool stores = operation == OPERATION_STORE, compares = operation == OPERATION_CMPXCHG;
    LLVMValueRef pointer = llvm.GetOperand(access, stores);
    LLVMTypeRef type =
        llvm.TypeOf(operation == OPERATION_LOAD ? access : llvm.GetOperand(access, !stores));
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    Intent intent = {
        .cell = {.operation = operation,
                 .ordering = ordering_of(compares ? llvm.GetCmpXchgSuccessOrdering(access)
                                                  : llvm.GetOrdering(access)),
                 .failure = compares ? ordering_of(llvm.GetCmpXchgFailureOrdering(access)) : 0},
        .bytes =
            MIN(llvm.StoreSizeOfType(llvm.GetModuleDataLayout(reader->module), type), UNBOUNDED),
        .update = compares ? UPDATE_COMPARE : UPDATE_ANY,
        .has_loose_width =
            kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind};
    Cell *cell = &intent.cell;
    read_space(reader, pointer, &intent);
    if (operation == OPERATION_ATOMICRMW)
        read_update(access, &intent);
    if (cell->ordering)
        read_scope(reader, access, &intent);
    cell->is_volatile = !cell->ordering && llvm.GetVolatile(access);
    cell->nontemporal = !cell->ordering && llvm.GetMetadata(access, reader->nontemporal);
    intent.is_pooled = (cell->ordering <= ORDERING_UNORDERED && !cell->is_volatile) ||
                       is_in(&intent, "private") || is_in(&intent, "constant");
    if (!intent.is_pooled) {
        read_ordered(reader, access, pointer, &intent);
        return;
    }
    if (operation <= OPERATION_STORE)
        read_plain(reader, access, pointer, &intent);
    /* Some processors reach private memory through a flat instruction when the access is atomic. */
    current_run(reader)->is_opaque |= cell->ordering && is_in(&intent, "private");
    if (cell->ordering || cell->is_volatile || cell->nontemporal)
        add_intent(reader, access, intent);
}

static void allow_any_plain(IrReader *reader) {
    Node *run = current_run(reader);
    run->has_global = true;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        run->most[measure] = UNBOUNDED;
}

static Node *add_barrier_node(IrReader *reader, NodeKind kind) {
    Node *node = ir_add_node(reader, kind);
    Measure measure = kind == NODE_SIGNAL ? MEASURE_SIGNALS : MEASURE_BARRIERS;
    node->least[measure] = node->most[measure] = 1;
    return node;
}

static void add_barrier(IrReader *reader, LLVMValueRef call, NodeKind kind) {
    add_barrier_node(reader, kind);
    add_intent(reader, call, (Intent){0});
    end_node(reader, true);
}

/* Its code is in a library, so it can only be reported as unchecked. */
static void note_library_call(IrReader *reader, LLVMValueRef call, LLVMValueRef callee) {
    if (reader->program->dialect || !llvm.IsDeclaration(callee) ||
        !g_str_equal(ir_intrinsic_does(reader, call), "library"))
        return;
    g_autofree char *name = demangle_symbol(llvm_name(callee));
    add_intent(reader, call,
               (Intent){.callee = g_string_chunk_insert_const(reader->program->strings, name),
                        .problem = "OpenCL's library is not linked into the IR; give clang "
                                   "-Xclang -mlink-builtin-bitcode -Xclang LIBRARY.bc",
                        .is_pooled = true});
}

static void read_intrinsic(IrReader *reader, LLVMValueRef call) {
    const char *does = ir_intrinsic_does(reader, call);
    if (g_str_equal(does, "barrier")) {
        Node *signal = add_barrier_node(reader, NODE_SIGNAL);
        signal->is_implied = true;
        signal->intent = reader->routine->intents->len; /* that of the wait, which is next */
        end_node(reader, false);
    }
    if (g_str_equal(does, "barrier") || g_str_equal(does, "wait"))
        add_barrier(reader, call, NODE_BARRIER);
    else if (g_str_equal(does, "signal"))
        add_barrier(reader, call, NODE_SIGNAL);
    else if (g_str_equal(does, "copy"))
        allow_any_plain(reader);
    if (!g_str_has_suffix(does, "access"))
        return;
    const char *name = llvm_name(llvm.GetCalledValue(call));
    Node *run = current_run(reader);
    reader->routine->uses_buffers |= g_str_equal(does, "buffer-access");
    if (strstr(name, "store"))
        run->most[MEASURE_STORES] = UNBOUNDED;
    else if (strstr(name, "load"))
        run->most[MEASURE_LOADS] = run->most[MEASURE_LOCAL_LOADS] = UNBOUNDED;
    else
        run->is_opaque = true;
}

/* Gives false for a call that virtual/calls.csv does not speak of. */
static bool read_virtual_call(IrReader *reader, LLVMValueRef call, LLVMValueRef callee) {
    g_autofree char *folded = g_ascii_strdown(llvm_name(callee), -1); /* as the table is */
    const char *does = name_meaning(virtual_calls_table, folded);
    if (!*does || !llvm.IsDeclaration(callee))
        return false;
    Intent intent = {.callee =
                         g_string_chunk_insert_const(reader->program->strings, llvm_name(callee))};
    bool is_barrier = !g_str_equal(does, "unjudged");
    if (!g_str_equal(does, "barrier"))
        intent.problem = is_barrier ? "the memory that its arguments name is not judged"
                                    : "calls of this function are not judged";
    current_run(reader)->is_opaque |= !is_barrier;
    ir_add_node(reader, is_barrier ? NODE_BARRIER : NODE_CALL);
    add_intent(reader, call, intent);
    end_node(reader, true);
    return true;
}

static void read_call(IrReader *reader, LLVMValueRef call) {
    LLVMValueRef callee = llvm.GetCalledValue(call);
    LLVMValueKind kind = llvm.GetValueKind(callee);
    size_t length;
    if (reader->program->dialect && kind == LLVMFunctionValueKind &&
        read_virtual_call(reader, call, callee))
        return;
    if (kind == LLVMInlineAsmValueKind) {
        llvm.GetInlineAsmAsmString(callee, &length);
        current_run(reader)->is_opaque |= length > 0;
    } else if (kind == LLVMFunctionValueKind && g_str_has_prefix(llvm_name(callee), "llvm.")) {
        read_intrinsic(reader, call);
    } else {
        reader->routine->calls_defined |=
            kind == LLVMFunctionValueKind && !llvm.IsDeclaration(callee);
        if (kind == LLVMFunctionValueKind)
            note_library_call(reader, call, callee);
        ir_add_node(reader, NODE_CALL);
        end_node(reader, true);
    }
}

void ir_read_instruction(IrReader *reader, LLVMValueRef instruction) {
    ir_note_divergence(reader, instruction);
    switch (llvm.GetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return read_access(reader, instruction, OPERATION_LOAD);
    case LLVMStore:
        return read_access(reader, instruction, OPERATION_STORE);
    case LLVMAtomicRMW:
        return read_access(reader, instruction, OPERATION_ATOMICRMW);
    case LLVMAtomicCmpXchg:
        return read_access(reader, instruction, OPERATION_CMPXCHG);
    case LLVMFence:
        return read_fence(reader, instruction);
    case LLVMCall:
        return read_call(reader, instruction);
    case LLVMRet:
        ir_add_node(reader, NODE_RETURN);
        return;
    default:
        return;
    }
}
