#include "ir/llvm.h"

#include "base/failure.h"

#include <dlfcn.h>

Llvm llvm;

/* Newest first, since each reads the IR of those before it. 20 is the first to give sync scopes. */
static const char *const LIBRARIES[] = {"libLLVM.so.22.1", "libLLVM.so.21.1", "libLLVM.so.20.1"};

static char *load_library(void) {
    const char *chosen = g_getenv("FENCELINE_LLVM");
    void *library = chosen ? dlopen(chosen, RTLD_LAZY) : NULL;
    g_autoptr(GString) causes =
        g_string_new(NULL); /* one that is there may fail for want of memory */
    for (unsigned i = 0; !chosen && !library && i < G_N_ELEMENTS(LIBRARIES); i++) {
        if (i)
            g_string_append_printf(causes, "%s; ", dlerror());
        library = dlopen(LIBRARIES[i], RTLD_LAZY);
    }
    bool is_whole = library;
#define FIND(name) is_whole = is_whole && (*(void **)&llvm.name = dlsym(library, "LLVM" #name));
    LLVM_FUNCTIONS(FIND)
#undef FIND
    if (!is_whole)
        return g_strdup_printf(
            "reading IR takes the library of LLVM 20 to 22: install it (Debian's "
            "libllvm22), or give its path in FENCELINE_LLVM (%s%s)",
            causes->str, dlerror());
    *(void **)&llvm.GetSwitchCaseValue = dlsym(library, "LLVMGetSwitchCaseValue");
    return NULL;
}

/* LLVM's reader of bitcode trusts its input, and may crash or abort on a damaged file. */
static char *last_input;

static void blame_input(void) {
    give_up(last_input, ": damaged: LLVM gave up reading it");
}

static void blame_input_for(const char *reason) {
    (void)reason;
    blame_input();
}

static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
    (void)diagnostic;
    (void)context;
}

LLVMModuleRef llvm_parse(const char *name, GBytes *bytes, char **problem) {
    if ((*problem = load_library()))
        return NULL;
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    gsize mark = size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;
    LLVMContextRef context = llvm.ContextCreate();
    LLVMMemoryBufferRef buffer =
        llvm.CreateMemoryBufferWithMemoryRangeCopy(size ? data + mark : "", size - mark, name);
    LLVMModuleRef module = NULL;
    char *message = NULL;
    g_free(last_input);
    last_input = g_strdup(name);
    llvm.ContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
    llvm.InstallFatalErrorHandler(blame_input_for);
    thread_activity.on_crash = blame_input;
    if (llvm.ParseIRInContext(context, buffer, &module, &message))
        *problem = g_strndup(message, strcspn(message, "\n"));
    else if (llvm.VerifyModule(module, LLVMReturnStatusAction, &message))
        *problem =
            g_strdup_printf("%s: invalid IR: %.*s", name, (int)strcspn(message, "\n"), message);
    thread_activity.on_crash = NULL;
    llvm.DisposeMessage(message);
    if (*problem)
        llvm.ContextDispose(context);
    return *problem ? NULL : module;
}

LLVMOpcode llvm_opcode(LLVMValueRef value) {
    LLVMValueKind kind = llvm.GetValueKind(value);
    return kind == LLVMInstructionValueKind    ? llvm.GetInstructionOpcode(value)
           : kind == LLVMConstantExprValueKind ? llvm.GetConstOpcode(value)
                                               : 0;
}

bool llvm_constant(LLVMValueRef value, int64_t *number) {
    LLVMTypeRef type = llvm.TypeOf(value);
    if (llvm.GetValueKind(value) != LLVMConstantIntValueKind ||
        llvm.GetTypeKind(type) != LLVMIntegerTypeKind || llvm.GetIntTypeWidth(type) > 64)
        return false;
    *number = llvm.ConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef llvm_case_value(LLVMValueRef instruction, unsigned successor) {
    return llvm.GetSwitchCaseValue ? llvm.GetSwitchCaseValue(instruction, successor)
                                   : llvm.GetOperand(instruction, 2 * successor);
}

bool llvm_has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name) {
    return llvm.GetEnumAttributeAtIndex(function, index,
                                        llvm.GetEnumAttributeKindForName(name, strlen(name)));
}
