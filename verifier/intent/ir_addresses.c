/* What the IR says of the address of each operation: the argument that it is derived from, and how
 * far from it the like accesses through that argument lie. */
#include "intent/ir.h"
#include "intent/names.h"

enum { WORD = 4, MOST_STEPS_TO_ROOT = 32, MOST_OFFSET = 1 << 20, MOST_RETURNED_BYTES = 16 * WORD };

/* The stores through one argument; or its loads, and its updates, which may begin with one. */
typedef struct Extent {
    LLVMValueRef base;
    int64_t first, end;
    bool is_scattered; /* they do not all lie at constant offsets from `base` */
} Extent;

typedef struct Derivation {
    LLVMValueRef base; /* what is left without the constant offsets */
    int64_t offset;
    LLVMValueRef argument; /* or NULL */
} Derivation;

static uint64_t size_of(const IrReader *reader, LLVMTypeRef type) {
    return llvm.StoreSizeOfType(llvm.GetModuleDataLayout(reader->module), type);
}

/* 0 unless it is a scalar of at most two words, whose size no target can change. */
static unsigned scalar_bytes(const IrReader *reader, LLVMTypeRef type) {
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind ||
        (kind == LLVMPointerTypeKind && !*llvm.GetDataLayoutStr(reader->module) &&
         llvm.GetPointerAddressSpace(type) > 1))
        return 0;
    uint64_t bytes = size_of(reader, type);
    return bytes <= 2 * WORD && !(bytes & (bytes - 1)) ? bytes : 0;
}

/* A large result is returned through a hidden first argument. */
static bool has_known_arguments(const IrReader *reader) {
    if (reader->is_kernel)
        return name_means(ir_names_table, llvm.GetTarget(reader->module), "natural-arguments");
    LLVMTypeRef result = llvm.GetReturnType(llvm.GlobalGetValueType(reader->function));
    return llvm.GetFunctionCallConv(reader->function) <= LLVMFastCallConv &&
           (llvm.GetTypeKind(result) == LLVMVoidTypeKind ||
            size_of(reader, result) <= MOST_RETURNED_BYTES);
}

/* A kernel's arguments lie in memory, each aligned to its size, and a function's in registers. */
bool ir_locate_argument(const IrReader *reader, LLVMValueRef wanted, Argument *argument) {
    uint32_t offset = 0, index = 0;
    if (!has_known_arguments(reader))
        return false;
    for (LLVMValueRef at = llvm.GetFirstParam(reader->function);;
         at = llvm.GetNextParam(at), index++) {
        unsigned bytes = scalar_bytes(reader, llvm.TypeOf(at));
        if (!bytes || llvm_argument_has(reader->function, index, "inreg") ||
            llvm_argument_has(reader->function, index, "byref") ||
            llvm_argument_has(reader->function, index, "byval"))
            return false;
        unsigned alignment = reader->is_kernel ? bytes : WORD;
        offset = (offset + alignment - 1) / alignment * alignment;
        *argument = (Argument){offset, bytes};
        if (at == wanted)
            return true;
        offset += bytes;
    }
}

static bool is_constant_step(const IrReader *reader, LLVMValueRef pointer, int64_t *step) {
    if (llvm_opcode(pointer) != LLVMGetElementPtr || llvm.GetNumOperands(pointer) != 2 ||
        !llvm_constant(llvm.GetOperand(pointer, 1), step) || *step < -MOST_OFFSET ||
        *step > MOST_OFFSET)
        return false;
    unsigned bytes = scalar_bytes(reader, llvm.GetGEPSourceElementType(pointer));
    *step *= bytes;
    return bytes;
}

