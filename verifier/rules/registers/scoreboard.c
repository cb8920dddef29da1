#include "rules/registers/scoreboard.h"

#include "flow/counters.h"

void scoreboard_clear(Scoreboard *board) {
    if (board->capacity > FEW_ENTRIES)
        g_free(board->items);
}

G_GNUC_NO_INLINE static void grow(Scoreboard *board) {
    ScoreEntry *items = board->capacity ? g_new(ScoreEntry, board->capacity * 4) : board->few;
    if (board->count)
        memcpy(items, board->items, board->count * sizeof *items);
    scoreboard_clear(board);
    board->items = items;
    board->capacity = MAX(board->capacity * 4, FEW_ENTRIES);
}

/* Sets that are merged tend to be in one order, so the search begins where the last one ended. */
static ScoreEntry *find(Scoreboard *board, uint64_t key) {
    for (uint32_t left = board->count; left; left--) {
        board->last_found = board->last_found + 1 < board->count ? board->last_found + 1 : 0;
        if (board->items[board->last_found].key == key)
            return &board->items[board->last_found];
    }
    return NULL;
}

static inline bool mark(RegisterFilter *filter, const ScoreEntry *entry, bool forbids) {
    return filter && register_filter_set(filter, entry->first, entry->count,
                                         entry->is_result ? FILTER_USES : OPERAND_WRITTEN, forbids);
}

static inline void count_in(Scoreboard *board, const ScoreEntry *entry) {
    board->count++;
    board->queues |= 1U << entry->queue | 1U << entry->finish_queue;
    board->firsts |= UINT64_C(1) << entry->first % 64;
}

/* May change the entry, and says whether it stays in its set. */
typedef bool Sieve(ScoreEntry *entry, const void *context);

G_ALWAYS_INLINE static inline void sift(Scoreboard *board, Sieve *stays, const void *context) {
    ScoreEntry *entry = board->items, *end = entry + board->count;
    while (entry < end && stays(entry, context))
        entry++;
    if (entry == end)
        return;
    ScoreEntry *first_gone = entry;
    board->count = board->queues = board->firsts = 0;
    for (entry = board->items; entry < end; entry++)
        if (entry < first_gone || (entry > first_gone && stays(entry, context))) {
            board->items[board->count] = *entry;
            count_in(board, entry);
        } else {
            mark(board->filter, entry, false);
        }
    for (uint32_t i = 0; board->overlaps && i < board->count; i++)
        mark(board->filter, &board->items[i], true);
    board->overlaps &= board->count > 0;
}

void scoreboard_empty(Scoreboard *board) {
    RegisterFilter *filter = board->filter;
    for (uint32_t i = filter ? board->count : 0; i-- > 0;)
        mark(filter, &board->items[i], false);
    board->count = board->queues = board->firsts = board->overlaps = 0;
}

static inline bool keep_younger(ScoreEntry *kept, const ScoreEntry *entry) {
    if (kept->age <= entry->age && kept->finish_age <= entry->finish_age)
        return false;
    uint8_t finish_age = MIN(kept->finish_age, entry->finish_age);
    if (entry->age <= kept->age)
        *kept = *entry;
    kept->finish_age = finish_age;
    return kept->is_fresh = true;
}

/* Gives the place at which the next entry is to be built. */
static inline ScoreEntry *draft(Scoreboard *board) {
    if (G_UNLIKELY(board->count == board->capacity))
        grow(board);
    return &board->items[board->count];
}

static inline bool add_draft(Scoreboard *board, ScoreEntry *entry) {
    ScoreEntry *kept = board->firsts >> entry->first % 64 & 1 ? find(board, entry->key) : NULL;
    if (kept)
        return keep_younger(kept, entry);
    entry->is_fresh = true;
    count_in(board, entry);
    board->overlaps |= mark(board->filter, entry, true);
    return true;
}

inline bool scoreboard_add(Scoreboard *board, const ScoreEntry *entry) {
    ScoreEntry *copy = draft(board);
    *copy = *entry;
    return add_draft(board, copy);
}

void scoreboard_copy(Scoreboard *board, const Scoreboard *others) {
    while (board->capacity < others->count)
        grow(board);
    for (uint32_t i = 0; i < others->count; i++) {
        board->items[i] = others->items[i];
        board->items[i].is_fresh = true;
    }
    board->count = others->count;
    board->queues = others->queues;
    board->firsts = others->firsts;
}

