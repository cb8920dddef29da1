/* Reads a load, a store or an update: as a node of its own, or as bytes of a segment. */
#include "ir/cells.h"
#include "ir/ir.h"
#include "ir/names.h"
#include "target/spaces.h"

enum { WORD = 4 };

static void grow(uint32_t *amount, uint32_t more) {
    *amount = MIN(*amount + more, UNBOUNDED);
}

/* A space that no sequence speaks of counts as the one around it, or else as any memory. */
static uint8_t sequenced_space(const char *name) {
    const AddressSpace *own = address_space_named(name);
    for (const AddressSpace *space = own; space; space = space->within)
        if (g_str_equal(spaces[space_index(space->name)].name, space->name))
            return space_index(space->name);
    return space_index(own && !own->is_writable ? "constant" : "generic");
}

static void read_space(IrReader *reader, LLVMValueRef pointer, Intent *intent) {
    unsigned number = llvm.GetPointerAddressSpace(llvm.TypeOf(pointer));
    if (reader->program->dialect) {
        const char *name = ir_space_of(reader, pointer);
        intent->cell.space = name ? sequenced_space(name) : space_index("private");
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
    gpointer key = ir_spelling_key(pointer),
             segment = GUINT_TO_POINTER(reader->routine->nodes->len);
    gpointer seen_in = g_hash_table_lookup(reader->addresses, key);
    if (stores || !seen_in)
        g_hash_table_insert(reader->addresses, key,
                            stores ? segment : GUINT_TO_POINTER(UINT32_MAX));
    if (stores ? seen_in == segment || is_undefined(llvm.GetOperand(access, 0))
               : seen_in || !g_hash_table_contains(reader->needed, access))
        return 0;
    return intent->has_loose_width || (!stores && ir_is_narrowed(access)) ? 1 : intent->bytes;
}

/* Without optimisation an access goes only if it is dead, or repeats one with no store between. */
static uint32_t bytes_unoptimised(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                                  const Intent *intent) {
    bool stores = intent->cell.operation == OPERATION_STORE;
    gpointer key = ir_spelling_key(pointer);
    gpointer stamp =
        GSIZE_TO_POINTER((size_t)reader->routine->nodes->len << 32 | reader->store_count);
    bool repeats = g_hash_table_lookup(reader->addresses, key) == stamp;
    reader->store_count += stores;
    g_hash_table_insert(reader->addresses, key, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(stamp) + stores));
    if (repeats || (stores ? is_undefined(llvm.GetOperand(access, 0))
                           : !g_hash_table_contains(reader->needed, access)))
        return 0;
    return intent->has_loose_width || (!stores && ir_is_narrowed(access)) ? 1 : intent->bytes;
}

/* Three words may be moved as four. */
static uint32_t most_bytes(const Intent *intent) {
    return intent->bytes == 3 * WORD ? 4 * WORD : intent->bytes;
}

/* A virtual set has no scalar loads, and what no fence is taken to touch may move anywhere. */
static void read_virtual_plain(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                               const Intent *intent) {
    Node *segment = ir_current_segment(reader);
    PointerOrigin origin = ir_origin(reader, pointer);
    Measure measure = measure_of(intent->cell.operation == OPERATION_STORE, false);
    uint32_t least = bytes_that_stay(reader, access, pointer, intent);
    bool floats = measure == MEASURE_LOADS && (is_in(intent, "constant") || origin.is_unaliased ||
                                               llvm.GetMetadata(access, reader->invariant));
    if (is_in(intent, "private"))
        return;
    grow(floats ? &reader->routine->floating_bytes : &segment->most[measure], most_bytes(intent));
    if (!floats && !origin.is_stack && !(origin.memories & MEMORY_PRIVATE))
        grow(&segment->least[measure], least);
}

