#include "sequence/chain.h"

void breaches_add(Breaches **breaches, Breach breach) {
    Breaches *all = *breaches = *breaches ? *breaches : g_new0(Breaches, 1);
    for (unsigned i = 0; i < all->count; i++)
        if (all->list[i].step == breach.step)
            return;
    all->list[all->count++] = breach;
}

void chain_append(Chain *chain, const Isa *isa, const Step *step) {
    if (step->action == ACTION_CACHE && chain->kept_by_loads == chain->length &&
        !isa->cache_operations[step->cache_operation].invalidates) {
        chain->awaits_writes |= chain->step_count > chain->length;
        chain->kept_by_loads++;
    }
    chain->steps[chain->step_count] = step;
    chain->link_of[chain->step_count++] = chain->length;
    if (step->action == ACTION_CACHE)
        chain->operations[chain->length++] = step;
}

void chain_lead_to(Chain *chain, const Isa *isa, Effect access) {
    for (unsigned i = 0; i < isa->class_count; i++)
        chain->issue_orders |= isa->classes[i].effect == access ? isa->classes[i].barred_in : 0;
}

Breach breach_of_wait(const Isa *isa, const InFlight *accesses, const Step *wait, uint32_t due) {
    int queue = in_flight_queue_in(accesses, isa, wait->counter);
    return queue < 0 ? (Breach){0}
                     : (Breach){RULE_MISSING_WAIT, wait, due, accesses->source[queue]};
}

static Breach check_wait(const Code *code, const Chain *chain, const Progress *progress,
                         unsigned step, uint32_t due) {
    const InFlight *accesses =
        chain->link_of[step] < chain->kept_by_loads ? &progress->writes : &progress->accesses;
    Breach breach = breach_of_wait(code->isa, accesses, chain->steps[step], due);
    if (breach.step)
        return breach;
    breach = breach_of_wait(code->isa, &progress->cache_operations, chain->steps[step], due);
    if (breach.step)
        breach.rule = code_cache_operation(code, breach.culprit)->writes_back
                          ? RULE_WRITEBACK_NOT_AWAITED
                          : RULE_INVALIDATE_NOT_AWAITED;
    return breach;
}

/* The next wait of a gate that is not met, from step `*from` on; or a breach with no step. */
static Breach next_unmet_wait(const Code *code, const Chain *chain, const Progress *progress,
                              unsigned gate, uint32_t due, unsigned *from) {
    Breach breach = {0};
    for (; *from < chain->step_count && !breach.step; ++*from)
        if (chain->steps[*from]->action == ACTION_WAIT && chain->link_of[*from] == gate)
            breach = check_wait(code, chain, progress, *from, due);
    return breach;
}

static void pass_gate(const Code *code, const Chain *chain, Progress *progress, uint32_t index) {
    Breach breach = next_unmet_wait(code, chain, progress, progress->done, index, &(unsigned){0});
    if (breach.step)
        progress->blocked = breach;
    else
        progress->done++;
}

/* Says whether it serves the chain. One that does not need not be awaited. */
static bool issue_cache_operation(const Code *code, const Chain *chain, Progress *progress,
                                  uint32_t index) {
    const CacheOperation *operation = code_cache_operation(code, index);
    if (!operation)
        return false;
    uint32_t serves = 0;
    for (unsigned link = 0; link < chain->length; link++)
        serves |= (operation->satisfies >> chain->operations[link]->cache_operation & 1) << link;
    progress->issued |= serves;
    if (serves >> progress->done & 1)
        pass_gate(code, chain, progress, index);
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

/* Where issue-order.csv says which accesses hold back the chain's own, a wait is only for those. */
static unsigned awaited_queues(const Isa *isa, const Chain *chain, const InstructionClass *class) {
    unsigned queues = ~0U;
    FOR_EACH_BIT(queue, chain->issue_orders ? class->queues : 0) {
        unsigned orders = isa->queues[queue].orders & chain->issue_orders;
        if (orders && !(orders & class->earlier_in))
            queues &= ~(1U << queue);
    }
    return queues;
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
    in_flight_step_in(&progress->accesses, code, index,
                      awaited ? awaited_queues(code->isa, chain, class) : 0);
    if (chain->awaits_writes)
        in_flight_step(&progress->writes, code, index, awaited && !keeps_caches_clean);
    in_flight_step(&progress->cache_operations, code, index, serves);
}

void progress_check_deadline(const Code *code, const Chain *chain, const Progress *progress,
                             uint32_t due, Breaches **breaches) {
    if (progress->done < progress->in_order)
        breaches_add(breaches, progress->blocked);
    if (progress->in_order < chain->length) {
        const Step *step = chain->operations[progress->in_order];
        RuleId rule = !code->isa->cache_operations[step->cache_operation].invalidates
                          ? RULE_MISSING_WRITEBACK
                      : progress->issued >> progress->in_order & 1 ? RULE_INVALIDATE_ORDER
                                                                   : RULE_MISSING_INVALIDATE;
        breaches_add(breaches, (Breach){rule, step, due, progress->misplaced});
    }
    Breach breach;
    for (unsigned from = 0;
         (breach = next_unmet_wait(code, chain, progress, chain->length, due, &from)).step;)
        breaches_add(breaches, breach);
}

bool progress_is_complete(const Code *code, const Chain *chain, const Progress *progress) {
    return progress->done == chain->length &&
           !next_unmet_wait(code, chain, progress, chain->length, 0, &(unsigned){0}).step;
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
    changed |= in_flight_merge(&progress->writes, &incoming->writes);
    changed |= in_flight_merge(&progress->cache_operations, &incoming->cache_operations);
    return changed;
}
