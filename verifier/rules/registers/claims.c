#include "rules/registers/claims.h"

#include "base/bits.h"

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

static inline bool mark(RegisterFilter *filter, const Claim *claim, bool forbids) {
    return filter && register_filter_set(filter, claim->first, claim->count,
                                         claim->is_result ? FILTER_USES : OPERAND_WRITTEN, forbids);
}

static inline void count_in(Claims *claims, const Claim *claim) {
    claims->count++;
    claims->queues |= 1U << claim->queue | 1U << claim->finish_queue;
    claims->firsts |= UINT64_C(1) << claim->first % 64;
}

/* May change the claim, and says whether it stays in its set. */
typedef bool Sieve(Claim *claim, const void *context);

G_ALWAYS_INLINE static inline void sift(Claims *claims, Sieve *stays, const void *context) {
    Claim *claim = claims->items, *end = claim + claims->count;
    while (claim < end && stays(claim, context))
        claim++;
    if (claim == end)
        return;
    Claim *first_gone = claim;
    claims->count = claims->queues = claims->firsts = 0;
    for (claim = claims->items; claim < end; claim++)
        if (claim < first_gone || (claim > first_gone && stays(claim, context))) {
            claims->items[claims->count] = *claim;
            count_in(claims, claim);
        } else {
            mark(claims->filter, claim, false);
        }
    for (uint32_t i = 0; claims->overlaps && i < claims->count; i++)
        mark(claims->filter, &claims->items[i], true);
    claims->overlaps &= claims->count > 0;
}

void claims_empty(Claims *claims) {
    RegisterFilter *filter = claims->filter;
    for (uint32_t i = filter ? claims->count : 0; i-- > 0;)
        mark(filter, &claims->items[i], false);
    claims->count = claims->queues = claims->firsts = claims->overlaps = 0;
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

/* Gives the place at which the next claim is to be built. */
static inline Claim *draft(Claims *claims) {
    if (G_UNLIKELY(claims->count == claims->capacity))
        grow(claims);
    return &claims->items[claims->count];
}

static inline bool add_draft(Claims *claims, Claim *claim) {
    Claim *kept = claims->firsts >> claim->first % 64 & 1 ? find(claims, claim->key) : NULL;
    if (kept)
        return keep_younger(kept, claim);
    claim->is_fresh = true;
    count_in(claims, claim);
    claims->overlaps |= mark(claims->filter, claim, true);
    return true;
}

inline bool claims_add(Claims *claims, const Claim *claim) {
    Claim *copy = draft(claims);
    *copy = *claim;
    return add_draft(claims, copy);
}

void claims_copy(Claims *claims, const Claims *others) {
    while (claims->capacity < others->count)
        grow(claims);
    for (uint32_t i = 0; i < others->count; i++) {
        claims->items[i] = others->items[i];
        claims->items[i].is_fresh = true;
    }
    claims->count = others->count;
    claims->queues = others->queues;
    claims->firsts = others->firsts;
}

void claims_take_fresh(Claims *claims, Claims *others) {
    for (Claim *claim = others->items; claim < others->items + others->count; claim++) {
        if (claim->is_fresh)
            claims_add(claims, claim);
        claim->is_fresh = false;
    }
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
    FOR_EACH_BIT(queue, class->claims_in) {
        unsigned claimed = isa->queues[queue].claims;
        bool is_result = claimed & CLAIM_RESULT;
        for (const Operand *operand = operands->list, *end = operand + operands->count;
             operand < end; operand++) {
            if (!(is_result ? operand->flags & OPERAND_WRITTEN : late_role_of(operand) & claimed) ||
                !operand->count)
                continue;
            Claim *claim = draft(claims);
            *claim = (Claim){.first = operand->value,
                             .count = operand->count,
                             .halves = halves_of(operand),
                             .is_result = is_result,
                             .queue = queue,
                             .finish_queue = is_result ? NO_QUEUE : finish_queue_of(isa, class),
                             .orders = class->earlier_in & isa->queues[queue].orders,
                             .producer = index};
            add_draft(claims, claim);
        }
    }
}

typedef struct Ending {
    unsigned queues, spared;
} Ending;

static inline bool is_spared(Claim *claim, const void *context) {
    const Ending *ending = context;
    return !(ending->queues >> claim->queue & 1) || claim->younger < ending->spared;
}

void claims_end(Claims *claims, unsigned queues, unsigned spared) {
    sift(claims, is_spared, &(Ending){queues, spared});
}

/* An operation, or else the counts of a wait. */
typedef struct Event {
    const Isa *isa;
    unsigned queues;
    const uint8_t *counts;
} Event;

/* Says whether the counter is full, which holds the new operation back until this one is done. */
static bool grow_older(const Isa *isa, unsigned joined, unsigned queue, uint8_t *younger) {
    return joined >> queue & 1 && isa->queues[queue].ordered &&
           ++*younger >= isa->counters[isa->queues[queue].counter].maximum;
}

static inline bool outlasts_operation(Claim *claim, const void *context) {
    const Event *event = context;
    return !grow_older(event->isa, event->queues, claim->queue, &claim->younger) &&
           !grow_older(event->isa, event->queues, claim->finish_queue, &claim->finish_younger);
}

void claims_pass(Claims *claims, const Isa *isa, const InstructionClass *class) {
    sift(claims, outlasts_operation, &(Event){isa, .queues = class->queues});
}

static bool is_awaited(const Queue *queue, unsigned younger, const uint8_t *counts) {
    FOR_EACH_BIT(counter, queue->drained_by) {
        if (counts[counter] <= younger)
            return true;
    }
    return false;
}

inline bool claim_is_retired_by(const Claim *claim, const Isa *isa,
                                const uint8_t counts[MAX_COUNTERS]) {
    return is_awaited(&isa->queues[claim->queue], claim->younger, counts) ||
           (claim->finish_queue != NO_QUEUE &&
            is_awaited(&isa->queues[claim->finish_queue], claim->finish_younger, counts));
}

bool wait_drains(const Isa *isa, const uint8_t counts[MAX_COUNTERS], unsigned queues) {
    FOR_EACH_BIT(queue, queues & ~(1U << NO_QUEUE)) {
        if (counts[isa->queues[queue].counter])
            return false;
    }
    return true;
}

static inline bool outlasts_wait(Claim *claim, const void *context) {
    const Event *event = context;
    return !claim_is_retired_by(claim, event->isa, event->counts);
}

void claims_wait(Claims *claims, const Isa *isa, const uint8_t counts[MAX_COUNTERS]) {
    if (wait_drains(isa, counts, claims->queues))
        claims_empty(claims);
    else
        sift(claims, outlasts_wait, &(Event){isa, .counts = counts});
}
