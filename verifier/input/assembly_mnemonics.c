/* From a name to its opcode. */
#include "input/assembly.h"

enum { CASE_BIT = 0x20, MOST_SUFFIX_PARTS = 2 };

/* FNV-1a, as in gen/encodings/names.lua. */
static uint32_t hash(Text name) {
    uint32_t value = 0x811c9dc5;
    for (; name.at < name.end; name.at++)
        value = (value ^ ((uint8_t)*name.at | CASE_BIT)) * 0x01000193;
    return value ^ value >> 16;
}

static bool spells(Text name, unsigned text) {
    const char *known = encoding_text(text);
    size_t length = encoding_texts[text + 1] - encoding_texts[text] - 1;
    return text_length(name) == length && (!memcmp(known, name.at, length) || text_is(name, known));
}

const uint16_t *assembly_forms(const Encoding *encoding, Text mnemonic) {
    for (uint32_t slot = hash(mnemonic);; slot++) {
        unsigned text = encoding_mnemonic_hash[slot & encoding_mnemonic_mask];
        if (!text || spells(mnemonic, text))
            return &encoding_forms[encoding_form_lists[encoding->forms + text]];
    }
}

static unsigned opcode_with_suffix(const Encoding *encoding, Text mnemonic) {
    Text stem = mnemonic;
    for (unsigned parts = 0; parts < MOST_SUFFIX_PARTS; parts++) {
        stem.end = memrchr(stem.at, '_', text_length(stem));
        if (!stem.end)
            break;
        for (const uint16_t *form = assembly_forms(encoding, stem); *form; form++)
            if (spells((Text){stem.end, mnemonic.end}, encoding_opcodes[*form].suffix))
                return *form;
    }
    return 0;
}

void assembly_look_up_mnemonic(const Processor *processor, Text mnemonic,
                               Instruction *instruction) {
    unsigned opcode = *assembly_forms(processor->encoding, mnemonic);
    instruction->opcode = opcode ? opcode : opcode_with_suffix(processor->encoding, mnemonic);
    instruction->class_id = encoding_opcodes[instruction->opcode].class_id;
}

const Processor *processor_with_mnemonic(Text mnemonic) {
    for (const Processor *next = processors; next < processors + processors_count; next++) {
        Instruction instruction = {0};
        if (next == processors || next->encoding != next[-1].encoding)
            assembly_look_up_mnemonic(next, mnemonic, &instruction);
        if (instruction.opcode)
            return next;
    }
    return NULL;
}

bool is_gpu_mnemonic(Text word) {
    return text_find(word, "_") && processor_with_mnemonic(word);
}

/* An operand that is neither a register nor a label may be left out. */
bool gpu_mnemonic_stands_alone(Text mnemonic) {
    Instruction instruction = {0};
    assembly_look_up_mnemonic(processor_with_mnemonic(mnemonic), mnemonic, &instruction);
    FOR_EACH_SPEC(spec, &encoding_opcodes[instruction.opcode])
        if (spec->traits & TRAIT_POSITIONAL &&
            (spec->kind <= SPEC_SOURCE || spec->kind == SPEC_TARGET))
            return false;
    return true;
}