static Derivation derive(const IrReader *reader, LLVMValueRef pointer) {
    Derivation found = {pointer, 0, NULL};
    for (unsigned steps = 0; steps < MOST_STEPS_TO_ROOT; steps++) {
        LLVMOpcode opcode = llvm_opcode(pointer);
        int64_t step;
        if (opcode != LLVMGetElementPtr && opcode != LLVMBitCast && opcode != LLVMAddrSpaceCast)
            break;
        if (pointer == found.base && is_constant_step(reader, pointer, &step))
            found = (Derivation){llvm.GetOperand(pointer, 0), found.offset + step, NULL};
        pointer = llvm.GetOperand(pointer, 0);
    }
    found.argument = llvm.GetValueKind(pointer) == LLVMArgumentValueKind ? pointer : NULL;
    return found;
}

typedef struct Survey {
    LLVMValueRef arguments[MOST_ARGUMENTS]; /* as in Routine.arguments */
    Extent extents[MOST_ARGUMENTS][2];      /* by whether they store */
    bool has_strays[2];                     /* accesses that could be through any argument */
} Survey;

/* Its index among the routine's arguments, which it may add to; or -1. */
static int number_argument(const IrReader *reader, Survey *survey, LLVMValueRef value) {
    Routine *routine = reader->routine;
    unsigned count = routine->argument_count;
    for (unsigned i = 0; i < count; i++)
        if (survey->arguments[i] == value)
            return (int)i;
    if (!value || count == MOST_ARGUMENTS ||
        !ir_locate_argument(reader, value, &routine->arguments[count]))
        return -1;
    survey->arguments[count] = value;
    return (int)routine->argument_count++;
}

static void extend(Extent *extent, const Derivation *derivation, uint32_t bytes) {
    if (!extent->base)
        *extent = (Extent){derivation->base, derivation->offset, derivation->offset, false};
    extent->is_scattered |= extent->base != derivation->base;
    extent->first = MIN(extent->first, derivation->offset);
    extent->end = MAX(extent->end, derivation->offset + bytes);
}

static void note_unlisted_accesses(const Routine *routine, Survey *survey) {
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
            survey->has_strays[measures_stores(measure)] |=
                routine_node(routine, i)->is_opaque ||
                routine_node(routine, i)->most[measure] == UNBOUNDED;
}

/* Whether some operation has a like access through another pointer. */
static bool has_lookalikes(const IrAccess *accesses, const IrAccess *end) {
    LLVMValueRef pointers[ACCESS_KINDS] = {0};
    unsigned ordered = 0, varied = 0;
    for (const IrAccess *access = accesses; access < end; access++) {
        ordered |= (access->intent != NO_INTENT) << access->effect;
        varied |= (pointers[access->effect] && pointers[access->effect] != access->pointer)
                  << access->effect;
        pointers[access->effect] = access->pointer;
    }
    return ordered & varied;
}

void ir_find_addresses(IrReader *reader) {
    const IrAccess *accesses = (const IrAccess *)reader->accesses->data;
    const IrAccess *end = accesses + reader->accesses->len;
    if (!has_lookalikes(accesses, end))
        return;
    Survey survey = {0};
    note_unlisted_accesses(reader->routine, &survey);
    for (const IrAccess *access = accesses; access < end; access++) {
        Derivation derivation = derive(reader, access->pointer);
        int number = number_argument(reader, &survey, derivation.argument);
        bool stores = access->effect == EFFECT_STORE;
        if (number < 0)
            survey.has_strays[stores] = true;
        else
            extend(&survey.extents[number][stores], &derivation, access->bytes);
    }
    for (const IrAccess *access = accesses; access < end; access++) {
        Derivation derivation = derive(reader, access->pointer);
        int number = access->intent == NO_INTENT
                         ? -1
                         : number_argument(reader, &survey, derivation.argument);
        if (number < 0)
            continue;
        bool stores = access->effect == EFFECT_STORE;
        const Extent *extent = &survey.extents[number][stores];
        bool is_open = extent->is_scattered || survey.has_strays[stores];
        routine_intent(reader->routine, access->intent)->address =
            (Address){1U << number, is_open ? UINT32_MAX : derivation.offset - extent->first,
                      is_open ? UINT32_MAX : extent->end - 1 - derivation.offset};
    }
}
