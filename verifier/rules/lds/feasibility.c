#include "rules/lds/feasibility.h"

#include "base/lookup.h"
#include "flow/counters.h"

/* What a run follows, where that is no queue: a wave up to its next barrier, from the last one or
 * from between the two, or to its end. */
enum { TO_BARRIER = MAX_QUEUES, WITHIN_INTERVAL, TO_END, RUN_KINDS };

/* On the way to a barrier: still to wait at the last one; free; signalled for the next. */
enum { ARRIVED, RELEASED, SIGNALLED };

enum { RETIRED = UINT8_MAX }; /* as a stage's `since` */

/* The stage of a path. Of the operations that were in flight at the end of its first block, those
 * that then had an age up to `oldest` still are, and have grown older by `since`. */
typedef union Stage {
    struct {
        uint8_t since, oldest, phase;
        bool is_doubtful; /* see tests_remainder */
    };
    uint32_t number;
} Stage;

/* A path comes to the start of a block. */
typedef struct Reach {
    uint32_t block;
    Stage stage;
} Reach;

typedef struct Run {
    Feasibility *feasibility;
    unsigned kind;
    GArray *reaches;
} Run;

void feasibility_clear(Feasibility *feasibility) {
    g_clear_pointer(&feasibility->runs, g_hash_table_unref);
    g_clear_pointer(&feasibility->paths, paths_free);
    g_clear_pointer(&feasibility->conditions, conditions_free);
    g_free(feasibility->is_wanted);
}

static void feasibility_free(gpointer feasibility) {
    feasibility_clear(feasibility);
    g_free(feasibility);
}

Feasibility *feasibility_of(Addresses *addresses, const Facts *facts, Budget budget) {
    Derived *kept = &addresses->derived[DERIVED_FEASIBILITY];
    if (!kept->data)
        *kept = (Derived){
            g_memdup2(&(Feasibility){addresses, facts, .paths = NULL}, sizeof(Feasibility)),
            feasibility_free};
    Feasibility *feasibility = kept->data;
    if (budget_lasts(&feasibility->budget))
        feasibility->budget = budget;
    return feasibility;
}

/* The comparison that a condition is, or negates. */
static const SsaValue *comparison_in(const Ssa *ssa, ValueId condition) {
    const SsaValue *node = ssa_at(ssa, condition);
    return node->operation == SSA_XOR && node->inputs[1] == ONE_VALUE ? ssa_at(ssa, node->inputs[0])
                                                                      : node;
}

/* The side of it that is no constant. */
static const SsaValue *compared_in(const Ssa *ssa, ValueId condition) {
    const SsaValue *test = comparison_in(ssa, condition);
    return test->operation < SSA_EQUAL
               ? test
               : ssa_at(ssa, test->inputs[ssa_at(ssa, test->inputs[0])->operation == SSA_CONSTANT]);
}

/* The bound, if a condition compares a loop's counter with one; else ZERO_VALUE. */
static ValueId bound_in(const Ssa *ssa, ValueId condition) {
    const SsaValue *test = comparison_in(ssa, condition);
    uint32_t offset;
    return test->operation == SSA_LESS_SIGNED &&
                   ssa_at(ssa, ssa_base(ssa, test->inputs[0], &offset))->operation == SSA_LOOP_PHI
               ? test->inputs[1]
               : ZERO_VALUE;
}

bool tests_parity(const Addresses *addresses) {
    const Values *values = addresses->values;
    bool has_test = false, has_bound = false;
    for (uint32_t id = 0; id < values->cfg->block_count; id++) {
        const SsaValue *node = compared_in(&values->ssa, values->conditions[id]);
        has_test |= node->operation == SSA_AND &&
                    (node->inputs[0] == ONE_VALUE || node->inputs[1] == ONE_VALUE);
        has_bound |=
            ssa_at(&values->ssa, bound_in(&values->ssa, values->conditions[id]))->operation !=
            SSA_CONSTANT;
    }
    return has_test && has_bound;
}

static void assume_counts(const Conditions *conditions) {
    for (uint32_t id = 0; id < conditions->cfg->block_count; id++) {
        ValueId value = bound_in(conditions->domain.ssa, conditions->tests[id].value);
        Numbers *bound = &conditions->domain.variables[value].overall;
        if (bound->most >= 0)
            *bound = numbers_within(bound->range, MAX(bound->least, 0), bound->most);
    }
}

