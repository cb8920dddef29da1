/* Reads a load, a store or an update: as a node of its own, or as bytes of a segment. */
#include "ir/cells.h"
#include "ir/ir.h"

static void read_space(IrReader *reader, LLVMValueRef pointer, Intent *intent) {
    if (reader->program->dialect) {
        const AddressSpace *space = ir_space_of(reader, pointer);
        intent->cell.space = space ? space->sequenced_as : SPACE_PRIVATE;
        return;
    }
    unsigned number = llvm.GetPointerAddressSpace(llvm.TypeOf(pointer));
    bool is_known = number < G_N_ELEMENTS(space_of_number) && space_of_number[number];
    intent->cell.space = is_known ? space_of_number[number] - 1 : SPACE_PRIVATE;
    intent->problem = is_known ? NULL : "the tables do not have its address space";
    reader->routine->uses_buffers |=
        intent->cell.space == SPACE_GLOBAL && number != spaces[SPACE_GLOBAL].number;
}

static bool is_undefined(LLVMValueRef value) {
    LLVMValueKind kind = llvm.GetValueKind(value);
    return kind == LLVMUndefValueValueKind || kind == LLVMPoisonValueValueKind;
}

/* Whether a store repeats one of its segment, or a load an access since the last acquire. */
static bool repeats(IrReader *reader, gpointer key, bool stores) {
    gpointer segment = GUINT_TO_POINTER(reader->routine->nodes->len);
    gpointer seen_in = g_hash_table_lookup(reader->addresses, key);
    if (stores || !seen_in)
        g_hash_table_insert(reader->addresses, key,
                            stores ? segment : GUINT_TO_POINTER(UINT32_MAX));
    return stores ? seen_in == segment : seen_in != NULL;
}

/* Without optimisation, only an access with no store since the last counts as a repeat. */
static bool repeats_unoptimised(IrReader *reader, gpointer key, bool stores) {
    size_t stamp = (size_t)reader->routine->nodes->len << 32 | reader->store_count;
    bool is_repeat = g_hash_table_lookup(reader->addresses, key) == GSIZE_TO_POINTER(stamp);
    reader->store_count += stores;
    g_hash_table_insert(reader->addresses, key, GSIZE_TO_POINTER(stamp + stores));
    return is_repeat;
}

/* The bytes that must stay of a plain access, whatever is found to be dead or known. */
static uint32_t bytes_that_stay(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                                const Intent *intent) {
    bool stores = intent->cell.operation == OPERATION_STORE;
    bool is_unoptimised = reader->is_unoptimised && !reader->program->dialect;
    if ((is_unoptimised ? repeats_unoptimised : repeats)(reader, ir_spelling_key(pointer),
                                                         stores) ||
        (stores ? is_undefined(llvm.GetOperand(access, 0))
                : !g_hash_table_contains(reader->needed, access)))
        return 0;
    return intent->has_loose_width || (!stores && ir_is_narrowed(access)) ? 1 : intent->bytes;
}

/* Three words may be moved as four. */
static uint32_t most_bytes(const Intent *intent) {
    return intent->bytes == 3 * WORD ? 4 * WORD : intent->bytes;
}

