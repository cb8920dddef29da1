#include "ir/llvm.h"

#include "base/failure.h"
#include "ir/program.h"
#include "ir/respell.h"

#include <dlfcn.h>
#include <stdlib.h>

Llvm llvm;

/* The releases that have been tested. 20 is the first to give sync scopes. A later one may number
 * its enums anew, as 23 did, and would then be misread. */
enum { OLDEST_RELEASE = 20, NEWEST_RELEASE = 23 };

static unsigned wanted_release = NEWEST_RELEASE, loaded_release;
static const char *compiler_command;

void program_suit_compiler(const char *command, const char *version) {
    const char *words = strstr(version, "LLVM version ");
    words = words ? words : strstr(version, "clang version ");
    unsigned long release =
        words ? strtoul(words + strcspn(words, G_CSET_DIGITS), NULL, 10) : NEWEST_RELEASE;
    wanted_release = CLAMP(release, OLDEST_RELEASE, NEWEST_RELEASE);
    compiler_command = g_intern_string(command);
}

/* A toolchain that is not installed system-wide, such as conda's, has lib/ beside its bin/. */
static void *open_beside(const char *program, const char *name) {
    g_autofree char *found = program ? g_find_program_in_path(program) : NULL;
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    g_autofree char *folder = real ? g_path_get_dirname(real) : NULL;
    g_autofree char *path = folder ? g_build_filename(folder, "..", "lib", name, NULL) : NULL;
    return path ? dlopen(path, RTLD_LAZY) : NULL;
}

/* One that is there may fail for want of memory, so the loader's words are kept. */
static void *open_release(unsigned release, GString *causes) {
    g_autofree char *name = g_strdup_printf("libLLVM.so.%u.1", release);
    g_autofree char *llc = g_strdup_printf("llc-%u", release);
    g_autofree char *clang = g_strdup_printf("clang-%u", release);
    const char *const programs[] = {compiler_command, llc, clang, "llc", "clang"};
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", dlerror());
    for (unsigned i = 0; !library && i < G_N_ELEMENTS(programs); i++)
        library = open_beside(programs[i], name);
    return library;
}

/* Each release reads the IR of those before it, so an older one is the last resort. */
static void *open_library(GString *causes) {
    const char *chosen = g_getenv("FENCELINE_LLVM");
    void *library = chosen ? dlopen(chosen, RTLD_LAZY) : NULL;
    if (chosen && !library)
        g_string_append(causes, dlerror());
    for (unsigned next = wanted_release; !chosen && !library && next <= NEWEST_RELEASE; next++)
        library = open_release(next, causes);
    for (unsigned next = wanted_release - 1; !chosen && !library && next >= OLDEST_RELEASE; next--)
        library = open_release(next, causes);
    return library;
}

/* Release 23 numbers two enums anew. These give the numbers of the headers that we were built with.
 */
enum { RENUMBERED_IN = 23 };
static LLVMOpcode (*own_opcode_of)(LLVMValueRef);
static LLVMValueKind (*own_kind_of)(LLVMValueRef);

/* A kind for constant bytes has come in after that for integers. */
static LLVMValueKind kind_as_in_headers(LLVMValueRef value) {
    enum { HEADERS_HAVE_BYTES = LLVMConstantFPValueKind - LLVMConstantIntValueKind - 1 };
    LLVMValueKind kind = own_kind_of(value);
    if (kind <= LLVMConstantIntValueKind)
        return kind;
    kind += HEADERS_HAVE_BYTES - (loaded_release >= RENUMBERED_IN);
    return kind == LLVMConstantIntValueKind ? LLVMConstantFPValueKind : kind;
}

static LLVMOpcode opcode_with_one_branch(LLVMValueRef instruction) {
    enum { UNCONDITIONAL_BRANCH = 70, CONDITIONAL_BRANCH = 71 };
    unsigned opcode = own_opcode_of(instruction);
    return opcode == UNCONDITIONAL_BRANCH || opcode == CONDITIONAL_BRANCH ? LLVMBr : opcode;
}

/* Gives 0, with the cause, if the library will not do. */
static unsigned bind_library(void *library, GString *causes) {
    void (*get_version)(unsigned *major, unsigned *minor, unsigned *patch);
    unsigned release = 0;
    if ((*(void **)&get_version = dlsym(library, "LLVMGetVersion")))
        get_version(&release, NULL, NULL);
    if (release < OLDEST_RELEASE || release > NEWEST_RELEASE) {
        g_string_printf(causes,
                        release ? "that one is of release %u, which fenceline could misread"
                                : "that one does not say which release it is",
                        release);
        return 0;
    }
    bool is_whole = true;
#define FIND(name) is_whole = is_whole && (*(void **)&llvm.name = dlsym(library, "LLVM" #name));
    LLVM_FUNCTIONS(FIND)
#undef FIND
    if (!is_whole) {
        g_string_assign(causes, dlerror());
        return 0;
    }
    *(void **)&llvm.GetSwitchCaseValue = dlsym(library, "LLVMGetSwitchCaseValue");
    own_opcode_of = llvm.GetInstructionOpcode;
    llvm.GetInstructionOpcode = opcode_with_one_branch;
    own_kind_of = llvm.GetValueKind;
    llvm.GetValueKind = kind_as_in_headers;
    return release;
}

static char *load_library(void) {
    g_autoptr(GString) causes = g_string_new(NULL);
    void *library = loaded_release ? NULL : open_library(causes);
    if (library)
        loaded_release = bind_library(library, causes);
    return loaded_release
               ? NULL
               : g_strdup_printf("reading IR takes the library of LLVM %d to %d: install it "
                                 "(Debian's libllvm22 or libllvm23), or give its path in "
                                 "FENCELINE_LLVM (%s)",
                                 OLDEST_RELEASE, NEWEST_RELEASE, causes->str);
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

static char *describe_unread(const char *message) {
    GString *text = g_string_new_len(message, (gssize)strcspn(message, "\n"));
    if (loaded_release < wanted_release)
        g_string_append_printf(text, " (read with LLVM %u; IR of release %u needs its library)",
                               loaded_release, wanted_release);
    return g_string_free(text, FALSE);
}

static LLVMModuleRef parse(const char *name, const char *data, size_t size, char **problem) {
    *problem = NULL;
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
        *problem = describe_unread(message);
    else if (llvm.VerifyModule(module, LLVMReturnStatusAction, &message))
        *problem =
            g_strdup_printf("%s: invalid IR: %.*s", name, (int)strcspn(message, "\n"), message);
    thread_activity.on_crash = NULL;
    llvm.DisposeMessage(message);
    if (*problem)
        llvm.ContextDispose(context);
    return *problem ? NULL : module;
}

LLVMModuleRef llvm_parse(const char *name, GBytes *bytes, char **problem) {
    enum { RESPELT_IN = 23 };
    if ((*problem = load_library()))
        return NULL;
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    LLVMModuleRef module = parse(name, data, size, problem);
    if (module || loaded_release >= RESPELT_IN || !size || memchr(data, 0, size))
        return module;
    g_autoptr(GString) older = respell_for_older(data, size);
    if (older->len == size && !memcmp(older->str, data, size))
        return NULL;
    g_free(*problem);
    return parse(name, older->str, older->len, problem);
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