static void read_plain(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                       Intent *intent) {
    Node *segment = ir_current_segment(reader);
    PointerOrigin origin = ir_origin(reader, pointer);
    bool stores = intent->cell.operation == OPERATION_STORE;
    Measure measure = measure_of(stores, is_in(intent, "local"));
    uint32_t least = (reader->is_unoptimised ? bytes_unoptimised
                                             : bytes_that_stay)(reader, access, pointer, intent);
    uint32_t most = most_bytes(intent);
    bool stays_flat = reader->is_unoptimised && is_in(intent, "generic");
    if (origin.memories & (MEMORY_LOCAL | MEMORY_PRIVATE) && !is_in(intent, "local") &&
        !stays_flat) {
        /* A kernel's private array may be moved to LDS. */
        if (origin.memories & MEMORY_LOCAL || reader->is_kernel)
            grow(&segment->most[measure_of(stores, true)], most);
        least = 0;
    }
    intent->least_bytes = !intent->cell.is_volatile ? least
                          : intent->has_loose_width ? 1
                                                    : intent->bytes;
    if (is_in(intent, "private"))
        return;
    intent->may_vanish = !stores && !g_hash_table_contains(reader->needed, access);
    segment->has_global |= origin.memories & MEMORY_GLOBAL;
    grow(&segment->most[measure], most);
    if (measure == MEASURE_STORES && origin.is_unaliased && !origin.is_aliased)
        grow(&segment->unaliased_stores, most);
    bool is_constant = is_in(intent, "constant") || llvm.GetMetadata(access, reader->invariant);
    bool floats = measure == MEASURE_LOADS && (is_constant || origin.is_unaliased);
    bool may_be_scalar = measure == MEASURE_LOADS && !stays_flat &&
                         origin.memories & MEMORY_GLOBAL && (reader->is_kernel || is_constant) &&
                         !g_hash_table_contains(reader->divergent, pointer);
    if (floats)
        grow(&reader->routine->floating_bytes, most);
    intent->is_dispensable = may_be_scalar;
    if (may_be_scalar && !floats && !segment->uniform_bytes) {
        segment->file = ir_file_of(reader, access);
        segment->source_line = llvm.GetDebugLocLine(access);
    }
    if (may_be_scalar)
        grow(floats ? &segment->constant_bytes : &segment->uniform_bytes, least);
    else
        grow(&segment->least[measure], least);
    if (!stores && ir_use(reader, access) != USE_IN_BLOCK)
        grow(&segment->sinking[measure], most);
}

static void read_ordered(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                         Intent *intent) {
    bool updates = intent->cell.operation >= OPERATION_ATOMICRMW;
    bool stores = intent->cell.operation == OPERATION_STORE;
    PointerOrigin origin = ir_origin(reader, pointer);
    intent->narrows_to |= origin.memories;
    if (reader->program->dialect && is_in(intent, "generic") &&
        (origin.is_stack || origin.memories & MEMORY_PRIVATE)) {
        intent->problem = "it may be in private memory, where a plain access serves";
        ir_current_segment(reader)->is_opaque = true;
    }
    /* An update may become a loop of compare-exchange, which starts with a load. */
    for (unsigned local = 0; updates && local < 2; local++)
        if (local ? intent->narrows_to & MEMORY_LOCAL : !is_in(intent, "local"))
            grow(&ir_current_segment(reader)->most[measure_of(false, local)],
                 MAX(intent->bytes, WORD));
    ir_current_segment(reader)->has_global |= updates && intent->narrows_to & MEMORY_GLOBAL;
    Node *node = ir_add_node(reader, NODE_ACCESS);
    node->is_optional = is_in(intent, "generic") && intent->narrows_to & MEMORY_PRIVATE;
    node->has_global = intent->narrows_to & MEMORY_GLOBAL;
    Measure measure = updates ? MEASURE_UPDATES : measure_of(stores, is_in(intent, "local"));
    bool is_sure = !node->is_optional && !intent->is_idempotent &&
                   (updates || is_in(intent, "local") || !(intent->narrows_to & MEMORY_LOCAL));
    node->most[measure] = updates ? 1 : intent->bytes;
    node->least[measure] = !is_sure ? 0 : intent->has_loose_width ? 1 : node->most[measure];
    ir_add_intent(reader, access, *intent);
    ir_end_node(reader, cell_acquires(&intent->cell));
}