void scoreboard_take_fresh(Scoreboard *board, Scoreboard *others) {
    for (ScoreEntry *entry = others->items; entry < others->items + others->count; entry++) {
        if (entry->is_fresh)
            scoreboard_add(board, entry);
        entry->is_fresh = false;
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

void scoreboard_make(Scoreboard *board, const Isa *isa, const InstructionClass *class,
                     const Operands *operands, uint32_t index) {
    FOR_EACH_BIT(queue, class->claims_in) {
        unsigned held = isa->queues[queue].claims;
        bool is_result = held & CLAIM_RESULT;
        for (const Operand *operand = operands->list, *end = operand + operands->count;
             operand < end; operand++) {
            if (!(is_result ? operand->flags & OPERAND_WRITTEN : late_role_of(operand) & held) ||
                !operand->count)
                continue;
            ScoreEntry *entry = draft(board);
            *entry =
                (ScoreEntry){.first = operand->value,
                             .count = operand->count,
                             .halves = halves_of(operand),
                             .is_result = is_result,
                             .queue = queue,
                             .finish_queue = is_result ? NO_QUEUE : finish_queue_of(isa, class),
                             .orders = class->earlier_in & isa->queues[queue].orders,
                             .producer = index};
            add_draft(board, entry);
        }
    }
}

typedef struct Ending {
    unsigned queues, spared;
} Ending;

static inline bool is_spared(ScoreEntry *entry, const void *context) {
    const Ending *ending = context;
    return !(ending->queues >> entry->queue & 1) || entry->age < ending->spared;
}

void scoreboard_end(Scoreboard *board, unsigned queues, unsigned spared) {
    sift(board, is_spared, &(Ending){queues, spared});
}

/* An operation, or else the counts of a wait. */
typedef struct Event {
    const Isa *isa;
    unsigned queue;
    const uint8_t *counts;
} Event;

static inline bool outlasts_operation(ScoreEntry *entry, const void *context) {
    const Event *event = context;
    return !(entry->queue == event->queue &&
             entry->age >= queue_capacity(event->isa, event->queue)) &&
           !(entry->finish_queue == event->queue &&
             entry->finish_age >= queue_capacity(event->isa, event->queue));
}

/* A counter is seldom full, so the entries are first only aged. */
void scoreboard_pass(Scoreboard *board, const Isa *isa, const InstructionClass *class) {
    FOR_EACH_BIT(queue, class->queues & board->queues) {
        unsigned most = queue_capacity(isa, queue), is_full = 0;
        if (!isa->queues[queue].ordered)
            continue;
        for (ScoreEntry *entry = board->items, *end = entry + board->count; entry < end; entry++) {
            if (entry->queue == queue)
                is_full |= ++entry->age >= most;
            else if (entry->finish_queue == queue)
                is_full |= ++entry->finish_age >= most;
        }
        if (is_full)
            sift(board, outlasts_operation, &(Event){isa, .queue = queue});
    }
}

static inline bool has_room(ScoreEntry *entry, const void *context) {
    const Event *event = context;
    return entry->queue != event->queue ||
           entry->finish_age < queue_capacity(event->isa, event->queue);
}

bool scoreboard_count_unordered(Scoreboard *board, const Isa *isa, unsigned queue) {
    const Event event = {isa, .queue = queue};
    bool is_full = false;
    for (ScoreEntry *entry = board->items; entry < board->items + board->count; entry++) {
        entry->finish_age += entry->queue == queue && has_room(entry, &event);
        is_full |= !has_room(entry, &event);
    }
    return is_full;
}

void scoreboard_drop_counted(Scoreboard *board, const Isa *isa, unsigned queue) {
    sift(board, has_room, &(Event){isa, .queue = queue});
}

inline bool entry_is_retired_by(const ScoreEntry *entry, const Isa *isa,
                                const uint8_t counts[MAX_COUNTERS]) {
    return wait_retires(counts, &isa->queues[entry->queue], entry->age) ||
           (entry->finish_queue != NO_QUEUE &&
            wait_retires(counts, &isa->queues[entry->finish_queue], entry->finish_age));
}

bool wait_drains(const Isa *isa, const uint8_t counts[MAX_COUNTERS], unsigned queues) {
    FOR_EACH_BIT(queue, queues & ~(1U << NO_QUEUE)) {
        if (counts[isa->queues[queue].counter])
            return false;
    }
    return true;
}

static inline bool outlasts_wait(ScoreEntry *entry, const void *context) {
    const Event *event = context;
    return !entry_is_retired_by(entry, event->isa, event->counts);
}

void scoreboard_wait(Scoreboard *board, const Isa *isa, const uint8_t counts[MAX_COUNTERS]) {
    if (wait_drains(isa, counts, board->queues))
        scoreboard_empty(board);
    else
        sift(board, outlasts_wait, &(Event){isa, .counts = counts});
}
