/* Makes one finding of the hazards that one wait mends.
 *
 *     load v0, load v1, load v2      The uses lack waits for 2 and for 1. A wait for 1 before the
 *     use v0, use v1                 first serves both, and leaves the last load in flight.
 *
 * A later use joins whenever that wait mends it. It makes the wait stronger only if it comes so
 * soon that little is lost by waiting early, and the author has put no wait of that counter
 * between.
 */
#include "rules/registers/walk.h"

#include "base/bits.h"

enum { NEAR_INSTRUCTIONS = 32 };

/* What lies between a hazard that takes others in, and the place that the scan has come to. */
typedef struct Stretch {
    Hazard *leader;
    uint32_t end, last_use;
    uint32_t issued[MAX_QUEUES];
    unsigned awaited; /* counters */
} Stretch;

static void extend(RegisterWalk *walk, Stretch *stretch, uint32_t end) {
    for (; stretch->end < end; stretch->end++) {
        const InstructionClass *class = walk_class(walk, stretch->end);
        FOR_EACH_BIT(queue, class->queues) {
            stretch->issued[queue]++;
        }
        for (unsigned counter = 0; class->effect == EFFECT_WAIT && counter < MAX_COUNTERS;
             counter++)
            stretch->awaited |= (walk->code->instructions[stretch->end].counts[counter] != NO_WAIT)
                                << counter;
        if (g_hash_table_contains(walk->found.menders, GUINT_TO_POINTER(stretch->end)))
            stretch->last_use = stretch->end;
    }
}

static bool take_in(const Isa *isa, Stretch *stretch, const Hazard *hazard) {
    Hazard *leader = stretch->leader;
    uint8_t counts[MAX_COUNTERS];
    memcpy(counts, leader->counts, sizeof counts);
    if (hazard->premises != leader->premises || hazard->use > USE_WRITE || leader->use > USE_WRITE)
        return false;
    FOR_EACH_BIT(queue, hazard->queues) {
        unsigned counter = isa->queues[queue].counter;
        if (hazard->counts[counter] < stretch->issued[queue]) /* it may have issued since */
            return false;
        unsigned needed = hazard->counts[counter] - stretch->issued[queue];
        if (needed < counts[counter] &&
            (leader->counts[counter] == NO_WAIT || stretch->awaited >> counter & 1 ||
             hazard->consumer - stretch->last_use > NEAR_INSTRUCTIONS))
            return false;
        counts[counter] = MIN(counts[counter], needed);
    }
    memcpy(leader->counts, counts, sizeof counts);
    stretch->last_use = hazard->consumer;
    return true;
}

static void add_use(Hazard *leader, uint32_t use) {
    leader->uses = leader->uses ? leader->uses : g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(leader->uses, use);
}

/* One stretch is open for each counter, since waits of different counters may take turns. */
GPtrArray *merge_hazards(RegisterWalk *walk) {
    const Cfg *cfg = facts_cfg(walk->facts);
    GPtrArray *hazards = sorted_hazards(&walk->found), *leaders = g_ptr_array_new();
    Stretch open[MAX_COUNTERS] = {0};
    for (unsigned i = 0; i < hazards->len; i++) {
        Hazard *hazard = hazards->pdata[i];
        Stretch *stretch = &open[walk->code->isa->queues[hazard->entry.queue].counter];
        bool is_open =
            stretch->leader &&
            stretch->leader->consumer >= cfg->blocks[cfg_block_of(cfg, hazard->consumer)].first;
        if (is_open)
            extend(walk, stretch, hazard->consumer);
        if (is_open && take_in(walk->code->isa, stretch, hazard)) {
            add_use(hazard->leader = stretch->leader, hazard->consumer);
        } else {
            *stretch = (Stretch){hazard->leader = hazard, hazard->consumer, hazard->consumer,
                                 .awaited = 0};
            g_ptr_array_add(leaders, hazard);
        }
    }
    GHashTableIter uses;
    gpointer use, mender;
    g_hash_table_iter_init(&uses, walk->found.menders);
    while (g_hash_table_iter_next(&uses, &use, &mender)) {
        const Hazard *hazard = g_hash_table_lookup(walk->found.hazards, mender);
        if (hazard && !g_hash_table_contains(walk->found.hazards, use))
            add_use(hazard->leader, GPOINTER_TO_UINT(use));
    }
    g_ptr_array_unref(hazards);
    return leaders;
}
