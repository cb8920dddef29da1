/* The access splits a sequence into two chains. The leading one orders earlier accesses and is due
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
    SiteClaim *claim; /* the one being judged */

    const Cfg *graph;
    SiteClaim **next, **end; /* those of this sequence that are yet to be judged, by site */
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
    breaches_add(&checker->claim->breaches, breach);
}

static void check_deadline(Checker *checker, const Chain *chain, const Progress *progress,
                           uint32_t due) {
    progress_check_deadline(checker->code->isa, chain, progress, due, &checker->claim->breaches);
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
            checker->access && (role == ROLE_SITE || index == checker->claim->site);
        if (!is_the_access && (shared & MEMORY_GLOBAL || leaves_function(code, index) ||
                               class_at(code, index)->effect == EFFECT_CALL)) {
            check_deadline(checker, &checker->trailing, progress, index);
            return false;
        }
        if (!is_the_access && (role >= ROLE_ATOMIC || (shared && checker->claim->guards_local)))
            check_waits(checker, progress, index);
        progress_advance(code, &checker->trailing, progress, index, is_the_access, is_the_access);
    }
    return !progress_is_complete(code->isa, &checker->trailing, progress);
}

static void follow_trail(Checker *checker, Progress progress, uint32_t first, const Block *block) {
    if (!trail_over(checker, &progress, first, MIN(block->end, first + MOST_FOLLOWED)))
        return;
    g_autoptr(GHashTable) at_start = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    bool is_open = true;
    for (uint32_t followed = block->end - first; followed <= MOST_FOLLOWED;) {
        for (unsigned k = 0; is_open && k < 2; k++) {
            if (block->successors[k] == NO_BLOCK)
                continue;
            Block *next = &checker->graph->blocks[block->successors[k]];
            Progress *known = g_hash_table_lookup(at_start, next);
            if (!known)
                g_hash_table_insert(at_start, next, g_memdup2(&progress, sizeof progress));
            if (!known || progress_merge(NULL, known, &progress))
                g_ptr_array_add(stale, next);
        }
        if (!stale->len)
            return;
        block = g_ptr_array_steal_index(stale, stale->len - 1);
        progress = *(Progress *)g_hash_table_lookup(at_start, block);
        uint32_t end = MIN(block->end, block->first + MOST_FOLLOWED + 1);
        is_open = trail_over(checker, &progress, block->first, end);
        followed += is_open ? block->end - block->first : 1;
    }
    checker->claim->is_undecided = true;
}

/* Judges all of the claim that lies up to its site, and gives where its trailing chain starts. */
static uint32_t reach_site(Checker *checker, const Progress *leading, Progress *trailing) {
    uint32_t site = checker->claim->site;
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
    checker->claim = *checker->next++;
    uint32_t first = reach_site(checker, leading, &trailing);
    follow_trail(checker, trailing, first, block);
}

/* Settled blocks come in the order of their instructions, as the claims do. */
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
        pending_enter_function(&entry.accesses, profile->isa);
    if (checker->leading.step_count)
        solve(graph, &analysis, &entry, NULL, checker);
    while (!checker->leading.step_count && checker->next < checker->end)
        judge_next(checker, &entry, &graph->blocks[cfg_block_of(graph, (*checker->next)->site)]);
}

static int compare_passes(const SiteClaim *a, const SiteClaim *b) {
    return a->sequence != b->sequence ? (a->sequence > b->sequence ? 1 : -1)
                                      : a->awaited - b->awaited;
}

static int compare_claims(const void *first, const void *second) {
    const SiteClaim *a = *(SiteClaim *const *)first, *b = *(SiteClaim *const *)second;
    return compare_passes(a, b) ? compare_passes(a, b) : (a->site > b->site) - (a->site < b->site);
}

void obligations_judge(const Cfg *graph, const uint8_t *roles, const Profile *profile,
                       SiteClaim *claims, size_t count) {
    g_autofree SiteClaim **sorted = g_new(SiteClaim *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &claims[i];
    qsort(sorted, count, sizeof *sorted, compare_claims);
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
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(SiteClaim));
    for (uint32_t i = 0; i < graph->code->count; i++)
        if (roles[i] == ROLE_SITE)
            g_array_append_val(claims, ((SiteClaim){.sequence = sequence, .site = i}));
    obligations_judge(graph, roles, profile, (SiteClaim *)claims->data, claims->len);
    g_autofree Breaches *all = NULL;
    for (unsigned i = 0; i < claims->len; i++) {
        g_autofree Breaches *breaches = g_array_index(claims, SiteClaim, i).breaches;
        for (unsigned k = 0; breaches && k < breaches->count; k++)
            breaches_add(&all, breaches->list[k]);
    }
    return all ? *all : (Breaches){0};
}

bool obligations_hold_in(const Code *code, const uint8_t *roles, const Block *run,
                         const Pending *outstanding, const Profile *profile,
                         const Sequence *sequence) {
    SiteClaim claim = {.sequence = sequence, .site = run->first};
    Checker checker = {.code = code, .roles = roles, .sequence = sequence, .claim = &claim};
    Progress leading = NO_PROGRESS, trailing;
    leading.accesses = *outstanding;
    split_sequence(&checker, profile);
    for (; roles[claim.site] != ROLE_SITE; claim.site++)
        lead_over(&checker, &leading, claim.site);
    uint32_t first = reach_site(&checker, &leading, &trailing);
    if (trail_over(&checker, &trailing, first, run->end))
        check_deadline(&checker, &checker.trailing, &trailing, run->end - 1);
    g_autofree Breaches *breaches = claim.breaches;
    return !breaches;
}

uint8_t *roles_new(const Code *code) {
    uint8_t *roles = g_new(uint8_t, code->count);
    for (uint32_t i = 0; i < code->count; i++)
        roles[i] = code_is_frame_access(code, i) ? ROLE_UNSHARED : ROLE_OTHER;
    return roles;
}
