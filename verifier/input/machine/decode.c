/* The hot path. One pass finds lengths and opcodes, and a second finishes the few records that have
 * bits, counts or a target, so that the first has almost no branch to mispredict. */
#include "input/machine/words.h"

G_STATIC_ASSERT(NO_INSTRUCTION == NO_WAIT * 0x01010101U); /* one filling serves for both */

enum { WAVE32_BIT = 458 }; /* ENABLE_WAVEFRONT_SIZE32 in a kernel descriptor */

G_STATIC_ASSERT(offsetof(Instruction, class_id) - offsetof(Instruction, opcode) ==
                offsetof(Slot, class_id));
G_STATIC_ASSERT(offsetof(Instruction, bits) - offsetof(Instruction, opcode) ==
                offsetof(Slot, finish));

void decoder_clear(Decoder *decoder) {
    g_free(decoder->instructions);
    g_free(decoder->indexes);
    g_free(decoder->unfinished);
    if (decoder->transfers)
        g_array_unref(decoder->transfers);
    *decoder = (Decoder){0};
}

static void prepare(Decoder *decoder, size_t size) {
    size_t words = size / WORD_BYTES + 1;
    if (words > decoder->capacity) {
        size_t capacity = MAX(words, decoder->capacity * 2);
        decoder_clear(decoder);
        decoder->capacity = capacity;
        decoder->instructions = g_new(Instruction, capacity);
        decoder->indexes = g_new0(uint32_t, capacity);
        decoder->unfinished = g_new(uint32_t, capacity);
        decoder->transfers = g_array_new(FALSE, FALSE, sizeof(Transfer));
    }
    g_array_set_size(decoder->transfers, 0);
    decoder->size = size;
    decoder->count = 0;
    decoder->fault = NO_INSTRUCTION;
}

static bool matches(const BitPattern *pattern, const Words *words) {
    uint32_t difference = 0;
    for (unsigned i = 0; i < PATTERN_WORDS; i++)
        difference |= (words->at[i] & pattern->mask[i]) ^ pattern->value[i];
    return !difference;
}

static unsigned choose_opcode(unsigned opcode, const Words *words) {
    const Choice *choice = &encoding_choices[encoding_opcodes[opcode].choices];
    while (choice->pattern) {
        if (matches(&encoding_patterns[choice->pattern], words)) {
            opcode = choice->opcode;
            choice = &encoding_choices[encoding_opcodes[opcode].choices];
        } else {
            choice++;
        }
    }
    return opcode;
}

static unsigned length_of(const Encoding *encoding, const Opcode *opcode, const Words *words) {
    unsigned literal = opcode->literal_bytes;
    const OperandSpec *spec = &encoding_specs[opcode->operands];
    for (const OperandSpec *end = spec + opcode->operand_count; spec < end; spec++) {
        if (spec->kind != SPEC_SOURCE)
            continue;
        unsigned value = field_value(spec->field, words);
        if (value < CODE_VECTOR && encoding_codes[encoding->codes + value].kind == CODE_LITERAL)
            literal = MAX(literal, (unsigned)encoding_codes[encoding->codes + value].value);
    }
    return opcode->bytes + literal;
}

/* An unknown opcode is taken to be as long as its neighbours. */
static unsigned known_length(const Encoding *encoding, const Opcode *opcode, const Words *words) {
    return opcode->name ? length_of(encoding, opcode, words)
                        : encoding_lengths[encoding->leads + (words->at[0] >> LEAD_SHIFT)];
}

unsigned machine_length(const Code *code, uint32_t index) {
    const Instruction *instruction = &code->instructions[index];
    Words words;
    load_words(code, instruction->offset, &words);
    return known_length(code->processor->encoding, &encoding_opcodes[instruction->opcode], &words);
}

static inline const Slot *slot_of(const Lead *lead, uint32_t word) {
    return &encoding_slots[lead->slots + (word >> lead->shift & lead->mask)];
}

static inline void begin_record(Instruction *instruction, size_t offset, const Slot *slot) {
    instruction->offset = offset;
    memcpy((char *)instruction + offsetof(Instruction, opcode), slot, sizeof *slot);
    memset(instruction->counts, NO_WAIT, sizeof instruction->counts);
}

/* The slow way to begin a record. Returns the length. */
G_GNUC_NO_INLINE static unsigned look_closer(Decoder *decoder, const Code *code, size_t offset,
                                             Instruction *instruction) {
    Words words;
    load_words(code, offset, &words);
    const Encoding *encoding = code->processor->encoding;
    const Lead *lead = &encoding_leads[encoding->leads + (words.at[0] >> LEAD_SHIFT)];
    unsigned index = choose_opcode(slot_of(lead, words.at[0])->opcode, &words);
    const Opcode *opcode = &encoding_opcodes[index];
    if (!opcode->name)
        decoder->fault = MIN(decoder->fault, offset);
    begin_record(instruction, offset,
                 &(Slot){opcode->name ? index : 0, opcode->class_id, opcode->finish});
    return known_length(encoding, opcode, &words);
}

static inline bool may_be_longer(const SourceTest *test, uint64_t head) {
    uint64_t differs = (head ^ test->want) & test->care;
    return (differs - test->lows) & ~differs & test->highs;
}

