/* Proof obligations, discharged by forward dataflow.
 *
 *     write-back, wait, ATOMIC, wait, invalidate      leading chain, access, trailing chain
 *
 * The access splits a sequence into two chains. The leading one orders earlier accesses and is due
 * at the access. The trailing one orders the access and is due at the next access to global memory.
 * A fence has one chain, which does both.
 *
 * The leading chain does not depend on where the access is, so one dataflow pass serves every site
 * of a sequence. The trailing one is followed from each site, only until it is met or due. */
#include "sequence/obligations.h"

#include "flow/solver.h"
#include "sequence/qualifiers.h"
#include "target/dialect.h"

#include <stdlib.h>

/* How many instructions a trailing chain is followed for. It keeps the time linear. */
enum { MOST_FOLLOWED = 4096 };

typedef struct Checker {
    const Code *code;
    const uint8_t *roles;
    const Sequence *sequence;
    const Step *access; /* NULL for a fence */
    Chain leading, trailing;
    Awaited awaited;
    Obligation *obligation; /* the one being judged */

    const Cfg *graph;
    Obligation **next, **end; /* those of this sequence that are yet to be judged, by site */
    Solver *solver;           /* for the trailing chains; NULL until one leaves its block */
    Budget budget;
    bool is_open; /* the trailing chain, at the end of the block last seen */
} Checker;

static void split_sequence(Checker *checker, const Profile *profile) {
    for (unsigned i = 0; i < checker->sequence->step_count; i++) {
        const Step *step = sequence_step(profile, checker->sequence, i);
        if (step->action == ACTION_ACCESS)
            checker->access = step;
        else
            chain_append(checker->access ? &checker->trailing : &checker->leading, profile->isa,
                         step);
    }
    if (!checker->access)
        checker->trailing = checker->leading;
}

static void report(Checker *checker, Breach breach) {
    breaches_add(&checker->obligation->breaches, breach);
}

static void check_deadline(Checker *checker, const Chain *chain, const Progress *progress,
                           uint32_t due) {
    progress_check_deadline(checker->code->isa, chain, progress, due,
                            &checker->obligation->breaches);
}

static void check_access(Checker *checker, uint32_t index) {
    const Isa *isa = checker->code->isa;
    const InstructionClass *class = class_at(checker->code, index);
    uint8_t bits = checker->code->instructions[index].bits;
    uint8_t memories = checker->sequence->memories;
    if (isa->dialect) {
        RuleId rule = judge_qualifiers(checker->code, index, checker->sequence, checker->access);
        if (rule != RULE_COUNT)
            report(checker, (Breach){rule, checker->access, index, index});
        return;
    }
    if (!is_access(class)) /* a barrier, which has neither an address nor cache bits */
        return;
    if ((class->memories & memories) != memories || class->returns < checker->sequence->returns)
        report(checker, (Breach){RULE_MISSING_ACCESS, checker->access, index, index});
    else if (bits & isa->invalid_bit ||
             !(isa_policy(isa, class->effect, bits)->satisfies >> checker->access->bits & 1))
        report(checker, (Breach){RULE_WEAK_CACHE_BITS, checker->access, index, index});
}

static uint8_t shared_memories(const Checker *checker, uint32_t index) {
    return checker->roles[index] == ROLE_UNSHARED
               ? 0
               : class_at(checker->code, index)->memories & (MEMORY_GLOBAL | MEMORY_LOCAL);
}

static void lead_over(const Checker *checker, Progress *progress, uint32_t index) {
    Effect effect = class_at(checker->code, index)->effect;
    Role role = checker->roles[index];
    bool is_awaited = checker->awaited == AWAITS_SEQ_CST ? role == ROLE_SEQ_CST
                      : checker->awaited == AWAITS_ATOMIC_READS
                          ? role >= ROLE_ATOMIC && effect != EFFECT_STORE
                          : true;
    bool is_shared = shared_memories(checker, index), is_call = effect == EFFECT_CALL;
    progress_advance(checker->code, &checker->leading, progress, index,
                     is_shared || is_call || (effect == EFFECT_BARRIER && role >= ROLE_ATOMIC),
                     (is_shared && is_awaited) || is_call);
}

