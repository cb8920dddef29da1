/* Reads a call: of a barrier, another intrinsic, a library function or inline assembly. */
#include "base/printable.h"
#include "ir/ir.h"

static void allow_any_plain(IrReader *reader) {
    Node *segment = ir_current_segment(reader);
    segment->has_global = true;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        segment->most[measure] = UNBOUNDED;
}

/* An implied signal shares the intent of its wait, which is next. */
static void add_barrier(IrReader *reader, LLVMValueRef call, NodeKind kind, bool is_implied) {
    Node *node = ir_add_node(reader, kind);
    Measure measure = kind == NODE_SIGNAL ? MEASURE_SIGNALS : MEASURE_BARRIERS;
    node->least[measure] = node->most[measure] = 1;
    node->is_implied = is_implied;
    node->intent = reader->routine->intents->len;
    ir_end_node(reader, call, is_implied ? NULL : &(Intent){0}, !is_implied);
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
    if (ir_read_scoped_access(reader, call))
        return;
    NameMeaning does = ir_intrinsic_does(reader, call);
    if (does == MEANS_BARRIER || does == MEANS_SIGNAL)
        add_barrier(reader, call, NODE_SIGNAL, does == MEANS_BARRIER);
    if (does == MEANS_BARRIER || does == MEANS_WAIT)
        add_barrier(reader, call, NODE_BARRIER, false);
    if (does == MEANS_COPY)
        allow_any_plain(reader);
    if (does != MEANS_ACCESS && does != MEANS_BUFFER_ACCESS)
        return;
    const char *name = llvm_name(llvm.GetCalledValue(call));
    Node *segment = ir_current_segment(reader);
    reader->routine->uses_buffers |= does == MEANS_BUFFER_ACCESS;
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
    size_t length;
    if (reader->program->dialect && kind == LLVMFunctionValueKind &&
        read_virtual_call(reader, call, callee))
        return;
    if (kind == LLVMInlineAsmValueKind) {
        llvm.GetInlineAsmAsmString(callee, &length);
        ir_current_segment(reader)->is_opaque |= length > 0;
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