static void read_update(LLVMValueRef update, Intent *intent) {
    static const char *const names[] = {"xchg", "add",  "sub",  "and",  "nand",
                                        "or",   "xor",  "max",  "min",  "umax",
                                        "umin", "fadd", "fsub", "fmax", "fmin"};
    LLVMAtomicRMWBinOp operation = llvm.GetAtomicRMWBinOp(update);
    int64_t operand;
    intent->update =
        operation < G_N_ELEMENTS(names) ? name_number(updates_table, names[operation]) : UPDATE_ANY;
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

/* A wider pointer is a buffer's, which is moved in parts. */
static bool has_known_width(const IrReader *reader, LLVMTypeRef pointer) {
    return *llvm.GetDataLayoutStr(reader->module) &&
           llvm.StoreSizeOfType(llvm.GetModuleDataLayout(reader->module), pointer) <= 2 * WORD;
}

void ir_read_access(IrReader *reader, LLVMValueRef access, Operation operation) {
    bool stores = operation == OPERATION_STORE, compares = operation == OPERATION_CMPXCHG;
    LLVMValueRef pointer = llvm.GetOperand(access, stores);
    LLVMTypeRef type =
        llvm.TypeOf(operation == OPERATION_LOAD ? access : llvm.GetOperand(access, !stores));
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    Intent intent = {
        .cell = {.operation = operation,
                 .ordering = ir_ordering(compares ? llvm.GetCmpXchgSuccessOrdering(access)
                                                  : llvm.GetOrdering(access)),
                 .failure = compares ? ir_ordering(llvm.GetCmpXchgFailureOrdering(access)) : 0},
        .bytes =
            MIN(llvm.StoreSizeOfType(llvm.GetModuleDataLayout(reader->module), type), UNBOUNDED),
        .update = compares ? UPDATE_COMPARE : UPDATE_ANY,
        .has_loose_width = (kind == LLVMPointerTypeKind && !has_known_width(reader, type)) ||
                           kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind};
    Cell *cell = &intent.cell;
    read_space(reader, pointer, &intent);
    if (operation == OPERATION_ATOMICRMW)
        read_update(access, &intent);
    /* SPIR-V moves each value whole, so there accesses are counted in place of bytes. */
    if (reader->program->dialect && reader->program->dialect->format == DIALECT_SPIRV)
        intent.bytes = 1;
    if (cell->ordering)
        ir_read_scope(reader, access, &intent);
    cell->is_volatile = !cell->ordering && llvm.GetVolatile(access);
    cell->nontemporal = !cell->ordering && llvm.GetMetadata(access, reader->nontemporal);
    intent.is_reorderable = (cell->ordering <= ORDERING_UNORDERED && !cell->is_volatile) ||
                            is_in(&intent, "private") || is_in(&intent, "constant");
    bool is_checked = cell->ordering || cell->is_volatile || cell->nontemporal;
    IrAccess listed = {pointer,
                       most_bytes(&intent),
                       is_checked ? reader->routine->intents->len : NO_INTENT,
                       reader->routine->nodes->len - 1,
                       cell_effect(cell),
                       is_in(&intent, "generic") ? MEMORY_GLOBAL | MEMORY_LOCAL
                       : is_in(&intent, "local") ? MEMORY_LOCAL
                                                 : MEMORY_GLOBAL};
    if (!is_in(&intent, "private"))
        g_array_append_val(reader->accesses, listed);
    if (!intent.is_reorderable) {
        read_ordered(reader, access, pointer, &intent);
        return;
    }
    if (operation <= OPERATION_STORE && reader->program->dialect)
        read_virtual_plain(reader, access, pointer, &intent);
    else if (operation <= OPERATION_STORE)
        read_plain(reader, access, pointer, &intent);
    /* Some processors reach private memory through a flat instruction when the access is atomic. */
    ir_current_segment(reader)->is_opaque |= cell->ordering && is_in(&intent, "private");
    if (is_checked)
        ir_add_intent(reader, access, intent);
}
