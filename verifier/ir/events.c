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

static void set_scope(const IrReader *reader, unsigned id, Intent *intent) {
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

typedef struct Tags {
    unsigned spaces; /* bit n: a tag names `spaces[n]` */
    uint8_t form;
} Tags;

/* The metadata is one pair of strings, or a list of pairs. */
static void add_tags(Tags *tags, LLVMValueRef metadata) {
    int count = metadata ? llvm.GetNumOperands(metadata) : 0;
    if (count != 2 || !llvm.IsAMDString(llvm.GetOperand(metadata, 0))) {
        while (count--)
            add_tags(tags, llvm.GetOperand(metadata, count));
        return;
    }
    g_autofree char *key = text_of(llvm.GetOperand(metadata, 0));
    g_autofree char *value = text_of(llvm.GetOperand(metadata, 1));
    if (name_meaning(ir_names_table, key) == MEANS_FENCE_TAG)
        for (unsigned i = 0; i < spaces_count; i++)
            if (!g_strcmp0(value, spaces[i].fence_tag))
                tags->spaces |= 1U << i;
    for (unsigned i = 0; i < cell_forms_count; i++)
        if (!g_strcmp0(key, cell_forms[i].tag_key) && !g_strcmp0(value, cell_forms[i].tag_value))
            tags->form = i;
}

static Tags tags_of(const IrReader *reader, LLVMValueRef instruction) {
    Tags tags = {0};
    add_tags(&tags, llvm.GetMetadata(instruction, reader->relaxations));
    return tags;
}

void ir_read_scope(const IrReader *reader, LLVMValueRef instruction, Intent *intent) {
    if (llvm_opcode(instruction) != LLVMCall) {
        set_scope(reader, llvm.GetAtomicSyncScopeID(instruction), intent);
        intent->cell.form = reader->program->dialect ? 0 : tags_of(reader, instruction).form;
        return;
    }
    /* An intrinsic's last argument is a list of one string. */
    LLVMValueRef list = llvm.GetOperand(instruction, llvm.GetNumArgOperands(instruction) - 1);
    LLVMValueRef name =
        llvm.IsAMDNode(list) && llvm.GetNumOperands(list) == 1 ? llvm.GetOperand(list, 0) : NULL;
    g_autofree char *text = name && llvm.IsAMDString(name) ? text_of(name) : NULL;
    LLVMContextRef context = llvm.GetModuleContext(reader->module);
    set_scope(reader, text ? llvm.GetSyncScopeID(context, text, strlen(text)) : UINT_MAX, intent);
}

void ir_end_node(IrReader *reader, LLVMValueRef instruction, const Intent *intent, bool acquires) {
    if (intent)
        ir_add_intent(reader, instruction, *intent);
    if (acquires)
        g_hash_table_remove_all(reader->addresses);
    ir_add_node(reader, NODE_SEGMENT);
}

static void read_fence(IrReader *reader, LLVMValueRef fence) {
    unsigned named = tags_of(reader, fence).spaces;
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
