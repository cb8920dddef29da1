/* Finds where long branches, calls and tail calls go. Compilers read the program counter into a
 * pair of registers and add a distance, at once for a branch, and perhaps long before for a call.
 * The instructions are taken in address order, and only the low register of a pair is followed. */
#include "input/machine/words.h"

typedef struct Address {
    Transfer transfer;
    uint32_t run; /* the straight run of instructions that read the program counter; 0 if unknown */
} Address;

typedef struct Tracker {
    Decoder *decoder;
    const Code *code;
    Address addresses[REGISTER_VECTOR];
    uint32_t run;
} Tracker;

static Address address_in(const Tracker *tracker, const Operand *operand) {
    bool is_scalar = operand->count && operand->value < REGISTER_VECTOR;
    return is_scalar ? tracker->addresses[operand->value] : (Address){0};
}

static Address program_counter(const Tracker *tracker, const Instruction *instruction) {
    uint32_t next = instruction->offset +
                    machine_length(tracker->code, instruction - tracker->code->instructions);
    return (Address){{.base = next, .destination = next}, tracker->run};
}

static Address displaced(Address address, const Instruction *instruction, const Operand *distance,
                         int sign) {
    if (!(distance->flags & OPERAND_CONSTANT) || address.transfer.through_table)
        return (Address){0};
    address.transfer.destination += (int64_t)sign * distance->value;
    address.transfer.literal = instruction->offset + encoding_opcodes[instruction->opcode].bytes;
    return address;
}

/* The address that an instruction leaves in its first operand, or jumps to. */
static Address result_of(const Tracker *tracker, const Instruction *instruction,
                         const Operands *operands) {
    const Operand *list = operands->list;
    switch (operands->alu_operation) {
    case ALU_GET_PC:
        return program_counter(tracker, instruction);
    case ALU_ADD_PC:
        return displaced(program_counter(tracker, instruction), instruction, &list[0], 1);
    case ALU_SET_PC:
        return address_in(tracker, &list[operands->count - 1]);
    case ALU_MOVE:
        return address_in(tracker, &list[1]);
    case ALU_ADD:
        return displaced(address_in(tracker, &list[1]), instruction, &list[2], 1);
    case ALU_SUBTRACT:
        return displaced(address_in(tracker, &list[1]), instruction, &list[2], -1);
    default:
        break;
    }
    bool loads = class_of(tracker->code->isa, instruction)->effect == EFFECT_LOAD;
    Address table = loads && operands->count == 2 ? address_in(tracker, &list[1]) : (Address){0};
    if (table.transfer.through_table)
        return (Address){0};
    table.transfer.through_table = true;
    table.transfer.destination += operands->offsets[0];
    return table;
}

static Address direct_call(const Tracker *tracker, const Instruction *instruction) {
    Words words;
    load_words(tracker->code, instruction->offset, &words);
    Address address = program_counter(tracker, instruction);
    address.transfer.literal = instruction->offset;
    address.transfer.destination = branch_destination(instruction, &words);
    return address;
}

/* A jump to the function's start is a tail call, and a distance of 0 awaits its relocation. */
static uint32_t long_branch_target(const Tracker *tracker, const Address *address) {
    const Transfer *transfer = &address->transfer;
    if (address->run != tracker->run || transfer->through_table || transfer->destination == 0 ||
        transfer->destination == transfer->base)
        return NO_INSTRUCTION;
    return decoder_index_at(tracker->decoder, transfer->destination);
}

static void record_transfer(Tracker *tracker, uint32_t index, Effect effect, Address address) {
    uint32_t target =
        effect == EFFECT_INDIRECT ? long_branch_target(tracker, &address) : NO_INSTRUCTION;
    if (target != NO_INSTRUCTION) {
        tracker->decoder->instructions[index].target = target;
    } else {
        address.transfer.instruction = index;
        g_array_append_val(tracker->decoder->transfers, address.transfer);
    }
}

static void write_registers(Tracker *tracker, const Operands *operands, Address result) {
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (!(operand->flags & OPERAND_WRITTEN) || operand->value >= REGISTER_VECTOR)
            continue;
        for (unsigned part = 0; part < operand->count; part++)
            tracker->addresses[operand->value + part] = i || part ? (Address){0} : result;
    }
}

static void follow(Tracker *tracker, uint32_t index) {
    const Instruction *instruction = &tracker->decoder->instructions[index];
    const Opcode *opcode = &encoding_opcodes[instruction->opcode];
    Effect effect = class_of(tracker->code->isa, instruction)->effect;
    Operands operands;
    machine_operands(tracker->code, index, &operands);
    Address result = result_of(tracker, instruction, &operands);
    if (opcode->finish == FINISH_TRANSFER) {
        Address address = opcode->detail ? direct_call(tracker, instruction) : result;
        if (address.run)
            record_transfer(tracker, index, effect, address);
        result = (Address){0};
    }
    write_registers(tracker, &operands, result);
    tracker->run += effect >= EFFECT_JUMP && effect <= EFFECT_END;
}

/* The last instruction that may use an address, if any may. */
static uint32_t last_transfer(const Decoder *decoder, uint32_t first) {
    for (uint32_t index = decoder->count; index-- > first;)
        if (encoding_opcodes[decoder->instructions[index].opcode].finish == FINISH_TRANSFER)
            return index;
    return NO_INSTRUCTION;
}

void resolve_transfers(Decoder *decoder, const Code *code, uint32_t first) {
    uint32_t last = last_transfer(decoder, first);
    if (last == NO_INSTRUCTION)
        return;
    Tracker tracker = {.decoder = decoder, .code = code, .run = 1};
    static const RegisterFilter scalar_writes = {{[0 ... REGISTER_VECTOR - 1] = OPERAND_WRITTEN}};
    for (uint32_t index = first; index <= last; index++) {
        bool is_clear;
        index = machine_skip_clear(code, index, last, &scalar_writes, &is_clear);
        if (!is_clear || class_at(code, index)->effect >= EFFECT_JUMP)
            follow(&tracker, index);
    }
}
