#include "check/registers/claims.h"

enum { FIRST_CAPACITY = 8 };

void claims_clear(Claims *claims) {
    g_free(claims->items);
}

/* Sets that are merged tend to be in one order, so the search begins where the last one ended. */
static Claim *find(Claims *claims, const Claim *claim) {
    if (!register_filter_may_hold(&claims->claimed, claim->first))
        return NULL;
    for (uint32_t left = claims->count; left; left--) {
        claims->last_found = claims->last_found + 1 < claims->count ? claims->last_found + 1 : 0;
        if (claims->items[claims->last_found].key == claim->key)
            return &claims->items[claims->last_found];
    }
    return NULL;
}

/* There is room for it. A loop that keeps some claims of a set starts with claims_empty. */
static inline void keep(Claims *claims, const Claim *claim) {
    claims->items[claims->count++] = *claim;
    claims->queues |= 1U << claim->queue | 1U << claim->finish_queue;
    register_filter_add(&claims->claimed, claim->first, claim->count, claim->is_result);
}

static bool keep_younger(Claim *kept, const Claim *claim) {
    if (kept->younger <= claim->younger && kept->finish_younger <= claim->finish_younger)
        return false;
    uint8_t finish_younger = MIN(kept->finish_younger, claim->finish_younger);
    if (claim->younger <= kept->younger)
        *kept = *claim;
    kept->finish_younger = finish_younger;
    return kept->is_fresh = true;
}

inline bool claims_add(Claims *claims, const Claim *claim) {
    Claim *kept = find(claims, claim);
    if (kept)
        return keep_younger(kept, claim);
    if (G_UNLIKELY(claims->count == claims->capacity)) {
        claims->capacity = MAX(claims->capacity * 2, FIRST_CAPACITY);
        claims->items = g_renew(Claim, claims->items, claims->capacity);
    }
    keep(claims, claim);
    return claims->items[claims->count - 1].is_fresh = true;
}

static unsigned halves_of(const Operand *operand) {
    return operand->flags & BOTH_HALVES ? operand->flags & BOTH_HALVES : BOTH_HALVES;
}

static unsigned late_role_of(const Operand *operand) {
    if (!(operand->flags & OPERAND_READ))
        return 0;
    if (operand->value >= REGISTER_VECTOR)
        return operand->flags & OPERAND_ADDRESS ? CLAIM_ADDRESS : CLAIM_DATA;
    return operand->value == REGISTER_EXEC ? CLAIM_EXEC : CLAIM_SCALARS;
}

/* An operation that has finished has read its sources. */
static unsigned finish_queue_of(const Isa *isa, const InstructionClass *class) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (class->queues >> queue & 1 &&
            !(isa->queues[queue].claims & ~(CLAIM_RESULT | CLAIM_OTHER_HALF)))
            return queue;
    return NO_QUEUE;
}

void claims_make(Claims *claims, const Isa *isa, const InstructionClass *class,
                 const Operands *operands, uint32_t index) {
    for (unsigned rest = class->claims_in; rest; rest &= rest - 1) {
        Claim claim = {.queue = __builtin_ctz(rest), .producer = index};
        const Queue *queue = &isa->queues[claim.queue];
        claim.is_result = queue->claims & CLAIM_RESULT;
        claim.finish_queue = claim.is_result ? NO_QUEUE : finish_queue_of(isa, class);
        claim.orders = class->earlier_in & queue->write_orders;
        for (unsigned i = 0; i < operands->count; i++) {
            const Operand *operand = &operands->list[i];
            bool is_claimed = claim.is_result ? operand->flags & OPERAND_WRITTEN
                                              : late_role_of(operand) & queue->claims;
            if (!is_claimed || !operand->count)
                continue;
            claim.first = operand->value;
            claim.count = operand->count;
            claim.halves = halves_of(operand);
            claims_add(claims, &claim);
        }
    }
}

void claims_end(Claims *claims, unsigned queues, unsigned spared) {
    const Claim *end = claims->items + claims->count;
    claims_empty(claims);
    for (const Claim *claim = claims->items; claim < end; claim++)
        if (!(queues >> claim->queue & 1) || claim->younger < spared)
            keep(claims, claim);
}

/* Says whether the counter is full, which holds the new operation back until this one is done. */
static bool grow_older(const Isa *isa, unsigned joined, unsigned queue, uint8_t *younger) {
    return joined >> queue & 1 && isa->queues[queue].ordered &&
           ++*younger >= isa->counters[isa->queues[queue].counter].maximum;
}

static bool outlasts(Claim *claim, const Isa *isa, const InstructionClass *class) {
    return !grow_older(isa, class->queues, claim->queue, &claim->younger) &&
           !grow_older(isa, class->queues, claim->finish_queue, &claim->finish_younger);
}

void claims_pass(Claims *claims, const Isa *isa, const InstructionClass *class) {
    Claim *claim = claims->items, *end = claim + claims->count;
    while (claim < end && outlasts(claim, isa, class))
        claim++;
    if (claim == end)
        return;
    Claim *first_gone = claim;
    claims_empty(claims);
    for (claim = claims->items; claim < end; claim++)
        if (claim < first_gone || (claim > first_gone && outlasts(claim, isa, class)))
            keep(claims, claim);
}

static bool is_awaited(const Queue *queue, unsigned younger, const uint8_t *counts) {
    for (unsigned rest = queue->drained_by; rest; rest &= rest - 1)
        if (counts[__builtin_ctz(rest)] <= younger)
            return true;
    return false;
}

inline bool claim_is_retired_by(const Claim *claim, const Isa *isa,
                                const uint8_t counts[MAX_COUNTERS]) {
    return is_awaited(&isa->queues[claim->queue], claim->younger, counts) ||
           (claim->finish_queue != NO_QUEUE &&
            is_awaited(&isa->queues[claim->finish_queue], claim->finish_younger, counts));
}

bool wait_drains(const Isa *isa, const uint8_t counts[MAX_COUNTERS], unsigned queues) {
    for (queues &= ~(1U << NO_QUEUE); queues; queues &= queues - 1)
        if (counts[isa->queues[__builtin_ctz(queues)].counter])
            return false;
    return true;
}

void claims_wait(Claims *claims, const Isa *isa, const uint8_t counts[MAX_COUNTERS]) {
    const Claim *end =
        claims->items + (wait_drains(isa, counts, claims->queues) ? 0 : claims->count);
    claims_empty(claims);
    for (const Claim *claim = claims->items; claim < end; claim++)
        if (!claim_is_retired_by(claim, isa, counts))
            keep(claims, claim);
}

const Operand *claim_conflict(const Claim *claim, const Isa *isa, const InstructionClass *class,
                              const Operands *operands) {
    const Operand *written = NULL;
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (!operand->count || operand->value >= claim->first + claim->count ||
            operand->value + operand->count <= claim->first)
            continue;
        bool halves_meet = halves_of(operand) & claim->halves;
        if (halves_meet && claim->is_result && operand->flags & OPERAND_READ)
            return operand;
        bool may_be_undone = isa->queues[claim->queue].claims & CLAIM_OTHER_HALF &&
                             !(class->queues >> claim->queue & 1);
        if (operand->flags & OPERAND_WRITTEN && (halves_meet || may_be_undone))
            written = operand;
    }
    return written;
}
