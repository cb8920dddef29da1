/* Notes the instructions that break claims, with the waits that they lack. */
#include "rules/registers/walk.h"

#include "base/bits.h"

static Hazard *hazard_at(Walk *walk, uint32_t index, const Claim *claim, Use use,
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
    if (is_new || use < hazard->use ||
        (use == hazard->use && claim->younger < hazard->claim.younger)) {
        hazard->claim = *claim;
        hazard->use = use;
        hazard->register_number = operand ? MAX(operand->value, claim->first) : claim->first;
    }
    return hazard;
}

static void await(uint8_t *counts, const Isa *isa, const Claim *claim) {
    uint8_t *count = &counts[isa->queues[claim->queue].counter];
    *count = MIN(*count, claim->younger);
}

/* One wait is missing at the entry, however many counters it has to name. */
static void await_caller(uint8_t *counts, const Isa *isa, const Claims *claims) {
    for (uint32_t i = 0; i < claims->count; i++)
        if (claims->items[i].producer == NO_INSTRUCTION)
            await(counts, isa, &claims->items[i]);
}

static bool halves_meet(Walk *walk, const Claim *claim, uint32_t index, const Operand *operand) {
    return halves_of(operand) & claim->halves ||
           (claim->is_result && walk_has(walk, FEATURE_SRAMECC, index));
}

const Operand *claim_conflict(Walk *walk, const Claim *claim, uint32_t index,
                              const InstructionClass *class, const Operands *operands) {
    const Operand *written = NULL;
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (!operand->count || operand->value >= claim->first + claim->count ||
            operand->value + operand->count <= claim->first)
            continue;
        if (claim->is_result && operand->flags & OPERAND_READ &&
            halves_meet(walk, claim, index, operand))
            return operand;
        bool may_be_undone = walk->code->isa->queues[claim->queue].claims & CLAIM_OTHER_HALF &&
                             !(class->queues >> claim->queue & 1);
        if (operand->flags & OPERAND_WRITTEN &&
            (may_be_undone || halves_meet(walk, claim, index, operand)))
            written = operand;
    }
    return written;
}

/* Whether the hardware makes an instruction write a claimed register after the claim's owner. */
static bool keeps_order(Walk *walk, const Claim *claim, uint32_t index,
                        const InstructionClass *class) {
    FOR_EACH_BIT(row, claim->orders & class->later_in) {
        FeatureId feature = walk->code->isa->orders[row].feature;
        if (!feature || walk_switch(walk, feature, index) != SWITCH_OFF)
            return true;
    }
    return false;
}

void judge_use(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class,
               const Operands *operands) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    unsigned ended = 0;
    for (uint32_t i = 0; i < claims->count; i++) {
        const Claim *claim = &claims->items[i];
        const Operand *operand = claim_conflict(walk, claim, index, class, operands);
        if (!operand)
            continue;
        Use use = claim->is_result && operand->flags & OPERAND_READ ? USE_READ : USE_WRITE;
        if (use == USE_READ || !keeps_order(walk, claim, index, class)) {
            hazard = hazard_at(walk, index, claim, use, operand);
            await(hazard->counts, isa, claim);
        } else if (!claim->is_result) {
            ended |= 1U << claim->queue; /* it is held back behind all the readers */
        }
    }
    if (hazard && hazard->claim.producer == NO_INSTRUCTION)
        await_caller(hazard->counts, isa, claims);
    if (hazard)
        claims_wait(claims, isa, hazard->counts);
    if (ended)
        claims_end(claims, ended, 0);
}

void judge_issue(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    for (const Claim *claim = claims->items; claim < claims->items + claims->count; claim++)
        if (claim->orders & class->barred_in) {
            hazard = hazard_at(walk, index, claim, USE_ISSUE, NULL);
            hazard->counts[isa->queues[claim->queue].counter] = 0;
        }
    if (hazard)
        claims_wait(claims, isa, hazard->counts);
}

void judge_return(Walk *walk, const Claims *claims, uint32_t index) {
    for (uint32_t i = 0; i < claims->count; i++) {
        const Claim *claim = &claims->items[i];
        if (claim->producer != NO_INSTRUCTION)
            await(hazard_at(walk, index, claim, USE_RETURN, NULL)->counts, walk->code->isa, claim);
    }
}
