/* What the rules of this folder ask about a work-group, its waves and its barriers. */
#ifndef FENCELINE_RULES_RACES_GROUPS_H
#define FENCELINE_RULES_RACES_GROUPS_H

#include "rules/rules.h"
#include "value/addresses.h"

/* See "s_barrier IDs" in LLVM's AMDGPU Execution Synchronization. */
typedef enum BarrierKind {
    BARRIER_GROUP,
    BARRIER_CLUSTER,
    BARRIER_NAMED,
    BARRIER_OTHER
} BarrierKind;

/* BARRIER_OTHER too for an instruction that is no signal and no wait. */
BarrierKind barrier_kind(const Code *code, uint32_t index);

/* How many threads a group is taken to have at least. The bounds that compilers give by
 * default, in HIP and in OpenCL, say nothing, and then only the first is sure. */
uint32_t sure_threads(const Function *function);

/* A new string, such as "wave 0" or "waves 0-1, 4-5". */
char *name_waves(uint32_t waves);

/* `what` was left undecided for lack of budget. */
void report_races_not_analysed(Facts *facts, const char *what);

#endif
