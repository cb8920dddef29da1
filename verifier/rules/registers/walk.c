/* Carries claims along every path of a function, and notes each instruction that breaks one.
 *
 * This rule sees nearly every function, and few claims outlive their block, so it builds no graph.
 * One sweep in address order makes all claims and follows the forward branches. Claims that a
 * backward branch brings are then carried on alone, for as long as they are news to a junction. A
 * claim is news only while its count of younger operations falls, so the work is linear in the
 * code. */
#include "rules/registers/walk.h"

enum { MARK_BITS = 64, FIRST_TURNS = 64, BATCH_JUNCTIONS = 16 };

/* The target of a branch that some claim took. */
typedef struct Junction {
    uint32_t instruction;
    bool is_queued;
    struct Junction *next; /* in the queue, or among the spare ones */
    Claims claims;         /* last, so that its room for claims need not be cleared */
} Junction;

/* Junctions are allocated together, and set up only when first used. */
typedef struct Batch {
    struct Batch *earlier;
    unsigned used;
    Junction junctions[BATCH_JUNCTIONS];
} Batch;

typedef struct Flow {
    Walk walk; /* a copy, since the sweep reads it at every step */
    Claims claims;
    RegisterFilter filter; /* of those claims */
    uint32_t turn_count, turn_capacity;
    uint64_t *marks;        /* a bit for each instruction that is a junction; NULL until one is */
    Junction **junction_at; /* by instruction, where marked */
    Junction *first_queued, *last_queued; /* those with fresh claims, which the sweep has passed */
    Junction *spare;
    Batch *batch;
    uint32_t swept;
    const Shortcuts *shortcuts; /* NULL where there are windows, of which they know nothing */
    unsigned late_queues;       /* those that claim more than results */
    unsigned
        watched_queues; /* those of replay, or else of scalar loads if their clauses are screened */
} Flow;

inline bool walk_operands(Walk *walk, uint32_t index, Operands *operands) {
    if (G_UNLIKELY(!walk->code->reader->read_operands(walk->code, index, operands))) {
        report_unchecked(walk, index, "the registers of an instruction cannot be read");
        return false;
    }
    if (walk->windows)
        apply_windows(walk->windows[index], operands);
    return true;
}

static inline bool may_conflict(const Claims *claims, const Operands *operands) {
    uint64_t doubts = 0;
    for (unsigned i = 0; i < operands->count; i++)
        doubts |= register_filter_doubts(claims->filter, &operands->list[i]);
    return doubts;
}

static bool is_junction(const Flow *flow, uint32_t index) {
    return flow->marks && flow->marks[index / MARK_BITS] >> index % MARK_BITS & 1;
}

static Junction *new_junction(Flow *flow) {
    if (!flow->batch || flow->batch->used == BATCH_JUNCTIONS) {
        Batch *batch = g_new(Batch, 1);
        batch->earlier = flow->batch;
        batch->used = 0;
        flow->batch = batch;
    }
    Junction *junction = &flow->batch->junctions[flow->batch->used++];
    memset(junction, 0, offsetof(Junction, claims.few));
    return junction;
}

static Junction *junction_for(Flow *flow, uint32_t index) {
    if (!flow->marks) {
        flow->marks = g_new0(uint64_t, flow->walk.code->count / MARK_BITS + 1);
        flow->junction_at = g_new(Junction *, flow->walk.code->count);
    }
    if (!is_junction(flow, index)) {
        flow->marks[index / MARK_BITS] |= UINT64_C(1) << index % MARK_BITS;
        Junction *junction = flow->junction_at[index] =
            flow->spare ? flow->spare : new_junction(flow);
        flow->spare = junction->next;
        junction->instruction = index;
    }
    return flow->junction_at[index];
}

static void drop_junction(Flow *flow, uint32_t index) {
    Junction *junction = flow->junction_at[index];
    flow->marks[index / MARK_BITS] &= ~(UINT64_C(1) << index % MARK_BITS);
    claims_empty(&junction->claims);
    junction->next = flow->spare;
    flow->spare = junction;
}

/* Gives the trail of a claim that takes a branch. Neighbours that came the same way share it. */
static inline uint32_t add_turn(Flow *flow, uint32_t branch, uint32_t trail) {
    const Turn *last = flow->turn_count ? &flow->walk.turns[flow->turn_count - 1] : NULL;
    if (last && last->branch == branch && last->trail == trail)
        return flow->turn_count;
    if (G_UNLIKELY(!flow->walk.turns || flow->turn_count == flow->turn_capacity)) {
        flow->turn_capacity = MAX(2 * flow->turn_capacity, FIRST_TURNS);
        flow->walk.turns = g_renew(Turn, flow->walk.turns, flow->turn_capacity);
    }
    flow->walk.turns[flow->turn_count] = (Turn){branch, trail};
    return ++flow->turn_count;
}

