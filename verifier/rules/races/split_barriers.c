/* Typestate analysis of split barriers. For each kind of barrier and each class of waves,
 * value/paths.h finds which signal or wait can follow which.
 *
 *     loop: signal      The wait in the loop follows a signal, and the one after it follows a wait.
 *           wait
 *     wait
 *
 * Every wave must take turns at the work-group's barrier. One wave signals a cluster's barrier for
 * its whole group, and any may signal a named one, so there a wait needs only some wave's signal.
 */
#include "rules/races/groups.h"

#include "value/paths.h"

/* A stage is the last signal or wait, or one of these. */
#define SEED (NO_STAGE - 1)
#define AT_START (NO_STAGE - 2)
#define NOT_KNOWN (NO_STAGE - 3)

/* Some waves come from a stage to a signal, a wait or their end. */
typedef struct Transition {
    uint32_t from, to, waves;
} Transition;

typedef struct Follower {
    Facts *facts;
    Budget budget;
    const Cfg *graph; /* with only the edges that `waves` take */
    BarrierKind kind;
    uint32_t waves, signallers, waiters;
    bool knows_waves; /* it is known which of them take each arm */
    GArray *steps;
} Follower;

/* What compilers emit, seen without a graph: each wait comes straight after its signal. */
static bool are_all_adjacent(Facts *facts) {
    const Code *code = facts->code;
    uint32_t signal = NO_INSTRUCTION;
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++) {
        Effect effect = class_at(code, *event)->effect;
        if (effect != EFFECT_SIGNAL && effect != EFFECT_BARRIER)
            continue;
        if (barrier_kind(code, *event) != BARRIER_GROUP ||
            (effect == EFFECT_SIGNAL) != (signal == NO_INSTRUCTION) ||
            (effect == EFFECT_BARRIER &&
             facts_cfg(facts)->blocks[cfg_block_of(facts_cfg(facts), signal)].end <= *event))
            return false;
        signal = effect == EFFECT_SIGNAL ? *event : NO_INSTRUCTION;
    }
    return signal == NO_INSTRUCTION;
}

/* A whole barrier has no operand, and a wait names its barrier. */
static bool has_split_barriers(const Facts *facts) {
    Operands operands;
    for (const uint32_t *event = facts->events.first;
         facts_has(facts, EFFECT_BARRIER) && event < facts->events.end; event++)
        if (class_at(facts->code, *event)->effect == EFFECT_BARRIER)
            return facts->code->reader->read_operands(facts->code, *event, &operands) &&
                   operands.count;
    return facts_has(facts, EFFECT_SIGNAL);
}

static bool has_effect(const Follower *follower, uint32_t stage, Effect effect) {
    return stage < NOT_KNOWN && class_at(follower->facts->code, stage)->effect == effect;
}

static uint32_t carry(void *context, Arrival *arrival) {
    Follower *follower = context;
    const Code *code = follower->facts->code;
    const Block *block = &follower->graph->blocks[arrival->block];
    uint32_t stage = arrival->from ? arrival->stage : code->is_kernel ? AT_START : NOT_KNOWN;
    for (Events events = events_between(follower->facts->events, block->first, block->end);
         events.first < events.end; events.first++) {
        uint32_t index = *events.first;
        if (barrier_kind(code, index) == follower->kind ||
            has_effect(follower, index, EFFECT_END)) {
            g_array_append_val(follower->steps, ((Transition){stage, index, follower->waves}));
            stage = index;
            follower->signallers |=
                has_effect(follower, index, EFFECT_SIGNAL) ? follower->waves : 0;
            follower->waiters |= has_effect(follower, index, EFFECT_BARRIER) ? follower->waves : 0;
        }
        stage = has_effect(follower, index, EFFECT_CALL) ? NOT_KNOWN : stage;
    }
    return stage;
}

