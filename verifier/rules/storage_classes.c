/* Finds fences and barriers that leave out the memory that is used around them. It is a forward
 * dataflow over sets of objects, once for local memory and once for the rest.
 *
 * A barrier for local memory alone often has unrelated accesses to one global buffer around it. So
 * outside local memory only what names no storage class at all is suspect. */
#include "rules/rules.h"

#include "flow/solver.h"
#include "sequence/qualifiers.h"
#include "target/dialect.h"

/* Each set has a bit for each object. */
typedef struct Unordered {
    uint64_t accessed[ACCESS_KINDS];   /* since the memory was last ordered */
    uint64_t exposed[ACCESS_KINDS];    /* and a barrier has been passed since */
    uint32_t barrier_of[MOST_OBJECTS]; /* the one that exposed it */
} Unordered;

typedef struct Pass {
    Facts *facts;
    bool is_local;
    bool *is_suspect; /* by instruction */
} Pass;

static bool has_ordering(const Instruction *instruction) {
    return strength_ordering(instruction->bits) >= ORDERING_ACQUIRE;
}

static bool is_idle(const Instruction *instruction) {
    return has_ordering(instruction) && !instruction->qualifiers.fenced;
}

static bool is_fence_or_barrier(const Code *code, uint32_t index) {
    Effect effect = class_at(code, index)->effect;
    return effect == EFFECT_CACHE || effect == EFFECT_BARRIER;
}

static void suspect(const Pass *pass, uint32_t index, const char *memory, const char *unproved) {
    if (pass->is_suspect[index])
        return;
    pass->is_suspect[index] = true;
    Finding *finding = finding_new(RULE_UNFENCED_STORAGE,
                                   "%s does not order the %s that is used on both sides of it; ",
                                   instruction_noun(pass->facts->code, index), memory);
    finding_doubt(finding, unproved);
    facts_report_quoting(pass->facts, index, finding);
}

/* Two loads do not conflict, and nor do two updates. */
static bool conflicts(const Unordered *state, Effect effect, uint64_t object) {
    for (unsigned earlier = 0; earlier < ACCESS_KINDS; earlier++)
        if (state->exposed[earlier] & object && (earlier != effect || effect == EFFECT_STORE))
            return true;
    return false;
}

static void step_access(const Pass *pass, Unordered *state, uint32_t index, bool settled) {
    const Code *code = pass->facts->code;
    const Instruction *access = &code->instructions[index];
    if (!access->qualifiers.object || pass->is_local != (access->qualifiers.origin == MEMORY_LOCAL))
        return;
    Effect effect = class_at(code, index)->effect;
    uint64_t object = UINT64_C(1) << (access->qualifiers.object - 1);
    if (settled && conflicts(state, effect, object))
        suspect(pass, state->barrier_of[access->qualifiers.object - 1],
                pass->is_local ? "local memory" : "memory",
                "that two work-items touch the same bytes is not proved");
    state->accessed[effect] |= object;
}

static void expose(Unordered *state, uint32_t barrier) {
    uint64_t fresh = 0;
    for (unsigned effect = 0; effect < ACCESS_KINDS; effect++) {
        fresh |= state->accessed[effect] & ~state->exposed[effect];
        state->exposed[effect] = state->accessed[effect];
    }
    for (; fresh; fresh &= fresh - 1)
        state->barrier_of[__builtin_ctzll(fresh)] = barrier;
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    const Pass *pass = context;
    const Code *code = pass->facts->code;
    for (uint32_t i = block->first; i < block->end; i++) {
        const Instruction *instruction = &code->instructions[i];
        if (is_access(class_at(code, i)))
            step_access(pass, state, i, settled);
        else if (has_ordering(instruction) &&
                 instruction->qualifiers.fenced & (pass->is_local ? MEMORY_LOCAL : UINT8_MAX))
            *(Unordered *)state = (Unordered){0};
        else if (class_at(code, i)->effect == EFFECT_BARRIER)
            expose(state, i);
    }
}

static bool merge(void *context, void *state, const void *arriving) {
    Unordered *own = state;
    const Unordered *other = arriving;
    uint64_t grown = 0, fresh = 0;
    (void)context;
    for (unsigned effect = 0; effect < ACCESS_KINDS; effect++) {
        grown |= other->accessed[effect] & ~own->accessed[effect];
        fresh |= other->exposed[effect] & ~own->exposed[effect];
        own->accessed[effect] |= other->accessed[effect];
        own->exposed[effect] |= other->exposed[effect];
    }
    for (uint64_t left = fresh; left; left &= left - 1)
        own->barrier_of[__builtin_ctzll(left)] = other->barrier_of[__builtin_ctzll(left)];
    return grown || fresh;
}

static bool is_shared_access(const Code *code, uint32_t index) {
    return is_access(class_at(code, index)) &&
           code->instructions[index].qualifiers.origin & (MEMORY_GLOBAL | MEMORY_LOCAL);
}

/* A fence orders different objects, and does so through an atomic. */
static void suspect_idle_fences(const Pass *pass) {
    const Code *code = pass->facts->code;
    uint32_t first = NO_INSTRUCTION, last = 0;
    bool has_atomic = false;
    for (uint32_t i = 0; i < code->count; i++)
        if (is_shared_access(code, i)) {
            first = MIN(first, i);
            last = i;
            has_atomic |= code->instructions[i].bits != 0;
        }
    for (uint32_t i = first; has_atomic && i < last; i++)
        if (class_at(code, i)->effect == EFFECT_CACHE && is_idle(&code->instructions[i]))
            suspect(pass, i, "memory", "that another work-item relies on that order is not proved");
}

static void advise(const Pass *pass) {
    const Code *code = pass->facts->code;
    for (uint32_t i = 0; i < code->count; i++) {
        Finding *note = note_unnamed_storage(code, i);
        if (is_fence_or_barrier(code, i) && is_idle(&code->instructions[i]) &&
            !pass->is_suspect[i]) {
            note = finding_new(RULE_UNFENCED_STORAGE,
                               "%s has an ordering but no storage class, so it orders no memory",
                               instruction_noun(code, i));
            note->severity = SEVERITY_NOTE;
        }
        if (note)
            facts_report(pass->facts, i, note);
    }
}

void check_storage_classes(Facts *facts) {
    static const Analysis analysis = {sizeof(Unordered), transfer, .join = merge};
    const Code *code = facts->code;
    g_autofree bool *is_suspect = g_new0(bool, code->count);
    Pass local = {facts, true, is_suspect}, rest = {facts, false, is_suspect};
    bool has_partial_barrier = false;
    for (uint32_t i = 0; i < code->count; i++)
        has_partial_barrier |= class_at(code, i)->effect == EFFECT_BARRIER &&
                               !(has_ordering(&code->instructions[i]) &&
                                 code->instructions[i].qualifiers.fenced & MEMORY_LOCAL);
    if (has_partial_barrier && facts_cfg(facts)->unreadable == NO_INSTRUCTION) {
        solve(facts_cfg(facts), &analysis, &(Unordered){0}, NULL, &local);
        solve(facts_cfg(facts), &analysis, &(Unordered){0}, NULL, &rest);
    }
    suspect_idle_fences(&rest);
    if (facts->advice)
        advise(&rest);
}