/* Says whether it is a load that may move anywhere, as nothing writes its memory. */
static bool read_plain(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                       Intent *intent) {
    Node *segment = ir_current_segment(reader);
    PointerOrigin origin = ir_origin(reader, pointer);
    bool stores = intent->cell.operation == OPERATION_STORE;
    bool is_virtual = reader->program->dialect;
    Measure measure = ir_measure(reader, stores, intent->cell.space == SPACE_LOCAL);
    uint32_t least = bytes_that_stay(reader, access, pointer, intent);
    uint32_t most = most_bytes(intent);
    bool stays_flat = reader->is_unoptimised && intent->cell.space == SPACE_GENERIC;
    if (is_virtual && (origin.is_stack || origin.memories & MEMORY_PRIVATE))
        least = 0;
    if (!is_virtual && origin.memories & (MEMORY_LOCAL | MEMORY_PRIVATE) &&
        intent->cell.space != SPACE_LOCAL && !stays_flat) {
        /* A kernel's private array may be moved to LDS. */
        if (origin.memories & MEMORY_LOCAL || reader->is_kernel)
            amount_grow(&segment->most[measure_of(stores, true)], most);
        least = 0;
    }
    intent->least_bytes = !intent->cell.is_volatile ? least
                          : intent->has_loose_width ? 1
                                                    : intent->bytes;
    if (intent->cell.space == SPACE_PRIVATE)
        return false;
    intent->may_vanish = !stores && !g_hash_table_contains(reader->needed, access);
    segment->has_global |= origin.memories & MEMORY_GLOBAL;
    amount_grow(&segment->most[measure], most);
    if (measure == MEASURE_STORES && origin.is_unaliased && !origin.is_aliased)
        amount_grow(&segment->unaliased_stores, most);
    bool is_constant =
        intent->cell.space == SPACE_CONSTANT || llvm.GetMetadata(access, reader->invariant);
    bool floats = measure == MEASURE_LOADS && (is_constant || origin.is_unaliased);
    bool may_be_scalar = measure == MEASURE_LOADS && !stays_flat && !is_virtual &&
                         !cell_forms[intent->cell.form].intrinsic &&
                         origin.memories & MEMORY_GLOBAL && (reader->is_kernel || is_constant) &&
                         !g_hash_table_contains(reader->divergent, pointer);
    if (floats) {
        amount_grow(&reader->routine->floating_bytes, most);
        amount_grow(&segment->floating_most, most);
        amount_grow(&segment->floating_least, may_be_scalar ? 0 : least);
    }
    intent->is_dispensable = may_be_scalar;
    if (may_be_scalar && !floats && !segment->uniform_bytes) {
        SourcePlace source = ir_source_of(reader, access);
        segment->file = source.file;
        segment->source_line = source.line;
    }
    if (may_be_scalar)
        amount_grow(floats ? &segment->constant_bytes : &segment->uniform_bytes, least);
    else
        amount_grow(&segment->least[measure], least);
    if (!stores && !ir_is_used_in_block(reader, access))
        amount_grow(&segment->sinking[measure], most);
    return floats;
}

static void read_ordered(IrReader *reader, LLVMValueRef access, LLVMValueRef pointer,
                         Intent *intent) {
    bool updates = intent->cell.operation >= OPERATION_ATOMICRMW;
    bool stores = intent->cell.operation == OPERATION_STORE;
    PointerOrigin origin = ir_origin(reader, pointer);
    intent->narrows_to |= origin.memories;
    if (reader->program->dialect && intent->cell.space == SPACE_GENERIC &&
        (origin.is_stack || origin.memories & MEMORY_PRIVATE)) {
        intent->problem = "it may be in private memory, where a plain access serves";
        ir_current_segment(reader)->is_opaque = true;
    }
    for (unsigned local = 0; ir_may_load_first(intent) && local < 2; local++)
        if (local ? intent->narrows_to & MEMORY_LOCAL : intent->cell.space != SPACE_LOCAL)
            amount_grow(&ir_current_segment(reader)->most[ir_measure(reader, false, local)],
                        MAX(intent->bytes, WORD));
    ir_current_segment(reader)->has_global |= updates && intent->narrows_to & MEMORY_GLOBAL;
    Node *node = ir_add_node(reader, NODE_ACCESS);
    node->is_optional = intent->cell.space == SPACE_GENERIC && intent->narrows_to & MEMORY_PRIVATE;
    node->is_optional |= reader->program->dialect && intent->problem;
    node->has_global = intent->narrows_to & MEMORY_GLOBAL;
    Measure measure =
        updates ? MEASURE_UPDATES : ir_measure(reader, stores, intent->cell.space == SPACE_LOCAL);
    bool is_sure =
        !node->is_optional && !intent->is_idempotent &&
        (updates || intent->cell.space == SPACE_LOCAL || !(intent->narrows_to & MEMORY_LOCAL));
    node->most[measure] = updates ? 1 : intent->bytes;
    node->least[measure] = !is_sure ? 0 : intent->has_loose_width ? 1 : node->most[measure];
    ir_end_node(reader, access, intent, cell_acquires(&intent->cell));
}

