/* Turns one instruction of IR into nodes and intents. Accesses and calls have files of their own.
 */
#include "ir/cells.h"
#include "ir/ir.h"

Node *ir_add_node(IrReader *reader, NodeKind kind) {
    Routine *routine = reader->routine;
    Node node = {.kind = kind, .intent = NO_INTENT, .block = routine->blocks->len - 1};
    g_array_append_val(routine->nodes, node);
    return routine_node(routine, routine->nodes->len - 1);
}

Node *ir_current_segment(const IrReader *reader) {
    return routine_node(reader->routine, reader->routine->nodes->len - 1);
}

void ir_add_intent(IrReader *reader, LLVMValueRef instruction, Intent intent) {
    Routine *routine = reader->routine;
    intent.node = routine->nodes->len - 1;
    SourcePlace source = ir_source_of(reader, instruction);
    intent.file = source.file;
    intent.source_line = source.line;
    intent.line =
        reader->tags ? ir_give_tag(reader, instruction, true) : llvm.GetDebugLocLine(instruction);
    routine->has_lines |= intent.line != 0;
    if (!intent.is_reorderable)
        routine_node(routine, intent.node)->intent = routine->intents->len;
    g_array_append_val(routine->intents, intent);
}

Ordering ir_ordering(LLVMAtomicOrdering ordering) {
    /* LLVM leaves a number free after monotonic. */
    return (Ordering)(ordering - (ordering > LLVMAtomicOrderingMonotonic));
}

void ir_read_scope(const IrReader *reader, LLVMValueRef instruction, Intent *intent) {
    unsigned id = llvm.GetAtomicSyncScopeID(instruction);
    for (unsigned i = 0; i < 2 * SCOPE_COUNT; i++)
        if (reader->scope_ids[i] == id) {
            intent->cell.scope = i / 2;
            intent->cell.one_as = i % 2;
            return;
        }
    intent->problem = "the tables do not have its scope";
}

/* A new string, which is empty for metadata of another kind. */
static char *text_of(LLVMValueRef metadata) {
    unsigned length = 0;
    const char *held = llvm.IsAMDString(metadata) ? llvm.GetMDString(metadata, &length) : "";
    return g_strndup(held, length);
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
    g_autofree char *key = text_of(llvm.GetOperand(tags, 0));
    g_autofree char *value = text_of(llvm.GetOperand(tags, 1));
    if (name_meaning(ir_names_table, key) == MEANS_FENCE_TAG)
        for (unsigned i = 0; i < spaces_count; i++)
            if (!g_strcmp0(value, spaces[i].fence_tag))
                named |= 1U << i;
    return named;
}

void ir_end_node(IrReader *reader, LLVMValueRef instruction, const Intent *intent, bool acquires) {
    if (intent)
        ir_add_intent(reader, instruction, *intent);
    if (acquires)
        g_hash_table_remove_all(reader->addresses);
    ir_add_node(reader, NODE_SEGMENT);
}

static void read_fence(IrReader *reader, LLVMValueRef fence) {
    LLVMValueRef tags = llvm.GetMetadata(fence, reader->relaxations);
    unsigned named = tags ? tagged_spaces(tags) : 0;
    Intent intent = {
        .cell = {.operation = OPERATION_FENCE,
                 .ordering = ir_ordering(llvm.GetOrdering(fence)),
                 .space = __builtin_popcount(named) == 1 ? __builtin_ctz(named) : SPACE_GENERIC}};
    ir_read_scope(reader, fence, &intent);
    ir_add_node(reader, NODE_FENCE);
    ir_end_node(reader, fence, &intent, cell_acquires(&intent.cell));
}

void ir_read_instruction(IrReader *reader, LLVMValueRef instruction) {
    ir_note_divergence(reader, instruction);
    switch (llvm.GetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return ir_read_access(reader, instruction, OPERATION_LOAD);
    case LLVMStore:
        return ir_read_access(reader, instruction, OPERATION_STORE);
    case LLVMAtomicRMW:
        return ir_read_access(reader, instruction, OPERATION_ATOMICRMW);
    case LLVMAtomicCmpXchg:
        return ir_read_access(reader, instruction, OPERATION_CMPXCHG);
    case LLVMFence:
        return read_fence(reader, instruction);
    case LLVMCall:
        return ir_read_call(reader, instruction);
    case LLVMRet:
        ir_add_node(reader, NODE_RETURN);
        return;
    default:
        return;
    }
}
