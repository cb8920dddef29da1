/* LLVM's C API, loaded on first use so that every other command starts at once and needs no LLVM.
 */
#ifndef FENCELINE_IR_LLVM_H
#define FENCELINE_IR_LLVM_H

#include <glib.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <stdbool.h>

/* LLVM 23 has no such opcode, but one for each kind of branch. `llvm` gives this for both. */
#define LLVMBr ((LLVMOpcode)2) // NOLINT(readability-identifier-naming)

// clang-format off
#define LLVM_FUNCTIONS(F) \
    F(AddModuleFlag) F(ConstInt) F(ConstIntGetSExtValue) F(ContextCreate) F(ContextDispose) \
    F(ContextSetDiagnosticHandler) F(CountIncoming) F(CreateDIBuilder) \
    F(CreateMemoryBufferWithMemoryRangeCopy) F(DIBuilderCreateCompileUnit) \
    F(DIBuilderCreateDebugLocation) F(DIBuilderCreateFile) F(DIBuilderCreateFunction) \
    F(DIBuilderCreateSubroutineType) F(DIBuilderFinalize) F(DebugMetadataVersion) \
    F(DisposeDIBuilder) F(DisposeMessage) F(GetAtomicRMWBinOp) F(GetAtomicSyncScopeID) \
    F(GetBasicBlockTerminator) F(GetCalledValue) F(GetCmpXchgFailureOrdering) \
    F(GetCmpXchgSuccessOrdering) F(GetCondition) F(GetConstOpcode) \
    F(GetDataLayoutStr) F(GetDebugLocLine) F(GetEnumAttributeAtIndex) F(GetEnumAttributeKindForName) \
    F(GetFirstBasicBlock) F(GetFirstFunction) F(GetFirstInstruction) F(GetFirstParam) \
    F(GetFirstUse) F(GetFunctionCallConv) F(GetICmpPredicate) F(GetIncomingBlock) \
    F(GetIncomingValue) F(GetInlineAsmAsmString) F(GetInstructionOpcode) F(GetInstructionParent) \
    F(GetIntTypeWidth) F(GetLinkage) F(GetMDKindIDInContext) F(GetMDString) F(GetMetadata) \
    F(GetModuleContext) F(GetModuleDataLayout) F(GetModuleFlag) F(GetNextBasicBlock) \
    F(GetNextFunction) F(GetNextInstruction) F(GetNextParam) F(GetNextUse) F(GetNumOperands) \
    F(GetGEPSourceElementType) F(GetNumArgOperands) F(GetReturnType) F(GlobalGetValueType) \
    F(GetNumSuccessors) F(GetOperand) F(GetOrdering) F(GetPointerAddressSpace) \
    F(GetStringAttributeAtIndex) F(GetStringAttributeValue) F(GetSuccessor) F(GetSyncScopeID) \
    F(GetTarget) F(GetTypeKind) F(GetUser) F(GetValueKind) F(GetValueName2) F(GetVolatile) \
    F(GetInlineAsmConstraintString) F(GetInlineAsmHasSideEffects) F(Int1TypeInContext) \
    F(DIFileGetDirectory) F(DIFileGetFilename) F(DILocationGetInlinedAt) F(DILocationGetLine) \
    F(DISubprogramGetLine) F(GetMetadataKind) F(DILocationGetScope) F(DIScopeGetFile) F(GetSubprogram) \
    F(InstructionGetDebugLoc) F(MetadataAsValue) \
    F(InstallFatalErrorHandler) F(InstructionSetDebugLoc) F(Int32TypeInContext) F(IsAMDString) \
    F(IsAMDNode) F(IsDeclaration) F(ParseIRInContext) F(PrintModuleToString) F(SetSubprogram) \
    F(ABIAlignmentOfType) F(ABISizeOfType) F(GetEnumAttributeValue) F(GetTypeAttributeValue) \
    F(StoreSizeOfType) F(StripModuleDebugInfo) F(TypeOf) F(ValueAsMetadata) F(VerifyModule)
// clang-format on

typedef struct Llvm {
#define DECLARE(name) __typeof__(LLVM##name) *(name);
    LLVM_FUNCTIONS(DECLARE)
#undef DECLARE
    LLVMValueRef (*GetSwitchCaseValue)(LLVMValueRef, unsigned); /* NULL before LLVM 22 */
} Llvm;

extern Llvm llvm;

/* A literal and its length, as the C API takes them. */
#define LLVM_TEXT(text) text, sizeof(text) - 1

/* Reads and verifies IR or bitcode. Gives NULL and a new message that starts with `name`, or that
 * says what to install. Disposing of the module's context frees it. */
LLVMModuleRef llvm_parse(const char *name, GBytes *bytes, char **problem);

static inline const char *llvm_name(LLVMValueRef value) {
    size_t length;
    return llvm.GetValueName2(value, &length);
}

/* Of an instruction or a constant expression; else 0. */
LLVMOpcode llvm_opcode(LLVMValueRef value);

/* False unless it is an integer constant of at most 64 bits. */
bool llvm_constant(LLVMValueRef value, int64_t *number);

/* The value that takes a switch to its successor number `successor`, from 1. */
LLVMValueRef llvm_case_value(LLVMValueRef instruction, unsigned successor);

/* Arguments count from 1. */
bool llvm_has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);

#endif