/* Returns how many records are unfinished. The last record may reach past the end. */
G_GNUC_NO_INLINE static uint32_t find_instructions(Decoder *decoder, const Code *code,
                                                   size_t *end) {
    const Lead *leads = &encoding_leads[code->processor->encoding->leads];
    const uint8_t *lengths = &encoding_lengths[code->processor->encoding->leads],
                  *bytes = code->bytes;
    Instruction *instruction = decoder->instructions;
    uint32_t *indexes = decoder->indexes, *unfinished = decoder->unfinished, count = 0;
    size_t offset = 0, whole_heads = MAX(code->size, sizeof(uint64_t) - 1) - (sizeof(uint64_t) - 1);
    for (;; instruction++) {
        while (G_LIKELY(offset < whole_heads)) {
            uint64_t head;
            memcpy(&head, bytes + offset, sizeof head);
            head = GUINT64_FROM_LE(head);
            size_t top = (uint32_t)head >> LEAD_SHIFT;
            const Slot *slot = slot_of(&leads[top], head);
            unsigned finish = slot->finish, length = lengths[top];
            if (G_UNLIKELY(finish == FINISH_CHOOSE ||
                           may_be_longer(&encoding_source_tests[leads[top].source_test], head)))
                break;
            begin_record(instruction++, offset, slot);
            indexes[offset / WORD_BYTES] = *unfinished = count++;
            unfinished += finish != FINISH_NONE;
            offset += length;
        }
        if (offset >= code->size)
            break;
        indexes[offset / WORD_BYTES] = *unfinished = count++;
        offset += look_closer(decoder, code, offset, instruction);
        unfinished += instruction->bits != FINISH_NONE;
    }
    *end = offset;
    decoder->count = count;
    return unfinished - decoder->unfinished;
}

uint32_t decoder_index_at(const Decoder *decoder, int64_t offset) {
    if (offset < 0 || (size_t)offset >= decoder->size)
        return NO_INSTRUCTION;
    uint32_t index = decoder->indexes[offset / WORD_BYTES];
    bool begins_there = index < decoder->count && decoder->instructions[index].offset == offset;
    return begins_there ? index : NO_INSTRUCTION;
}

static void read_bits(const Isa *isa, const Words *words, Instruction *instruction) {
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    const BitPiece *pieces = encoding_modifier_layouts[opcode->detail].pieces;
    unsigned bits = 0;
#pragma GCC unroll 5
    for (unsigned i = 0; i < MOST_MODIFIER_PIECES; i++)
        bits |= piece_value(&pieces[i], words);
    instruction->bits = bits;
    instruction->class_id = class_with_bits(isa, instruction->class_id, bits);
}

/* A register adds to the count, and then nothing is known to be awaited. */
static void forget_counts_of_register(const Code *code, Instruction *wait) {
    Operands operands;
    machine_operands(code, wait - code->instructions, &operands);
    if (operands.list[0].count)
        memset(wait->counts, NO_WAIT, sizeof wait->counts);
}

static void finish_instructions(Decoder *decoder, const Code *code, uint32_t unfinished) {
    const Isa *isa = code->isa;
    uint32_t first_transfer = NO_INSTRUCTION;
    for (uint32_t i = 0; i < unfinished && decoder->unfinished[i] < decoder->count; i++) {
        Instruction *instruction = &decoder->instructions[decoder->unfinished[i]];
        unsigned finish = instruction->bits;
        Words words;
        load_words(code, instruction->offset, &words);
        instruction->bits = 0;
        if (finish == FINISH_BITS) {
            read_bits(isa, &words, instruction);
        } else if (finish == FINISH_BRANCH) {
            instruction->target =
                decoder_index_at(decoder, branch_destination(instruction, &words));
        } else if (finish == FINISH_WAIT || finish == FINISH_WAIT_WITH_REGISTER) {
            unsigned immediate = encoding_opcodes[instruction->opcode].detail;
            isa_unpack_wait(isa, field_value(immediate, &words), instruction);
            if (finish == FINISH_WAIT_WITH_REGISTER)
                forget_counts_of_register(code, instruction);
        } else {
            first_transfer = MIN(first_transfer, decoder->unfinished[i]);
        }
    }
    if (first_transfer != NO_INSTRUCTION)
        resolve_transfers(decoder, code, first_transfer);
}

bool machine_is_wave64(const Processor *processor, const uint8_t *descriptor) {
    bool asked_for = descriptor && !(descriptor[WAVE32_BIT / 8] >> WAVE32_BIT % 8 & 1);
    return encoding_uses_wave64(processor->encoding, asked_for);
}

DecodeResult machine_decode(Decoder *decoder, Code *code) {
    static const CodeReader reader = {machine_operands, machine_print};
    bool too_large = code->size > MOST_FUNCTION_BYTES;
    prepare(decoder, too_large ? 0 : code->size);
    code->isa = code->processor->isa;
    code->reader = &reader;
    code->instructions = decoder->instructions;
    code->count = 0;
    if (too_large)
        return DECODE_TOO_LARGE;
    size_t end;
    uint32_t unfinished = find_instructions(decoder, code, &end);
    DecodeResult result = decoder->fault == NO_INSTRUCTION ? DECODE_WHOLE : DECODE_UNKNOWN;
    if (end > code->size) {
        /* After an unknown instruction the lengths are guesses, so that is the fault to report. */
        uint32_t last = decoder->instructions[--decoder->count].offset;
        if (decoder->fault >= last) {
            decoder->fault = last;
            result = DECODE_TRUNCATED;
        }
    }
    code->count = decoder->count;
    finish_instructions(decoder, code, unfinished);
    return result;
}
