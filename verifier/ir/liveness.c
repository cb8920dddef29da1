/* The marking pass of dead code elimination: the values that some effect depends on. A compiler may
 * drop a load that is not among them, such as one whose result goes only to the stack. */
#include "ir/ir.h"

bool ir_has_effect(IrReader *reader, LLVMValueRef instruction) {
    LLVMOpcode opcode = llvm.GetInstructionOpcode(instruction);
    switch (opcode) {
    case LLVMLoad:
        return llvm.GetVolatile(instruction) || llvm.GetOrdering(instruction);
    case LLVMStore:
        return !ir_points_to(reader, llvm.GetOperand(instruction, 1), SPACE_PRIVATE) ||
               llvm.GetVolatile(instruction) || reader->is_unoptimised;
    case LLVMCall:
        return llvm.GetTypeKind(llvm.TypeOf(instruction)) == LLVMVoidTypeKind ||
               !g_str_has_prefix(llvm_name(llvm.GetCalledValue(instruction)), "llvm.");
    case LLVMBr:
        return llvm.GetNumSuccessors(instruction) == 2 &&
               ir_live_successor(reader, instruction, 0) &&
               ir_live_successor(reader, instruction, 1);
    default:
        return opcode <= LLVMInvoke || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg;
    }
}

/* Only a branch with two arms is ever decided, so a switch need not be searched. */
static bool may_arrive(const IrReader *reader, LLVMValueRef phi, unsigned index) {
    LLVMBasicBlockRef from = llvm.GetIncomingBlock(phi, index), to = llvm.GetInstructionParent(phi);
    LLVMValueRef branch = llvm.GetBasicBlockTerminator(from);
    return g_hash_table_contains(reader->numbers, from) &&
           (llvm.GetNumSuccessors(branch) != 2 || ir_live_successor(reader, branch, 0) == to ||
            ir_live_successor(reader, branch, 1) == to);
}

void ir_find_needed(IrReader *reader) {
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (unsigned i = 0; i < reader->blocks->len; i++)
        for (LLVMValueRef at = llvm.GetFirstInstruction(reader->blocks->pdata[i]); at;
             at = llvm.GetNextInstruction(at))
            if (ir_has_effect(reader, at))
                g_ptr_array_add(open, at);
    while (open->len) {
        LLVMValueRef user = g_ptr_array_steal_index(open, open->len - 1);
        bool is_phi = llvm.GetInstructionOpcode(user) == LLVMPHI;
        for (int i = llvm.GetNumOperands(user); i--;) {
            LLVMValueRef operand = llvm.GetOperand(user, i);
            if (llvm.GetValueKind(operand) == LLVMInstructionValueKind &&
                (!is_phi || may_arrive(reader, user, i)) &&
                g_hash_table_add(reader->needed, operand))
                g_ptr_array_add(open, operand);
        }
    }
}
