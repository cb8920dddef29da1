/* The producer's side of a hand-over, by forward dataflow of the stores that are not yet released.
 *
 *     store(data)                 in every wave
 *     barrier                     with no wait before it, the other waves' stores stay in flight
 *     wait, store(flag)           in one thread, which can await only its own wave's
 */
#include "rules/races/handovers.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "sequence/breach.h"

/* What may be unreleased. Each place is an instruction on one such path, or NO_INSTRUCTION. */
typedef struct Unreleased {
    InFlight own, shared;   /* the second: those that other waves make too */
    uint32_t dirty;         /* a store that awaits a write-back */
    uint32_t barrier;       /* one that came after the last store */
    uint32_t unmet;         /* a store of many threads, with no barrier after it */
    uint32_t foreign, left; /* another wave's store, and the barrier at which it was in flight */
} Unreleased;

static const Unreleased RELEASED = {.dirty = NO_INSTRUCTION,
                                    .barrier = NO_INSTRUCTION,
                                    .unmet = NO_INSTRUCTION,
                                    .foreign = NO_INSTRUCTION,
                                    .left = NO_INSTRUCTION};

/* A wait of the recipe that one of the stores still needs, or NULL. */
static const Step *due_wait(const Isa *isa, const Recipe *recipe, const InFlight *stores,
                            uint32_t *store) {
    FOR_EACH_BIT(queue, stores->queues) {
        *store = stores->source[queue];
        if (recipe->waits[isa->queues[queue].counter])
            return recipe->waits[isa->queues[queue].counter];
    }
    return NULL;
}

static const Step *wait_for(const Handovers *handovers, const Recipe *recipe, uint32_t store) {
    const InFlight alone = {.queues = class_at(handovers->code, store)->queues};
    return due_wait(handovers->code->isa, recipe, &alone, &store);
}

/* Where every wave adds to a count, each answers for its own stores. */
static bool overtakes_other_waves(const Handovers *handovers, const Unreleased *state,
                                  uint32_t flag) {
    const InstructionClass *class = class_at(handovers->code, flag);
    return state->foreign != NO_INSTRUCTION &&
           (!handovers->signals || class->effect == EFFECT_STORE || class->scalar ||
            signals_guard(handovers->signals, flag) & ON_THREAD);
}

static bool lacks_barrier(const Handovers *handovers, const Unreleased *state, uint32_t flag) {
    return state->unmet != NO_INSTRUCTION && may_speak_for_group(handovers->facts, flag) &&
           (!handovers->signals || signals_leaves_out(handovers->signals, flag, state->unmet));
}

static bool is_early(const Handovers *handovers, const Unreleased *state, uint32_t flag) {
    return lacks_barrier(handovers, state, flag) || state->dirty != NO_INSTRUCTION ||
           overtakes_other_waves(handovers, state, flag) ||
           due_wait(handovers->code->isa, &handovers->recipes[RELEASE], &state->own, &flag);
}

static void report_flag(Handovers *handovers, const Unreleased *state, uint32_t flag) {
    const Code *code = handovers->code;
    const Recipe *release = &handovers->recipes[RELEASE];
    if (!handovers->is_feasible[flag])
        return;
    uint32_t store = flag, fix_at = flag;
    due_wait(code->isa, release, &state->own, &store);
    const char *fault = "an earlier store can still be in flight";
    GString *fix = g_string_new(NULL);
    bool is_unmet = lacks_barrier(handovers, state, flag);
    if (is_unmet) {
        store = state->unmet;
        fault = "other waves may not have made their stores yet, since no barrier follows those";
    } else if (state->dirty != NO_INSTRUCTION) {
        store = state->dirty;
        fault = "an earlier store has not been written back";
        for (unsigned i = 0; i < release->operation_count; i++)
            add_line(fix, release->operations[i]);
    } else if (overtakes_other_waves(handovers, state, flag)) {
        store = state->foreign;
        fix_at = state->left;
        fault =
            "other waves' stores can still be in flight, since the barrier does not wait for them";
    }
    const Step *step = wait_for(handovers, release, store);
    if (step && !is_unmet)
        add_line(fix, step);
    Finding *finding =
        finding_new(RULE_FLAG_WITHOUT_RELEASE,
                    "if this %s tells other work-groups that data is ready, it is too early: %s",
                    instruction_noun(code, flag), fault);
    report_handover(handovers, finding, release,
                    state->dirty == NO_INSTRUCTION || is_unmet ? step : release->operations[0],
                    store, flag, fix_at, fix);
}

/* Where a release within the group needs no wait, one wave's release of agent scope covers the
 * stores of all. That is its write-back, or else just the wait for its own stores. */
static void arrive(const Handovers *handovers, Unreleased *state, uint32_t barrier) {
    const Recipe *recipe = handovers->recipes[RELEASE].operation_count
                               ? &handovers->recipes[RELEASE]
                               : &handovers->recipes[GROUP_RELEASE];
    uint32_t store;
    state->foreign =
        due_wait(handovers->code->isa, recipe, &state->shared, &store) ? store : NO_INSTRUCTION;
    state->barrier = state->left = barrier;
    state->unmet = NO_INSTRUCTION;
}

