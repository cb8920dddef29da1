/* Notes the instructions that break entries, with the waits that they lack. */
#include "rules/registers/walk.h"

#include "base/bits.h"

static void hazard_free(gpointer data) {
    Hazard *hazard = data;
    g_free(hazard->relations);
    g_free(hazard->when);
    g_clear_pointer(&hazard->uses, g_array_unref);
    g_free(hazard);
}

void hazards_clear(Hazards *found) {
    g_clear_pointer(&found->hazards, g_hash_table_unref);
    g_clear_pointer(&found->menders, g_hash_table_unref);
}

static int compare_consumers(gconstpointer first, gconstpointer second) {
    uint32_t a = (*(Hazard *const *)first)->consumer, b = (*(Hazard *const *)second)->consumer;
    return (a > b) - (a < b);
}

GPtrArray *sorted_hazards(const Hazards *found) {
    GPtrArray *hazards = g_ptr_array_new();
    GHashTableIter all;
    gpointer hazard;
    g_hash_table_iter_init(&all, found->hazards);
    while (g_hash_table_iter_next(&all, NULL, &hazard))
        g_ptr_array_add(hazards, hazard);
    g_ptr_array_sort(hazards, compare_consumers);
    return hazards;
}

/* A later pass only narrows what an earlier one found. */
static bool is_admitted(RegisterWalk *walk, uint32_t index, const ScoreEntry *entry) {
    if (walk->suspected.hazards)
        return has_hazard(&walk->suspected, index) ||
               g_hash_table_contains(walk->suspected.menders, GUINT_TO_POINTER(index));
    walk->suspects = walk->suspects ? walk->suspects : g_new0(uint16_t, REGISTER_COUNT);
    walk->suspects[entry->first] |= 1U << entry->queue;
    return true;
}

static void await(Hazard *hazard, const Isa *isa, const ScoreEntry *entry, unsigned age) {
    uint8_t *count = &hazard->counts[isa->queues[entry->queue].counter];
    *count = MIN(*count, age);
    hazard->queues |= 1U << entry->queue;
}

/* Gives the hazard at an instruction, or NULL where the entry makes none. */
static Hazard *add_breach(RegisterWalk *walk, uint32_t index, const ScoreEntry *entry, Use use,
                          const Operand *operand) {
    Hazards *found = &walk->found;
    if (!facts_runs(walk->facts, rule_of(use, entry)) || !is_admitted(walk, index, entry))
        return NULL;
    if (entry->is_mended) {
        g_hash_table_insert(found->menders, GUINT_TO_POINTER(index),
                            GUINT_TO_POINTER(entry->producer));
        return NULL;
    }
    if (!found->hazards)
        *found = (Hazards){g_hash_table_new_full(NULL, NULL, NULL, hazard_free),
                           g_hash_table_new(NULL, NULL)};
    Hazard *hazard = g_hash_table_lookup(found->hazards, GUINT_TO_POINTER(index));
    bool is_new = !hazard;
    if (is_new) {
        hazard = g_new0(Hazard, 1);
        hazard->consumer = index;
        memset(hazard->counts, NO_WAIT, sizeof hazard->counts);
        g_hash_table_insert(found->hazards, GUINT_TO_POINTER(index), hazard);
    }
    if (is_new || use < hazard->use || (use == hazard->use && entry->age < hazard->entry.age)) {
        hazard->entry = *entry;
        hazard->use = use;
        hazard->register_number = operand ? MAX(operand->value, entry->first) : entry->first;
    }
    await(hazard, walk->code->isa, entry, use == USE_ISSUE ? 0 : entry->age);
    if (walk->met)
        g_ptr_array_add(walk->met, hazard);
    return hazard;
}

/* One wait is missing at the entry, however many counters it has to name. */
static void mend(const Isa *isa, Scoreboard *board, Hazard *hazard) {
    for (uint32_t i = 0; hazard->entry.producer == NO_INSTRUCTION && i < board->count; i++)
        if (board->items[i].producer == NO_INSTRUCTION)
            await(hazard, isa, &board->items[i], board->items[i].age);
    g_auto(Scoreboard) mended = {0};
    for (uint32_t i = 0; i < board->count; i++) {
        ScoreEntry entry = board->items[i];
        entry.producer = entry.is_mended ? entry.producer : hazard->consumer;
        entry.is_mended = true;
        if (entry_is_retired_by(&entry, isa, hazard->counts))
            scoreboard_add(&mended, &entry);
    }
    scoreboard_wait(board, isa, hazard->counts);
    scoreboard_take_fresh(board, &mended);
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
            operand->value + operand->count <= entry->first ||
            facts_is_dead(walk->facts, entry->producer))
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
        if (walk->conditions && !entry->is_mended &&
            is_harmless(walk, entry, index, operands, operand))
            continue;
        if (use == USE_READ || !keeps_order(walk, entry, index, class)) {
            Hazard *own = add_breach(walk, index, entry, use, operand);
            hazard = own ? own : hazard;
        } else if (!entry->is_result) {
            ended |= 1U << entry->queue; /* it is held back behind all the readers */
        }
    }
    if (hazard)
        mend(isa, board, hazard);
    if (ended)
        scoreboard_end(board, ended, 0);
}

void judge_issue(RegisterWalk *walk, Scoreboard *board, uint32_t index,
                 const InstructionClass *class) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    for (const ScoreEntry *entry = board->items; entry < board->items + board->count; entry++)
        if (entry->orders & class->barred_in) {
            Hazard *own = add_breach(walk, index, entry, USE_ISSUE, NULL);
            hazard = own ? own : hazard;
        }
    if (hazard)
        mend(isa, board, hazard);
}

void judge_return(RegisterWalk *walk, const Scoreboard *board, uint32_t index) {
    for (const ScoreEntry *entry = board->items; entry < board->items + board->count; entry++)
        if (entry->producer != NO_INSTRUCTION)
            add_breach(walk, index, entry, USE_RETURN, NULL);
}
