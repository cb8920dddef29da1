/* Reads inline assembly. A compiler passes it on as it is, so each of its instructions that orders
 * memory must be in the code, and no weaker. */
#include "ir/cells.h"
#include "ir/ir.h"
#include "target/inline_assembly.h"

/* Of segments that may take any number of instructions. Each multiplies the states of a match. */
enum { MOST_OPEN_PLACES = 64 };

typedef struct Statement {
    IrReader *reader;
    LLVMValueRef call;
} Statement;

/* The argument that $number stands for, or NULL. Results that are returned have none. */
static LLVMValueRef argument_numbered(LLVMValueRef call, uint64_t number) {
    size_t length;
    const char *held = llvm.GetInlineAsmConstraintString(llvm.GetCalledValue(call), &length);
    g_autofree char *joined = g_strndup(held, length);
    unsigned returned = 0;
    for (char *rest = joined, *constraint; (constraint = strsep(&rest, ","));)
        returned += *constraint == '=' && !strchr(constraint, '*');
    return number >= returned && number - returned < llvm.GetNumArgOperands(call)
               ? llvm.GetOperand(call, number - returned)
               : NULL;
}

/* A new string: the text with its constants filled in, and vN for any other operand $N. */
static char *text_of(LLVMValueRef call) {
    size_t length;
    const char *held = llvm.GetInlineAsmAsmString(llvm.GetCalledValue(call), &length);
    g_autofree char *whole = g_strndup(held, length);
    GString *text = g_string_new(NULL);
    for (char *at = whole; *at;) {
        if (*at++ != '$' || *at == '$') {
            g_string_append_c(text, at[-1]);
            at += at[-1] == '$';
            continue;
        }
        bool is_braced = *at == '{', is_guard = text->len && strchr("@!", text->str[text->len - 1]);
        uint64_t number = g_ascii_strtoull(at + is_braced, &at, 10);
        at += is_braced ? strcspn(at, "}") : 0;
        at += is_braced && *at;
        LLVMValueRef argument = is_guard ? NULL : argument_numbered(call, number);
        int64_t value;
        if (argument && llvm_constant(argument, &value))
            g_string_append_printf(text, "%" G_GINT64_FORMAT, value);
        else
            g_string_append_printf(text, "v%u", (unsigned)MIN(number, UINT8_MAX));
    }
    return g_string_free(text, FALSE);
}

static bool has_side_effects(const Statement *statement) {
    LLVMValueRef callee = llvm.GetCalledValue(statement->call);
    return llvm.GetValueKind(callee) != LLVMInlineAsmValueKind ||
           llvm.GetInlineAsmHasSideEffects(callee);
}

static Operation operation_of(Effect access) {
    return access == EFFECT_ATOMIC  ? OPERATION_ATOMICRMW
           : access == EFFECT_STORE ? OPERATION_STORE
                                    : OPERATION_LOAD;
}

static Intent intent_as_written(const Statement *statement, const Code *code, uint32_t index) {
    g_autofree char *text = code_text(code, index);
    if (is_access(class_at(code, index)))
        text[strcspn(text, " ")] = '\0';
    return (Intent){.callee =
                        g_string_chunk_insert_const(statement->reader->program->strings, text),
                    .stated = code->instructions[index],
                    .is_reorderable = true};
}

/* Waits and cache operations stand where a fence would. Those of one run share its node. */
static void read_step(const Statement *statement, const Code *code, uint32_t index) {
    IrReader *reader = statement->reader;
    const Routine *routine = reader->routine;
    const Node *segment = ir_current_segment(reader);
    Intent intent = intent_as_written(statement, code, index);
    bool is_open = segment->is_opaque, is_empty = !is_open;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        is_open |= segment->most[measure] == UNBOUNDED;
        is_empty &= !segment->most[measure];
    }
    const Intent *last =
        routine->intents->len ? routine_intent(routine, routine->intents->len - 1) : NULL;
    if (is_open && ++reader->open_places > MOST_OPEN_PLACES) {
        intent.problem = "its function has too much inline assembly for its place to be told";
        ir_add_intent(reader, statement->call, intent);
        return;
    }
    intent.states = STATES_STEP;
    intent.cell.operation = OPERATION_FENCE;
    if (is_empty && last && last->states == STATES_STEP && last->node + 2 == routine->nodes->len &&
        !segment[-1].ends_block) {
        uint32_t shared = last->node;
        ir_add_intent(reader, statement->call, intent);
        routine_intent(routine, routine->intents->len - 1)->node = shared;
        return;
    }
    intent.is_reorderable = false;
    ir_add_node(reader, NODE_FENCE);
    ir_end_node(reader, statement->call, &intent, false);
}

