/* The SPIR-V reader, on SPIRV-Tools' parser. Scopes and orderings are the ids of constants. */
#include "input/code_limits.h"
#include "input/virtual/spirv_reader.h"
#include "input/virtual/unit.h"

enum { ORDERING_BITS = 0x1f, OTHER_STORAGE_BITS = SpvMemorySemanticsImageMemoryMask };

bool is_spirv(Text bytes) {
    return text_starts_with(bytes, "\x03\x02\x23\x07");
}

static void define(const Reader *reader, uint32_t id, uint32_t value) {
    definition(reader, id)->value = value;
    definition(reader, id)->has_value = true;
}

static uint8_t fenced_by(const Reader *reader, uint32_t semantics) {
    uint8_t memories = semantics & OTHER_STORAGE_BITS ? FENCED_OTHER : 0;
    for (const Qualifier *next = reader->dialect->qualifiers; next->word; next++)
        memories |= next->field == QUALIFIES_FENCES && semantics & next->number ? next->value : 0;
    return memories;
}

static void add_record(const Reader *reader, const spv_parsed_instruction_t *parsed,
                       Instruction record, unsigned label_operand) {
    spirv_keep_terms(reader, parsed, &record, label_operand);
    record.offset = reader->offset;
    g_array_append_val(reader->unit->records, record);
}

/* The id in the nth operand of a type, or 0. */
static uint32_t operand_of(const spv_parsed_instruction_t *parsed, spv_operand_type_t type,
                           unsigned nth) {
    for (unsigned i = 0; i < parsed->num_operands; i++)
        if (parsed->operands[i].type == type && !nth--)
            return parsed->words[parsed->operands[i].offset];
    return 0;
}

/* Adds an operand's word to the phrase, and gives its value. */
static unsigned take_word(const Reader *reader, Phrase *phrase, Qualified field,
                          const Qualifier *qualifier) {
    const Word *word = reader->dialect->words;
    while (qualifier && word->text &&
           (word->field != field || !g_str_equal(word->text, qualifier->word)))
        word++;
    if (qualifier && word->text)
        phrase_add(phrase, word);
    else
        phrase->flaw = FLAW_UNDEFINED;
    return qualifier ? qualifier->value : 0;
}

/* A scope is of memory where semantics follow it, and else says who meets. Of two semantics the
 * second is for a failure. False when one of them is not a constant. */
static bool read_strength(const Reader *reader, const spv_parsed_instruction_t *parsed,
                          Phrase *phrase, Instruction *record) {
    unsigned scope = 0, ordering = ORDERING_NONE;
    for (unsigned i = 0; i < parsed->num_operands; i++) {
        const spv_parsed_operand_t *at = &parsed->operands[i];
        bool is_scope = at->type == SPV_OPERAND_TYPE_SCOPE_ID;
        if (!is_scope && at->type != SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID)
            continue;
        const Definition *operand = definition(reader, parsed->words[at->offset]);
        if (!operand->has_value)
            return false;
        const Qualifier *named =
            is_scope ? numbered(reader, QUALIFIES_SCOPE, operand->value)
                     : numbered(reader, QUALIFIES_ORDERING, operand->value & ORDERING_BITS);
        if (is_scope && i + 1 < parsed->num_operands &&
            at[1].type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID) {
            scope = take_word(reader, phrase, QUALIFIES_SCOPE, named);
        } else if (is_scope) {
            record->qualifiers.meets = take_word(reader, phrase, QUALIFIES_MEETS, named);
        } else if (ordering) {
            record->qualifiers.failure = take_word(reader, phrase, QUALIFIES_FAILURE, named);
        } else {
            ordering = take_word(reader, phrase, QUALIFIES_ORDERING, named);
            ordering = MAX(ordering, ORDERING_MONOTONIC);
            record->qualifiers.fenced = fenced_by(reader, operand->value);
        }
    }
    record->bits = STRENGTH(ordering, scope);
    return true;
}

