/* A limit on work, which keeps time linear in the size of a function. What it cuts short is
 * reported as unchecked. */
#ifndef FENCELINE_FLOW_BUDGET_H
#define FENCELINE_FLOW_BUDGET_H

#include "target/code.h"

typedef struct Budget {
    uint64_t spent, limit; /* in steps of a few nanoseconds */
} Budget;

/* What one rule may spend on a function. */
static inline Budget budget_for(const Code *code) {
    return (Budget){0, (1U << 27) + (uint64_t)code->count * (1U << 13)};
}

static inline bool budget_lasts(const Budget *budget) {
    return budget->spent <= budget->limit;
}

/* Says whether it lasts. */
static inline bool budget_spend(Budget *budget, uint64_t steps) {
    budget->spent += steps;
    return budget_lasts(budget);
}

#endif
