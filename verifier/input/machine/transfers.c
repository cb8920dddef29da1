/* What input/jumps/ asks of machine code: which instruction lies at an address. */
#include "input/machine/words.h"

typedef struct MachineJumps {
    JumpReader reader;
    Decoder *decoder;
    const Code *code;
    const Relocator *relocator;
} MachineJumps;

static uint32_t offset_of(const Code *code, uint32_t index) {
    return index < code->count ? code->instructions[index].offset : code->size;
}

static Transfer transfer_to(const Code *code, const Known *address) {
    Transfer transfer = {.base = offset_of(code, address->origin),
                         .through_table = address->kind == KNOWN_LOADED};
    transfer.destination = (int64_t)transfer.base + (int32_t)address->number;
    if (address->literal != NO_INSTRUCTION) {
        const Instruction *adder = &code->instructions[address->literal];
        bool is_call = class_of(code->isa, adder)->effect == EFFECT_CALL;
        transfer.literal = adder->offset + (is_call ? 0 : encoding_opcodes[adder->opcode].bytes);
    }
    return transfer;
}

static uint32_t locate(JumpReader *reader, const Known *address) {
    const MachineJumps *jumps = (MachineJumps *)reader;
    Transfer transfer = transfer_to(jumps->code, address);
    if (jumps->relocator && address->literal != NO_INSTRUCTION)
        jumps->relocator->apply(jumps->relocator->context, &transfer);
    return transfer.destination < 0 || (size_t)transfer.destination >= jumps->code->size
               ? ELSEWHERE
               : decoder_index_at(jumps->decoder, transfer.destination);
}

static Known callee(JumpReader *reader, uint32_t index) {
    const Code *code = ((MachineJumps *)reader)->code;
    const Instruction *call = &code->instructions[index];
    Words words;
    load_words(code, call->offset, &words);
    return (Known){KNOWN_ADDRESS,
                   .number = branch_destination(call, &words) - offset_of(code, index + 1),
                   .origin = index + 1, .literal = index, .since = index};
}

static void note_call(JumpReader *reader, uint32_t index, const Known *address) {
    const MachineJumps *jumps = (MachineJumps *)reader;
    Transfer transfer = transfer_to(jumps->code, address);
    transfer.instruction = index;
    g_array_append_val(jumps->decoder->transfers, transfer);
}

void machine_follow_jumps(Decoder *decoder, Code *code, const Relocator *relocator,
                          Copies *copies) {
    const uint32_t *uses = (const uint32_t *)(void *)decoder->pc_uses->data;
    MachineJumps jumps = {{locate, callee, NULL, note_call}, decoder, code, relocator};
    if (decoder->pc_uses->len)
        follow_jumps(code, (Events){uses, uses + decoder->pc_uses->len}, &jumps.reader, copies);
}
