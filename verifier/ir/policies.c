/* Reads the cache bits that the IR states by itself: in an argument of a buffer or image intrinsic,
 * or as metadata. */
#include "ir/ir.h"

static uint8_t bits_named(const Isa *isa, const char *spelling) {
    for (unsigned i = 0; isa && i < isa->modifier_count; i++)
        if (!g_ascii_strcasecmp(isa->modifiers[i].spelling, spelling))
            return isa->modifiers[i].value;
    return 0;
}

void ir_state_bits(IrReader *reader, uint64_t stated, Intent *intent) {
    const Processor *processor = ir_processor(reader);
    for (const StatedBit *row = stated_bits; row->modifier; row++) {
        uint8_t bits = bits_named(processor ? processor->isa : NULL, row->modifier);
        if (!(stated >> row->number & 1))
            continue;
        if (g_str_equal(row->modifier, "volatile")) {
            intent->cell.is_volatile = intent->cell.operation <= OPERATION_STORE;
        } else if (bits || !processor) {
            intent->stated.bits |= bits;
            intent->stating_row = row->row;
            intent->states = STATES_BITS;
        }
    }
}

/* Loads with the same arguments may become one. */
static gpointer key_of_arguments(LLVMValueRef call) {
    size_t hash = 0;
    for (int i = llvm.GetNumOperands(call); i--;)
        hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U +
               GPOINTER_TO_SIZE(ir_spelling_key(llvm.GetOperand(call, i)));
    return GSIZE_TO_POINTER(hash);
}

/* An instruction whose mnemonic names no width counts as a word. The size of a load into LDS is its
 * third argument. */
static uint32_t bytes_of(const IrReader *reader, LLVMValueRef call, NameMeaning does,
                         LLVMTypeRef type) {
    int64_t size;
    if (does == MEANS_LOAD_TO_LDS)
        return llvm_constant(llvm.GetOperand(call, 2), &size) ? CLAMP(size, 1, WORD) : 1;
    return does == MEANS_LOAD || does == MEANS_STORE ? MIN(ir_size_of(reader, type), UNBOUNDED)
                                                     : WORD;
}

/* Whether a load may be of memory that no fence is taken to touch. Its descriptor is not traced. */
static bool may_float(const IrReader *reader, LLVMValueRef call) {
    return reader->has_unaliased || llvm.GetMetadata(call, reader->invariant);
}

static void report_unjudged(IrReader *reader, LLVMValueRef call) {
    const char *name = llvm_name(llvm.GetCalledValue(call));
    ir_add_intent(reader, call,
                  (Intent){.callee = g_string_chunk_insert_const(reader->program->strings, name),
                           .problem = "its cache policy is not judged",
                           .is_reorderable = true});
}

/* The operation of a call, but for its policy. A load whose result has a failure word is of no sure
 * width, and one that is unused or repeated may go, even if it is volatile. */
static Intent intent_of(IrReader *reader, LLVMValueRef call, NameMeaning does) {
    bool stores = does == MEANS_STORE || does == MEANS_FORMATTED_STORE || does == MEANS_TYPED_STORE;
    bool returns = !stores && does != MEANS_UPDATE && does != MEANS_LOAD_TO_LDS;
    LLVMTypeRef type = llvm.TypeOf(stores ? llvm.GetOperand(call, 0) : call);
    Intent intent = {.cell = {.operation = does == MEANS_UPDATE ? OPERATION_ATOMICRMW
                                           : stores             ? OPERATION_STORE
                                                                : OPERATION_LOAD,
                              .space = SPACE_GLOBAL},
                     .states = does == MEANS_UPDATE ? STATES_BITS : STATES_NOTHING,
                     .bytes = bytes_of(reader, call, does, type),
                     .is_reorderable = does != MEANS_UPDATE,
                     .has_neighbour = does == MEANS_TYPED_LOAD || does == MEANS_TYPED_STORE,
                     .has_loose_width = returns && llvm.GetTypeKind(type) == LLVMStructTypeKind};
    bool may_go = returns && (!g_hash_table_contains(reader->needed, call) ||
                              !g_hash_table_add(reader->addresses, key_of_arguments(call)));
    intent.least_bytes = may_go ? 0 : intent.has_loose_width ? 1 : intent.bytes;
    return intent;
}

bool ir_read_cache_operand(IrReader *reader, LLVMValueRef call) {
    LLVMValueRef callee = llvm.GetCalledValue(call);
    NameMeaning does = name_meaning(cache_operands_table, llvm_name(callee));
    unsigned count = llvm.GetNumArgOperands(call);
    int64_t operand;
    if (!does || does == MEANS_NONE || count < 3 ||
        !llvm_constant(llvm.GetOperand(call, count - 1), &operand))
        return false;
    if (does == MEANS_UNJUDGED && operand)
        report_unjudged(reader, call);
    if (does == MEANS_UNJUDGED)
        return false;
    Intent intent = intent_of(reader, call, does);
    if (operand)
        ir_state_bits(reader, (uint32_t)operand, &intent);
    bool is_counted = does != MEANS_LOAD_TO_LDS && !intent.has_neighbour &&
                      !intent.has_loose_width &&
                      (intent.cell.operation != OPERATION_LOAD || !may_float(reader, call));
    if (is_counted)
        ir_add_written_access(reader, call, callee, &intent);
    if (intent.is_reorderable && (intent.states || intent.cell.is_volatile))
        ir_add_intent(reader, call, intent);
    return is_counted;
}
