/* One function under the advice on barriers. Private to this folder. */
#ifndef FENCELINE_RULES_BARRIERS_ADVISER_H
#define FENCELINE_RULES_BARRIERS_ADVISER_H

#include "base/bits.h"
#include "flow/search.h"
#include "rules/barriers/barrier_sites.h"
#include "rules/rules.h"

/* Uses of global memory. */
enum { READS = 1, WRITES = 2, ANYTHING = 4 };

/* An LDS access, state for all that no comparison can tell from it. */
typedef struct Representative {
    Site site;
    Range extent;
    bool writes;
} Representative;

typedef struct Adviser {
    Facts *facts;
    Addresses *addresses;
    BarrierSites *barriers;
    Search *search;
    uint32_t *next_event;          /* for it */
    uint8_t *global_uses;          /* by instruction */
    bool *is_load_pending;         /* the same: a global load can be outstanding when it starts */
    const uint8_t *uses_beyond[2]; /* by Direction and instruction: global uses, past any barrier */
    Representative **representatives; /* by instruction, or NULL */
    struct BarrierSide
        *befores; /* by barrier: kept for a needless one until a later one takes it over */
} Adviser;

/* What lies on one side of a barrier. */
typedef struct BarrierSide {
    const Adviser *adviser;
    const BarrierSite *barrier;
    Direction direction;
    GHashTable *lds; /* a set of representatives */
    unsigned global_uses;
    unsigned counters;   /* those that some instruction there may bring down */
    GHashTable *borders; /* the set of barriers at which it ends */
} BarrierSide;

static inline bool uses_conflict(unsigned before, unsigned after) {
    return (before | after) & ANYTHING || (before && after && (before | after) & WRITES);
}

static inline unsigned counters_of(const Isa *isa, const InstructionClass *class) {
    unsigned counters = 0;
    FOR_EACH_BIT(queue, class->queues) {
        counters |= isa->queues[queue].drained_by;
    }
    return counters;
}

static inline unsigned awaited_counters(const Code *code, uint32_t index) {
    unsigned counters = 0;
    for (unsigned i = 0; class_at(code, index)->effect == EFFECT_WAIT && i < MAX_COUNTERS; i++)
        counters |= (code->instructions[index].counts[i] != NO_WAIT) << i;
    return counters;
}

/* advice.c */
bool invalidates_after(const Adviser *adviser, const BarrierSite *barrier);

/* sides.c. Barriers must be asked about in order, each marked as removed before the next if it is
 * not needed. */
bool barrier_is_needed(const Adviser *adviser, const BarrierSite *barrier);

void side_clear(BarrierSide *side);

#endif
