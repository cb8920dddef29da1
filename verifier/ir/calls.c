/* Reads a call: of a barrier, another intrinsic, a library function or inline assembly. */
#include "base/printable.h"
#include "ir/ir.h"

/* An implied signal shares the intent of its wait, which is next. */
static void add_barrier(IrReader *reader, LLVMValueRef call, NodeKind kind, bool is_implied,
                        int number) {
    Node *node = ir_add_node(reader, kind);
    Measure measure = kind == NODE_SIGNAL ? MEASURE_SIGNALS : MEASURE_BARRIERS;
    node->least[measure] = node->most[measure] = 1;
    node->is_implied = is_implied;
    node->intent = reader->routine->intents->len;
    ir_end_node(reader, call, is_implied ? NULL : &(Intent){.barrier = {.number = number}},
                !is_implied);
}

void ir_add_barrier(IrReader *reader, LLVMValueRef call, NodeKind kind, int number) {
    add_barrier(reader, call, kind, false, number);
}

static void add_whole_barrier(IrReader *reader, LLVMValueRef call, int number) {
    add_barrier(reader, call, NODE_SIGNAL, true, number);
    add_barrier(reader, call, NODE_BARRIER, false, number);
}

/* The number of a named barrier is the compiler's to choose. */
static int stated_barrier(LLVMValueRef call) {
    int64_t number;
    return llvm_constant(llvm.GetOperand(call, 0), &number) && number < 0 ? (int16_t)number : 0;
}

/* Its code is in a library, so it can only be reported as unchecked. */
static void note_library_call(IrReader *reader, LLVMValueRef call, LLVMValueRef callee) {
    if (reader->program->dialect || !llvm.IsDeclaration(callee) ||
        ir_intrinsic_does(reader, call) != MEANS_LIBRARY)
        return;
    g_autofree char *name = demangle_symbol(llvm_name(callee));
    ir_add_intent(reader, call,
                  (Intent){.callee = g_string_chunk_insert_const(reader->program->strings, name),
                           .problem = "OpenCL's library is not linked into the IR; give clang "
                                      "-Xclang -mlink-builtin-bitcode -Xclang LIBRARY.bc",
                           .is_reorderable = true});
}

static void read_intrinsic(IrReader *reader, LLVMValueRef call) {
    if (ir_read_scoped_access(reader, call) || ir_read_asynchronous(reader, call))
        return;
    NameMeaning does = ir_intrinsic_does(reader, call);
    const char *name = llvm_name(llvm.GetCalledValue(call));
    if (does == MEANS_BARRIER || does == MEANS_CLUSTER_BARRIER)
        add_whole_barrier(reader, call, GROUP_BARRIER);
    if (does == MEANS_CLUSTER_BARRIER)
        add_whole_barrier(reader, call, CLUSTER_BARRIER);
    if (does == MEANS_SIGNAL || does == MEANS_WAIT)
        ir_add_barrier(reader, call, does == MEANS_SIGNAL ? NODE_SIGNAL : NODE_BARRIER,
                       stated_barrier(call));
    if (does == MEANS_COPY)
        ir_read_copy(reader, call);
    reader->routine->counts_lanes |=
        does == MEANS_LANE_NUMBER && name_meaning(ir_names_table, name) == MEANS_LANE_COUNT;
    reader->routine->uses_buffers |= does == MEANS_BUFFER_ACCESS;
    bool accesses = does == MEANS_ACCESS || does == MEANS_BUFFER_ACCESS;
    bool is_counted =
        (accesses || does == MEANS_SAME_FOR_ALL) && ir_read_cache_operand(reader, call);
    if (!accesses || is_counted)
        return;
    Node *segment = ir_current_segment(reader);
    if (strstr(name, "store"))
        segment->most[MEASURE_STORES] = UNBOUNDED;
    else if (strstr(name, "load"))
        segment->most[MEASURE_LOADS] = segment->most[MEASURE_LOCAL_LOADS] = UNBOUNDED;
    else
        segment->is_opaque = true;
}

static uint32_t constant_argument(LLVMValueRef call, unsigned index) {
    int64_t value;
    return llvm_constant(llvm.GetOperand(call, index), &value) ? (uint32_t)value
                                                               : OPERAND_NOT_CONSTANT;
}

static void read_barrier_operands(LLVMValueRef call, Intent *intent) {
    intent->cell.returns = llvm.GetTypeKind(llvm.TypeOf(call)) != LLVMVoidTypeKind;
    int count = (int)llvm.GetNumArgOperands(call) - intent->cell.returns;
    intent->barrier = (BarrierOperands){count > 0 ? constant_argument(call, 0) : 0,
                                        count > 1 ? constant_argument(call, 1) : 0};
}

/* Gives false for a call that virtual/calls.csv does not speak of. */
static bool read_virtual_call(IrReader *reader, LLVMValueRef call, LLVMValueRef callee) {
    g_autofree char *folded = g_ascii_strdown(llvm_name(callee), -1); /* as the table is */
    NameMeaning does = name_meaning(virtual_calls_table, folded);
    if (!does || !llvm.IsDeclaration(callee))
        return false;
    if (does == MEANS_AS_SPELLED) {
        g_autoptr(GString) text = g_string_new(strchr(strchr(folded, '.') + 1, '.') + 1);
        g_string_replace(text, "_", "::", 0);
        ir_read_as_assembly(reader, call, g_string_append_c(text, ';')->str);
        return true;
    }
    Intent intent = {.callee =
                         g_string_chunk_insert_const(reader->program->strings, llvm_name(callee))};
    bool is_barrier = does != MEANS_UNJUDGED;
    if (does == MEANS_BARRIER)
        read_barrier_operands(call, &intent);
    else
        intent.problem = is_barrier ? "the memory that its arguments name is not judged"
                                    : "calls of this function are not judged";
    ir_current_segment(reader)->is_opaque |= !is_barrier;
    Node *node = ir_add_node(reader, is_barrier ? NODE_BARRIER : NODE_CALL);
    node->least[MEASURE_BARRIERS] = node->most[MEASURE_BARRIERS] = is_barrier;
    ir_end_node(reader, call, &intent, true);
    return true;
}

void ir_read_call(IrReader *reader, LLVMValueRef call) {
    LLVMValueRef callee = llvm.GetCalledValue(call);
    LLVMValueKind kind = llvm.GetValueKind(callee);
    if (reader->program->dialect && kind == LLVMFunctionValueKind &&
        read_virtual_call(reader, call, callee))
        return;
    if (kind == LLVMInlineAsmValueKind) {
        ir_read_assembly(reader, call);
    } else if (kind == LLVMFunctionValueKind && g_str_has_prefix(llvm_name(callee), "llvm.")) {
        read_intrinsic(reader, call);
    } else {
        reader->routine->calls_defined |=
            kind == LLVMFunctionValueKind && !llvm.IsDeclaration(callee);
        if (kind == LLVMFunctionValueKind)
            note_library_call(reader, call, callee);
        ir_add_node(reader, NODE_CALL);
        ir_end_node(reader, call, NULL, true);
    }
}