/* Follows the first of `follower->waves`, and narrows them to those that take the same edges. */
static void follow_class(Follower *follower, const Partition *partition) {
    uint32_t count = partition->graph.block_count, wave = follower->waves & -follower->waves;
    g_autofree Block *blocks = g_memdup2(partition->graph.blocks, count * sizeof *blocks);
    for (uint32_t id = 0; id < count; id++)
        for (Edge edge = 0; partition->parts[id].waves & wave && edge < EDGE_COUNT; edge++) {
            uint32_t way = partition->parts[id].ways[edge];
            follower->knows_waves &= !partition->parts[id].is_doubtful;
            follower->waves &= way & wave ? way : ~way;
            blocks[id].successors[edge] = way & wave ? blocks[id].successors[edge] : NO_BLOCK;
        }
    g_auto(Cfg) graph = cfg_from_blocks(&partition->graph, blocks, count);
    g_autofree bool *is_wanted = memset(g_malloc(count), true, count);
    g_autoptr(Conditions) conditions = conditions_new(follower->facts->function, &graph,
                                                      DETAIL_SCALARS, is_wanted, &follower->budget);
    g_autoptr(Paths) paths = paths_new(conditions, NULL);
    follower->graph = &graph;
    paths_run(paths, 0, SEED, carry, follower);
    follower->graph = NULL;
}

/* Whether all signals of named barriers are seen to have one number, which m0 may hold. */
static bool has_one_name(Facts *facts) {
    enum { NAME_MASK = 31 };
    const Values *values = facts_values(facts);
    uint32_t names = 0;
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++) {
        Operands operands;
        if (class_at(facts->code, *event)->effect != EFFECT_SIGNAL ||
            barrier_kind(facts->code, *event) != BARRIER_NAMED ||
            !facts->code->reader->read_operands(facts->code, *event, &operands))
            continue;
        Site site = {cfg_block_of(values->cfg, *event), *event};
        const SsaValue *m0 = ssa_at(&values->ssa, values_register(values, site, REGISTER_M0));
        names |= !operands.list[0].count         ? 1U << (operands.list[0].value & NAME_MASK)
                 : m0->operation == SSA_CONSTANT ? 1U << (m0->number & NAME_MASK)
                                                 : UINT32_MAX;
    }
    return !(names & (names - 1));
}

/* The waves that make a step. Either end may be NO_STAGE, for any at which a signal and a wait take
 * turns. */
static uint32_t waves_making(Follower *follower, uint32_t from, uint32_t to) {
    uint32_t waves = 0;
    const Transition *step = (Transition *)follower->steps->data,
                     *end = step + follower->steps->len;
    for (budget_spend(&follower->budget, end - step); step < end; step++) {
        bool takes_turns = has_effect(follower, step->from, EFFECT_SIGNAL) ==
                           has_effect(follower, step->to, EFFECT_BARRIER);
        if ((step->from == from || (from == NO_STAGE && takes_turns)) &&
            (step->to == to || (to == NO_STAGE && takes_turns)))
            waves |= step->waves;
    }
    return waves;
}

/* Whether another wave, or an election among the waves, can put a signal into a step. Where it is
 * not known which waves take an arm, the signaller must be seen to come this way and have no other.
 */
static bool may_be_signalled(Follower *follower, const Transition *step) {
    bool follows_signal = false;
    for (unsigned i = 0; i < follower->steps->len && budget_spend(&follower->budget, 1); i++) {
        const Transition *other = &g_array_index(follower->steps, Transition, i);
        follows_signal |=
            other->to == step->from && has_effect(follower, other->from, EFFECT_SIGNAL);
        if (other->from == step->from && has_effect(follower, other->to, EFFECT_SIGNAL) &&
            (waves_making(follower, other->to, step->to) ||
             (!follower->knows_waves && !waves_making(follower, other->to, step->from))))
            return true;
    }
    return follower->signallers &
           ~(follower->knows_waves || follows_signal ? waves_making(follower, step->from, step->to)
                                                     : 0);
}

/* Every wave runs the code at the start, and that around a barrier of its work-group. */
static bool is_for_all_waves(const Follower *follower, uint32_t index) {
    const Cfg *graph = facts_cfg(follower->facts);
    const Block *block = &graph->blocks[cfg_block_of(graph, index)];
    bool is_for_all = !block->first && follower->facts->code->is_kernel;
    for (Events events = events_between(follower->facts->events, block->first, block->end);
         !is_for_all && events.first < events.end; events.first++)
        is_for_all = barrier_kind(graph->code, *events.first) == BARRIER_GROUP;
    return is_for_all;
}

