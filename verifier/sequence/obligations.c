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

#include "base/arrays.h"
#include "flow/solver.h"
#include "sequence/qualifiers.h"

#include <stdlib.h>

/* How many instructions a trailing chain is followed for. It keeps the time linear. */
enum { MOST_FOLLOWED = 4096 };

/* Judges some obligations by one sequence. */
typedef struct Checker {
    const Prover *prover;
    const Code *code;
    const Sequence *sequence;
    bool is_alternative;
    Obligation **next, **end; /* by site: the one being judged, and those to come */

    const Step *access; /* NULL for a fence */
    Chain leading, trailing;
    Breaches *breaches; /* of the one being judged */
    Solver *solver;     /* for the trailing chains; NULL until one leaves its block */
    Budget budget;
    bool is_open; /* the trailing chain, at the end of the block last seen */
} Checker;

static void split_sequence(Checker *checker, SequencePart part) {
    const Profile *profile = checker->prover->profile;
    for (unsigned i = 0; i < checker->sequence->step_count; i++) {
        const Step *step = sequence_step(profile, checker->sequence, i);
        if (checker->access && part == PART_ARRIVING)
            break;
        if (step->action == ACTION_ACCESS)
            checker->access = step;
        else if (checker->access || part != PART_LEAVING)
            chain_append(checker->access ? &checker->trailing : &checker->leading, profile->isa,
                         step);
    }
    if (!checker->access)
        checker->trailing = checker->leading;
    else if (!profile->is_published) /* the manual spares no access */
        chain_lead_to(&checker->leading, profile->isa, checker->access->effect);
}

/* The rule that an instruction breaks as the access of the sequence, or RULE_COUNT. */
static RuleId judge_access(const Checker *checker, uint32_t index) {
    const Isa *isa = checker->code->isa;
    const InstructionClass *class = class_at(checker->code, index);
    uint8_t bits = checker->code->instructions[index].bits, memories = checker->sequence->memories;
    if (is_access(class) &&
        ((class->memories & memories) != memories || class->returns < checker->sequence->returns))
        return RULE_MISSING_ACCESS;
    if (isa->dialect)
        return judge_qualifiers(checker->code, index, checker->access);
    if (!is_access(class)) /* a barrier, which has no cache bits */
        return RULE_COUNT;
    bits &= ~checker->access->spare_bits;
    bool is_strong = isa_policy(isa, class->effect, bits)->satisfies >> checker->access->bits & 1;
    return is_strong && !(bits & isa->invalid_bit) ? RULE_COUNT : RULE_WEAK_CACHE_BITS;
}

static void lead_over(const Checker *checker, Progress *progress, uint32_t index) {
    Effect effect = class_at(checker->code, index)->effect;
    Role role = checker->prover->roles[index];
    Awaited awaited = checker->end[-1]->awaited;
    bool is_awaited = awaited == AWAITS_SEQ_CST ? role == ROLE_SEQ_CST
                      : awaited == AWAITS_ATOMIC_READS
                          ? role >= ROLE_ATOMIC && effect != EFFECT_STORE
                          : true;
    bool is_shared = shared_memories(checker->code, checker->prover->roles, index),
         is_call = effect == EFFECT_CALL;
    progress_advance(checker->code, &checker->leading, progress, index,
                     is_shared || is_call || (effect == EFFECT_BARRIER && role >= ROLE_ATOMIC),
                     (is_shared && is_awaited) || is_call);
}

static bool joins_counter(const Isa *isa, const InstructionClass *class, unsigned counter) {
    return in_flight_queue_in(&(InFlight){.queues = class->queues}, isa, counter) >= 0;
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
        Breach breach = breach_of_wait(isa, &progress->accesses, step, due);
        if (breach.step)
            breaches_add(&checker->breaches, breach);
    }
}