/* Says whether any of the claims is news to the junction. */
static bool bring_claims(Flow *flow, Claims *known, uint32_t branch) {
    if (!known->count && branch != NO_INSTRUCTION) {
        claims_copy(known, &flow->claims);
        for (uint32_t i = 0; i < known->count; i++)
            known->items[i].trail = add_turn(flow, branch, known->items[i].trail);
        return known->count;
    }
    bool is_news = false;
    for (uint32_t i = 0; i < flow->claims.count; i++) {
        Claim claim = flow->claims.items[i];
        uint32_t turn_count = flow->turn_count;
        claim.trail = branch == NO_INSTRUCTION ? claim.trail : add_turn(flow, branch, claim.trail);
        if (claims_add(known, &claim))
            is_news = true;
        else
            flow->turn_count = turn_count;
    }
    return is_news;
}

/* `branch` is NO_INSTRUCTION where the code runs straight into the junction. */
static void arrive(Flow *flow, uint32_t instruction, uint32_t branch) {
    Junction *junction = junction_for(flow, instruction);
    if (!bring_claims(flow, &junction->claims, branch) || junction->is_queued ||
        instruction > flow->swept)
        return;
    junction->is_queued = true;
    junction->next = NULL;
    *(flow->first_queued ? &flow->last_queued->next : &flow->first_queued) = junction;
    flow->last_queued = junction;
}

static void transfer_control(Flow *flow, uint32_t index, Effect effect) {
    uint32_t target = flow->walk.code->instructions[index].target;
    if (effect <= EFFECT_INDIRECT && target != NO_INSTRUCTION)
        arrive(flow, target, index);
    else if (effect == EFFECT_INDIRECT)
        leave_function(&flow->walk, &flow->claims, index);
    if (effect != EFFECT_BRANCH)
        claims_empty(&flow->claims); /* a callee awaits them all */
}

/* Reads no more operands than the step needs. Says whether they could be read. */
static inline bool read_for_step(Flow *flow, uint32_t index, const InstructionClass *class,
                                 bool makes_claims, bool is_clear, Operands *operands) {
    if (!is_clear || class->ends || class->claims_in & flow->late_queues)
        return walk_operands(&flow->walk, index, operands);
    if (makes_claims && class->claims_in)
        flow->shortcuts->read_results(flow->walk.code, index, operands);
    return true;
}

/* Without multi-group replay the hardware awaits a run of accesses before whatever follows it. */
static void close_group(Flow *flow, uint32_t index) {
    Walk *walk = &flow->walk;
    unsigned queues = walk->code->isa->replay_queues;
    if (!walk_has(walk, FEATURE_XNACK, index))
        claims_end(&flow->claims, queues, 0);
    else if (index + 1 < walk->code->count && !walk_has(walk, FEATURE_MULTI_GROUP, index))
        claims_end(&flow->claims, queues & ~walk_class(walk, index + 1)->queues, 0);
}

G_GNUC_NO_INLINE static void watch_replay(Flow *flow, uint32_t index,
                                          const InstructionClass *class) {
    if (flow->walk.code->isa->replay_queues)
        close_group(flow, index);
    else if (class->scalar && index == flow->swept)
        screen_clause(&flow->walk, &flow->filter, index);
}

/* `is_clear` says that the shortcuts found no doubt. */
static inline void step(Flow *flow, uint32_t index, bool makes_claims, bool is_clear) {
    Walk *walk = &flow->walk;
    Claims *claims = &flow->claims;
    const InstructionClass *class = walk_class(walk, index);
    if (class->effect == EFFECT_WAIT) {
        if (walk->advises)
            measure_slack(walk, claims, index);
        claims_wait(claims, walk->code->isa, walk->code->instructions[index].counts);
        return;
    }
    Operands operands;
    if (class->effect == EFFECT_UNKNOWN ||
        !read_for_step(flow, index, class, makes_claims, is_clear, &operands)) {
        claims_empty(claims);
        return;
    }
    if (class->ends)
        claims_end(claims, class->ends, operands.wait_count);
    if (G_UNLIKELY(class->barred_in))
        judge_issue(walk, claims, index, class);
    if (!is_clear && claims->count && may_conflict(claims, &operands))
        judge_use(walk, claims, index, class, &operands);
    if (class->queues & claims->queues)
        claims_pass(claims, walk->code->isa, class);
    if (class->claims_in && makes_claims)
        claims_make(claims, walk->code->isa, class, &operands, index);
    if (G_UNLIKELY(class->queues & flow->watched_queues))
        watch_replay(flow, index, class);
    if (class->effect >= EFFECT_JUMP && class->effect <= EFFECT_END && claims->count)
        transfer_control(flow, index, class->effect);
}