static void carry_stores(void *context, void *memory, const Block *block, bool settled) {
    Handovers *handovers = context;
    const Code *code = handovers->code;
    Unreleased *state = memory;
    for (Events left = events_between(handovers->facts->events, block->first, block->end);
         left.first < left.end; left.first++) {
        uint32_t i = *left.first;
        const InstructionClass *class = class_at(code, i);
        SignalPart part = handovers->parts[i];
        if (part == PART_LATE_FLAG)
            part = state->barrier == NO_INSTRUCTION ? PART_SINGLE_PAYLOAD : PART_FLAG;
        if (part >= PART_COUNTER && settled && is_early(handovers, state, i))
            handovers->on_early(handovers, state, i);
        if (part >= PART_POLL && class->effect != EFFECT_LOAD && !handovers->signals)
            part = PART_PAYLOAD; /* which a wrong guess may be */
        if (part >= PART_COUNTER || class->effect == EFFECT_CALL)
            *state = RELEASED;
        bool is_payload = part == PART_PAYLOAD || part == PART_SINGLE_PAYLOAD;
        in_flight_step(&state->own, code, i, is_payload);
        in_flight_step(&state->shared, code, i, part == PART_PAYLOAD);
        if (is_payload) {
            state->barrier = NO_INSTRUCTION;
            /* A store to one address is more likely what the flag announces. */
            state->unmet = part == PART_PAYLOAD ? i : NO_INSTRUCTION;
            if (handovers->recipes[RELEASE].operation_count && !class->scalar &&
                !reaches_agent(code, i))
                state->dirty = i;
        } else if (class->effect == facts_arrival(handovers->facts)) {
            arrive(handovers, state, i);
        } else if (serves(code, &handovers->recipes[RELEASE], i)) {
            state->dirty = NO_INSTRUCTION;
            if (state->foreign != NO_INSTRUCTION &&
                !wait_for(handovers, &handovers->recipes[GROUP_RELEASE], state->foreign))
                state->foreign = NO_INSTRUCTION;
        }
    }
}

static bool adopt(uint32_t *place, uint32_t incoming) {
    return *place == NO_INSTRUCTION && (*place = incoming) != NO_INSTRUCTION;
}

static bool join_stores(void *context, void *memory, const void *arriving) {
    Unreleased *state = memory;
    const Unreleased *incoming = arriving;
    (void)context;
    bool changed = adopt(&state->foreign, incoming->foreign);
    state->left = changed ? incoming->left : state->left;
    changed |= adopt(&state->dirty, incoming->dirty);
    changed |= adopt(&state->unmet, incoming->unmet);
    changed |= adopt(&state->barrier, incoming->barrier);
    changed |= in_flight_merge(&state->own, &incoming->own);
    return in_flight_merge(&state->shared, &incoming->shared) || changed;
}

static void suspect_flag(Handovers *handovers, const Unreleased *state, uint32_t flag) {
    (void)state;
    handovers->suspects = true;
    if (handovers->signals)
        handovers->holds_suspect[cfg_block_of(handovers->search.cfg, flag)] = true;
}

static void confirm_flag(Handovers *handovers, const Unreleased *state, uint32_t flag) {
    (void)state;
    handovers->is_feasible[flag] = true;
}

/* Paths are in one stage if they leave the same kinds of thing unreleased. */
static uint64_t outline(const Unreleased *state) {
    return (uint64_t)state->own.queues << (MAX_QUEUES + 4) | state->shared.queues << 4 |
           (state->unmet != NO_INSTRUCTION) << 3 | (state->dirty != NO_INSTRUCTION) << 2 |
           (state->foreign != NO_INSTRUCTION) << 1 | (state->barrier != NO_INSTRUCTION);
}

static uint32_t carry_stage(void *context, Arrival *arrival) {
    Handovers *handovers = context;
    Unreleased state = g_array_index(handovers->stages, Unreleased, arrival->stage);
    carry_stores(handovers, &state, &handovers->search.cfg->blocks[arrival->block], true);
    for (uint32_t stage = 1; stage < handovers->stages->len; stage++)
        if (outline(&g_array_index(handovers->stages, Unreleased, stage)) == outline(&state))
            return stage;
    memset(state.own.age, 0, sizeof state.own.age);
    memset(state.shared.age, 0, sizeof state.shared.age);
    return g_array_append_val(handovers->stages, state)->len - 1;
}

static void find_feasible_flags(Handovers *handovers) {
    g_autoptr(GArray) stages = g_array_new(FALSE, FALSE, sizeof(Unreleased));
    handovers->stages = g_array_append_val(stages, RELEASED);
    handovers->on_early = confirm_flag;
    if (!follow_feasible_paths(handovers, 0, handovers->holds_suspect, carry_stage))
        memset(handovers->is_feasible, true, handovers->code->count);
}

static void solve_releases(Handovers *handovers,
                           void (*on_early)(Handovers *, const Unreleased *, uint32_t)) {
    static const Analysis analysis = {sizeof(Unreleased), carry_stores, .join = join_stores};
    handovers->on_early = on_early;
    solve(handovers->search.cfg, &analysis, &RELEASED, NULL, handovers);
}

void check_releases(Handovers *handovers) {
    if (!memchr(handovers->parts, PART_FLAG, handovers->code->count) &&
        !memchr(handovers->parts, PART_COUNTER, handovers->code->count) &&
        !memchr(handovers->parts, PART_LATE_FLAG, handovers->code->count))
        return;
    g_autofree bool *holds_suspect = g_new0(bool, handovers->search.cfg->block_count);
    handovers->holds_suspect = holds_suspect;
    solve_releases(handovers, suspect_flag);
    if (!handovers->signals || !handovers->suspects)
        return;
    g_autofree bool *is_feasible = g_new0(bool, handovers->code->count);
    handovers->is_feasible = is_feasible;
    find_feasible_flags(handovers);
    solve_releases(handovers, report_flag);
}
