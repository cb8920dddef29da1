/* What the parts of the check of a virtual instruction set against its IR share. */
#ifndef FENCELINE_MATCH_VIRTUAL_H
#define FENCELINE_MATCH_VIRTUAL_H

#include "ir/cells.h"
#include "match/access_counts.h"
#include "match/findings.h"

/* The kinds are the effects up to a fence's, and then barriers. */
enum { BARRIERS = EFFECT_CACHE + 1, KINDS };

/* Where a fence or barrier must lie: from the instruction `first`, and before `end`. */
typedef struct AllowedSpan {
    uint32_t first, end;
} AllowedSpan;

/* Where one operation stands in the code. */
typedef struct VirtualPosition {
    unsigned kind;    /* KINDS for what is not paired with an instruction */
    unsigned ordinal; /* among the sites of that kind */
    AllowedSpan placement;
    const Intent *next_acquire; /* the first fence after it that acquires, or NULL */
} VirtualPosition;

typedef struct VirtualLayout {
    const Code *code;
    const Routine *routine;
    Prover prover;
    GArray *sites[KINDS];   /* the instructions that state an ordering, in the order of the IR */
    uint32_t plain[KINDS];  /* one that states none, or NO_INSTRUCTION */
    unsigned wanted[KINDS]; /* how many the IR asks for */
    bool has_loop, has_call, has_acquire;
    bool is_placed;  /* every access and barrier has its instruction, so the placements hold */
    bool is_certain; /* neither side has a branch, or anything that cannot be foreseen */
    VirtualPosition *positions;  /* by intent */
    AccessCounts *asked, *found; /* by node, and by instruction */
} VirtualLayout;

/* virtual_layout.c */
VirtualLayout layout_build(const Cfg *graph, const Routine *routine, const Profile *profile);
void layout_clear(VirtualLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VirtualLayout, layout_clear)

static inline const VirtualPosition *layout_position(const VirtualLayout *layout,
                                                     const Intent *intent) {
    return &layout->positions[intent - routine_intent(layout->routine, 0)];
}

static inline bool layout_pairs(const VirtualLayout *layout, unsigned kind) {
    return layout->sites[kind]->len == layout->wanted[kind];
}

/* A wider load or store may be made of an exchange. */
static inline bool intent_is_wide(const Intent *intent) {
    return intent->cell.operation <= OPERATION_STORE && intent->bytes > sizeof(uint64_t);
}

/* virtual_barriers.c: what a barrier instruction names, if it is read as the one of `intent`. */
BarrierOperands barrier_operands_at(const Code *code, uint32_t site, const Intent *intent);

static inline bool barrier_is_known(BarrierOperands barrier) {
    return barrier.number != OPERAND_NOT_CONSTANT && barrier.threads != OPERAND_NOT_CONSTANT;
}

/* Whether they differ whatever their unknown parts are. */
bool barriers_differ(BarrierOperands first, BarrierOperands second);

/* A new string, such as "barrier 1 of 64 threads". */
char *barrier_operands_text(BarrierOperands barrier);

#endif
