/* Advice: a wait that retires more than the registers need.
 *
 * Any wait may also be part of a fence. So it is called too strong only where a later wait of the
 * same straight run does all its work before anything can tell the difference. */
#include "check/registers/walk.h"

enum { FARTHEST_LOOK = 256 };

/* Stands for the operations that the wait retires, whether or not they claim a register. */
static void add_witnesses(Claims *retired, const Isa *isa, unsigned counter, unsigned count,
                          unsigned used_queues) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (isa->queues[queue].drained_by >> counter & 1 && used_queues >> queue & 1 &&
            (isa->queues[queue].ordered || !count))
            claims_add(retired, &(Claim){.queue = queue,
                                         .finish_queue = NO_QUEUE,
                                         .younger = count,
                                         .trail = NO_WAIT});
}

/* A plain load that joins the queue of the retired operations stays behind them in any case. */
static bool can_observe_order(Walk *walk, uint32_t index, const Claims *retired) {
    const InstructionClass *class = walk_class(walk, index);
    if (class->effect != EFFECT_LOAD || walk->code->instructions[index].bits)
        return class->queues || class->effect < EFFECT_MARKER || class->effect == EFFECT_UNKNOWN;
    for (uint32_t i = 0; i < retired->count; i++) {
        unsigned queue = retired->items[i].queue;
        if (!(class->queues >> queue & 1) || !walk->code->isa->queues[queue].ordered)
            return true;
    }
    return false;
}

/* The trail of each claim holds the count that it needs at the wait. */
static unsigned highest_count(Walk *walk, Claims *retired, uint32_t wait) {
    const Code *code = walk->code;
    unsigned highest = NO_WAIT;
    uint32_t end = MIN(code->count, wait + FARTHEST_LOOK);
    for (uint32_t index = wait + 1; retired->count && index < end; index++) {
        const InstructionClass *class = walk_class(walk, index);
        Operands operands;
        if (class->effect == EFFECT_WAIT) {
            claims_wait(retired, code->isa, code->instructions[index].counts);
            continue;
        }
        if (can_observe_order(walk, index, retired) || !walk_operands(walk, index, &operands))
            return 0;
        for (uint32_t i = 0; i < retired->count; i++)
            if (claim_conflict(&retired->items[i], &operands))
                highest = MIN(highest, retired->items[i].trail);
        claims_pass(retired, code->isa, class);
    }
    return retired->count ? 0 : highest;
}

/* Scalar loads lie outside the memory model, and their claims speak for them. */
static unsigned queues_to_witness(Walk *walk) {
    for (uint32_t i = 0; !walk->slack && i < walk->code->count; i++) {
        const InstructionClass *class = walk_class(walk, i);
        walk->used_queues |= class->scalar && class->effect == EFFECT_LOAD ? 0 : class->queues;
    }
    return walk->used_queues;
}

static uint8_t *slack_at(Walk *walk, uint32_t wait) {
    if (!walk->slack)
        walk->slack = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint8_t *counts = g_hash_table_lookup(walk->slack, GUINT_TO_POINTER(wait));
    if (!counts) {
        counts = memset(g_malloc(MAX_COUNTERS), NO_WAIT, MAX_COUNTERS);
        g_hash_table_insert(walk->slack, GUINT_TO_POINTER(wait), counts);
    }
    return counts;
}

void measure_slack(Walk *walk, const Claims *claims, uint32_t wait) {
    const Isa *isa = walk->code->isa;
    if (wait && walk->code->instructions[wait - 1].bits)
        return; /* the wait of a volatile or an atomic access */
    unsigned used_queues = queues_to_witness(walk);
    uint8_t *slack = slack_at(walk, wait);
    for (unsigned counter = 0; counter < isa->counter_count; counter++) {
        uint8_t counts[MAX_COUNTERS];
        memset(counts, NO_WAIT, sizeof counts);
        counts[counter] = walk->code->instructions[wait].counts[counter];
        g_auto(Claims) retired = {0};
        for (uint32_t i = 0; i < claims->count; i++) {
            Claim claim = claims->items[i];
            claim.trail = claim.finish_queue == NO_QUEUE ? claim.younger
                                                         : MIN(claim.younger, claim.finish_younger);
            if (claim_is_retired_by(&claim, isa, counts))
                claims_add(&retired, &claim);
        }
        if (!retired.count)
            continue;
        add_witnesses(&retired, isa, counter, counts[counter], used_queues);
        unsigned highest = highest_count(walk, &retired, wait);
        slack[counter] = MIN(slack[counter], highest);
    }
}
