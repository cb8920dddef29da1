#include "sequence/chain.h"

void breaches_add(Breaches **breaches, Breach breach) {
    Breaches *all = *breaches = *breaches ? *breaches : g_new0(Breaches, 1);
    for (unsigned i = 0; i < all->count; i++)
        if (all->list[i].step == breach.step)
            return;
    all->list[all->count++] = breach;
}

void chain_append(Chain *chain, const Isa *isa, const Step *step) {
    if (step->action == ACTION_CACHE && chain->kept_by_loads == chain->step_count &&
        !isa->cache_operations[step->cache_operation].invalidates)
        chain->kept_by_loads++;
    chain->steps[chain->step_count] = step;
    chain->link_of[chain->step_count++] = chain->length;
    if (step->action == ACTION_CACHE)
        chain->operations[chain->length++] = step;
}

Breach progress_check_wait(const Isa *isa, const Progress *progress, const Step *wait,
                           uint32_t due) {
    int queue = in_flight_queue_in(&progress->accesses, isa, wait->counter);
    if (queue >= 0)
        return (Breach){RULE_MISSING_WAIT, wait, due, progress->accesses.source[queue]};
    queue = in_flight_queue_in(&progress->cache_operations, isa, wait->counter);
    if (queue >= 0)
        return (Breach){RULE_WRITEBACK_NOT_AWAITED, wait, due,
                        progress->cache_operations.source[queue]};
    return (Breach){0};
}

/* The next wait of a gate that is not met, from step `*from` on; or a breach with no step. */
static Breach next_unmet_wait(const Isa *isa, const Chain *chain, const Progress *progress,
                              unsigned gate, uint32_t due, unsigned *from) {
    Breach breach = {0};
    for (; *from < chain->step_count && !breach.step; ++*from)
        if (chain->steps[*from]->action == ACTION_WAIT && chain->link_of[*from] == gate)
            breach = progress_check_wait(isa, progress, chain->steps[*from], due);
    return breach;
}

static void pass_gate(const Isa *isa, const Chain *chain, Progress *progress, uint32_t index) {
    Breach breach = next_unmet_wait(isa, chain, progress, progress->done, index, &(unsigned){0});
    if (breach.step)
        progress->blocked = breach;
    else
        progress->done++;
}

/* Says whether it serves the chain. One that does not need not be awaited. */
static bool issue_cache_operation(const Code *code, const Chain *chain, Progress *progress,
                                  uint32_t index) {
    const Isa *isa = code->isa;
    const CacheOperation *operation = code_cache_operation(code, index);
    if (!operation)
        return false;
    uint32_t serves = 0;
    for (unsigned link = 0; link < chain->length; link++)
        serves |= (operation->satisfies >> chain->operations[link]->cache_operation & 1) << link;
    progress->issued |= serves;
    if (serves >> progress->done & 1)
        pass_gate(isa, chain, progress, index);
    if (serves >> progress->in_order & 1)
        progress->in_order++;
    else
        progress->misplaced = index;
    return serves;
}

static unsigned queues_of(const Isa *isa, const Chain *chain, unsigned end) {
    unsigned queues = 0;
    for (unsigned link = 0; link < end; link++)
        queues |=
            isa->classes[isa->cache_operations[chain->operations[link]->cache_operation].class_id]
                .queues;
    return queues;
}

/* An operation that no longer serves need not be awaited either. */
static void undo_progress(const Isa *isa, const Chain *chain, Progress *progress, unsigned kept) {
    progress->cache_operations.queues &= queues_of(isa, chain, kept);
    progress->done = MIN(progress->done, kept);
    progress->in_order = MIN(progress->in_order, kept);
    progress->issued &= (1U << kept) - 1;
    progress->misplaced = NO_INSTRUCTION;
}

void progress_advance(const Code *code, const Chain *chain, Progress *progress, uint32_t index,
                      bool ordered, bool awaited) {
    const InstructionClass *class = class_at(code, index);
    bool keeps_caches_clean = class->effect == EFFECT_LOAD || class->memories == MEMORY_LOCAL ||
                              class->effect == EFFECT_BARRIER;
    bool serves = false;
    if (class->effect == EFFECT_CACHE)
        serves = issue_cache_operation(code, chain, progress, index);
    else if (ordered)
        undo_progress(code->isa, chain, progress, keeps_caches_clean ? chain->kept_by_loads : 0);
    if (class->effect > EFFECT_WAIT && class->effect != EFFECT_CALL && !class->queues)
        return;
    in_flight_step(&progress->accesses, code, index, awaited);
    in_flight_step(&progress->cache_operations, code, index, serves);
}

void progress_check_deadline(const Isa *isa, const Chain *chain, const Progress *progress,
                             uint32_t due, Breaches **breaches) {
    if (progress->done < progress->in_order)
        breaches_add(breaches, progress->blocked);
    if (progress->in_order < chain->length) {
        const Step *step = chain->operations[progress->in_order];
        RuleId rule = !isa->cache_operations[step->cache_operation].invalidates
                          ? RULE_MISSING_WRITEBACK
                      : progress->issued >> progress->in_order & 1 ? RULE_INVALIDATE_ORDER
                                                                   : RULE_MISSING_INVALIDATE;
        breaches_add(breaches, (Breach){rule, step, due, progress->misplaced});
    }
    Breach breach;
    for (unsigned from = 0;
         (breach = next_unmet_wait(isa, chain, progress, chain->length, due, &from)).step;)
        breaches_add(breaches, breach);
}

bool progress_is_complete(const Isa *isa, const Chain *chain, const Progress *progress) {
    return progress->done == chain->length &&
           !next_unmet_wait(isa, chain, progress, chain->length, 0, &(unsigned){0}).step;
}

bool progress_merge(void *context, void *state, const void *arriving) {
    Progress *progress = state;
    const Progress *incoming = arriving;
    (void)context;
    bool changed = incoming->done < progress->done || incoming->in_order < progress->in_order ||
                   progress->issued & ~incoming->issued;
    if (incoming->done < progress->done)
        progress->blocked = incoming->blocked;
    if (incoming->in_order < progress->in_order)
        progress->misplaced = incoming->misplaced;
    progress->done = MIN(progress->done, incoming->done);
    progress->in_order = MIN(progress->in_order, incoming->in_order);
    progress->issued &= incoming->issued;
    changed |= in_flight_merge(&progress->accesses, &incoming->accesses);
    changed |= in_flight_merge(&progress->cache_operations, &incoming->cache_operations);
    return changed;
}
