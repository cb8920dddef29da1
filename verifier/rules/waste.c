/* Advice: waits, write-backs and invalidates that do nothing under any reading. */
#include "rules/rules.h"

#include "flow/counters.h"
#include "flow/lookahead.h"
#include "flow/solver.h"

typedef struct State {
    Occupancy counters;
    uint32_t fresh; /* bit n: on every path, nothing has given cache operation n more to do */
} State;

typedef struct Adviser {
    Facts *facts;
    uint32_t useful;    /* cache operations that serve some sequence in the function's modes */
    uint32_t *next_use; /* by instruction: a later one that can see what the caches hold */
} Adviser;

static void judge_cache_operation(Adviser *adviser, const State *state, uint32_t index) {
    const Code *code = adviser->facts->code;
    const CacheOperation *operation = code_cache_operation(code, index);
    unsigned id = operation - code->isa->cache_operations;
    RuleId rule = operation->writes_back ? RULE_NEEDLESS_WRITEBACK : RULE_NEEDLESS_INVALIDATE;
    const char *why = !(operation->satisfies & adviser->useful)
                          ? "no sequence needs it in this mode"
                      : state->fresh >> id & 1 ? "it repeats one with no access in between"
                      : !operation->writes_back && adviser->next_use[index] == NO_INSTRUCTION
                          ? "the kernel ends before anything is read"
                          : NULL;
    if (why)
        facts_report_quoting(adviser->facts, index,
                             finding_new(rule, "%s is needless: %s", operation->text, why));
}

/* A wait that names none is there as padding. */
static bool names_a_counter(const Instruction *wait) {
    for (unsigned counter = 0; counter < MAX_COUNTERS; counter++)
        if (wait->counts[counter] != NO_WAIT)
            return true;
    return false;
}

static void step_over(Adviser *adviser, State *state, uint32_t index, bool settled) {
    const Code *code = adviser->facts->code;
    const InstructionClass *class = class_at(code, index);
    const CacheOperation *operation = code_cache_operation(code, index);
    if (occupancy_step(&state->counters, code, index)) {
        FOR_EACH_BIT(id, state->fresh) { /* an earlier invalidate overtook what finished here */
            state->fresh &= ~((uint32_t)code->isa->cache_operations[id].invalidates << id);
        }
    } else if (class->effect == EFFECT_WAIT) {
        if (settled && names_a_counter(&code->instructions[index]))
            facts_report_quoting(
                adviser->facts, index,
                finding_new(RULE_NEEDLESS_WAIT, "nothing that this waits for can be outstanding"));
    } else if (operation) {
        if (settled)
            judge_cache_operation(adviser, state, index);
        state->fresh = operation->satisfies; /* another cache may now refill from this one */
    } else if (class->memories || class->effect == EFFECT_BARRIER || class->effect == EFFECT_CALL) {
        state->fresh = 0;
    }
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    const Code *code = ((Adviser *)context)->facts->code;
    for (uint32_t index = block->first; index < block->end; index++)
        if (!class_at(code, index)->only_computes)
            step_over(context, state, index, settled);
}

static bool merge(void *context, void *into, const void *from) {
    State *state = into;
    const State *incoming = from;
    bool changed = state->fresh & ~incoming->fresh;
    (void)context;
    state->fresh &= incoming->fresh;
    return occupancy_merge(&state->counters, &incoming->counters) || changed;
}

/* Other waves share the caches, so a barrier or an LDS flag may hand them what was acquired. */
static Sighting sight_use(const void *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    bool is_use = class->memories || class->effect == EFFECT_SIGNAL ||
                  class->effect == EFFECT_BARRIER || class->effect == EFFECT_CALL ||
                  class->effect == EFFECT_UNKNOWN || leaves_function(code, index);
    return is_use ? SIGHTING_FOUND : SIGHTING_NONE;
}

void advise_on_waste(Facts *facts) {
    static const Analysis analysis = {sizeof(State), transfer, .join = merge};
    const Code *code = facts->code;
    const Cfg *graph = facts_cfg(facts);
    const Family *family = code->processor->family;
    bool has_any = facts_has(facts, EFFECT_CACHE);
    g_autofree uint32_t *next_use = has_any ? look_ahead(graph, sight_use, code) : NULL;
    Adviser adviser = {facts, 0, next_use};
    FOR_EACH_BIT(mode, has_any ? function_possible_modes(facts->function) : 0) {
        adviser.useful |=
            profile_of(code->processor, &family->modes[mode], facts->function->edition)
                ->used_cache_operations;
    }
    State unknown = {occupancy_unknown(code->isa), 0},
          entry = code->is_kernel ? (State){0} : unknown;
    solve(graph, &analysis, &entry, &unknown, &adviser);
}
