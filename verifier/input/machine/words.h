/* The bits of one instruction. Private to this folder. */
#ifndef FENCELINE_MACHINE_WORDS_H
#define FENCELINE_MACHINE_WORDS_H

#include "base/bits.h"
#include "input/machine/machine.h"

typedef struct Words {
    uint32_t at[MOST_WORDS + 1]; /* a power of two is quicker to copy */
} Words;

/* Whatever lies past the end of the code reads as zero. */
static inline void load_words(const Code *code, size_t offset, Words *words) {
    if (G_LIKELY(code->size - offset >= sizeof *words)) {
        memcpy(words, code->bytes + offset, sizeof *words);
    } else {
        memset(words, 0, sizeof *words);
        memcpy(words, code->bytes + offset, code->size - offset);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words->at); i++)
        words->at[i] = GUINT32_FROM_LE(words->at[i]);
}

static inline uint32_t word_at(const uint8_t *bytes) {
    return number_at(bytes, sizeof(uint32_t));
}

/* The first two words. */
static inline uint64_t head_at(const uint8_t *bytes) {
    return number_at(bytes, sizeof(uint64_t));
}

static inline uint32_t piece_value(const BitPiece *piece, const Words *words) {
    uint32_t word = words->at[piece->word];
    return (word << (piece->rotation & 31) | word >> (-piece->rotation & 31)) & piece->mask;
}

static inline uint32_t field_value(unsigned field_index, const Words *words) {
    const BitField *field = &encoding_fields[field_index];
    return (piece_value(&field->pieces[0], words) | piece_value(&field->pieces[1], words)) ^
           field->flip;
}

static inline int32_t field_number(unsigned field_index, const Words *words) {
    uint32_t sign = encoding_fields[field_index].sign;
    return (int32_t)((field_value(field_index, words) ^ sign) - sign);
}

static inline uint32_t literal_value(const Opcode *opcode, const Words *words) {
    return words->at[opcode->bytes / WORD_BYTES];
}

/* How many registers an operand has; 0 when it is switched off. */
static inline unsigned operand_size(const OperandSpec *spec, bool wave64, const Words *words) {
    if (G_LIKELY(!spec->sizing))
        return spec->counts[wave64];
    const Sizing *sizing = &encoding_sizings[spec->sizing];
    unsigned index = 0;
    for (unsigned i = 0; i < MOST_SELECTORS && sizing->widths[i]; i++)
        index = index << sizing->widths[i] | field_value(sizing->selectors[i], words);
    return encoding_counts[sizing->counts + index];
}

/* The operand code. If it names half a vector register, `half` gets the flag for that half. */
static inline unsigned operand_code(const OperandSpec *spec, const Words *words, unsigned *half) {
    unsigned code = field_value(spec->field, words);
    *half = 0;
    if (G_LIKELY(!(spec->traits & TRAIT_HALF)) || !(code & CODE_VECTOR))
        return code;
    bool high = spec->high ? field_value(spec->high, words) : code & CODE_HIGH_HALF;
    *half = high ? OPERAND_HIGH_HALF : OPERAND_LOW_HALF;
    return spec->high ? code : code & ~CODE_HIGH_HALF;
}

/* The offset that a branch's immediate leads to. */
static inline int64_t branch_destination(const Instruction *instruction, const Words *words) {
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    return (int64_t)instruction->offset + opcode->bytes +
           (int64_t)field_number(opcode->detail, words) * WORD_BYTES;
}

/* operands.c and print.c: the CodeReader. ALU instructions are printed without their modifiers. */
bool machine_operands(const Code *code, uint32_t index, Operands *operands);
uint32_t machine_skip_clear(const Code *code, uint32_t first, uint32_t end,
                            const RegisterFilter *filter, bool *is_clear);
void machine_results(const Code *code, uint32_t index, Operands *operands);
bool machine_may_write(const Code *code, uint32_t index, const RegisterSet *set);
bool machine_may_have_source(const Code *code, unsigned operand_code);
void machine_print(const Code *code, uint32_t index, GString *text);

/* decode.c: the instruction that begins at `offset`, or NO_INSTRUCTION. */
uint32_t decoder_index_at(const Decoder *decoder, int64_t offset);

#endif