/* Carries the trailing chain from `first` to `end`, and says whether it is still open there. */
static bool trail_over(Checker *checker, Progress *progress, uint32_t first, uint32_t end) {
    const Code *code = checker->code;
    const uint8_t *roles = checker->prover->roles;
    const Obligation *obligation = *checker->next;
    for (uint32_t index = first; index < end; index++) {
        if (progress_is_complete(code, &checker->trailing, progress))
            return false;
        Role role = roles[index];
        bool is_the_access = checker->access && (role == ROLE_SITE || index == obligation->site);
        if (!is_the_access && is_deadline(code, roles, index)) {
            progress_check_deadline(checker->code, &checker->trailing, progress, index,
                                    &checker->breaches);
            return false;
        }
        if (!is_the_access && (role >= ROLE_ATOMIC ||
                               (obligation->guards_local && shared_memories(code, roles, index))))
            check_waits(checker, progress, index);
        progress_advance(code, &checker->trailing, progress, index, is_the_access, is_the_access);
    }
    return !progress_is_complete(code, &checker->trailing, progress);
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

/* Says whether it came to be met or due on every path. The end of a straight run is a deadline. */
static bool follow_trailing(Checker *checker, Progress progress, uint32_t first,
                            const Block *block) {
    static const Analysis analysis = {sizeof(Progress), carry_trailing, progress_merge,
                                      .edge_transfer = is_still_open};
    const Cfg *graph = checker->prover->graph;
    checker->is_open =
        trail_over(checker, &progress, first, MIN(block->end, first + MOST_FOLLOWED));
    if (checker->is_open && !graph)
        progress_check_deadline(checker->code, &checker->trailing, &progress, block->end - 1,
                                &checker->breaches);
    if (!checker->is_open || !graph)
        return true;
    if (!checker->solver)
        checker->solver = solver_new(graph, &analysis, checker);
    checker->budget = (Budget){block->end - first, MOST_FOLLOWED};
    solver_reset(checker->solver);
    solver_seed_after(checker->solver, block - graph->blocks, &progress);
    return solver_run(checker->solver, &checker->budget);
}

static void judge_next(Checker *checker, const Progress *leading, const Block *block) {
    Obligation *obligation = *checker->next;
    uint32_t site = obligation->site;
    Progress trailing = checker->access ? NO_PROGRESS : *leading;
    if (checker->access) {
        RuleId rule = judge_access(checker, site);
        if (rule != RULE_COUNT)
            breaches_add(&checker->breaches, (Breach){rule, checker->access, site, site});
        progress_check_deadline(checker->code, &checker->leading, leading, site,
                                &checker->breaches);
        progress_advance(checker->code, &checker->trailing, &trailing, site, true, true);
    }
    bool is_decided = follow_trailing(checker, trailing, site + (checker->access != NULL), block);
    if (!checker->is_alternative) {
        obligation->breaches = g_steal_pointer(&checker->breaches);
        obligation->is_undecided = !is_decided;
    } else if (is_decided && !checker->breaches) {
        g_clear_pointer(&obligation->breaches, g_free);
    }
    g_clear_pointer(&checker->breaches, g_free);
    checker->next++;
}

/* Settled blocks come in the order of their instructions, as the obligations do. */
static void transfer(void *context, void *state, const Block *block, bool settled) {
    Checker *checker = context;
    while (settled && checker->next < checker->end && (*checker->next)->site < block->first)
        checker->next++;
    for (uint32_t index = block->first; index < block->end && checker->next < checker->end;
         index++) {
        while (settled && checker->next < checker->end && (*checker->next)->site == index)
            judge_next(checker, state, block);
        lead_over(checker, state, index);
    }
}

static void judge_by_sequence(Checker *checker) {
    static const Analysis analysis = {sizeof(Progress), transfer, .join = progress_merge};
    const Prover *prover = checker->prover;
    const Cfg *graph = prover->graph;
    Progress entry = NO_PROGRESS;
    split_sequence(checker, (*checker->next)->part);
    if (!graph) {
        entry.accesses = entry.writes = *prover->outstanding;
        return transfer(checker, &entry, prover->run, true);
    }
    if (!prover->code->is_kernel)
        in_flight_enter_function(&entry.accesses, prover->profile->isa);
    entry.writes = entry.accesses;
    if (checker->leading.step_count)
        solve(graph, &analysis, &entry, NULL, checker);
    while (!checker->leading.step_count && checker->next < checker->end)
        judge_next(checker, &entry, &graph->blocks[cfg_block_of(graph, (*checker->next)->site)]);
    g_clear_pointer(&checker->solver, solver_free);
}

/* For obligations that differ only in their sites. */
static void judge_alike(const Prover *prover, Obligation **first, Obligation **end) {
    const Sequence *own = sequence_of(prover->profile, (*first)->cell);
    for (const Sequence *sequence = own; sequence;
         sequence = sequence_alternative(prover->profile, sequence))
        judge_by_sequence(
            &(Checker){prover, prover->code, sequence, sequence != own, first, .end = end});
}

/* Equal for obligations that one pass can serve. */
static uint64_t pass_of(const Profile *profile, const Obligation *obligation) {
    uint64_t sequence = sequence_of(profile, obligation->cell) - profile->sequences;
    return sequence << 16 | obligation->part << 8 | obligation->awaited;
}

static int compare_obligations(const void *first, const void *second, void *profile) {
    const Obligation *a = *(Obligation *const *)first, *b = *(Obligation *const *)second;
    uint64_t left = pass_of(profile, a) << 32 | a->site,
             right = pass_of(profile, b) << 32 | b->site;
    return (left > right) - (left < right);
}

void obligations_judge(const Prover *prover, GArray *obligations) {
    const Profile *profile = prover->profile;
    size_t count = obligations->len;
    g_autofree Obligation **sorted = g_new(Obligation *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &g_array_index(obligations, Obligation, i);
    qsort_r(sorted, count, sizeof *sorted, compare_obligations, (void *)profile);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pass_of(profile, sorted[first]) == pass_of(profile, sorted[end]))
            end++;
        judge_alike(prover, sorted + first, sorted + end);
    }
}

static void obligation_clear(gpointer obligation) {
    g_free(((Obligation *)obligation)->breaches);
}

GArray *obligations_new(void) {
    GArray *obligations = g_array_new(FALSE, FALSE, sizeof(Obligation));
    g_array_set_clear_func(obligations, obligation_clear);
    return obligations;
}

Breaches obligation_breaches(const Prover *prover, Obligation obligation) {
    g_autoptr(GArray) obligations = obligations_new();
    uint32_t own_site = obligation.site;
    obligation.breaches = NULL;
    for (obligation.site = 0; obligation.site < prover->code->count; obligation.site++)
        if (obligation.site == own_site || prover->roles[obligation.site] == ROLE_SITE)
            g_array_append_val(obligations, obligation);
    obligations_judge(prover, obligations);
    g_autofree Breaches *all = NULL;
    FOR_EACH(const Obligation, judged, obligations) {
        for (unsigned k = 0; judged->breaches && k < judged->breaches->count; k++)
            breaches_add(&all, judged->breaches->list[k]);
    }
    return all ? *all : (Breaches){0};
}

bool obligation_holds(const Prover *prover, Obligation obligation) {
    Obligation *list[] = {&obligation};
    judge_alike(prover, list, list + 1);
    g_autofree Breaches *breaches = obligation.breaches;
    return !breaches;
}

uint8_t *roles_new(const Code *code) {
    uint8_t *roles = g_new(uint8_t, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        roles[i] = code_is_frame_access(code, i) ? ROLE_UNSHARED : ROLE_OTHER;
    return roles;
}