static void read_machine_access(const Statement *statement, const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    Intent intent = intent_as_written(statement, code, index);
    bool is_shared = class->memories & (MEMORY_GLOBAL | MEMORY_LOCAL);
    intent.is_reorderable = class->effect != EFFECT_ATOMIC;
    intent.stated.bits &= code->isa->policy_masks[class->effect];
    ir_current_segment(statement->reader)->is_opaque |= is_shared && intent.is_reorderable;
    if (!is_shared || (intent.is_reorderable && !intent.stated.bits))
        return;
    intent.states = STATES_BITS;
    intent.cell.operation = operation_of(class->effect);
    intent.cell.space = class->memories == MEMORY_LOCAL ? SPACE_LOCAL
                        : is_flat(class)                ? SPACE_GENERIC
                                                        : SPACE_GLOBAL;
    intent.bytes = class->effect == EFFECT_ATOMIC ? WORD : access_bytes_at(code, index);
    intent.least_bytes = has_side_effects(statement) ? intent.bytes : 0;
    if (intent.is_reorderable)
        ir_add_intent(statement->reader, statement->call, intent);
    else
        ir_add_written_access(statement->reader, statement->call,
                              llvm.GetCalledValue(statement->call), &intent);
}

static void report_unread(const Statement *statement) {
    ir_current_segment(statement->reader)->is_opaque = true;
    ir_add_intent(statement->reader, statement->call,
                  (Intent){.callee = "inline assembly",
                           .problem = "it has a macro, or an instruction that the target lacks",
                           .is_reorderable = true});
}

static void read_machine_code(const Code *code, void *context) {
    const Statement *statement = context;
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect <= EFFECT_ATOMIC)
            read_machine_access(statement, code, i);
        else if (effect == EFFECT_WAIT || effect == EFFECT_CACHE)
            read_step(statement, code, i);
        else if (effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER)
            ir_add_barrier(statement->reader, statement->call,
                           effect == EFFECT_SIGNAL ? NODE_SIGNAL : NODE_BARRIER,
                           code_barrier_number(code, i));
        else if (effect == EFFECT_UNKNOWN)
            return report_unread(statement);
        else
            ir_current_segment(statement->reader)->is_opaque |= effect < EFFECT_MARKER;
    }
}

/* What the brackets of an access name, if that is an argument as it is. Else a pointer of which
 * nothing is known. */
static LLVMValueRef pointer_of(const Statement *statement, const char *text) {
    g_autoptr(GString) packed = g_string_new(text);
    g_string_replace(packed, " ", "", 0);
    char *end = strstr(packed->str, "[v");
    LLVMValueRef argument =
        end && g_ascii_isdigit(end[2])
            ? argument_numbered(statement->call, g_ascii_strtoull(end + 2, &end, 10))
            : NULL;
    return argument && llvm.GetTypeKind(llvm.TypeOf(argument)) == LLVMPointerTypeKind &&
                   (*end == ']' || g_str_has_prefix(end, "+0]"))
               ? argument
               : llvm.GetCalledValue(statement->call);
}

/* A virtual instruction says what it is, so it takes the cell that has it for a sequence. */
static Intent intent_with_cell(const Code *code, uint32_t index, Operation operation) {
    const Instruction *record = &code->instructions[index];
    Ordering ordering = strength_ordering(record->bits);
    return (Intent){.cell = {.operation = operation,
                             .ordering = ordering,
                             .scope = ordering ? strength_scope(record->bits) : 0,
                             .space = operation == OPERATION_FENCE
                                          ? SPACE_GENERIC
                                          : record->class_id % spaces_count},
                    .bytes = access_bytes_at(code, index),
                    .least_bytes = access_bytes_at(code, index),
                    .states = STATES_RECORD,
                    .stated = *record};
}

