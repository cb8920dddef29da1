/* What a compiler could work out about a value, and so what it may do to an access. */
#include "ir/ir.h"
#include "target/dialect.h"

/* How many values one question may visit. It keeps the time linear. */
enum { MOST_VISITS = 48 };

const AddressSpace *ir_space_of(const IrReader *reader, LLVMValueRef pointer) {
    const Dialect *dialect = reader->program->dialect;
    const SpaceNumber *row =
        space_numbered(llvm.GetPointerAddressSpace(llvm.TypeOf(pointer)),
                       dialect ? dialect->architecture : amdgpu_architecture());
    return row ? row->space : NULL;
}

bool ir_points_to(const IrReader *reader, LLVMValueRef pointer, SpaceId wanted) {
    const AddressSpace *space = ir_space_of(reader, pointer);
    return space && space->has_sequences && space->sequenced_as == wanted;
}

NameMeaning ir_intrinsic_does(IrReader *reader, LLVMValueRef call) {
    LLVMValueRef callee = llvm.GetCalledValue(call);
    gpointer does;
    if (!g_hash_table_lookup_extended(reader->intrinsics, callee, NULL, &does)) {
        does = GUINT_TO_POINTER(name_meaning(intrinsics_table, llvm_name(callee)));
        g_hash_table_insert(reader->intrinsics, callee, does);
    }
    return GPOINTER_TO_UINT(does);
}

void ir_note_divergence(IrReader *reader, LLVMValueRef instruction) {
    LLVMOpcode opcode = llvm.GetInstructionOpcode(instruction);
    NameMeaning does = opcode == LLVMCall ? ir_intrinsic_does(reader, instruction) : MEANS_NOTHING;
    bool diverges =
        does == MEANS_LANE_NUMBER || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg;
    for (int i = llvm.GetNumOperands(instruction); !diverges && i--;)
        diverges = g_hash_table_contains(reader->divergent, llvm.GetOperand(instruction, i));
    if (diverges && does != MEANS_SAME_FOR_ALL)
        g_hash_table_add(reader->divergent, instruction);
}

static bool has_attribute(LLVMValueRef function, LLVMValueRef argument, const char *name) {
    unsigned index = 1;
    for (LLVMValueRef at = llvm.GetFirstParam(function); at != argument; at = llvm.GetNextParam(at))
        index++;
    return llvm_has_attribute(function, index, name);
}

static void trace(const IrReader *reader, LLVMValueRef pointer, PointerOrigin *origin,
                  int *visits) {
    if (++*visits > MOST_VISITS)
        return;
    LLVMOpcode opcode = llvm_opcode(pointer);
    bool is_argument = llvm.GetValueKind(pointer) == LLVMArgumentValueKind;
    if (ir_points_to(reader, pointer, SPACE_LOCAL))
        origin->memories |= MEMORY_LOCAL;
    else if (ir_points_to(reader, pointer, SPACE_PRIVATE))
        origin->memories |= MEMORY_PRIVATE;
    else if (!ir_points_to(reader, pointer, SPACE_GENERIC) ||
             (reader->is_kernel &&
              (is_argument || opcode == LLVMLoad || opcode == LLVMExtractValue)))
        origin->memories |= MEMORY_GLOBAL;
    origin->is_stack |=
        opcode == LLVMAlloca || (is_argument && has_attribute(reader->function, pointer, "byval"));
    bool is_unaliased = is_argument && has_attribute(reader->function, pointer, "noalias");
    bool is_derived = ir_derives_pointer(opcode);
    origin->is_unaliased |= is_unaliased;
    origin->is_aliased |= !is_unaliased && !is_derived && opcode != LLVMSelect && opcode != LLVMPHI;
    if (is_derived)
        trace(reader, llvm.GetOperand(pointer, 0), origin, visits);
    for (int i = opcode == LLVMSelect;
         (opcode == LLVMSelect || opcode == LLVMPHI) && i < llvm.GetNumOperands(pointer); i++)
        trace(reader, llvm.GetOperand(pointer, i), origin, visits);
}

PointerOrigin ir_origin(const IrReader *reader, LLVMValueRef pointer) {
    PointerOrigin origin = {0};
    trace(reader, pointer, &origin, &(int){0});
    return origin;
}

static size_t hash_spelling(LLVMValueRef value, unsigned depth) {
    LLVMOpcode opcode = llvm_opcode(value);
    bool is_pure = (opcode >= LLVMAdd && opcode <= LLVMXor) ||
                   (opcode >= LLVMGetElementPtr && opcode <= LLVMBitCast) ||
                   opcode == LLVMAddrSpaceCast;
    if (!is_pure || !depth)
        return (size_t)value;
    size_t hash = hash_spelling(llvm.GetOperand(value, 0), depth - 1);
    for (int i = 1; i < llvm.GetNumOperands(value); i++) {
        int64_t number;
        LLVMValueRef operand = llvm.GetOperand(value, i);
        if (!llvm_constant(operand, &number) || number)
            hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U + hash_spelling(operand, depth - 1) +
                   opcode;
    }
    return hash;
}

gpointer ir_spelling_key(LLVMValueRef pointer) {
    return GSIZE_TO_POINTER(hash_spelling(pointer, 4));
}

static bool find_use(IrReader *reader, LLVMValueRef value, int *visits) {
    for (LLVMUseRef use = llvm.GetFirstUse(value); use && ++*visits <= MOST_VISITS;
         use = llvm.GetNextUse(use)) {
        LLVMValueRef user = llvm.GetUser(use);
        if (llvm.GetInstructionParent(user) == llvm.GetInstructionParent(value) &&
            (ir_has_effect(reader, user) || find_use(reader, user, visits)))
            return true;
    }
    return false;
}

bool ir_is_used_in_block(IrReader *reader, LLVMValueRef instruction) {
    return find_use(reader, instruction, &(int){0});
}

bool ir_is_narrowed(LLVMValueRef load) {
    for (LLVMUseRef use = llvm.GetFirstUse(load); use; use = llvm.GetNextUse(use)) {
        LLVMOpcode opcode = llvm.GetInstructionOpcode(llvm.GetUser(use));
        if (opcode != LLVMTrunc && opcode != LLVMAnd && opcode != LLVMLShr && opcode != LLVMAShr &&
            opcode != LLVMExtractElement && opcode != LLVMShuffleVector &&
            opcode != LLVMExtractValue && opcode != LLVMBitCast)
            return false;
    }
    return true;
}
