/* The access splits a sequence into two chains of cache operations, each behind a gate of waits:
 *
 *     gate 0, operation 0, gate 1, operation 1, ... last gate, deadline
 *
 * The leading chain orders earlier accesses and is due at the access. The trailing one orders the
 * access and is due at the next access to global memory. A fence has one chain, which does both.
 * A gate is open when nothing that the chain orders is outstanding in its counters. No wait is ever
 * matched as text, so waits may move, merge or go. */
#include "analysis/obligations.h"

#include "analysis/dataflow.h"

typedef struct Chain {
    const Step *steps[MAX_STEPS]; /* waits and cache operations */
    uint8_t link_of[MAX_STEPS];   /* the gate of a wait, or the place of a cache operation */
    const Step *operations[MAX_STEPS];
    uint8_t step_count, length;
    uint8_t kept_by_loads; /* leading write-backs, which only a later store undoes */
} Chain;

/* What holds on every path. The places are from one path on which it fails. */
typedef struct Progress {
    bool live;
    uint8_t done;     /* operations issued in order, each through an open gate */
    uint8_t in_order; /* the same, whatever the gates */
    uint32_t issued;  /* bit n: operation n was issued at all */
    uint32_t misplaced;
    Breach blocked; /* why `done` fell behind */
    Pending accesses, cache_operations;
} Progress;

typedef struct State {
    Progress leading, trailing;
} State;

typedef struct Checker {
    const Code *code;
    const uint8_t *roles;
    const Sequence *sequence;
    const Step *access; /* NULL for a fence */
    Chain leading, trailing;
    Breaches breaches;
} Checker;

static const Progress FRESH = {.live = true, .misplaced = NO_INSTRUCTION};

static void split_sequence(Checker *checker, const Profile *profile) {
    Chain *chain = &checker->leading;
    for (unsigned i = 0; i < checker->sequence->step_count; i++) {
        const Step *step = sequence_step(profile, checker->sequence, i);
        if (step->action == ACTION_ACCESS) {
            checker->access = step;
            chain = &checker->trailing;
            continue;
        }
        if (step->action == ACTION_CACHE && chain->kept_by_loads == chain->step_count &&
            !profile->isa->cache_operations[step->cache_operation].invalidates)
            chain->kept_by_loads++;
        chain->steps[chain->step_count] = step;
        chain->link_of[chain->step_count++] = chain->length;
        if (step->action == ACTION_CACHE)
            chain->operations[chain->length++] = step;
    }
    if (!checker->access)
        checker->trailing = checker->leading;
}

static void report(Checker *checker, Breach breach) {
    Breaches *breaches = &checker->breaches;
    for (unsigned i = 0; i < breaches->count; i++)
        if (breaches->list[i].step == breach.step)
            return;
    breaches->list[breaches->count++] = breach;
}

/* Gives a breach with no step when nothing is outstanding in the wait's counter. */
static Breach check_wait(const Isa *isa, const Progress *progress, const Step *wait, uint32_t due) {
    int queue = pending_queue_in(&progress->accesses, isa, wait->counter);
    if (queue >= 0)
        return (Breach){RULE_MISSING_WAIT, wait, due, progress->accesses.source[queue]};
    queue = pending_queue_in(&progress->cache_operations, isa, wait->counter);
    if (queue >= 0)
        return (Breach){RULE_WRITEBACK_NOT_AWAITED, wait, due,
                        progress->cache_operations.source[queue]};
    return (Breach){0};
}

static bool is_wait_in_gate(const Chain *chain, unsigned step, unsigned gate) {
    return chain->steps[step]->action == ACTION_WAIT && chain->link_of[step] == gate;
}