static void read_virtual_access(const Statement *statement, const Code *code, uint32_t index,
                                bool is_certain) {
    Intent intent = intent_with_cell(code, index, operation_of(class_at(code, index)->effect));
    g_autofree char *text = code_text(code, index);
    if (intent.cell.space == SPACE_PRIVATE)
        return;
    if (intent.cell.ordering || is_certain)
        ir_add_written_access(statement->reader, statement->call, pointer_of(statement, text),
                              &intent);
    else
        ir_current_segment(statement->reader)->is_opaque = true;
}

static void read_virtual_order(const Statement *statement, const Code *code, uint32_t index) {
    bool is_fence = class_at(code, index)->effect == EFFECT_CACHE;
    Intent intent = intent_with_cell(code, index, OPERATION_FENCE);
    if (!is_fence) {
        intent.cell =
            (Cell){.returns = strstr(intent_as_written(statement, code, index).callee, ".red.")};
        intent.callee = operation_names[OPERATION_BARRIER];
        intent.barrier = virtual_barrier_operands(code, index, intent.cell.returns);
    }
    Node *node = ir_add_node(statement->reader, is_fence ? NODE_FENCE : NODE_BARRIER);
    node->least[MEASURE_BARRIERS] = node->most[MEASURE_BARRIERS] = !is_fence;
    ir_end_node(statement->reader, statement->call, &intent, true);
}

/* Such as a proxy fence or an mbarrier: its mnemonic is one that can state an ordering. */
static void read_spelling(const Statement *statement, const Code *code, uint32_t index) {
    g_autofree char *spelling = virtual_spelling(code, index);
    g_autofree char *root = g_strndup(spelling, strcspn(spelling, "."));
    const Opname *mnemonic = code->isa->dialect->mnemonics;
    while (mnemonic->word && strcmp(mnemonic->word, root) != 0)
        mnemonic++;
    if (!mnemonic->word || (mnemonic->kind == KIND_OTHER && !mnemonic->form_count))
        return;
    ir_add_intent(
        statement->reader, statement->call,
        (Intent){.cell = {.operation = mnemonic->kind == KIND_FENCE ? OPERATION_FENCE : 0},
                 .callee =
                     g_string_chunk_insert_const(statement->reader->program->strings, spelling),
                 .states = STATES_SPELLING,
                 .is_reorderable = true});
}

/* Plain accesses are counted, unless the statement may be dropped or has arms. */
static void read_virtual_code(const Code *code, void *context) {
    const Statement *statement = context;
    bool is_certain = has_side_effects(statement);
    for (uint32_t i = 0; i < code->count; i++)
        is_certain &= class_at(code, i)->effect != EFFECT_JUMP;
    for (uint32_t i = 0; i < code->count; i++) {
        Effect effect = class_at(code, i)->effect;
        if (effect == EFFECT_UNKNOWN)
            return report_unread(statement);
        if (effect <= EFFECT_ATOMIC)
            read_virtual_access(statement, code, i, is_certain);
        else if (effect == EFFECT_CACHE || gathers_workgroup(code, i))
            read_virtual_order(statement, code, i);
        else if (effect == EFFECT_OTHER || effect == EFFECT_BARRIER)
            read_spelling(statement, code, i);
    }
}

/* Until the IR has met its code, the last processor of its set serves. */
void ir_read_as_assembly(IrReader *reader, LLVMValueRef call, const char *text) {
    const Dialect *dialect = reader->program->dialect;
    const Processor *processor = ir_processor(reader);
    for (unsigned i = virtual_processors_count; dialect && !processor && i--;)
        processor = dialect_of(&virtual_processors[i]) == dialect ? &virtual_processors[i] : NULL;
    Statement statement = {reader, call};
    if (!inline_assembly_read(processor, text, dialect ? read_virtual_code : read_machine_code,
                              &statement))
        report_unread(&statement);
}

void ir_read_assembly(IrReader *reader, LLVMValueRef call) {
    g_autofree char *text = text_of(call);
    if (*g_strstrip(text))
        ir_read_as_assembly(reader, call, text);
}
