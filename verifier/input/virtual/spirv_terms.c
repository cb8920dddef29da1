/* The operands of SPIR-V as terms, kept while the parser has their types at hand. */
#include "input/virtual/spirv_reader.h"

enum { FOLLOWED_BITS = 32, LONGEST_SPELLING = 64 };

void spirv_note_declaration(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    bool is_integer = parsed->opcode == SpvOpTypeInt;
    if (parsed->opcode == SpvOpVariable || parsed->opcode == SpvOpSpecConstantOp)
        definition(reader, parsed->result_id)->is_global = true;
    if (is_integer || parsed->opcode == SpvOpTypeFloat) {
        definition(reader, parsed->result_id)->bytes = parsed->words[2] / CHAR_BIT;
        definition(reader, parsed->result_id)->is_followed =
            is_integer && parsed->words[2] == FOLLOWED_BITS;
    } else if (parsed->opcode == SpvOpTypePointer) {
        const Definition *pointee = definition(reader, parsed->words[3]);
        definition(reader, parsed->result_id)->bytes = pointee->has_value ? 0 : pointee->bytes;
    }
    if (parsed->opcode == SpvOpTypePointer || parsed->opcode == SpvOpTypeBool)
        definition(reader, parsed->result_id)->is_followed = true;
}

static const Definition *type_of(const Reader *reader, uint32_t id) {
    return definition(reader, definition(reader, id)->type);
}

static bool is_constant(const Reader *reader, uint32_t id) {
    return definition(reader, id)->has_value && definition(reader, id)->type;
}

/* A variable goes by its name, and a constant expression by that of the variable in it. */
static void add_term(const Reader *reader, uint32_t id, TermUse use) {
    const Definition *own = definition(reader, id);
    const Definition *base = own->base ? definition(reader, own->base) : own;
    Term term = {TERM_NAME, use, .number = id};
    if (own->is_argument)
        term = (Term){TERM_ARGUMENT, use, .number = argument_place(own->value)};
    else if (is_constant(reader, id))
        term = (Term){TERM_CONSTANT, use, .number = own->value};
    else if (own->is_global && base->name)
        term = (Term){own->base ? TERM_WITHIN : TERM_NAME, use,
                      .number = name_number(base->name, strlen(base->name))};
    g_array_append_val(reader->terms, term);
}

static void add_constant(const Reader *reader, uint32_t number) {
    g_array_append_vals(reader->terms, &(Term){TERM_CONSTANT, TERM_INPUT, .number = number}, 1);
}

static unsigned arithmetic_of(const Reader *reader, SpvOp opcode) {
    char spelling[LONGEST_SPELLING] = "Op";
    g_strlcat(spelling, spvOpcodeString(opcode), sizeof spelling);
    return dialect_arithmetic(reader->dialect, spelling, strlen(spelling));
}

static unsigned add_guard(const Reader *reader, const spv_parsed_instruction_t *parsed,
                          unsigned label_operand) {
    if (parsed->opcode == SpvOpBranchConditional)
        add_term(reader, parsed->words[1], TERM_GUARD);
    if (parsed->opcode != SpvOpSwitch || !type_of(reader, parsed->words[1])->is_followed)
        return 0;
    add_term(reader, parsed->words[1], TERM_INPUT);
    add_constant(reader, parsed->words[parsed->operands[label_operand - 1].offset]);
    return arithmetic_of(reader, SpvOpIEqual);
}

/* A constant step over scalars is a sum. */
static bool add_step(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    const uint32_t *words = parsed->words; /* the type, the result, the base and the index */
    if ((parsed->opcode != SpvOpPtrAccessChain && parsed->opcode != SpvOpInBoundsPtrAccessChain) ||
        parsed->num_words != 5 || !is_constant(reader, words[4]) ||
        type_of(reader, words[4])->bytes < sizeof *words || !type_of(reader, words[3])->bytes)
        return false;
    add_term(reader, words[3], TERM_INPUT);
    add_constant(reader, definition(reader, words[4])->value * type_of(reader, words[3])->bytes);
    return true;
}

static unsigned add_operands(const Reader *reader, const spv_parsed_instruction_t *parsed,
                             const Instruction *record) {
    TermUse use =
        is_access(class_of(reader->unit->processor->isa, record)) ? TERM_ADDRESS : TERM_INPUT;
    bool is_followed = definition(reader, parsed->type_id)->is_followed;
    if (parsed->result_id)
        add_term(reader, parsed->result_id, TERM_RESULT);
    if (add_step(reader, parsed))
        return arithmetic_of(reader, SpvOpIAdd);
    for (const spv_parsed_operand_t *at = parsed->operands;
         at < parsed->operands + parsed->num_operands; at++)
        if (at->type == SPV_OPERAND_TYPE_ID) {
            add_term(reader, parsed->words[at->offset], use);
            is_followed &= type_of(reader, parsed->words[at->offset])->is_followed;
            use = TERM_INPUT;
        }
    return is_followed ? arithmetic_of(reader, parsed->opcode) : 0;
}

void spirv_keep_terms(const Reader *reader, const spv_parsed_instruction_t *parsed,
                      const Instruction *record, unsigned label_operand) {
    unsigned arithmetic = label_operand ? add_guard(reader, parsed, label_operand)
                                        : add_operands(reader, parsed, record);
    g_array_append_vals(reader->kept, &(KeptTerms){reader->terms->len, arithmetic}, 1);
}

unsigned spirv_read_terms(const Code *code, uint32_t index, GArray *terms) {
    const KeptTerms *kept = &g_array_index(code->unit_function->kept, KeptTerms, index);
    for (uint32_t i = index ? kept[-1].end : 0; i < kept->end; i++)
        g_array_append_val(terms, g_array_index(code->unit_function->terms, Term, i));
    return kept->arithmetic;
}
