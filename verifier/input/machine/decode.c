/* The hot path. One pass finds lengths and opcodes, and a second finishes the few records that have
 * bits, counts or a target, so that the first has almost no branch to mispredict. */
#include "input/code_limits.h"
#include "input/machine/words.h"

#define GOLDEN_RATIO 0x9e3779b1U

enum {
    WAVE32_BIT = 458, /* ENABLE_WAVEFRONT_SIZE32 in a kernel descriptor */
    TOP_BYTE = WORD_BYTES - 1,
    LOOK_AHEAD = 4 * WORD_BYTES /* the longest instruction that a slot settles, and the next word */
};

void decoder_clear(Decoder *decoder) {
    g_free(decoder->instructions);
    g_free(decoder->indexes);
    g_free(decoder->unfinished);
    g_clear_pointer(&decoder->transfers, g_array_unref);
    g_clear_pointer(&decoder->pc_uses, g_array_unref);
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
        decoder->pc_uses = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    if (decoder->pc_uses->len) {
        g_array_set_size(decoder->transfers, 0);
        g_array_set_size(decoder->pc_uses, 0);
    }
    decoder->size = size;
    decoder->count = 0;
    decoder->fault = NO_INSTRUCTION;
}

static bool matches(const BitPattern *pattern, const Words *words) {
    for (unsigned i = 0; i < PATTERN_WORDS; i++)
        if ((words->at[i] & pattern->mask[i]) != pattern->value[i])
            return false;
    return true;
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

static inline Slot slot_of(const Lead *lead, uint32_t word) {
    return encoding_slots[lead->slots + (word >> lead->shift & lead->mask)];
}

typedef struct Identity {
    unsigned opcode; /* 0 if it is unknown */
    unsigned length;
} Identity;

/* A record with no name gives only a length. An instruction is unknown too if a source asks for
 * more words than its format may have, since those must never be read as the next instruction. */
G_ALWAYS_INLINE static inline Identity identify(const Encoding *encoding, const Words *words) {
    const Lead *lead = &encoding_leads[encoding->leads + (words->at[0] >> LEAD_SHIFT)];
    unsigned index = choose_opcode((uint16_t)slot_of(lead, words->at[0]), words);
    const Opcode *opcode = &encoding_opcodes[index];
    unsigned literal = opcode->literal_bytes;
    bool is_known = opcode->name;
    FOR_EACH_SPEC(spec, opcode) {
        if (spec->kind != SPEC_SOURCE)
            continue;
        unsigned value = field_value(spec->field, words);
        if (value >= CODE_VECTOR || encoding_codes[encoding->codes + value].kind != CODE_LITERAL)
            continue;
        const ScalarCode *code = &encoding_codes[encoding->codes + value];
        if (opcode->bytes > code->most || (literal && literal != (unsigned)code->value))
            is_known = false;
        else
            literal = code->value;
    }
    return (Identity){is_known ? index : 0, opcode->bytes + literal};
}

unsigned machine_length(const Code *code, uint32_t index) {
    Words words;
    load_words(code, code->instructions[index].offset, &words);
    return identify(code->processor->encoding, &words).length;
}

/* Until the second pass, `bits` holds the Finish. */
static inline void begin_record(Instruction *instruction, size_t offset, Slot slot) {
    G_STATIC_ASSERT(NO_INSTRUCTION == NO_WAIT * 0x01010101U); /* one filling serves for both */
    instruction->offset = offset;
#if G_BYTE_ORDER == G_LITTLE_ENDIAN
    G_STATIC_ASSERT(offsetof(Instruction, bits) - offsetof(Instruction, opcode) == SLOT_FINISH / 8);
    memcpy((char *)instruction + offsetof(Instruction, opcode), &slot, sizeof slot);
#else
    instruction->opcode = slot;
    instruction->class_id = slot >> SLOT_CLASS;
    instruction->bits = slot >> SLOT_FINISH;
#endif
    memset(instruction->counts, NO_WAIT, sizeof instruction->counts);
}

/* The slow way to begin a record. Returns the length. */
G_GNUC_NO_INLINE static unsigned look_closer(Decoder *decoder, const Code *code, size_t offset,
                                             Instruction *instruction) {
    Words words;
    load_words(code, offset, &words);
    Identity found = identify(code->processor->encoding, &words);
    const Opcode *opcode = &encoding_opcodes[found.opcode];
    if (!found.opcode)
        decoder->fault = MIN(decoder->fault, offset);
    Slot slot = found.opcode | opcode->class_id << SLOT_CLASS | opcode->finish << SLOT_FINISH;
    begin_record(instruction, offset, found.opcode ? slot : FINISH_LIST << SLOT_FINISH);
    return found.length;
}

static inline bool may_be_longer(const SourceTest *test, uint64_t head) {
    uint64_t differs = (head ^ test->want) & test->care;
    return (differs - test->lows) & ~differs & test->highs;
}

/* Where the first pass has got to. */
typedef struct Cursor {
    size_t offset;
    uint32_t count;
    uint32_t *unfinished;
} Cursor;

/* Takes instructions for as long as their slots settle them. Waiting for each length to load would
 * set the pace, so those of the two words where the next instruction may begin are loaded first. */
G_GNUC_NO_INLINE static void take_plain(const Decoder *decoder, const Code *code, const Lead *leads,
                                        const uint8_t *lengths, Cursor *cursor) {
    const uint8_t *bytes = code->bytes;
    char *indexes = (char *)decoder->indexes;
    size_t offset = cursor->offset, last = code->size - LOOK_AHEAD;
    size_t length = lengths[bytes[offset + TOP_BYTE]];
    uint32_t count = cursor->count, *unfinished = cursor->unfinished;
    for (Instruction *instruction = &decoder->instructions[count]; offset <= last; instruction++) {
        uint64_t head = head_at(bytes + offset);
        const Lead *lead = &leads[(uint32_t)head >> LEAD_SHIFT];
        Slot slot = slot_of(lead, head);
        if (G_UNLIKELY(slot >= FINISH_CHOOSE << SLOT_FINISH || may_be_longer(&lead->test, head)))
            break;
        size_t after_one = lengths[bytes[offset + TOP_BYTE + WORD_BYTES]];
        size_t after_two = lengths[bytes[offset + TOP_BYTE + sizeof head]];
        begin_record(instruction, offset, slot);
        memcpy(indexes + offset, &count, sizeof count);
        *unfinished = count++;
        unfinished += slot >= 1 << SLOT_FINISH;
        offset += length;
        if (G_UNLIKELY(length > sizeof head))
            length = lengths[bytes[offset + TOP_BYTE]];
        else
            length = after_two ^ ((after_one ^ after_two) & (length - sizeof head) >> 8);
    }
    *cursor = (Cursor){offset, count, unfinished};
}

/* The last record may reach past the end. */
G_GNUC_NO_INLINE static Cursor find_instructions(Decoder *decoder, const Code *code) {
    const Encoding *encoding = code->processor->encoding;
    Cursor cursor = {.unfinished = decoder->unfinished};
    while (cursor.offset < code->size) {
        if (code->size - cursor.offset >= LOOK_AHEAD)
            take_plain(decoder, code, &encoding_leads[encoding->leads],
                       &encoding_lengths[encoding->lengths], &cursor);
        Instruction *instruction = &decoder->instructions[cursor.count];
        decoder->indexes[cursor.offset / WORD_BYTES] = *cursor.unfinished = cursor.count++;
        cursor.offset += look_closer(decoder, code, cursor.offset, instruction);
        cursor.unfinished += instruction->bits != FINISH_NONE;
    }
    return cursor;
}

uint32_t decoder_index_at(const Decoder *decoder, int64_t offset) {
    if (offset < 0 || (size_t)offset >= decoder->size)
        return NO_INSTRUCTION;
    uint32_t index = decoder->indexes[offset / WORD_BYTES];
    bool begins_there = index < decoder->count && decoder->instructions[index].offset == offset;
    return begins_there ? index : NO_INSTRUCTION;
}

G_GNUC_NO_INLINE static void read_bits(const Code *code, Instruction *instruction) {
    Words words;
    load_words(code, instruction->offset, &words);
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    const BitPiece *pieces = encoding_modifier_layouts[opcode->detail].pieces;
    unsigned bits = 0;
    for (unsigned i = 0; i < MOST_MODIFIER_PIECES; i++)
        bits |= piece_value(&pieces[i], &words);
    instruction->bits = bits;
    instruction->class_id = class_with_bits(code->isa, instruction->class_id, bits);
}

/* Most accesses have none. */
static inline bool may_have_bits(const Code *code, const Instruction *instruction) {
    const ModifierLayout *layout =
        &encoding_modifier_layouts[encoding_opcodes[instruction->opcode].detail];
    return code->size - instruction->offset < sizeof layout->any ||
           head_at(code->bytes + instruction->offset) & layout->any;
}

static inline void read_wait(Decoder *decoder, const Code *code, Instruction *wait) {
    uint32_t word = word_at(code->bytes + wait->offset);
    KnownWait *known = &decoder->waits[word * GOLDEN_RATIO >> (32 - KNOWN_WAIT_BITS)];
    if (G_UNLIKELY(known->word != word || known->isa != code->isa)) {
        Words words;
        load_words(code, wait->offset, &words);
        isa_unpack_wait(code->isa, field_value(encoding_opcodes[wait->opcode].detail, &words),
                        wait);
        *known = (KnownWait){.isa = code->isa, .word = word};
        memcpy(known->counts, wait->counts, sizeof known->counts);
    }
    memcpy(wait->counts, known->counts, sizeof wait->counts);
}

/* A register adds to the count, and then nothing is known to be awaited. */
static void forget_counts_of_register(const Code *code, Instruction *wait) {
    Operands operands;
    machine_operands(code, wait - code->instructions, &operands);
    if (operands.list[0].count)
        memset(wait->counts, NO_WAIT, sizeof wait->counts);
}

static void finish_other(Decoder *decoder, Code *code, Finish finish, Instruction *instruction) {
    Words words;
    load_words(code, instruction->offset, &words);
    if (finish == FINISH_BRANCH) {
        instruction->target = decoder_index_at(decoder, branch_destination(instruction, &words));
    } else if (finish == FINISH_RARE) {
        code_note_rare(code, instruction);
    } else if (finish == FINISH_VARIANT_AND_BITS) {
        instruction->opcode = choose_opcode(instruction->opcode, &words);
        if (may_have_bits(code, instruction))
            read_bits(code, instruction);
    } else {
        read_wait(decoder, code, instruction);
        forget_counts_of_register(code, instruction);
    }
}

static void finish_instructions(Decoder *decoder, Code *code) {
    Instruction *instructions = decoder->instructions;
    for (const uint32_t *next = code->events.first, *end = code->events.end; next < end; next++) {
        Instruction *instruction = &instructions[*next];
        Finish finish = instruction->bits;
        instruction->bits = 0;
        if (finish == FINISH_BITS) {
            if (may_have_bits(code, instruction))
                read_bits(code, instruction);
        } else if (finish == FINISH_WAIT) {
            read_wait(decoder, code, instruction);
        } else if (finish == FINISH_GET_PC || finish == FINISH_TRANSFER) {
            g_array_append_vals(decoder->pc_uses, next, 1);
        } else if (finish != FINISH_LIST) {
            finish_other(decoder, code, finish, instruction);
        }
    }
}

bool machine_is_wave64(const Processor *processor, const uint8_t *descriptor) {
    bool asked_for = descriptor && !(descriptor[WAVE32_BIT / 8] >> WAVE32_BIT % 8 & 1);
    return encoding_uses_wave64(processor->encoding, asked_for);
}

DecodeResult machine_decode(Decoder *decoder, Code *code) {
    static const Shortcuts shortcuts = {machine_skip_clear, machine_results, machine_may_write,
                                        machine_may_have_source};
    static const CodeReader reader = {machine_operands, machine_print, &shortcuts, NULL};
    bool too_large = code->size > (size_t)MOST_CODE_MIB << 20;
    prepare(decoder, too_large ? 0 : code->size);
    code->isa = code->processor->isa;
    code->reader = &reader;
    code->instructions = decoder->instructions;
    code->count = 0;
    if (too_large)
        return DECODE_TOO_LARGE;
    Cursor end = find_instructions(decoder, code);
    decoder->count = end.count;
    DecodeResult result = decoder->fault == NO_INSTRUCTION ? DECODE_WHOLE : DECODE_UNKNOWN;
    if (end.offset > code->size) {
        /* After an unknown instruction the lengths are guesses, so that is the fault to report. */
        uint32_t last = decoder->instructions[--decoder->count].offset;
        if (decoder->fault >= last) {
            decoder->fault = last;
            result = DECODE_TRUNCATED;
        }
    }
    code->count = decoder->count;
    bool was_cut_off = end.unfinished > decoder->unfinished && end.unfinished[-1] == decoder->count;
    code->events = (Events){decoder->unfinished, end.unfinished - was_cut_off};
    finish_instructions(decoder, code);
    return result;
}
