/* What the IR says of the address of each access: the root that it is derived from, and how far
 * from it the like accesses through that root lie. A root is an argument, a variable, or a pointer
 * that was loaded through another root.
 *
 *     p = load args[1]      p is the root "8 bytes at offset 8 from the argument args"
 *     store p[i]
 */
#include "ir/ir.h"
#include "target/dialect.h"

enum {
    MOST_STEPS_TO_ROOT = 32,
    MOST_OFFSET = 1 << 20,
    MOST_RETURNED_BYTES = 16 * WORD,
    MOST_LOADS_TO_ROOT = 3
};

/* The stores through one root; or its loads, and its updates, which may begin with one. */
typedef struct Extent {
    LLVMValueRef base;
    int64_t first, end;
    bool is_scattered; /* they do not all lie at constant offsets from `base` */
} Extent;

typedef struct Derivation {
    LLVMValueRef base; /* what is left without the constant offsets */
    int64_t offset;
    LLVMValueRef root; /* and without any other */
} Derivation;

/* 0 unless it is a scalar of at most two words, whose size no target can change. */
static unsigned scalar_bytes(const IrReader *reader, LLVMTypeRef type) {
    LLVMTypeKind kind = llvm.GetTypeKind(type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
        return 0;
    uint64_t bytes = ir_size_of(reader, type);
    if (kind == LLVMPointerTypeKind && !*llvm.GetDataLayoutStr(reader->module)) {
        const SpaceNumber *row =
            space_numbered(llvm.GetPointerAddressSpace(type), amdgpu_architecture());
        bytes = row && !reader->program->dialect ? row->bits / CHAR_BIT : 0;
    }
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

/* NULL when the argument lacks it. Arguments count from 1. */
static LLVMAttributeRef attribute_at(const IrReader *reader, unsigned index, const char *name) {
    return llvm.GetEnumAttributeAtIndex(reader->function, index,
                                        llvm.GetEnumAttributeKindForName(name, strlen(name)));
}

/* Of an argument that stands for a copy of what it points to; else NULL. */
static LLVMTypeRef copied_type(const IrReader *reader, unsigned index) {
    LLVMAttributeRef copy =
        attribute_at(reader, index, "byref") ?: attribute_at(reader, index, "byval");
    return copy ? llvm.GetTypeAttributeValue(copy) : NULL;
}

/* Gives its size, or 0 if that cannot be told. A kernel's arguments lie in memory, each as the data
 * layout aligns it, and a function's in registers. */
static uint32_t lay_out(const IrReader *reader, LLVMValueRef argument, unsigned index,
                        uint32_t *alignment) {
    LLVMTypeRef copied = copied_type(reader, index), type = copied ?: llvm.TypeOf(argument);
    LLVMTargetDataRef layout = llvm.GetModuleDataLayout(reader->module);
    uint32_t bytes = copied ? 0 : scalar_bytes(reader, type);
    *alignment = reader->is_kernel ? bytes : WORD;
    if (!reader->is_kernel)
        return attribute_at(reader, index, "inreg") ? 0 : bytes;
    if (bytes || !*llvm.GetDataLayoutStr(reader->module))
        return bytes;
    LLVMAttributeRef stated = copied ? attribute_at(reader, index, "align") : NULL;
    *alignment =
        stated ? llvm.GetEnumAttributeValue(stated) : llvm.ABIAlignmentOfType(layout, type);
    return *alignment && llvm.ABISizeOfType(layout, type) < MOST_OFFSET
               ? llvm.ABISizeOfType(layout, type)
               : 0;
}

/* Gives its index from 1, or 0. */
static unsigned locate(const IrReader *reader, LLVMValueRef wanted, Argument *argument) {
    uint32_t offset = 0, index = 1, alignment;
    bool is_virtual = reader->program->dialect;
    if (!is_virtual && !has_known_arguments(reader))
        return 0;
    for (LLVMValueRef at = llvm.GetFirstParam(reader->function);;
         at = llvm.GetNextParam(at), index++) {
        uint32_t bytes = is_virtual ? 2 * WORD : lay_out(reader, at, index, &alignment);
        if (!bytes)
            return 0;
        offset = is_virtual ? argument_place(index - 1)
                            : (offset + alignment - 1) / alignment * alignment;
        *argument = (Argument){offset, bytes};
        if (at == wanted)
            return index;
        offset += bytes;
    }
}

bool ir_locate_argument(const IrReader *reader, LLVMValueRef wanted, Argument *argument) {
    unsigned index = locate(reader, wanted, argument);
    return index && !copied_type(reader, index);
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
    found.root = pointer;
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
    const IrReader *reader;
    GHashTable *written;           /* the locations, by location_key */
    Extent extents[MOST_ROOTS][2]; /* by whether they store */
    uint8_t strays[2];             /* the memories with accesses that could be through any root */
    bool has_inexact; /* a root was loaded from an unknown offset, so two roots may be one */
} Survey;

static gpointer location_key(const IrReader *reader, LLVMValueRef pointer) {
    Location location = ir_location(reader, pointer);
    return GSIZE_TO_POINTER((size_t)location.base * 0x9e3779b97f4a7c15U + location.offset);
}

/* Its index among the routine's roots, which it may add to; or -1. */
static int add_root(Routine *routine, Root root) {
    for (unsigned i = 0; i < routine->root_count; i++) {
        const Root *known = &routine->roots[i];
        if (known->kind == root.kind && known->parent == root.parent && known->name == root.name &&
            known->place.offset == root.place.offset && known->place.bytes == root.place.bytes)
            return (int)i;
    }
    if (routine->root_count == MOST_ROOTS)
        return -1;
    routine->roots[routine->root_count] = root;
    return (int)routine->root_count++;
}

static int number_root(Survey *survey, LLVMValueRef value, unsigned depth);

/* A compiler may use the pointer that the function has stored there, in place of loading it. */
static int number_loaded(Survey *survey, LLVMValueRef load, unsigned depth) {
    const IrReader *reader = survey->reader;
    LLVMValueRef pointer = llvm.GetOperand(load, 0);
    Derivation from = derive(reader, pointer);
    bool is_exact = from.base == from.root && from.offset >= 0;
    Root root = {ROOT_LOADED, .place = {is_exact ? from.offset : 0, is_exact ? WORD : 0}};
    Argument copy;
    if (depth == MOST_LOADS_TO_ROOT ||
        g_hash_table_contains(survey->written, location_key(reader, pointer)))
        return -1;
    unsigned index = llvm.GetValueKind(from.root) == LLVMArgumentValueKind
                         ? locate(reader, from.root, &copy)
                         : 0;
    if (is_exact && index && copied_type(reader, index))
        return add_root(reader->routine,
                        (Root){ROOT_ARGUMENT, .place = {copy.offset + from.offset, WORD}});
    int parent = number_root(survey, from.root, depth + 1);
    root.parent = parent;
    survey->has_inexact |= parent >= 0 && !is_exact;
    return parent < 0 ? -1 : add_root(reader->routine, root);
}

/* On AMDGPU a variable in LDS is a mere number. */
static int number_root(Survey *survey, LLVMValueRef value, unsigned depth) {
    const IrReader *reader = survey->reader;
    LLVMValueKind kind = llvm.GetValueKind(value);
    Root root = {0};
    if (llvm_opcode(value) == LLVMLoad)
        return number_loaded(survey, value, depth);
    if (kind == LLVMGlobalVariableValueKind &&
        (reader->program->dialect || !ir_points_to(reader, value, SPACE_LOCAL)))
        root = (Root){ROOT_VARIABLE, .name = g_string_chunk_insert_const(reader->program->strings,
                                                                         llvm_name(value))};
    else if (kind != LLVMArgumentValueKind || !ir_locate_argument(reader, value, &root.place))
        return -1;
    return add_root(reader->routine, root);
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

static Address address_of(Survey *survey, const IrAccess *access) {
    Derivation derivation = derive(survey->reader, access->pointer);
    int number = number_root(survey, derivation.root, 0);
    if (number < 0)
        return (Address){0};
    bool stores = access->effect == EFFECT_STORE;
    const Extent *extent = &survey->extents[number][stores];
    if (extent->is_scattered || survey->strays[stores] & access->memories ||
        (survey->has_inexact && survey->reader->routine->roots[number].kind == ROOT_LOADED))
        return (Address){1U << number, UINT32_MAX, UINT32_MAX};
    return (Address){1U << number, derivation.offset - extent->first,
                     extent->end - 1 - derivation.offset};
}

/* The access may be split, so its last byte may start an instruction too. */
static void widen(Address *address, Address more, uint32_t bytes) {
    address->roots |= more.roots;
    address->below = MAX(address->below, MIN((uint64_t)more.below + bytes - 1, UINT32_MAX));
    address->above = MAX(address->above, more.above);
}

static bool may_count_as(const IrReader *reader, const IrAccess *access, Measure measure) {
    bool stores = access->effect == EFFECT_STORE;
    return (access->memories & MEMORY_GLOBAL && measure == ir_measure(reader, stores, false)) ||
           (access->memories & MEMORY_LOCAL && measure == ir_measure(reader, stores, true));
}

/* What a kernel is launched with, such as the size of its group, lies behind no root. */
static bool reads_launch(const IrReader *reader, const IrAccess *access) {
    LLVMValueRef root = derive(reader, access->pointer).root;
    return llvm_opcode(root) == LLVMCall && !llvm.GetNumArgOperands(root) &&
           g_str_has_prefix(llvm_name(llvm.GetCalledValue(root)), "llvm.");
}

/* Notes what tells the loads that float from those that do not. */
static void note_load(const IrReader *reader, const IrAccess *access, Address address) {
    Routine *routine = reader->routine;
    if (!access->floats || !reads_launch(reader, access))
        *(access->floats ? &routine->floating_roots : &routine->fixed_roots) |=
            address.roots ?: ANY_ROOT;
    if (!access->floats)
        routine->narrowest_fixed =
            MIN(routine->narrowest_fixed, access->may_shrink ? 1 : MIN(access->bytes, WORD));
}

/* A segment keeps its addresses only if they account for all that it may take. */
static void give_addresses(Survey *survey) {
    const IrReader *reader = survey->reader;
    Routine *routine = reader->routine;
    g_autofree void *bytes = g_malloc0_n(routine->nodes->len, sizeof(int64_t[PLAIN_MEASURES]));
    int64_t(*known)[PLAIN_MEASURES] = bytes;
    FOR_EACH(const IrAccess, access, reader->accesses) {
        Address address = address_of(survey, access);
        Intent *intent =
            access->intent == NO_INTENT ? NULL : routine_intent(routine, access->intent);
        bool is_in_segment = !intent || intent->is_reorderable || ir_may_load_first(intent);
        if (intent)
            intent->address = address;
        routine->needed_roots |= access->is_dead ? 0 : address.roots;
        if (may_count_as(reader, access, MEASURE_LOADS))
            note_load(reader, access, address);
        for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
            if (!is_in_segment || !may_count_as(reader, access, measure))
                continue;
            if (address.roots && !access->floats)
                widen(&routine_node(routine, access->segment)->addresses[measure], address,
                      access->bytes);
            known[access->segment][measure] +=
                address.roots || access->floats ? (int64_t)access->bytes : -UNBOUNDED;
        }
    }
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
            Node *segment = routine_node(routine, i);
            if (segment->is_opaque || known[i][measure] < segment->most[measure])
                segment->addresses[measure] = (Address){0};
        }
}

void ir_find_addresses(IrReader *reader) {
    Routine *routine = reader->routine;
    if (!has_lookalikes(reader->accesses) && !routine->floating_bytes)
        return;
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    Survey survey = {reader, .written = written};
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        if (routine->totals.is_opaque || routine->totals.most[measure] == UNBOUNDED)
            survey.strays[measures_stores(measure)] = MEMORY_GLOBAL | MEMORY_LOCAL;
    routine->fixed_roots = survey.strays[false] ? ANY_ROOT : 0;
    routine->narrowest_fixed = survey.strays[false] ? 1 : UINT32_MAX;
    if (routine->has_dead_arms) /* whose code may be there still */
        memset(survey.strays, MEMORY_GLOBAL | MEMORY_LOCAL, sizeof survey.strays);
    FOR_EACH(const IrAccess, access, reader->accesses) {
        if (access->effect != EFFECT_LOAD)
            g_hash_table_add(written, location_key(reader, access->pointer));
    }
    FOR_EACH(const IrAccess, access, reader->accesses) {
        Derivation derivation = derive(reader, access->pointer);
        int number = number_root(&survey, derivation.root, 0);
        bool stores = access->effect == EFFECT_STORE;
        if (number < 0)
            survey.strays[stores] |= access->memories;
        else
            extend(&survey.extents[number][stores], &derivation, access->bytes);
    }
    give_addresses(&survey);
}