static void pass_gate(const Isa *isa, const Chain *chain, Progress *progress, uint32_t index) {
    for (unsigned i = 0; i < chain->step_count; i++) {
        Breach breach = is_wait_in_gate(chain, i, progress->done)
                            ? check_wait(isa, progress, chain->steps[i], index)
                            : (Breach){0};
        if (breach.step) {
            progress->blocked = breach;
            return;
        }
    }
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

static void undo_progress(Progress *progress, unsigned kept) {
    progress->done = MIN(progress->done, kept);
    progress->in_order = MIN(progress->in_order, kept);
    progress->issued &= (1U << kept) - 1;
    progress->misplaced = NO_INSTRUCTION;
}

/* `ordered` says that the instruction is an access, or a call, that the chain must order. */
static void advance(const Code *code, const Chain *chain, Progress *progress, uint32_t index,
                    bool ordered) {
    const InstructionClass *class = class_at(code, index);
    bool keeps_caches_clean = class->effect == EFFECT_LOAD || class->memories == MEMORY_LOCAL;
    bool serves = false;
    if (class->effect == EFFECT_CACHE)
        serves = issue_cache_operation(code, chain, progress, index);
    else if (ordered)
        undo_progress(progress, keeps_caches_clean ? chain->kept_by_loads : 0);
    pending_step(&progress->accesses, code, index, ordered);
    pending_step(&progress->cache_operations, code, index, serves);
}

static void check_deadline(Checker *checker, const Chain *chain, const Progress *progress,
                           uint32_t due) {
    const Isa *isa = checker->code->isa;
    if (progress->done < progress->in_order)
        report(checker, progress->blocked);
    if (progress->in_order < chain->length) {
        const Step *step = chain->operations[progress->in_order];
        RuleId rule = !isa->cache_operations[step->cache_operation].invalidates
                          ? RULE_MISSING_WRITEBACK
                      : progress->issued >> progress->in_order & 1 ? RULE_INVALIDATE_ORDER
                                                                   : RULE_MISSING_INVALIDATE;
        report(checker, (Breach){rule, step, due, progress->misplaced});
    }
    for (unsigned i = 0; i < chain->step_count; i++) {
        Breach breach = is_wait_in_gate(chain, i, chain->length)
                            ? check_wait(isa, progress, chain->steps[i], due)
                            : (Breach){0};
        if (breach.step)
            report(checker, breach);
    }
}

static void check_access(Checker *checker, uint32_t index) {
    const Isa *isa = checker->code->isa;
    const InstructionClass *class = class_at(checker->code, index);
    uint8_t bits = checker->code->instructions[index].bits;
    uint8_t memories = checker->sequence->memories;
    if (!is_access(class)) /* a barrier, which has neither an address nor cache bits */
        return;
    if ((class->memories & memories) != memories || class->returns < checker->sequence->returns)
        report(checker, (Breach){RULE_MISSING_ACCESS, checker->access, index, index});
    else if (bits & isa->invalid_bit ||
             !(isa_policy(isa, class->effect, bits)->satisfies >> checker->access->bits & 1))
        report(checker, (Breach){RULE_WEAK_CACHE_BITS, checker->access, index, index});
}

static bool merge_progress(Progress *progress, const Progress *incoming) {
    if (!incoming->live || !progress->live) {
        *progress = incoming->live ? *incoming : *progress;
        return incoming->live;
    }
    bool changed = incoming->done < progress->done || incoming->in_order < progress->in_order ||
                   progress->issued & ~incoming->issued;
    if (incoming->done < progress->done)
        progress->blocked = incoming->blocked;
    if (incoming->in_order < progress->in_order)
        progress->misplaced = incoming->misplaced;
    progress->done = MIN(progress->done, incoming->done);
    progress->in_order = MIN(progress->in_order, incoming->in_order);
    progress->issued &= incoming->issued;
    changed |= pending_merge(&progress->accesses, &incoming->accesses);
    changed |= pending_merge(&progress->cache_operations, &incoming->cache_operations);
    return changed;
}

static bool merge(void *context, void *state, const void *incoming) {
    State *into = state;
    const State *from = incoming;
    (void)context;
    bool changed = merge_progress(&into->leading, &from->leading);
    return merge_progress(&into->trailing, &from->trailing) || changed;
}

static void step_over(Checker *checker, State *state, uint32_t index, bool settled) {
    const Code *code = checker->code;
    const InstructionClass *class = class_at(code, index);
    Role role = checker->roles[index];
    uint8_t shared = role == ROLE_UNSHARED ? 0 : class->memories & (MEMORY_GLOBAL | MEMORY_LOCAL);
    bool is_call = class->effect == EFFECT_CALL;
    bool is_the_access = role == ROLE_SITE && checker->access;

    if (is_the_access) {
        if (settled) {
            check_access(checker, index);
            check_deadline(checker, &checker->leading, &state->leading, index);
        }
        merge_progress(&state->trailing, &FRESH);
    } else if (shared & MEMORY_GLOBAL || is_call || leaves_function(code, index)) {
        if (settled && state->trailing.live)
            check_deadline(checker, &checker->trailing, &state->trailing, index);
        state->trailing.live = false;
    }
    if (role == ROLE_SITE && !checker->access)
        merge_progress(&state->trailing, &state->leading);
    advance(code, &checker->leading, &state->leading, index, shared || is_call);
    if (state->trailing.live)
        advance(code, &checker->trailing, &state->trailing, index, is_the_access);
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    for (uint32_t index = block->first; index < block->end; index++)
        step_over(context, state, index, settled);
}

Breaches obligations_check(const Graph *graph, const uint8_t *roles, const Profile *profile,
                           const Sequence *sequence) {
    static const Analysis analysis = {sizeof(State), transfer, merge};
    Checker checker = {.code = graph->code, .roles = roles, .sequence = sequence};
    State entry = {.leading = FRESH};
    split_sequence(&checker, profile);
    if (!graph->code->is_kernel)
        pending_enter_function(&entry.leading.accesses, profile->isa);
    dataflow_run(graph, &analysis, &entry, NULL, &checker);
    return checker.breaches;
}

bool obligations_hold_in(const Code *code, const uint8_t *roles, const Block *run,
                         const Pending *outstanding, const Profile *profile,
                         const Sequence *sequence) {
    Checker checker = {.code = code, .roles = roles, .sequence = sequence};
    State state = {.leading = FRESH};
    state.leading.accesses = *outstanding;
    split_sequence(&checker, profile);
    transfer(&checker, &state, run, true);
    if (state.trailing.live)
        check_deadline(&checker, &checker.trailing, &state.trailing, run->end - 1);
    return !checker.breaches.count;
}

uint8_t *roles_new(const Code *code) {
    uint8_t *roles = g_new(uint8_t, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        roles[i] = code_is_frame_access(code, i) ? ROLE_UNSHARED : ROLE_OTHER;
    return roles;
}