static void prepare(Feasibility *feasibility) {
    if (feasibility->paths)
        return;
    const Addresses *addresses = feasibility->addresses;
    const Cfg *graph = addresses->graph;
    feasibility->budget = feasibility->budget.limit ? feasibility->budget : budget_for(graph->code);
    feasibility->is_wanted = g_new(bool, graph->block_count);
    for (uint32_t id = 0; id < graph->block_count; id++)
        feasibility->is_wanted[id] =
            !id || addresses->values->slice.is_wanted[addresses->partition.parts[id].origin];
    feasibility->conditions = conditions_new(feasibility->facts->function, graph, DETAIL_SCALARS,
                                             feasibility->is_wanted, &feasibility->budget);
    if (feasibility->assumes_counts)
        assume_counts(feasibility->conditions);
    feasibility->paths = paths_unsettled(feasibility->conditions, NULL);
    feasibility->runs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

/* Most paths are refuted by their own branches, so only one that is not pays for all that comes
 * before it. */
static void settle(Feasibility *feasibility) {
    if (feasibility->is_settled)
        return;
    paths_settle(feasibility->paths);
    g_hash_table_remove_all(feasibility->runs);
    feasibility->is_settled = true;
}

bool can_be_reached(Feasibility *feasibility, uint32_t block) {
    prepare(feasibility);
    settle(feasibility);
    return paths_usual(feasibility->paths, block);
}

/* Carries them over some instructions, and says whether any is left. */
static bool pass(Feasibility *feasibility, unsigned queue, uint32_t first, uint32_t end,
                 Stage *stage) {
    const Facts *facts = feasibility->facts;
    for (Events events = events_between(facts->events, first, end); events.first < events.end;
         events.first++) {
        uint8_t age = stage->since + stage->oldest;
        while (!in_flight_outlasts(facts->code, *events.first, queue, &age)) {
            if (!stage->oldest--)
                return false;
            age = stage->since + stage->oldest;
        }
        stage->since = age - stage->oldest;
        budget_spend(&feasibility->budget, 1);
    }
    return true;
}

/* A tail often picks its buffer by the number of trips modulo 3, say. The conditions cannot tell
 * which remainder goes with which exit of the loop. */
static bool tests_remainder(const Addresses *addresses, uint32_t block) {
    const Ssa *ssa = &addresses->values->ssa;
    const SsaValue *rest = compared_in(ssa, condition_of(addresses, block));
    for (unsigned i = 0; (rest->operation == SSA_ADD || rest->operation == SSA_SUBTRACT) && i < 4;
         i++) {
        const SsaValue *product = ssa_at(ssa, rest->inputs[i / 2]),
                       *factor = ssa_at(ssa, product->inputs[i % 2]);
        if (product->operation == SSA_MULTIPLY && factor->operation == SSA_CONSTANT &&
            factor->number & (factor->number - 1))
            return true;
    }
    return false;
}

static uint32_t carry(void *context, Arrival *arrival) {
    const Run *run = context;
    const Addresses *addresses = run->feasibility->addresses;
    const Isa *isa = addresses->graph->code->isa;
    const Block *block = &addresses->graph->blocks[arrival->block];
    Effect effect = addresses->partition.parts[arrival->block].effect;
    Stage stage = {.number = arrival->from ? arrival->stage : 0};
    if (!arrival->from && run->kind == WITHIN_INTERVAL)
        stage.phase = RELEASED;
    if (arrival->from)
        g_array_append_val(run->reaches, ((Reach){arrival->block, stage}));
    if (run->kind < MAX_QUEUES && !arrival->from) {
        const Queue *queue = &isa->queues[run->kind];
        stage.oldest = queue->ordered ? isa->counters[queue->counter].maximum - 1 : 0;
    } else if (run->kind < MAX_QUEUES) {
        if (!pass(run->feasibility, run->kind, block->first, block->end, &stage))
            return NO_STAGE;
    } else if (run->kind != TO_END && effect == EFFECT_BARRIER) {
        if (stage.phase ==
            (facts_has(run->feasibility->facts, EFFECT_SIGNAL) ? SIGNALLED : RELEASED))
            return NO_STAGE;
        stage.phase = RELEASED;
    } else if (run->kind != TO_END && effect == EFFECT_SIGNAL && stage.phase == RELEASED) {
        stage.phase = SIGNALLED;
    }
    stage.is_doubtful |= ends_origin(&addresses->partition, arrival->block) &&
                         tests_remainder(addresses, arrival->block);
    return stage.number;
}

/* For the kinds from RUN_KINDS on, one for each queue. A path goes on from a barrier at which an
 * operation was in flight to the next. Its phase is 1 + the `oldest` at that barrier, or 0. */
static uint32_t carry_across(void *context, Arrival *arrival) {
    const Run *run = context;
    const Addresses *addresses = run->feasibility->addresses;
    const Isa *isa = addresses->graph->code->isa;
    const Block *block = &addresses->graph->blocks[arrival->block];
    unsigned queue = run->kind - RUN_KINDS;
    Stage stage = {.oldest = isa->queues[queue].ordered ? queue_capacity(isa, queue) - 1 : 0};
    if (arrival->from) {
        stage.number = arrival->stage;
        g_array_append_val(run->reaches, ((Reach){arrival->block, stage}));
        if (stage.since == RETIRED ||
            !pass(run->feasibility, queue, block->first, block->end, &stage))
            stage = (Stage){.since = RETIRED, .phase = stage.phase};
    }
    if (addresses->partition.parts[arrival->block].effect == EFFECT_BARRIER)
        stage.phase = stage.since == RETIRED ? 0 : 1 + stage.oldest;
    return stage.since == RETIRED && !stage.phase ? NO_STAGE : stage.number;
}

DEFINE_COMPARISON(compare_reaches, Reach, block)

/* The ways in which paths from the end of one block come to another. Says whether those are all. */
static bool find_reaches(Feasibility *feasibility, uint32_t from, unsigned kind, uint32_t to,
                         const Reach **first, const Reach **end) {
    gpointer key = GSIZE_TO_POINTER((size_t)from * (RUN_KINDS + MAX_QUEUES) + kind);
    Run run = {feasibility, kind, g_hash_table_lookup(feasibility->runs, key)};
    if (!run.reaches && budget_lasts(&feasibility->budget)) {
        run.reaches = g_array_sized_new(FALSE, FALSE, sizeof(Reach), 1);
        g_hash_table_insert(feasibility->runs, key, run.reaches);
        paths_run(feasibility->paths, from, SEED_STAGE, kind < RUN_KINDS ? carry : carry_across,
                  &run);
        g_array_sort(run.reaches, compare_reaches);
    }
    if (!budget_lasts(&feasibility->budget))
        return false;
    const Reach *all = (const Reach *)run.reaches->data;
    *first = all + PARTITION_POINT(i, run.reaches->len, all[i].block < to);
    *end = all + PARTITION_POINT(i, run.reaches->len, all[i].block <= to);
    return true;
}

/* A split barrier has no one place at which it is passed, so there only the blocks are asked about.
 */
bool can_follow_pending(Feasibility *feasibility, const Listed *source, uint32_t to) {
    Site site = source->access->site;
    const Reach *next, *end;
    if (facts_has(feasibility->facts, EFFECT_SIGNAL))
        return can_follow(feasibility, site.block, to, false);
    if (!find_reaches(feasibility, site.block, RUN_KINDS + source->queue, to, &next, &end))
        return true;
    Stage own = {.number = 0};
    pass(feasibility, source->queue, site.index + 1,
         feasibility->addresses->graph->blocks[site.block].end, &own);
    while (next < end && own.since >= next->stage.phase)
        next++;
    return next < end;
}

Certainty can_be_in_flight(Feasibility *feasibility, const Listed *source, Site place,
                           uint8_t *age) {
    Site site = source->access->site;
    const Block *blocks = feasibility->addresses->graph->blocks;
    const Reach *next, *end;
    *age = source->age;
    if (!can_be_reached(feasibility, site.block))
        return OVERLAP_NONE;
    if ((site.block == place.block && site.index < place.index) ||
        !find_reaches(feasibility, site.block, source->queue, place.block, &next, &end))
        return OVERLAP_PROVED;
    Stage own = {.number = 0};
    pass(feasibility, source->queue, site.index + 1, blocks[site.block].end, &own);
    Certainty certainty = OVERLAP_NONE;
    for (*age = NO_WAIT; next < end && (*age > source->age || certainty < OVERLAP_PROVED); next++) {
        Stage one = {.since = next->stage.since + own.since};
        if (own.since > next->stage.oldest ||
            !pass(feasibility, source->queue, blocks[place.block].first, place.index, &one))
            continue;
        *age = MIN(*age, one.since);
        certainty = MAX(certainty, next->stage.is_doubtful ? OVERLAP_POSSIBLE : OVERLAP_PROVED);
    }
    return certainty;
}

static Certainty can_reach(Feasibility *feasibility, uint32_t from, unsigned kind, uint32_t to) {
    const Reach *next, *end;
    prepare(feasibility);
    if (!feasibility->is_settled && find_reaches(feasibility, from, kind, to, &next, &end) &&
        next == end)
        return OVERLAP_NONE;
    if (!can_be_reached(feasibility, from))
        return OVERLAP_NONE;
    if (!find_reaches(feasibility, from, kind, to, &next, &end))
        return OVERLAP_PROVED;
    Certainty certainty = OVERLAP_NONE;
    for (; next < end; next++)
        certainty = MAX(certainty, next->stage.is_doubtful ? OVERLAP_POSSIBLE : OVERLAP_PROVED);
    return certainty;
}

Certainty can_follow(Feasibility *feasibility, uint32_t from, uint32_t to,
                     bool before_next_barrier) {
    return can_reach(feasibility, from, before_next_barrier ? TO_BARRIER : TO_END, to);
}

Certainty can_follow_unordered(Feasibility *feasibility, uint32_t from, uint32_t to) {
    return can_reach(feasibility, from, WITHIN_INTERVAL, to);
}