static bool joins_counter(const Isa *isa, const InstructionClass *class, unsigned counter) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (class->queues >> queue & 1 && isa->queues[queue].counter == counter)
            return true;
    return false;
}

/* At a barrier or an LDS access no cache is read, so only the waits for accesses are due. LDS keeps
 * its own order. */
static void check_waits(Checker *checker, const Progress *progress, uint32_t due) {
    const Isa *isa = checker->code->isa;
    const Chain *chain = &checker->trailing;
    for (unsigned i = 0; i < chain->step_count; i++) {
        const Step *step = chain->steps[i];
        if (step->action != ACTION_WAIT ||
            joins_counter(isa, class_at(checker->code, due), step->counter))
            continue;
        Breach breach = progress_check_wait(isa, progress, step, due);
        if (breach.rule == RULE_MISSING_WAIT && breach.step)
            report(checker, breach);
    }
}

/* Carries the trailing chain from `first` to `end`, and says whether it is still open there. */
static bool trail_over(Checker *checker, Progress *progress, uint32_t first, uint32_t end) {
    const Code *code = checker->code;
    for (uint32_t index = first; index < end; index++) {
        if (progress_is_complete(code->isa, &checker->trailing, progress))
            return false;
        Role role = checker->roles[index];
        uint8_t shared = shared_memories(checker, index);
        bool is_the_access =
            checker->access && (role == ROLE_SITE || index == checker->obligation->site);
        if (!is_the_access && (shared & MEMORY_GLOBAL || leaves_function(code, index) ||
                               class_at(code, index)->effect == EFFECT_CALL)) {
            check_deadline(checker, &checker->trailing, progress, index);
            return false;
        }
        if (!is_the_access &&
            (role >= ROLE_ATOMIC || (shared && checker->obligation->guards_local)))
            check_waits(checker, progress, index);
        progress_advance(code, &checker->trailing, progress, index, is_the_access, is_the_access);
    }
    return !progress_is_complete(code->isa, &checker->trailing, progress);
}

static void carry_trailing(void *context, void *state, const Block *block, bool settled) {
    Checker *checker = context;
    (void)settled;
    checker->is_open =
        trail_over(checker, state, block->first, MIN(block->end, block->first + MOST_FOLLOWED + 1));
    budget_spend(&checker->budget, checker->is_open ? block->end - block->first : 1);
}

/* A chain that was met or due in a block goes no further. */
static bool is_still_open(void *context, void *state, uint32_t from, Edge edge) {
    (void)state, (void)from, (void)edge;
    return ((const Checker *)context)->is_open;
}

static void follow_trailing(Checker *checker, Progress progress, uint32_t first,
                            const Block *block) {
    static const Analysis analysis = {sizeof(Progress), carry_trailing, progress_merge,
                                      .edge_transfer = is_still_open};
    checker->is_open =
        trail_over(checker, &progress, first, MIN(block->end, first + MOST_FOLLOWED));
    if (!checker->is_open)
        return;
    if (!checker->solver)
        checker->solver = solver_new(checker->graph, &analysis, checker);
    checker->budget = (Budget){block->end - first, MOST_FOLLOWED};
    solver_reset(checker->solver);
    solver_seed_after(checker->solver, block - checker->graph->blocks, &progress);
    checker->obligation->is_undecided = !solver_run(checker->solver, &checker->budget);
}

/* Judges all of the obligation that lies up to its site, and gives where its trailing chain starts.
 */
static uint32_t reach_site(Checker *checker, const Progress *leading, Progress *trailing) {
    uint32_t site = checker->obligation->site;
    *trailing = checker->access ? NO_PROGRESS : *leading;
    if (!checker->access)
        return site;
    check_access(checker, site);
    check_deadline(checker, &checker->leading, leading, site);
    progress_advance(checker->code, &checker->trailing, trailing, site, true, true);
    return site + 1;
}

static void judge_next(Checker *checker, const Progress *leading, const Block *block) {
    Progress trailing;
    checker->obligation = *checker->next++;
    uint32_t first = reach_site(checker, leading, &trailing);
    follow_trailing(checker, trailing, first, block);
}

