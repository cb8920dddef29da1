/* The SPIR-V reader, on SPIRV-Tools' parser. Scopes and orderings are the ids of constants. */
#include "input/code_limits.h"
#include "input/virtual/unit.h"

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>

enum { ORDERING_BITS = 0x1f };

/* What is known of one id. */
typedef struct Definition {
    const char *name;
    uint32_t type;
    uint32_t value; /* of a constant; the storage class of a pointer type; a label's record */
    bool has_value, is_kernel;
} Definition;

typedef struct Reader {
    Unit *unit;
    const Dialect *dialect;
    GHashTable *ids, *mnemonics;
    GStringChunk *names;
    uint32_t offset;   /* of the instruction, in bytes */
    uint32_t function; /* the id of the one that is open, or 0 */
    uint32_t first;    /* its first record */
} Reader;

bool is_spirv(Text bytes) {
    return text_starts_with(bytes, "\x03\x02\x23\x07");
}

static Definition *definition(const Reader *reader, uint32_t id) {
    Definition *found = g_hash_table_lookup(reader->ids, GUINT_TO_POINTER(id));
    if (!found)
        g_hash_table_insert(reader->ids, GUINT_TO_POINTER(id), found = g_new0(Definition, 1));
    return found;
}

static void define(const Reader *reader, uint32_t id, uint32_t value) {
    definition(reader, id)->value = value;
    definition(reader, id)->has_value = true;
}

/* Gives `otherwise` for a number that the tables lack. */
static int meaning(const Reader *reader, Qualified field, uint32_t number, int otherwise) {
    for (const Qualifier *next = reader->dialect->qualifiers; next->word; next++)
        if (next->field == field && next->number == number)
            return next->value;
    return otherwise;
}

static uint8_t fenced_by(const Reader *reader, uint32_t semantics) {
    uint8_t memories = 0;
    for (const Qualifier *next = reader->dialect->qualifiers; next->word; next++)
        memories |= next->field == QUALIFIES_FENCES && semantics & next->number ? next->value : 0;
    return memories;
}

static void add_record(const Reader *reader, Instruction record) {
    record.offset = reader->offset;
    g_array_append_val(reader->unit->records, record);
}

/* Of two scopes the first says who meets, and of two semantics the second is for a failure. */
static Instruction qualify(const Reader *reader, const Opname *mnemonic,
                           const spv_parsed_instruction_t *parsed) {
    Instruction record = {.opcode = parsed->opcode};
    int space = -1, scope = 0, ordering = ORDERING_NONE;
    bool is_undefined = false;
    for (unsigned i = 0; i < parsed->num_operands; i++) {
        spv_operand_type_t type = parsed->operands[i].type;
        bool is_scope = type == SPV_OPERAND_TYPE_SCOPE_ID;
        const Definition *operand = definition(reader, parsed->words[parsed->operands[i].offset]);
        if (type == SPV_OPERAND_TYPE_ID && space < 0)
            space = meaning(reader, QUALIFIES_SPACE, definition(reader, operand->type)->value,
                            generic_space);
        if (!is_scope && type != SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID)
            continue;
        if (!operand->has_value)
            return record;
        int value = is_scope
                        ? meaning(reader, QUALIFIES_SCOPE, operand->value, -1)
                        : meaning(reader, QUALIFIES_ORDERING, operand->value & ORDERING_BITS, -1);
        is_undefined |= value < 0;
        if (is_scope) {
            record.stated.meets = scope;
            scope = MAX(value, 0);
        } else if (ordering) {
            record.stated.failure = MAX(value, 0);
        } else {
            ordering = MAX(value, ORDERING_MONOTONIC);
            record.stated.fenced = fenced_by(reader, operand->value);
        }
    }
    record.class_id = class_of_kind(mnemonic->kind, MAX(space, 0));
    record.bits = STRENGTH(ordering, scope) | (is_undefined ? STRENGTH_UNDEFINED : 0);
    return record;
}

