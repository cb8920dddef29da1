#include "flow/copies.h"

#include "flow/counters.h"
#include "flow/solver.h"

enum { RETIRED = UINT8_MAX };

/* The least age of each copy, the youngest first. */
typedef struct Ages {
    uint8_t of[MOST_COPIES];
} Ages;

typedef struct Tracking {
    const Code *code;
    const InstructionClass *class;
    Outstanding *counts;
} Tracking;

const InstructionClass *copies_class(const Isa *isa, const char *name) {
    for (const InstructionClass *class = isa->classes; class < isa->classes + isa->class_count;
         class ++)
        if (class->queues && !g_strcmp0(class->name, name))
            return class;
    return NULL;
}

static uint8_t count_of(const Ages *ages) {
    uint8_t count = MOST_COPIES;
    while (count && ages->of[count - 1] == RETIRED)
        count--;
    return count;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    const Tracking *tracking = context;
    Ages *ages = state;
    unsigned queue = __builtin_ctz(tracking->class->queues);
    uint8_t count = count_of(ages);
    for (uint32_t i = block->first; i < block->end; i++) {
        uint8_t before = count;
        for (uint8_t *age = ages->of; age < ages->of + count; age++)
            if (*age != RETIRED && !in_flight_outlasts(tracking->code, i, queue, age))
                *age = RETIRED;
        if (class_at(tracking->code, i) == tracking->class) {
            memmove(ages->of + 1, ages->of, MOST_COPIES - 1);
            ages->of[0] = 0;
        }
        count = count_of(ages);
        if (settled)
            tracking->counts[i] = (Outstanding){before, count};
    }
}

static bool join(void *context, void *state, const void *incoming) {
    Ages *ages = state, old = *ages;
    (void)context;
    for (unsigned i = 0; i < MOST_COPIES; i++)
        ages->of[i] = MIN(ages->of[i], ((const Ages *)incoming)->of[i]);
    return memcmp(ages, &old, sizeof old) != 0;
}

Outstanding *copies_outstanding(const Cfg *cfg, const InstructionClass *class) {
    static const Analysis analysis = {sizeof(Ages), transfer, join, .direction = FORWARD};
    Tracking tracking = {cfg->code, class, g_new0(Outstanding, cfg->code->count)};
    Ages none;
    memset(&none, RETIRED, sizeof none);
    solve(cfg, &analysis, &none, &none, &tracking);
    return tracking.counts;
}