/* Settled blocks come in the order of their instructions, as the obligations do. */
static void transfer(void *context, void *state, const Block *block, bool settled) {
    Checker *checker = context;
    while (settled && checker->next < checker->end && (*checker->next)->site < block->first)
        checker->next++;
    for (uint32_t index = block->first; index < block->end; index++) {
        while (settled && checker->next < checker->end && (*checker->next)->site == index)
            judge_next(checker, state, block);
        lead_over(checker, state, index);
    }
}

static void judge_alike(Checker *checker, const Profile *profile) {
    static const Analysis analysis = {sizeof(Progress), transfer, .join = progress_merge};
    const Cfg *graph = checker->graph;
    Progress entry = NO_PROGRESS;
    split_sequence(checker, profile);
    if (!graph->code->is_kernel)
        in_flight_enter_function(&entry.accesses, profile->isa);
    if (checker->leading.step_count)
        solve(graph, &analysis, &entry, NULL, checker);
    while (!checker->leading.step_count && checker->next < checker->end)
        judge_next(checker, &entry, &graph->blocks[cfg_block_of(graph, (*checker->next)->site)]);
    g_clear_pointer(&checker->solver, solver_free);
}

static int compare_passes(const Obligation *a, const Obligation *b) {
    return a->sequence != b->sequence ? (a->sequence > b->sequence ? 1 : -1)
                                      : a->awaited - b->awaited;
}

static int compare_obligations(const void *first, const void *second) {
    const Obligation *a = *(Obligation *const *)first, *b = *(Obligation *const *)second;
    return compare_passes(a, b) ? compare_passes(a, b) : (a->site > b->site) - (a->site < b->site);
}

void obligations_judge(const Cfg *graph, const uint8_t *roles, const Profile *profile,
                       Obligation *obligations, size_t count) {
    g_autofree Obligation **sorted = g_new(Obligation *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &obligations[i];
    qsort(sorted, count, sizeof *sorted, compare_obligations);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_passes(sorted[first], sorted[end]))
            end++;
        judge_alike(&(Checker){.code = graph->code,
                               .roles = roles,
                               .sequence = sorted[first]->sequence,
                               .awaited = sorted[first]->awaited,
                               .graph = graph,
                               .next = sorted + first,
                               .end = sorted + end},
                    profile);
    }
}

Breaches obligations_check(const Cfg *graph, const uint8_t *roles, const Profile *profile,
                           const Sequence *sequence) {
    g_autoptr(GArray) obligations = g_array_new(FALSE, FALSE, sizeof(Obligation));
    for (uint32_t i = 0; i < graph->code->count; i++)
        if (roles[i] == ROLE_SITE)
            g_array_append_val(obligations, ((Obligation){.sequence = sequence, .site = i}));
    obligations_judge(graph, roles, profile, (Obligation *)obligations->data, obligations->len);
    g_autofree Breaches *all = NULL;
    for (unsigned i = 0; i < obligations->len; i++) {
        g_autofree Breaches *breaches = g_array_index(obligations, Obligation, i).breaches;
        for (unsigned k = 0; breaches && k < breaches->count; k++)
            breaches_add(&all, breaches->list[k]);
    }
    return all ? *all : (Breaches){0};
}

bool obligations_hold_in(const Code *code, const uint8_t *roles, const Block *run,
                         const InFlight *outstanding, const Profile *profile,
                         const Sequence *sequence) {
    Obligation obligation = {.sequence = sequence, .site = run->first};
    Checker checker = {
        .code = code, .roles = roles, .sequence = sequence, .obligation = &obligation};
    Progress leading = NO_PROGRESS, trailing;
    leading.accesses = *outstanding;
    split_sequence(&checker, profile);
    for (; roles[obligation.site] != ROLE_SITE; obligation.site++)
        lead_over(&checker, &leading, obligation.site);
    uint32_t first = reach_site(&checker, &leading, &trailing);
    if (trail_over(&checker, &trailing, first, run->end))
        check_deadline(&checker, &checker.trailing, &trailing, run->end - 1);
    g_autofree Breaches *breaches = obligation.breaches;
    return !breaches;
}

uint8_t *roles_new(const Code *code) {
    uint8_t *roles = g_new(uint8_t, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        roles[i] = code_is_frame_access(code, i) ? ROLE_UNSHARED : ROLE_OTHER;
    return roles;
}