/* One branch for each label, with the label's id as its target until the function ends. */
static void add_branches(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    for (unsigned i = parsed->num_operands > 1; i < parsed->num_operands; i++)
        if (parsed->operands[i].type == SPV_OPERAND_TYPE_ID)
            add_record(reader, (Instruction){.opcode = parsed->opcode,
                                             .class_id = class_of_kind(KIND_BRANCH, 0),
                                             .target = parsed->words[parsed->operands[i].offset]});
    unit_record(reader->unit, reader->unit->records->len - 1)->class_id =
        class_of_kind(KIND_JUMP, 0);
}

static void read_code(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    const Opname *mnemonic =
        g_hash_table_lookup(reader->mnemonics, spvOpcodeString(parsed->opcode));
    Kind kind = mnemonic ? mnemonic->kind : KIND_OTHER;
    if (kind == KIND_JUMP)
        add_branches(reader, parsed);
    else if (mnemonic && kind <= KIND_BARRIER)
        add_record(reader, qualify(reader, mnemonic, parsed));
    else
        add_record(reader, (Instruction){.opcode = parsed->opcode,
                                         .class_id = class_of_kind(kind, 0),
                                         .target = NO_INSTRUCTION});
}

static void end_function(Reader *reader) {
    Unit *unit = reader->unit;
    const Definition *own = definition(reader, reader->function);
    UnitFunction function = {NULL, reader->first, unit->records->len - reader->first,
                             own->is_kernel};
    for (uint32_t i = 0; i < function.count; i++) {
        Instruction *record = unit_record(unit, function.first + i);
        Effect effect = class_of(unit->processor->isa, record)->effect;
        if (effect != EFFECT_JUMP && effect != EFFECT_BRANCH)
            continue;
        const Definition *label = definition(reader, record->target);
        uint32_t target = label->value - function.first;
        record->target = label->has_value && target < function.count ? target : NO_INSTRUCTION;
    }
    if (function.count) {
        function.name = own->name ? g_strdup(own->name) : g_strdup_printf("%%%u", reader->function);
        g_array_append_val(unit->functions, function);
    }
    reader->function = 0;
}

static void choose_target(Reader *reader, uint32_t addressing, uint32_t model) {
    for (unsigned i = 0; i < virtual_processors_count && model == SpvMemoryModelOpenCL; i++)
        if (addressing && virtual_processors[i].addressing == addressing)
            reader->unit->processor = &virtual_processors[i];
    reader->dialect = dialect_of(reader->unit->processor);
    for (const Opname *next = reader->dialect ? reader->dialect->mnemonics : NULL;
         next && next->word; next++)
        g_hash_table_insert(reader->mnemonics, (gpointer)(next->word + strlen("Op")),
                            (gpointer)next);
}

static void name_id(const Reader *reader, uint32_t id, const uint32_t *name) {
    definition(reader, id)->name = g_string_chunk_insert(reader->names, (const char *)name);
}

static void read_declaration(Reader *reader, const spv_parsed_instruction_t *parsed) {
    const uint32_t *words = parsed->words;
    if (parsed->opcode == SpvOpMemoryModel && !reader->dialect) {
        choose_target(reader, words[1], words[2]);
    } else if (parsed->opcode == SpvOpEntryPoint) {
        definition(reader, words[2])->is_kernel = true;
        name_id(reader, words[2], words + 3);
    } else if (parsed->opcode == SpvOpName) {
        name_id(reader, words[1], words + 2);
    } else if (parsed->opcode == SpvOpDecorate && words[2] == SpvDecorationLinkageAttributes) {
        name_id(reader, words[1], words + 3);
    } else if (parsed->opcode == SpvOpTypePointer) {
        define(reader, words[1], words[2]);
    } else if (parsed->opcode == SpvOpConstant || parsed->opcode == SpvOpConstantNull) {
        define(reader, words[2], parsed->opcode == SpvOpConstant ? words[3] : 0);
    } else if (parsed->opcode == SpvOpFunction && reader->dialect) {
        reader->function = parsed->result_id;
        reader->first = reader->unit->records->len;
    }
}

