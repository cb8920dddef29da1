/* Notes the instructions that break entries, with the waits that they lack. */
#include "rules/registers/walk.h"

#include "base/bits.h"

static Hazard *hazard_at(RegisterWalk *walk, uint32_t index, const ScoreEntry *entry, Use use,
                         const Operand *operand) {
    if (!walk->hazards)
        walk->hazards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Hazard *hazard = g_hash_table_lookup(walk->hazards, GUINT_TO_POINTER(index));
    bool is_new = !hazard;
    if (is_new) {
        hazard = g_new0(Hazard, 1);
        memset(hazard->counts, NO_WAIT, sizeof hazard->counts);
        g_hash_table_insert(walk->hazards, GUINT_TO_POINTER(index), hazard);
    }
    if (is_new || use < hazard->use || (use == hazard->use && entry->age < hazard->entry.age)) {
        hazard->entry = *entry;
        hazard->use = use;
        hazard->register_number = operand ? MAX(operand->value, entry->first) : entry->first;
    }
    return hazard;
}

static void await(uint8_t *counts, const Isa *isa, const ScoreEntry *entry) {
    uint8_t *count = &counts[isa->queues[entry->queue].counter];
    *count = MIN(*count, entry->age);
}

/* One wait is missing at the entry, however many counters it has to name. */
static void await_caller(uint8_t *counts, const Isa *isa, const Scoreboard *board) {
    for (uint32_t i = 0; i < board->count; i++)
        if (board->items[i].producer == NO_INSTRUCTION)
            await(counts, isa, &board->items[i]);
}

static bool halves_meet(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                        const Operand *operand) {
    return halves_of(operand) & entry->halves ||
           (entry->is_result && walk_has(walk, FEATURE_SRAMECC, index));
}

const Operand *entry_conflict(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                              const InstructionClass *class, const Operands *operands) {
    const Operand *written = NULL;
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (!operand->count || operand->value >= entry->first + entry->count ||
            operand->value + operand->count <= entry->first)
            continue;
        if (entry->is_result && operand->flags & OPERAND_READ &&
            halves_meet(walk, entry, index, operand))
            return operand;
        bool may_be_undone = walk->code->isa->queues[entry->queue].claims & CLAIM_OTHER_HALF &&
                             !(class->queues >> entry->queue & 1);
        if (operand->flags & OPERAND_WRITTEN &&
            (may_be_undone || halves_meet(walk, entry, index, operand)))
            written = operand;
    }
    return written;
}

/* Whether the hardware makes an instruction write a held register after its holder. */
static bool keeps_order(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                        const InstructionClass *class) {
    FOR_EACH_BIT(row, entry->orders & class->later_in) {
        FeatureId feature = walk->code->isa->orders[row].feature;
        if (!feature || walk_switch(walk, feature, index) != SWITCH_OFF)
            return true;
    }
    return false;
}

void judge_use(RegisterWalk *walk, Scoreboard *board, uint32_t index, const InstructionClass *class,
               const Operands *operands) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    unsigned ended = 0;
    for (uint32_t i = 0; i < board->count; i++) {
        const ScoreEntry *entry = &board->items[i];
        const Operand *operand = entry_conflict(walk, entry, index, class, operands);
        if (!operand)
            continue;
        Use use = entry->is_result && operand->flags & OPERAND_READ ? USE_READ : USE_WRITE;
        if (use == USE_READ || !keeps_order(walk, entry, index, class)) {
            hazard = hazard_at(walk, index, entry, use, operand);
            await(hazard->counts, isa, entry);
        } else if (!entry->is_result) {
            ended |= 1U << entry->queue; /* it is held back behind all the readers */
        }
    }
    if (hazard && hazard->entry.producer == NO_INSTRUCTION)
        await_caller(hazard->counts, isa, board);
    if (hazard)
        scoreboard_wait(board, isa, hazard->counts);
    if (ended)
        scoreboard_end(board, ended, 0);
}

void judge_issue(RegisterWalk *walk, Scoreboard *board, uint32_t index,
                 const InstructionClass *class) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    for (const ScoreEntry *entry = board->items; entry < board->items + board->count; entry++)
        if (entry->orders & class->barred_in) {
            hazard = hazard_at(walk, index, entry, USE_ISSUE, NULL);
            hazard->counts[isa->queues[entry->queue].counter] = 0;
        }
    if (hazard)
        scoreboard_wait(board, isa, hazard->counts);
}

void judge_return(RegisterWalk *walk, const Scoreboard *board, uint32_t index) {
    for (uint32_t i = 0; i < board->count; i++) {
        const ScoreEntry *entry = &board->items[i];
        if (entry->producer != NO_INSTRUCTION)
            await(hazard_at(walk, index, entry, USE_RETURN, NULL)->counts, walk->code->isa, entry);
    }
}
