/* A write-back that is still outstanding at a later store or atomic. Every release that has a
 * write-back waits for it, so an access that looks like a release is wrong under every reading. */
#include "rules/rules.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "sequence/breach.h"
#include "sequence/resemblance.h"

/* The access that shows best how one write-back is overtaken. */
typedef struct Overtaking {
    uint32_t access;
    uint8_t counter;
    bool is_found, is_certain;
} Overtaking;

typedef struct Search {
    const Code *code;
    bool has_routines;
    Overtaking *by_writeback;
} Search;

static bool is_writeback(const Code *code, uint32_t index) {
    const CacheOperation *operation = code_cache_operation(code, index);
    return operation && operation->writes_back;
}

static bool looks_like_release(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    return effect == EFFECT_ATOMIC || (effect == EFFECT_STORE && has_scope_bits(code, index));
}

static void note_overtaking(const Search *search, const InFlight *pending, uint32_t access) {
    unsigned queue = __builtin_ctz(pending->queues);
    Overtaking *best = &search->by_writeback[pending->source[queue]];
    bool is_certain = looks_like_release(search->code, access);
    if (!best->is_found || is_certain > best->is_certain)
        *best = (Overtaking){access, search->code->isa->queues[queue].counter, true, is_certain};
}

/* A load publishes nothing. A callee drains the counter, unless it is a routine inside a kernel,
 * which keeps no convention. */
static bool can_overtake(const Search *search, uint32_t index) {
    Effect effect = class_at(search->code, index)->effect;
    return is_deadline(search->code, NULL, index) && effect != EFFECT_LOAD &&
           (effect != EFFECT_CALL || search->has_routines);
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    Search *search = context;
    const Code *code = search->code;
    InFlight *pending = state;
    for (uint32_t i = block->first; i < block->end; i++) {
        Effect effect = class_at(code, i)->effect;
        if (!pending->queues && effect != EFFECT_CACHE)
            continue;
        if (settled && pending->queues && can_overtake(search, i))
            note_overtaking(search, pending, i);
        in_flight_step(pending, code, i, is_writeback(code, i));
    }
}

static void report(Facts *facts, uint32_t writeback, const Overtaking *overtaking) {
    const Code *code = facts->code;
    if (code->is_kernel && !is_access(class_at(code, overtaking->access))) {
        facts_report(facts, overtaking->access,
                     finding_new(RULE_UNREADABLE_CODE,
                                 "a write-back is outstanding at a jump that cannot be followed"));
        return;
    }
    Finding *finding = finding_overtaken(code, overtaking->access, writeback);
    if (!overtaking->is_certain)
        finding_doubt(finding, ", which is wrong if it is part of a release");
    finding->cause = g_strdup("");
    finding_cite(finding, function_profile(facts->function), code, writeback, overtaking->access,
                 ACTION_WAIT, overtaking->counter);
    finding_set_excerpt(finding, code, MIN(writeback, overtaking->access), overtaking->access,
                        overtaking->access,
                        g_strdup(code->isa->counters[overtaking->counter].wait));
    facts_report(facts, overtaking->access, finding);
}

void check_writebacks(Facts *facts) {
    static const Analysis analysis = {sizeof(InFlight), transfer, .join = in_flight_merge_states};
    static const InFlight nothing;
    const Code *code = facts->code;
    bool has_routines = false;
    for (uint32_t i = 0; code->is_kernel && i < code->count; i++)
        has_routines |= leaves_function(code, i);
    g_autofree Overtaking *by_writeback = g_new0(Overtaking, code->count);
    solve(facts_cfg(facts), &analysis, &nothing, &nothing,
          &(Search){code, has_routines, by_writeback});
    for (uint32_t i = 0; i < code->count; i++)
        if (by_writeback[i].is_found)
            report(facts, i, &by_writeback[i]);
}
