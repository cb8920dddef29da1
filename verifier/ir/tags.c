/* Tags operations with debug lines, which a compiler carries to their instructions and which change
 * nothing else that it emits. */
#include "ir/ir.h"

static void tag_function(LLVMValueRef function, LLVMContextRef context, LLVMMetadataRef scope,
                         GHashTable *tags) {
    llvm.SetSubprogram(function, scope);
    for (LLVMBasicBlockRef block = llvm.GetFirstBasicBlock(function); block;
         block = llvm.GetNextBasicBlock(block))
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at;
             at = llvm.GetNextInstruction(at)) {
            unsigned line = GPOINTER_TO_UINT(g_hash_table_lookup(tags, at));
            llvm.InstructionSetDebugLoc(
                at, llvm.DIBuilderCreateDebugLocation(context, line ? line : UNTAGGED_LINE, 0,
                                                      scope, NULL));
        }
}

GString *ir_tag(LLVMModuleRef module, GHashTable *tags) {
    LLVMContextRef context = llvm.GetModuleContext(module);
    llvm.StripModuleDebugInfo(module);
    if (!llvm.GetModuleFlag(module, LLVM_TEXT("Debug Info Version")))
        llvm.AddModuleFlag(module, LLVMModuleFlagBehaviorWarning, LLVM_TEXT("Debug Info Version"),
                           llvm.ValueAsMetadata(llvm.ConstInt(llvm.Int32TypeInContext(context),
                                                              llvm.DebugMetadataVersion(), false)));
    LLVMDIBuilderRef builder = llvm.CreateDIBuilder(module);
    LLVMMetadataRef file = llvm.DIBuilderCreateFile(builder, LLVM_TEXT("tags"), LLVM_TEXT(""));
    llvm.DIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC, file, LLVM_TEXT("fenceline"),
                                    true, LLVM_TEXT(""), 0, LLVM_TEXT(""),
                                    LLVMDWARFEmissionLineTablesOnly, 0, false, false, LLVM_TEXT(""),
                                    LLVM_TEXT(""));
    LLVMMetadataRef type =
        llvm.DIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    for (LLVMValueRef at = llvm.GetFirstFunction(module); at; at = llvm.GetNextFunction(at))
        if (!llvm.IsDeclaration(at))
            tag_function(at, context,
                         llvm.DIBuilderCreateFunction(builder, file, LLVM_TEXT("f"), LLVM_TEXT(""),
                                                      file, UNTAGGED_LINE, type, false, true,
                                                      UNTAGGED_LINE, LLVMDIFlagZero, true),
                         tags);
    llvm.DIBuilderFinalize(builder);
    llvm.DisposeDIBuilder(builder);
    char *printed = llvm.PrintModuleToString(module);
    GString *text = g_string_new(printed);
    llvm.DisposeMessage(printed);
    return text;
}