static void read_update(LLVMValueRef update, Intent *intent) {
    LLVMAtomicRMWBinOp operation = llvm.GetAtomicRMWBinOp(update);
    int64_t operand;
    intent->update =
        operation < G_N_ELEMENTS(update_of_atomicrmw) ? update_of_atomicrmw[operation] : UPDATE_ANY;
    /* With no flat form of it, the code asks at run time which memory a pointer is in. */
    intent->narrows_to = operation == LLVMAtomicRMWBinOpFAdd && intent->cell.space == SPACE_GENERIC
                             ? MEMORY_LOCAL
                             : 0;
    if (!llvm_constant(llvm.GetOperand(update, 1), &operand))
        return;
    bool keeps_ones = operation == LLVMAtomicRMWBinOpAnd || operation == LLVMAtomicRMWBinOpUMin;
    bool keeps_zero = operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub ||
                      operation == LLVMAtomicRMWBinOpOr || operation == LLVMAtomicRMWBinOpXor ||
                      operation == LLVMAtomicRMWBinOpUMax;
    intent->is_idempotent = (keeps_ones && operand == -1) || (keeps_zero && operand == 0);
}

/* Where the target has the hint, it takes the place of nontemporal. */
static void read_last_use(IrReader *reader, Intent *intent) {
    ir_state_bits(reader, UINT64_C(1) << STATED_LAST_USE, intent);
    intent->cell.nontemporal &= !intent->states;
    intent->least_bytes = intent->cell.is_volatile ? intent->bytes : 0;
}

/* A wider pointer is a buffer's, which is moved in parts. */
static bool has_known_width(const IrReader *reader, LLVMTypeRef pointer) {
    return *llvm.GetDataLayoutStr(reader->module) && ir_size_of(reader, pointer) <= 2 * WORD;
}