/* How far the code can be taken from `index` with no look for a junction. */
static inline uint32_t run_end(const Flow *flow, uint32_t index) {
    uint32_t count = flow->walk.code->count;
    if (!flow->marks)
        return count;
    uint64_t later = flow->marks[index / MARK_BITS] >> index % MARK_BITS >> 1;
    return later ? index + 1 + __builtin_ctzll(later) : MIN((index | (MARK_BITS - 1)) + 1, count);
}

/* No instruction could break its claims. Advice must still learn that the wait is needed. */
static bool is_awaited_at_once(const Walk *walk, uint32_t index) {
    const Code *code = walk->code;
    return index + 1 < code->count && class_at(code, index + 1)->effect == EFFECT_WAIT &&
           wait_drains(code->isa, code->instructions[index + 1].counts,
                       class_at(code, index)->claims_in) &&
           !walk->advises;
}

/* The first instruction of a run that needs a step, or its end. */
static inline uint32_t skip(const Flow *flow, uint32_t index, uint32_t end, bool *is_clear) {
    const Code *code = flow->walk.code;
    const InstructionClass *classes = code->isa->classes;
    const Instruction *instructions = code->instructions;
    *is_clear = flow->shortcuts;
    if (flow->claims.count)
        return flow->shortcuts && classes[instructions[index].class_id].effect != EFFECT_WAIT
                   ? flow->shortcuts->skip_clear(code, index, end, &flow->filter, is_clear)
                   : index;
    while (index < end && (G_LIKELY(!classes[instructions[index].class_id].claims_in) ||
                           is_awaited_at_once(&flow->walk, index)))
        index++;
    return index;
}

static void sweep(Flow *flow) {
    for (uint32_t index = 0; index < flow->walk.code->count;) {
        if (is_junction(flow, index)) {
            claims_take_fresh(&flow->claims, &flow->junction_at[index]->claims);
            drop_junction(flow, index); /* most are never reached again */
        }
        uint32_t end = run_end(flow, index);
        bool is_clear;
        flow->swept = index = skip(flow, index, end, &is_clear);
        if (index < end)
            step(flow, index++, true, is_clear);
    }
    flow->swept = flow->walk.code->count;
}

static void carry_on_from_queue(Flow *flow) {
    Junction *junction = flow->first_queued;
    flow->first_queued = junction->next;
    junction->is_queued = false;
    claims_empty(&flow->claims);
    claims_take_fresh(&flow->claims, &junction->claims);
    for (uint32_t index = junction->instruction; flow->claims.count;) {
        uint32_t end = run_end(flow, index);
        bool is_clear;
        index = skip(flow, index, end, &is_clear);
        if (index < end)
            step(flow, index++, false, is_clear);
        if (index == flow->walk.code->count)
            return;
        if (is_junction(flow, index)) {
            arrive(flow, index, NO_INSTRUCTION);
            return;
        }
    }
}

static void flow_clear(Flow *flow) {
    claims_clear(&flow->claims);
    for (Batch *batch = flow->batch, *earlier; batch; batch = earlier) {
        earlier = batch->earlier;
        for (unsigned i = 0; i < batch->used; i++)
            claims_clear(&batch->junctions[i].claims);
        g_free(batch);
    }
    g_free(flow->marks);
    g_free(flow->junction_at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flow, flow_clear)

void walk_function(Walk *walk) {
    g_auto(Flow) flow = {.walk = *walk};
    const Isa *isa = walk->code->isa;
    flow.late_queues = isa->late_queues;
    flow.shortcuts = walk->windows ? NULL : walk->code->reader->shortcuts;
    flow.walk.are_clauses_clear =
        flow.shortcuts && !isa->replay_queues && may_replay_scalars(&flow.walk);
    flow.watched_queues = flow.walk.are_clauses_clear ? isa->scalar_queues : isa->replay_queues;
    flow.claims.filter = &flow.filter;
    enter_function(&flow.claims, walk->code);
    sweep(&flow);
    while (flow.first_queued)
        carry_on_from_queue(&flow);
    *walk = flow.walk;
}

void walk_clear(Walk *walk) {
    g_free(walk->turns);
    g_free(walk->replay_modes);
    g_clear_pointer(&walk->hazards, g_hash_table_unref);
    g_clear_pointer(&walk->slack, g_hash_table_unref);
}

void check_registers(Facts *facts) {
    g_auto(Walk) walk = {.facts = facts, .code = facts->code, .advises = facts->advice};
    if (find_windows(&walk)) {
        walk_function(&walk);
        conclude_walk(&walk);
        check_scalar_clauses(&walk);
        check_vccz(&walk);
    }
    g_free(walk.windows);
}
