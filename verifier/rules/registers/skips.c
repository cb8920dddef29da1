/* Accesses that a scalar instruction may keep from issuing. They join no counter, so a wait cannot
 * rely on them, except for an operation that is skipped with them.
 *
 *     load v0
 *     skip if s0; store; skip no more
 *     wait for 1                           If the store was skipped, this retires nothing.
 */
#include "rules/registers/walk.h"

#include "flow/counters.h"

/* A skip lasts to the next in the order of the code, and is known by its operands. */
uint32_t *find_skips(const Code *code) {
    uint32_t *skips = g_new(uint32_t, code->count), test = 0;
    for (uint32_t i = 0; i < code->count; skips[i++] = test) {
        Operands operands;
        if (encoding_opcodes[code->instructions[i].opcode].alu_operation != ALU_SKIP_VECTORS ||
            !code->reader->read_operands(code, i, &operands) || operands.count < 2)
            continue;
        const Operand *bits = operands.list, *place = bits + 1;
        uint32_t wanted = place->count ? UINT32_MAX : 1U << place->value % MASK_BITS;
        test = !bits->count && !(bits->value & wanted)
                   ? 0
                   : 1 + ((uint16_t)bits->value << 16 | (uint8_t)place->value << 1 | place->count);
    }
    return skips;
}

void pass_skippable(const RegisterWalk *walk, Scoreboard *board, uint32_t index,
                    const InstructionClass *class) {
    const Isa *isa = walk->code->isa;
    for (ScoreEntry *entry = board->items; entry < board->items + board->count; entry++)
        if (entry->producer != NO_INSTRUCTION &&
            walk->skips[entry->producer] == walk->skips[index] &&
            queue_ages(isa, class->queues, entry->queue, &entry->age))
            entry->age--;
}
