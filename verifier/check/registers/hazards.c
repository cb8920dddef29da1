/* Notes the instructions that break claims, with the waits that they lack. */
#include "check/registers/walk.h"

static Hazard *hazard_at(Walk *walk, uint32_t index, const Claim *claim, const Operand *operand) {
    if (!walk->hazards)
        walk->hazards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Hazard *hazard = g_hash_table_lookup(walk->hazards, GUINT_TO_POINTER(index));
    Use use = !operand                                            ? USE_RETURN
              : claim->is_result && operand->flags & OPERAND_READ ? USE_READ
                                                                  : USE_WRITE;
    bool is_new = !hazard;
    if (is_new) {
        hazard = g_new(Hazard, 1);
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

void judge_use(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class,
               const Operands *operands) {
    const Isa *isa = walk->code->isa;
    Hazard *hazard = NULL;
    unsigned ended = 0;
    for (uint32_t i = 0; i < claims->count; i++) {
        const Claim *claim = &claims->items[i];
        const Operand *operand = claim_conflict(claim, isa, class, operands);
        if (!operand)
            continue;
        if (!claim_yields_to(claim, class, operand)) {
            hazard = hazard_at(walk, index, claim, operand);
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

void judge_return(Walk *walk, const Claims *claims, uint32_t index) {
    for (uint32_t i = 0; i < claims->count; i++) {
        const Claim *claim = &claims->items[i];
        if (claim->producer != NO_INSTRUCTION)
            await(hazard_at(walk, index, claim, NULL)->counts, walk->code->isa, claim);
    }
}
