/* What the IR says of the address of each access: the argument that it is derived from, and how
 * far from it the like accesses through that argument lie. */
#include "ir/ir.h"

enum { MOST_STEPS_TO_ROOT = 32, MOST_OFFSET = 1 << 20, MOST_RETURNED_BYTES = 16 * WORD };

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

/* 0 unless it is a scalar of at most two words, whose size no target can change. */
static unsigned scalar_bytes(const IrReader *reader, LLVMTypeRef type) {
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind ||
        (kind == LLVMPointerTypeKind && !*llvm.GetDataLayoutStr(reader->module) &&
         llvm.GetPointerAddressSpace(type) > 1))
        return 0;
    uint64_t bytes = ir_size_of(reader, type);
    return bytes <= 2 * WORD && !(bytes & (bytes - 1)) ? bytes : 0;
}

/* A large result is returned through a hidden first argument. */
static bool has_known_arguments(const IrReader *reader) {
    if (reader->is_kernel)
        return name_meaning(ir_names_table, llvm.GetTarget(reader->module)) ==
               MEANS_NATURAL_ARGUMENTS;
    LLVMTypeRef result = llvm.GetReturnType(llvm.GlobalGetValueType(reader->function));
    return llvm.GetFunctionCallConv(reader->function) <= LLVMFastCallConv &&
           (llvm.GetTypeKind(result) == LLVMVoidTypeKind ||
            ir_size_of(reader, result) <= MOST_RETURNED_BYTES);
}