static spv_result_t visit(void *context, const spv_parsed_instruction_t *parsed) {
    Reader *reader = context;
    if (parsed->type_id)
        definition(reader, parsed->result_id)->type = parsed->type_id;
    if (!reader->function)
        read_declaration(reader, parsed);
    else if (parsed->opcode == SpvOpFunctionEnd)
        end_function(reader);
    else if (parsed->opcode == SpvOpLabel)
        define(reader, parsed->result_id, reader->unit->records->len);
    else if (parsed->opcode != SpvOpFunctionParameter)
        read_code(reader, parsed);
    if (reader->function && reader->unit->records->len - reader->first > MOST_INSTRUCTIONS)
        return SPV_REQUESTED_TERMINATION;
    reader->offset += parsed->num_words * sizeof(uint32_t);
    return SPV_SUCCESS;
}

static void append_word(const Code *code, Qualified field, unsigned value, GString *text) {
    const Qualifier *qualifier = dialect_qualifier(code->isa->dialect, field, value);
    g_string_append_printf(text, " %s", qualifier ? qualifier->word : "?");
}

/* With the values of its constants, which a disassembly would show only as ids. */
static void append_text(const Code *code, uint32_t index, GString *text) {
    const Instruction *record = &code->instructions[index];
    g_string_append_printf(text, "Op%s", spvOpcodeString(record->opcode));
    if (!record->bits || record->bits & STRENGTH_UNDEFINED) {
        g_string_append(text, record->bits        ? " (undefined operand)"
                              : !record->class_id ? " (its scope or semantics is not a constant)"
                                                  : "");
        return;
    }
    if (class_at(code, index)->effect == EFFECT_BARRIER)
        append_word(code, QUALIFIES_SCOPE, record->stated.meets, text);
    append_word(code, QUALIFIES_SCOPE, strength_scope(record->bits), text);
    append_word(code, QUALIFIES_ORDERING, strength_ordering(record->bits), text);
    const char *separator = " ";
    for (const Qualifier *next = code->isa->dialect->qualifiers; next->word; next++)
        if (next->field == QUALIFIES_FENCES && record->stated.fenced & next->value) {
            g_string_append(g_string_append(text, separator), next->word);
            separator = "+";
        }
    if (record->stated.failure)
        append_word(code, QUALIFIES_ORDERING, record->stated.failure, text);
}

void spirv_read(Unit *unit) {
    static const CodeReader code_reader = {.read_operands = unit_read_operands,
                                           .append_text = append_text};
    enum { HEADER_BYTES = 20, NAME_BYTES = 4096 };
    g_autoptr(GHashTable) ids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) mnemonics = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) names = g_string_chunk_new(NAME_BYTES);
    size_t size = text_length(unit->bytes);
    g_autofree uint32_t *aligned = g_memdup2(unit->bytes.at, size);
    Reader reader = {unit, NULL, ids, mnemonics, names, HEADER_BYTES, 0, 0};
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic problem = NULL;
    unit->reader = &code_reader;
    spv_result_t result =
        spvBinaryParse(context, &reader, aligned, size / sizeof *aligned, NULL, visit, &problem);
    if (result == SPV_REQUESTED_TERMINATION)
        unit->refusal =
            g_strdup_printf(": offset 0x%x: the function " PAST_INSTRUCTIONS, reader.offset);
    else if (result)
        unit->refusal = g_strdup_printf(": offset 0x%x: %.200s", reader.offset,
                                        problem ? problem->error : "it is not valid SPIR-V");
    else if (reader.function || size % sizeof *aligned)
        unit->refusal = g_strdup_printf(": offset 0x%x: the module is cut off", reader.offset);
    else if (!unit->processor)
        unit->refusal = g_strdup(": this SPIR-V does not have OpenCL's memory model");
    spvDiagnosticDestroy(problem);
    spvContextDestroy(context);
}
