/* One function under the advice on barriers. Private to this folder. */
#ifndef FENCELINE_RULES_BARRIERS_ADVISER_H
#define FENCELINE_RULES_BARRIERS_ADVISER_H

#include "base/bits.h"
#include "rules/lds/in_flight.h"
#include "rules/rules.h"

/* Uses of global memory. */
enum { READS = 1, WRITES = 2, ANYTHING = 4, USE_KINDS = 3 };

/* A barrier of the whole work-group. */
typedef struct BarrierSite {
    uint32_t arrival_block; /* NO_BLOCK where there is no barrier */
    uint32_t arrival, wait; /* one instruction, unless it is split */
    bool invalidates;       /* a cache is invalidated just after it */
    /* Of global memory: by counter, those that can be outstanding at its arrival; those up to the
     * next barrier; and all that can follow. */
    uint8_t pending_uses[MAX_COUNTERS], next_uses, later_uses;
    bool is_relied_on; /* the next barrier has no invalidate of its own */
    bool is_needed;
    bool is_in_doubt; /* only a summary of accesses says that it is */
} BarrierSite;

typedef struct Adviser {
    Facts *facts;
    Addresses *addresses;
    BarrierSite *barriers; /* by the block that ends with its wait */
    uint8_t *global_uses;  /* by instruction */
    bool *is_load_pending; /* the same: a global load can be outstanding when it starts */
} Adviser;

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

/* sides.c. Sets `is_needed` and `is_in_doubt`, and says whether the budget lasted. */
bool find_needed_barriers(const Adviser *adviser);

#endif