/* A kernel's arguments lie in memory, each aligned to its size, and a function's in registers. */
bool ir_locate_argument(const IrReader *reader, LLVMValueRef wanted, Argument *argument) {
    uint32_t offset = 0, index = 1;
    if (!has_known_arguments(reader))
        return false;
    for (LLVMValueRef at = llvm.GetFirstParam(reader->function);;
         at = llvm.GetNextParam(at), index++) {
        unsigned bytes = scalar_bytes(reader, llvm.TypeOf(at));
        if (!bytes || llvm_has_attribute(reader->function, index, "inreg") ||
            llvm_has_attribute(reader->function, index, "byref") ||
            llvm_has_attribute(reader->function, index, "byval"))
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
    for (unsigned steps = 0; steps < MOST_STEPS_TO_ROOT && ir_derives_pointer(llvm_opcode(pointer));
         steps++) {
        int64_t step;
        if (pointer == found.base && is_constant_step(reader, pointer, &step))
            found = (Derivation){llvm.GetOperand(pointer, 0), found.offset + step, NULL};
        pointer = llvm.GetOperand(pointer, 0);
    }
    found.argument = llvm.GetValueKind(pointer) == LLVMArgumentValueKind ? pointer : NULL;
    return found;
}

/* Takes the constant terms out of an index, and gives their sum. */
static int64_t strip_constants(LLVMValueRef *index) {
    int64_t sum = 0, term;
    for (unsigned steps = 0; *index && steps < MOST_STEPS_TO_ROOT; steps++) {
        LLVMOpcode opcode = llvm_opcode(*index);
        bool adds = opcode == LLVMAdd || opcode == LLVMOr;
        if (llvm_constant(adds ? llvm.GetOperand(*index, 1) : *index, &term)) {
            sum += term % MOST_OFFSET;
            *index = adds ? llvm.GetOperand(*index, 0) : NULL;
        } else if (opcode == LLVMSExt || opcode == LLVMZExt) {
            *index = llvm.GetOperand(*index, 0);
        } else {
            break;
        }
    }
    return sum;
}

Location ir_location(const IrReader *reader, LLVMValueRef pointer) {
    size_t base = 0;
    int64_t offset = 0;
    for (unsigned steps = 0; steps < MOST_STEPS_TO_ROOT; steps++) {
        LLVMOpcode opcode = llvm_opcode(pointer);
        if (opcode == LLVMGetElementPtr && llvm.GetNumOperands(pointer) == 2) {
            LLVMValueRef index = llvm.GetOperand(pointer, 1);
            uint32_t stride = ir_size_of(reader, llvm.GetGEPSourceElementType(pointer));
            offset += strip_constants(&index) * stride;
            base += index ? (size_t)ir_spelling_key(index) * stride : 0;
        } else if (opcode != LLVMBitCast && opcode != LLVMAddrSpaceCast) {
            break;
        }
        pointer = llvm.GetOperand(pointer, 0);
    }
    return (Location){GSIZE_TO_POINTER(base + (size_t)ir_spelling_key(pointer)), offset};
}

typedef struct Survey {
    LLVMValueRef arguments[MOST_ARGUMENTS]; /* as in Routine.arguments */
    Extent extents[MOST_ARGUMENTS][2];      /* by whether they store */
    uint8_t strays[2]; /* the memories with accesses that could be through any argument */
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

/* Whether like accesses through two pointers have to be told apart. Those of one segment need not.
 */
static bool has_lookalikes(const GArray *accesses) {
    const IrAccess *firsts[ACCESS_KINDS] = {0};
    unsigned apart = 0, varied = 0;
    FOR_EACH(const IrAccess, access, accesses) {
        const IrAccess *first = firsts[access->effect] ? firsts[access->effect] : access;
        firsts[access->effect] = first;
        apart |= (access->intent != NO_INTENT || access->segment != first->segment)
                 << access->effect;
        varied |= (access->pointer != first->pointer) << access->effect;
    }
    return apart & varied;
}

static Address address_of(const IrReader *reader, Survey *survey, const IrAccess *access) {
    Derivation derivation = derive(reader, access->pointer);
    int number = number_argument(reader, survey, derivation.argument);
    if (number < 0)
        return (Address){0};
    bool stores = access->effect == EFFECT_STORE;
    const Extent *extent = &survey->extents[number][stores];
    if (extent->is_scattered || survey->strays[stores] & access->memories)
        return (Address){1U << number, UINT32_MAX, UINT32_MAX};
    return (Address){1U << number, derivation.offset - extent->first,
                     extent->end - 1 - derivation.offset};
}

/* The access may be split, so its last byte may start an instruction too. */
static void widen(Address *address, Address more, uint32_t bytes) {
    address->arguments |= more.arguments;
    address->below = MAX(address->below, MIN((uint64_t)more.below + bytes - 1, UINT32_MAX));
    address->above = MAX(address->above, more.above);
}

/* A segment keeps its addresses only if they account for all that it may take. */
static void forget_partial_addresses(Routine *routine, uint64_t (*known)[2]) {
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (unsigned stores = 0; stores < 2; stores++) {
            Node *segment = routine_node(routine, i);
            if (segment->is_opaque ||
                known[i][stores] < segment->most[measure_of(stores, false)] +
                                       segment->most[measure_of(stores, true)])
                segment->addresses[stores] = (Address){0};
        }
}

void ir_find_addresses(IrReader *reader) {
    const GArray *accesses = reader->accesses;
    Routine *routine = reader->routine;
    if (!has_lookalikes(accesses))
        return;
    Survey survey = {0};
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        if (routine->totals.is_opaque || routine->totals.most[measure] == UNBOUNDED)
            survey.strays[measures_stores(measure)] = MEMORY_GLOBAL | MEMORY_LOCAL;
    FOR_EACH(const IrAccess, access, accesses) {
        Derivation derivation = derive(reader, access->pointer);
        int number = number_argument(reader, &survey, derivation.argument);
        bool stores = access->effect == EFFECT_STORE;
        if (number < 0)
            survey.strays[stores] |= access->memories;
        else
            extend(&survey.extents[number][stores], &derivation, access->bytes);
    }
    g_autofree void *bytes_by_segment = g_malloc0_n(routine->nodes->len, sizeof(uint64_t[2]));
    uint64_t(*known)[2] = bytes_by_segment;
    FOR_EACH(const IrAccess, access, accesses) {
        Address address = address_of(reader, &survey, access);
        Intent *intent =
            access->intent == NO_INTENT ? NULL : routine_intent(routine, access->intent);
        bool stores = access->effect == EFFECT_STORE;
        if (intent)
            intent->address = address;
        if (!address.arguments || (intent && !intent->is_reorderable && !ir_may_load_first(intent)))
            continue;
        widen(&routine_node(routine, access->segment)->addresses[stores], address, access->bytes);
        known[access->segment][stores] += access->bytes;
    }
    forget_partial_addresses(routine, known);
}
