/* Reads the asynchronous copies, their marks and the waits for those. A wait is a node, so that the
 * alignment gives it a place. */
#include "ir/ir.h"

bool ir_read_asynchronous(IrReader *reader, LLVMValueRef call) {
    const char *name = llvm_name(llvm.GetCalledValue(call));
    const AsyncRow *row = reader->program->dialect ? NULL : async_row_of(name);
    if (!row)
        return false;
    bool waits = row->does == ASYNC_WAIT;
    int64_t spared = 0;
    if (waits) {
        Intent intent = {.cell.operation = OPERATION_FENCE,
                         .callee = g_string_chunk_insert_const(reader->program->strings, name)};
        if (llvm.GetNumArgOperands(call) != 1 ||
            !llvm_constant(llvm.GetOperand(call, 0), &spared) || spared < 0 ||
            spared > MOST_SPARED_MARKS) {
            intent.problem = "the number of marks that it spares is too large or not constant";
            intent.is_reorderable = true;
            ir_add_intent(reader, call, intent);
            return true;
        }
        intent.states = STATES_MARKS;
        intent.stating_row = row->row;
        ir_add_node(reader, NODE_FENCE);
        ir_end_node(reader, call, &intent, true);
    }
    AsyncStep step = {row, reader->routine->nodes->len - 1 - waits, (uint8_t)spared};
    g_array_append_val(reader->routine->async_steps, step);
    return !row->class_name;
}