static Instruction qualify(Reader *reader, const Opname *mnemonic,
                           const spv_parsed_instruction_t *parsed) {
    Instruction record = {.opcode = parsed->opcode};
    Phrase phrase = {reader->unit->processor, 0, mnemonic, 0, FLAW_NONE};
    if (!read_strength(reader, parsed, &phrase, &record))
        return (Instruction){.opcode = parsed->opcode};
    unsigned space = SPACE_GENERIC;
    if (mnemonic->kind < KIND_FENCE) {
        uint32_t pointer = operand_of(parsed, SPV_OPERAND_TYPE_ID, 0);
        const Qualifier *storage_class = storage_class_of(reader, definition(reader, pointer));
        if (storage_class)
            space = take_word(reader, &phrase, QUALIFIES_SPACE, storage_class);
        spirv_note_object(reader, pointer, &record);
    }
    record.class_id = class_of_kind(mnemonic->kind, space);
    phrase_mark(&phrase, &record);
    return record;
}

/* NULL when the tables have no row for it. */
static const Opname *mnemonic_of(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    const char *name = spvOpcodeString(parsed->opcode);
    const Opname *found = g_hash_table_lookup(reader->mnemonics, name);
    if (found || !operand_of(parsed, SPV_OPERAND_TYPE_SCOPE_ID, 0))
        return found;
    for (const Opname *next = reader->dialect->mnemonics; next->word; next++)
        if (strchr(next->word, '*') && g_pattern_match_simple(next->word + strlen("Op"), name))
            return next;
    return NULL;
}

/* One branch for each label, with the label's id as its target until the function ends. The
 * default of a switch is its first label, and is taken last. */
static void add_branches(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    unsigned first = parsed->num_operands > 1, count = parsed->num_operands - first;
    for (unsigned k = 0; k < count; k++) {
        unsigned i = first + (k + (parsed->opcode == SpvOpSwitch)) % count;
        if (parsed->operands[i].type == SPV_OPERAND_TYPE_ID)
            add_record(reader, parsed,
                       (Instruction){.opcode = parsed->opcode,
                                     .class_id = class_of_kind(KIND_BRANCH, 0),
                                     .target = parsed->words[parsed->operands[i].offset]},
                       i);
    }
    unit_record(reader->unit, reader->unit->records->len - 1)->class_id =
        class_of_kind(KIND_JUMP, 0);
}

static void read_code(Reader *reader, const spv_parsed_instruction_t *parsed) {
    const Opname *mnemonic = mnemonic_of(reader, parsed);
    Kind kind = mnemonic ? mnemonic->kind : KIND_OTHER;
    if (kind == KIND_JUMP)
        add_branches(reader, parsed);
    else if (mnemonic && (kind <= KIND_BARRIER || kind == KIND_OTHER))
        add_record(reader, parsed, qualify(reader, mnemonic, parsed), 0);
    else
        add_record(reader, parsed,
                   (Instruction){.opcode = parsed->opcode,
                                 .class_id = class_of_kind(kind, 0),
                                 .target = NO_INSTRUCTION},
                   0);
}