/* What is wrong with a step, or NULL. */
static const char *fault_of(Follower *follower, const Transition *step, bool has_one_number) {
    bool is_signalled = has_effect(follower, step->from, EFFECT_SIGNAL);
    if (step->from == NOT_KNOWN || is_signalled == has_effect(follower, step->to, EFFECT_BARRIER))
        return NULL;
    if (!is_signalled && follower->kind != BARRIER_GROUP &&
        ((!has_one_number && step->from != AT_START) || may_be_signalled(follower, step)))
        return NULL;
    if (!is_signalled)
        return step->from == AT_START ? "no signal comes before this wait"
                                      : "no signal lies between this wait and the one before";
    if (follower->kind == BARRIER_NAMED ||
        (follower->kind == BARRIER_CLUSTER && follower->waiters &&
         !(follower->knows_waves && step->waves & follower->waiters)))
        return NULL;
    return has_effect(follower, step->to, EFFECT_SIGNAL)
               ? "no wait lies between this signal and the one before"
               : "a wave ends with no wait for this signal";
}

static void report_steps(Follower *follower) {
    static const char *const names[] = {"the work-group's barrier", "the cluster's barrier",
                                        "a named barrier"};
    Facts *facts = follower->facts;
    bool has_one_number = follower->kind != BARRIER_NAMED || has_one_name(facts);
    g_autofree bool *is_reported = g_new0(bool, facts->code->count);
    for (unsigned i = 0; i < follower->steps->len && budget_lasts(&follower->budget); i++) {
        const Transition *step = &g_array_index(follower->steps, Transition, i);
        bool ends = has_effect(follower, step->to, EFFECT_END);
        const char *fault = fault_of(follower, step, has_one_number);
        bool is_sure = fault && !ends &&
                       step->waves & ~(waves_making(follower, NO_STAGE, step->to) &
                                       waves_making(follower, step->from, NO_STAGE));
        if (!fault && follower->kind == BARRIER_CLUSTER &&
            has_effect(follower, step->to, EFFECT_SIGNAL) && step->waves & (step->waves - 1) &&
            sure_threads(facts->function) > work_group_of(facts->function).wave &&
            is_for_all_waves(follower, step->to)) {
            fault = "one wave is to signal for its whole group, but several run this signal";
            is_sure = true;
        }
        /* Kernels put off a cluster's wait under tests of counts that the conditions do not relate.
         */
        bool is_note = !is_sure && follower->kind == BARRIER_CLUSTER &&
                       has_effect(follower, step->from, EFFECT_SIGNAL) &&
                       waves_making(follower, step->from, NO_STAGE);
        uint32_t place = ends ? step->from : step->to;
        if (!fault || (is_note && !facts->advice) || is_reported[place] ||
            !budget_lasts(&follower->budget))
            continue;
        is_reported[place] = !is_note;
        uint32_t waves = waves_making(follower, step->from, step->to);
        g_autofree char *some = name_waves(waves);
        bool is_all = waves == (follower->signallers | follower->waiters);
        Finding *finding =
            finding_new(RULE_UNPAIRED_BARRIER, "at %s, %s%s%s%s", names[follower->kind],
                        is_sure || ends ? "" : "on some path ", fault, is_all ? "" : ", in ",
                        is_all ? "" : some);
        finding->severity = is_sure ? SEVERITY_ERROR : is_note ? SEVERITY_NOTE : SEVERITY_WARNING;
        finding->cause = g_strconcat(names[follower->kind], fault, NULL);
        facts_report_quoting(facts, place, finding);
    }
}

void check_split_barriers(Facts *facts) {
    if (!has_split_barriers(facts) || are_all_adjacent(facts) ||
        facts_cfg(facts)->unreadable != NO_INSTRUCTION)
        return;
    const Partition *partition = &facts_brief_addresses(facts)->partition;
    unsigned kinds = 0;
    for (const uint32_t *event = facts->events.first; event < facts->events.end; event++)
        kinds |= 1U << barrier_kind(facts->code, *event);
    for (BarrierKind kind = 0; kind < BARRIER_OTHER; kind++) {
        g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Transition));
        Follower follower = {facts, budget_for(facts->code), .kind = kind, .knows_waves = true,
                             .steps = steps};
        for (uint32_t left = partition->parts[0].waves;
             kinds >> kind & 1 && (follower.waves = left); left &= ~follower.waves)
            follow_class(&follower, partition);
        if (steps->len)
            report_steps(&follower);
        if (!budget_lasts(&follower.budget))
            report_races_not_analysed(facts, "pairing the signals with the waits");
    }
}