/* `form` is that of an intrinsic, whose pointer comes first; or 0. */
static void read_access(IrReader *reader, LLVMValueRef access, Operation operation, uint8_t form) {
    bool is_pointer_second = operation == OPERATION_STORE && !form;
    bool compares = operation == OPERATION_CMPXCHG;
    LLVMValueRef pointer = llvm.GetOperand(access, is_pointer_second);
    LLVMTypeRef type = llvm.TypeOf(
        operation == OPERATION_LOAD ? access : llvm.GetOperand(access, !is_pointer_second));
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    Intent intent = {
        .cell = {.operation = operation,
                 .form = form,
                 .ordering = form ? cell_forms[form].ordering
                                  : ir_ordering(compares ? llvm.GetCmpXchgSuccessOrdering(access)
                                                         : llvm.GetOrdering(access)),
                 .failure = compares ? ir_ordering(llvm.GetCmpXchgFailureOrdering(access)) : 0},
        .bytes = MIN(ir_size_of(reader, type), UNBOUNDED),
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
    if (cell->nontemporal && cell->space == SPACE_GLOBAL && !reader->program->dialect &&
        operation == OPERATION_LOAD && !cell->is_volatile &&
        llvm.GetMetadata(access, reader->invariant))
        cell->space = SPACE_CONSTANT; /* it may have the bits of memory that cannot change */
    if (operation == OPERATION_LOAD && !cell->ordering && cell->space != SPACE_LOCAL &&
        llvm.GetMetadata(access, reader->last_use))
        read_last_use(reader, &intent);
    intent.is_for_each_lane = operation == OPERATION_ATOMICRMW && llvm.GetVolatile(access);
    intent.is_reorderable = form ||
                            (cell->ordering <= ORDERING_UNORDERED && !llvm.GetVolatile(access)) ||
                            cell->space == SPACE_PRIVATE || cell->space == SPACE_CONSTANT;
    bool is_checked = cell->ordering || cell->is_volatile || cell->nontemporal || intent.states;
    IrAccess listed = {pointer,
                       most_bytes(&intent),
                       is_checked ? reader->routine->intents->len : NO_INTENT,
                       reader->routine->nodes->len - 1,
                       cell_effect(cell),
                       cell->space == SPACE_GENERIC ? MEMORY_GLOBAL | MEMORY_LOCAL
                       : cell->space == SPACE_LOCAL ? MEMORY_LOCAL
                                                    : MEMORY_GLOBAL,
                       .may_shrink = intent.has_loose_width ||
                                     (operation != OPERATION_STORE && ir_is_narrowed(access))};
    if (!intent.is_reorderable)
        read_ordered(reader, access, pointer, &intent);
    else if (operation <= OPERATION_STORE)
        listed.floats = read_plain(reader, access, pointer, &intent);
    listed.is_dead = intent.may_vanish;
    if (cell->space != SPACE_PRIVATE)
        g_array_append_val(reader->accesses, listed);
    if (!intent.is_reorderable)
        return;
    /* Some processors reach private memory through a flat instruction when the access is atomic. */
    ir_current_segment(reader)->is_opaque |= cell->ordering && cell->space == SPACE_PRIVATE;
    if (is_checked)
        ir_add_intent(reader, access, intent);
}

void ir_read_access(IrReader *reader, LLVMValueRef access, Operation operation) {
    read_access(reader, access, operation, 0);
}

bool ir_read_scoped_access(IrReader *reader, LLVMValueRef call) {
    const char *name = llvm_name(llvm.GetCalledValue(call));
    for (unsigned i = 0; !reader->program->dialect && i < cell_forms_count; i++) {
        const CellForm *form = &cell_forms[i];
        if (form->intrinsic && g_str_has_prefix(name, form->intrinsic) &&
            llvm.GetNumArgOperands(call) == 2U + (form->operation == OPERATION_STORE) &&
            llvm.GetTypeKind(llvm.TypeOf(llvm.GetOperand(call, 0))) == LLVMPointerTypeKind) {
            read_access(reader, call, form->operation, i);
            return true;
        }
    }
    return false;
}

void ir_add_written_access(IrReader *reader, LLVMValueRef call, LLVMValueRef pointer,
                           Intent *intent) {
    const Cell *cell = &intent->cell;
    bool is_ordered = cell->ordering || cell->operation == OPERATION_ATOMICRMW;
    Node *segment = ir_current_segment(reader);
    Measure measure =
        ir_measure(reader, cell->operation == OPERATION_STORE, cell->space == SPACE_LOCAL);
    IrAccess listed = {pointer,
                       most_bytes(intent),
                       is_ordered ? reader->routine->intents->len : NO_INTENT,
                       reader->routine->nodes->len - 1,
                       cell_effect(cell),
                       .memories = MEMORY_GLOBAL | MEMORY_LOCAL};
    g_array_append_val(reader->accesses, listed);
    if (is_ordered)
        return read_ordered(reader, call, pointer, intent);
    segment->has_global |= cell->space == SPACE_GLOBAL;
    amount_grow(&segment->least[measure], intent->least_bytes);
    amount_grow(&segment->most[measure], most_bytes(intent));
    if (cell->operation == OPERATION_LOAD && !ir_is_used_in_block(reader, call))
        amount_grow(&segment->sinking[measure], most_bytes(intent));
}

static void allow_any_plain(Node *segment) {
    segment->has_global = true;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        segment->most[measure] = UNBOUNDED;
}

/* The arguments of a copy are its destination, its source or value, a count, and `isvolatile`. */
void ir_read_copy(IrReader *reader, LLVMValueRef call) {
    int64_t is_volatile = 0, count = UNBOUNDED;
    if (llvm.GetNumArgOperands(call) == 4 && !is_undefined(llvm.GetOperand(call, 1)) &&
        llvm.GetTypeKind(llvm.TypeOf(llvm.GetOperand(call, 0))) == LLVMPointerTypeKind &&
        llvm.TypeOf(llvm.GetOperand(call, 3)) ==
            llvm.Int1TypeInContext(llvm.GetModuleContext(reader->module))) {
        llvm_constant(llvm.GetOperand(call, 2), &count);
        llvm_constant(llvm.GetOperand(call, 3), &is_volatile);
    }
    if (!is_volatile || !count || reader->program->dialect)
        return allow_any_plain(ir_current_segment(reader));
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef pointer = llvm.GetOperand(call, side);
        if (llvm.GetTypeKind(llvm.TypeOf(pointer)) != LLVMPointerTypeKind)
            continue;
        Intent intent = {
            .cell = {.operation = side ? OPERATION_LOAD : OPERATION_STORE, .is_volatile = true},
            .bytes = MIN((uint64_t)count, UNBOUNDED),
            .least_bytes = 1,
            .is_reorderable = true,
            .is_copy = true};
        read_space(reader, pointer, &intent);
        ir_add_intent(reader, call, intent);
    }
}

void ir_finish_copies(IrReader *reader) {
    const Routine *routine = reader->routine;
    FOR_EACH(Intent, intent, routine->intents)
        intent->bytes_beside = routine_node(routine, intent->node)
                                   ->most[measure_of(intent->cell.operation == OPERATION_STORE,
                                                     intent->cell.space == SPACE_LOCAL)];
    FOR_EACH(const Intent, intent, routine->intents)
        if (intent->is_copy)
            allow_any_plain(routine_node(routine, intent->node));
}