static void end_function(Reader *reader) {
    Unit *unit = reader->unit;
    const Definition *own = definition(reader, reader->function);
    UnitFunction function = {NULL, reader->first, unit->records->len - reader->first,
                             .is_kernel = own->is_kernel};
    for (uint32_t i = 0; i < function.count; i++) {
        Instruction *record = unit_record(unit, function.first + i);
        Effect effect = class_of(unit->processor->isa, record)->effect;
        if (effect != EFFECT_JUMP && effect != EFFECT_BRANCH)
            continue;
        const Definition *label = definition(reader, record->target);
        uint32_t target = label->value - function.first;
        record->target = label->has_value && target < function.count ? target : NO_INSTRUCTION;
    }
    spirv_settle_objects(reader);
    if (function.count) {
        function.name = own->name ? g_strdup(own->name) : g_strdup_printf("%%%u", reader->function);
        function.terms = g_array_copy(reader->terms);
        function.kept = g_array_copy(reader->kept);
        g_array_append_val(unit->functions, function);
    }
    reader->function = reader->argument_count = 0;
    g_array_set_size(reader->terms, 0);
    g_array_set_size(reader->kept, 0);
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
    spirv_note_declaration(reader, parsed);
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
    } else if (parsed->opcode == SpvOpSpecConstantOp && parsed->num_words > 4) {
        const Definition *source = definition(reader, words[4]);
        definition(reader, words[2])->base = source->base ? source->base : words[4];
    } else if (parsed->opcode == SpvOpConstant || parsed->opcode == SpvOpConstantNull) {
        define(reader, words[2], parsed->opcode == SpvOpConstant ? words[3] : 0);
    } else if (parsed->opcode == SpvOpFunction && reader->dialect) {
        reader->function = parsed->result_id;
        reader->first = reader->unit->records->len;
    }
}

static void note_argument(Reader *reader, uint32_t id) {
    definition(reader, id)->is_argument = true;
    definition(reader, id)->value = reader->argument_count++;
}

static spv_result_t visit(void *context, const spv_parsed_instruction_t *parsed) {
    Reader *reader = context;
    if (parsed->type_id)
        definition(reader, parsed->result_id)->type = parsed->type_id;
    if (reader->function && parsed->result_id)
        spirv_follow_value(reader, parsed);
    if (!reader->function)
        read_declaration(reader, parsed);
    else if (parsed->opcode == SpvOpFunctionEnd)
        end_function(reader);
    else if (parsed->opcode == SpvOpLabel)
        define(reader, parsed->result_id, reader->unit->records->len);
    else if (parsed->opcode == SpvOpFunctionParameter)
        note_argument(reader, parsed->result_id);
    else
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
    bool is_undefined = record->bits & STRENGTH_FLAWED && record->qualifiers.flaw == FLAW_UNDEFINED;
    if (!strength_ordering(record->bits) || is_undefined) {
        g_string_append(text, is_undefined        ? " (undefined operand)"
                              : !record->class_id ? " (its scope or semantics is not a constant)"
                                                  : "");
        return;
    }
    if (class_at(code, index)->effect == EFFECT_BARRIER)
        append_word(code, QUALIFIES_SCOPE, record->qualifiers.meets, text);
    append_word(code, QUALIFIES_SCOPE, strength_scope(record->bits), text);
    append_word(code, QUALIFIES_ORDERING, strength_ordering(record->bits), text);
    const char *separator = " ";
    for (const Qualifier *next = code->isa->dialect->qualifiers; next->word; next++)
        if (next->field == QUALIFIES_FENCES && record->qualifiers.fenced & next->value) {
            g_string_append(g_string_append(text, separator), next->word);
            separator = "+";
        }
    if (record->qualifiers.failure)
        append_word(code, QUALIFIES_ORDERING, record->qualifiers.failure, text);
}

void spirv_read(Unit *unit) {
    static const CodeReader code_reader = {.read_operands = unit_read_operands,
                                           .append_text = append_text,
                                           .read_terms = spirv_read_terms};
    enum { HEADER_BYTES = 20, NAME_BYTES = 4096 };
    g_autoptr(GHashTable) ids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) mnemonics = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) names = g_string_chunk_new(NAME_BYTES);
    size_t size = text_length(unit->bytes);
    g_autofree uint32_t *aligned = g_memdup2(unit->bytes.at, size);
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(KeptTerms));
    Reader reader = {.unit = unit,
                     .ids = ids,
                     .mnemonics = mnemonics,
                     .names = names,
                     .offset = HEADER_BYTES,
                     .terms = terms,
                     .kept = kept};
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
