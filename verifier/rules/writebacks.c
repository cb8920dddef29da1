/* A write-back that is still outstanding at a later store or atomic. Every release that has a
 * write-back waits for it, so an access that looks like a release is wrong under every reading. */
#include "rules/rules.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "sequence/breach.h"
#include "sequence/resemblance.h"

/* The access that shows best how one write-back is overtaken. */
typedef struct Overtaking {
    uint32_t writeback, access;
    uint8_t counter;
    bool is_certain;
} Overtaking;

typedef struct Search {
    const Code *code;
    bool has_routines;
    GArray *found;
    GHashTable *position_of; /* in `found`, plus one, by write-back */
} Search;

static bool is_writeback(const Code *code, uint32_t index) {
    const CacheOperation *operation = code_cache_operation(code, index);
    return operation && operation->writes_back;
}

static bool looks_like_release(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    return effect == EFFECT_ATOMIC || (effect == EFFECT_STORE && has_scope_bits(code, index));
}

static void note_overtaking(Search *search, const InFlight *pending, uint32_t access) {
    unsigned queue = __builtin_ctz(pending->queues);
    Overtaking new = {pending->source[queue], access, search->code->isa->queues[queue].counter,
                      looks_like_release(search->code, access)};
    gpointer key = GUINT_TO_POINTER(new.writeback);
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(search->position_of, key));
    if (!position) {
        g_array_append_val(search->found, new);
        g_hash_table_insert(search->position_of, key, GUINT_TO_POINTER(search->found->len));
    } else if (new.is_certain > g_array_index(search->found, Overtaking, position - 1).is_certain) {
        g_array_index(search->found, Overtaking, position - 1) = new;
    }
}

/* A callee drains the counter, unless it is a routine inside a kernel, which keeps no convention.
 */
static bool can_overtake(const Search *search, uint32_t index) {
    Effect effect = class_at(search->code, index)->effect;
    if (effect == EFFECT_STORE || effect == EFFECT_ATOMIC)
        return reaches_global_memory(search->code, index);
    return leaves_function(search->code, index) || (effect == EFFECT_CALL && search->has_routines);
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

static void report(Facts *facts, const Overtaking *overtaking) {
    const Code *code = facts->code;
    const char *noun = instruction_noun(code, overtaking->access);
    if (code->is_kernel && !is_access(class_at(code, overtaking->access))) {
        facts_report(facts, overtaking->access,
                     finding_new(RULE_UNREADABLE_CODE,
                                 "a write-back is outstanding at a jump that cannot be followed"));
        return;
    }
    Finding *finding =
        finding_new(RULE_WRITEBACK_NOT_AWAITED, "%s can overtake the write-back before it%s", noun,
                    overtaking->is_certain ? "" : ", which is wrong if it is part of a release");
    finding->severity = overtaking->is_certain ? finding->severity : SEVERITY_WARNING;
    finding->cause = g_strdup("");
    finding_cite(finding, function_profile(facts->function), code, overtaking->writeback,
                 overtaking->access, ACTION_WAIT, overtaking->counter);
    finding_set_excerpt(finding, code, MIN(overtaking->writeback, overtaking->access),
                        overtaking->access, overtaking->access,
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
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Overtaking));
    g_autoptr(GHashTable) position_of = g_hash_table_new(NULL, NULL);
    solve(facts_cfg(facts), &analysis, &nothing, &nothing,
          &(Search){code, has_routines, found, position_of});
    for (unsigned i = 0; i < found->len; i++)
        report(facts, &g_array_index(found, Overtaking, i));
}
