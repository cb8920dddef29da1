#include "check/registers/claims.h"

void claims_clear(Claims *claims) {
    if (claims->capacity > FEW_CLAIMS)
        g_free(claims->items);
}

G_GNUC_NO_INLINE static void grow(Claims *claims) {
    Claim *items = claims->capacity ? g_new(Claim, claims->capacity * 4) : claims->few;
    if (claims->count)
        memcpy(items, claims->items, claims->count * sizeof *items);
    claims_clear(claims);
    claims->items = items;
    claims->capacity = MAX(claims->capacity * 4, FEW_CLAIMS);
}

/* Sets that are merged tend to be in one order, so the search begins where the last one ended. */
static Claim *find(Claims *claims, uint64_t key) {
    for (uint32_t left = claims->count; left; left--) {
        claims->last_found = claims->last_found + 1 < claims->count ? claims->last_found + 1 : 0;
        if (claims->items[claims->last_found].key == key)
            return &claims->items[claims->last_found];
    }
    return NULL;
}

static inline void count_in(Claims *claims, const Claim *claim) {
    claims->count++;
    claims->queues |= 1U << claim->queue | 1U << claim->finish_queue;
    register_filter_add(&claims->claimed, claim->first, claim->count, claim->is_result);
}

/* For a loop that keeps some claims of a set: it starts with claims_empty. */
static inline void keep(Claims *claims, const Claim *claim) {
    if (claim != &claims->items[claims->count])
        claims->items[claims->count] = *claim;
    count_in(claims, claim);
}

static inline bool keep_younger(Claim *kept, const Claim *claim) {
    if (kept->younger <= claim->younger && kept->finish_younger <= claim->finish_younger)
        return false;
    uint8_t finish_younger = MIN(kept->finish_younger, claim->finish_younger);
    if (claim->younger <= kept->younger)
        *kept = *claim;
    kept->finish_younger = finish_younger;
    return kept->is_fresh = true;
}

inline Claim *claims_draft(Claims *claims) {
    if (G_UNLIKELY(claims->count == claims->capacity))
        grow(claims);
    return &claims->items[claims->count];
}

inline bool claims_add_draft(Claims *claims) {
    Claim *draft = &claims->items[claims->count];
    Claim *kept =
        register_filter_may_hold(&claims->claimed, draft->first) ? find(claims, draft->key) : NULL;
    if (kept)
        return keep_younger(kept, draft);
    count_in(claims, draft);
    return draft->is_fresh = true;
}

bool claims_add(Claims *claims, const Claim *claim) {
    *claims_draft(claims) = *claim;
    return claims_add_draft(claims);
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
        unsigned queue = __builtin_ctz(rest), claimed = isa->queues[queue].claims;
        bool is_result = claimed & CLAIM_RESULT;
        unsigned chosen = 0; /* a bit for each operand, found without a branch on any */
        for (unsigned i = 0; is_result && i < operands->count; i++)
            chosen |= (operands->list[i].flags & OPERAND_WRITTEN ? 1U : 0U) << i;
        for (unsigned i = 0; !is_result && i < operands->count; i++)
            chosen |= (late_role_of(&operands->list[i]) & claimed ? 1U : 0U) << i;
        for (; chosen; chosen &= chosen - 1) {
            const Operand *operand = &operands->list[__builtin_ctz(chosen)];
            if (!operand->count)
                continue;
            *claims_draft(claims) =
                (Claim){.first = operand->value,
                        .count = operand->count,
                        .halves = halves_of(operand),
                        .is_result = is_result,
                        .queue = queue,
                        .finish_queue = is_result ? NO_QUEUE : finish_queue_of(isa, class),
                        .orders = class->earlier_in & isa->queues[queue].write_orders,
                        .producer = index};
            claims_add_draft(claims);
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
