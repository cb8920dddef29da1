/* Forward dataflow of a scoreboard, by one linear sweep and then a worklist for the back edges. It
 * notes each instruction that conflicts with an entry.
 *
 *     0: use v0          The sweep meets the use with an empty scoreboard. The branch brings the
 *     1: load v0         load's entry back to 0, where it is news, so it is carried on and the use
 *     2: branch to 0     is reported.
 *
 * This rule sees nearly every function, and few entries outlive their block, so it builds no graph.
 * An entry is news to a join point only while its age falls, so the work is linear in the code. */
#include "rules/registers/walk.h"

#include "base/bits.h"

enum { MARK_BITS = 64, FIRST_TAKEN = 64, BATCH_JOINS = 16 };

/* The target of a branch that some entry took. */
typedef struct JoinPoint {
    uint32_t instruction;
    bool is_queued;
    struct JoinPoint *next; /* in the queue, or among the spare ones */
    Scoreboard board;       /* last, so that its room for entries need not be cleared */
} JoinPoint;

/* Join points are allocated together, and set up only when first used. */
typedef struct Batch {
    struct Batch *earlier;
    unsigned used;
    JoinPoint joins[BATCH_JOINS];
} Batch;

struct Flow {
    RegisterWalk walk; /* a copy, since the sweep reads it at every step */
    Scoreboard board;
    RegisterFilter filter; /* of those entries */
    uint32_t taken_count, taken_capacity;
    uint64_t *marks;     /* a bit for each instruction that is a join point; NULL until one is */
    JoinPoint **join_at; /* by instruction, where marked */
    JoinPoint *first_queued,
        *last_queued; /* those with fresh entries, which the sweep has passed */
    JoinPoint *spare;
    Batch *batch;
    uint32_t swept;
    const Shortcuts *shortcuts; /* NULL where there are banks, of which they know nothing */
    unsigned late_queues;       /* those that hold more than results */
    unsigned
        watched_queues; /* those of replay, or else of scalar loads if their clauses are screened */
    bool is_blockwise;  /* its caller follows the branches */
};

inline bool walk_operands(RegisterWalk *walk, uint32_t index, Operands *operands) {
    if (G_UNLIKELY(!walk->code->reader->read_operands(walk->code, index, operands))) {
        report_unchecked(walk, index, "the registers of an instruction cannot be read");
        return false;
    }
    if (walk->banks)
        apply_banks(walk->banks[index].ones, operands);
    if (G_UNLIKELY(walk->code->has_indexing))
        apply_index(walk->facts, index, operands);
    return true;
}

static inline bool may_conflict(const Scoreboard *board, const Operands *operands) {
    uint64_t doubts = 0;
    for (unsigned i = 0; i < operands->count; i++)
        doubts |= register_filter_doubts(board->filter, &operands->list[i]);
    return doubts;
}

static bool is_join(const Flow *flow, uint32_t index) {
    return flow->marks && flow->marks[index / MARK_BITS] >> index % MARK_BITS & 1;
}

static JoinPoint *new_join(Flow *flow) {
    if (!flow->batch || flow->batch->used == BATCH_JOINS) {
        Batch *batch = g_new(Batch, 1);
        batch->earlier = flow->batch;
        batch->used = 0;
        flow->batch = batch;
    }
    JoinPoint *join = &flow->batch->joins[flow->batch->used++];
    memset(join, 0, offsetof(JoinPoint, board.few));
    return join;
}

static JoinPoint *join_for(Flow *flow, uint32_t index) {
    if (!flow->marks) {
        flow->marks = g_new0(uint64_t, flow->walk.code->count / MARK_BITS + 1);
        flow->join_at = g_new(JoinPoint *, flow->walk.code->count);
    }
    if (!is_join(flow, index)) {
        flow->marks[index / MARK_BITS] |= UINT64_C(1) << index % MARK_BITS;
        JoinPoint *join = flow->join_at[index] = flow->spare ? flow->spare : new_join(flow);
        flow->spare = join->next;
        join->instruction = index;
    }
    return flow->join_at[index];
}

static void drop_join(Flow *flow, uint32_t index) {
    JoinPoint *join = flow->join_at[index];
    flow->marks[index / MARK_BITS] &= ~(UINT64_C(1) << index % MARK_BITS);
    scoreboard_empty(&join->board);
    join->next = flow->spare;
    flow->spare = join;
}

/* Gives the path of an entry that takes a branch. Neighbours that came the same way share it. */
static inline uint32_t extend_path(Flow *flow, uint32_t branch, uint32_t path) {
    const TakenBranch *last = flow->taken_count ? &flow->walk.taken[flow->taken_count - 1] : NULL;
    if (last && last->branch == branch && last->path == path)
        return flow->taken_count;
    if (G_UNLIKELY(!flow->walk.taken || flow->taken_count == flow->taken_capacity)) {
        flow->taken_capacity = MAX(2 * flow->taken_capacity, FIRST_TAKEN);
        flow->walk.taken = g_renew(TakenBranch, flow->walk.taken, flow->taken_capacity);
    }
    flow->walk.taken[flow->taken_count] = (TakenBranch){branch, path};
    return ++flow->taken_count;
}

/* Says whether any of the entries is news to the join point. */
static bool bring_entries(Flow *flow, Scoreboard *known, uint32_t branch) {
    if (!known->count && branch != NO_INSTRUCTION) {
        scoreboard_copy(known, &flow->board);
        for (uint32_t i = 0; i < known->count; i++)
            known->items[i].path = extend_path(flow, branch, known->items[i].path);
        return known->count;
    }
    bool is_news = false;
    for (uint32_t i = 0; i < flow->board.count; i++) {
        ScoreEntry entry = flow->board.items[i];
        uint32_t taken_count = flow->taken_count;
        entry.path = branch == NO_INSTRUCTION ? entry.path : extend_path(flow, branch, entry.path);
        if (scoreboard_add(known, &entry))
            is_news = true;
        else
            flow->taken_count = taken_count;
    }
    return is_news;
}

/* `branch` is NO_INSTRUCTION where the code runs straight into the join point. */
static void arrive(Flow *flow, uint32_t instruction, uint32_t branch) {
    JoinPoint *join = join_for(flow, instruction);
    if (!bring_entries(flow, &join->board, branch) || join->is_queued || instruction > flow->swept)
        return;
    join->is_queued = true;
    join->next = NULL;
    *(flow->first_queued ? &flow->last_queued->next : &flow->first_queued) = join;
    flow->last_queued = join;
}

static void transfer_control(Flow *flow, uint32_t index, Effect effect) {
    uint32_t target = flow->walk.code->instructions[index].target;
    bool stays = effect <= EFFECT_INDIRECT && target != NO_INSTRUCTION;
    if (stays && flow->is_blockwise)
        return;
    if (stays)
        arrive(flow, target, index);
    else if (effect == EFFECT_INDIRECT)
        leave_function(&flow->walk, &flow->board, index);
    if (effect != EFFECT_BRANCH)
        scoreboard_empty(&flow->board); /* a callee awaits them all */
}

/* Reads no more operands than the step needs. Says whether they could be read. */
static inline bool read_for_step(Flow *flow, uint32_t index, const InstructionClass *class,
                                 bool makes_entries, bool is_clear, Operands *operands) {
    if (!is_clear || class->ends || class->claims_in & flow->late_queues)
        return walk_operands(&flow->walk, index, operands);
    if (makes_entries && class->claims_in)
        flow->shortcuts->read_results(flow->walk.code, index, operands);
    return true;
}

/* Without multi-group replay the hardware awaits a run of accesses before whatever follows it. */
static void close_group(Flow *flow, uint32_t index) {
    RegisterWalk *walk = &flow->walk;
    unsigned queues = walk->code->isa->replay_queues;
    if (!walk_has(walk, FEATURE_XNACK, index))
        scoreboard_end(&flow->board, queues, 0);
    else if (index + 1 < walk->code->count && !walk_has(walk, FEATURE_MULTI_GROUP, index))
        scoreboard_end(&flow->board, queues & ~walk_class(walk, index + 1)->queues, 0);
}

G_GNUC_NO_INLINE static void watch_replay(Flow *flow, uint32_t index,
                                          const InstructionClass *class) {
    if (flow->walk.code->isa->replay_queues)
        close_group(flow, index);
    else if (class->scalar && index == flow->swept)
        screen_clause(&flow->walk, &flow->filter, index);
}

/* A flat load that is unordered needs a wait for zero, but LLVM leaves that out once the counter
 * has filled with younger ones. That holds unless some of them reach LDS. */
G_GNUC_NO_INLINE static void pass_flat(RegisterWalk *walk, Scoreboard *board,
                                       const InstructionClass *class) {
    const Isa *isa = walk->code->isa;
    unsigned global = __builtin_ctz(isa->classes[class->as_global].queues);
    FOR_EACH_BIT(queue, class->queues & board->queues) {
        if (!isa->queues[queue].ordered &&
            isa->queues[queue].counter == isa->queues[global].counter &&
            scoreboard_count_unordered(board, isa, queue) &&
            walk_assumes(walk, PREMISE_GLOBAL_POINTERS))
            scoreboard_drop_counted(board, isa, queue);
    }
}

static inline void pass(RegisterWalk *walk, Scoreboard *board, uint32_t index,
                        const InstructionClass *class) {
    if (G_UNLIKELY(walk->skips) && walk->skips[index] && !class->scalar) {
        pass_skippable(walk, board, index, class);
        return;
    }
    scoreboard_pass(board, walk->code->isa, class);
    if (G_UNLIKELY(class->as_global))
        pass_flat(walk, board, class);
}

/* `is_clear` says that the shortcuts found no doubt. */
static inline void step(Flow *flow, uint32_t index, bool makes_entries, bool is_clear) {
    RegisterWalk *walk = &flow->walk;
    Scoreboard *board = &flow->board;
    const InstructionClass *class = walk_class(walk, index);
    if (class->effect == EFFECT_WAIT) {
        if (walk->advises)
            measure_slack(walk, board, index);
        scoreboard_wait(board, walk->code->isa, walk->code->instructions[index].counts);
        return;
    }
    Operands operands;
    if (class->effect == EFFECT_UNKNOWN ||
        !read_for_step(flow, index, class, makes_entries, is_clear, &operands)) {
        scoreboard_empty(board);
        return;
    }
    if (class->ends)
        scoreboard_end(board, class->ends, operands.wait_count);
    if (G_UNLIKELY(class->barred_in))
        judge_issue(walk, board, index, class);
    if (!is_clear && G_UNLIKELY(walk->code->has_indexing))
        judge_reach(walk->facts, board, index, &operands);
    if (!is_clear && board->count && may_conflict(board, &operands))
        judge_use(walk, board, index, class, &operands);
    if (class->queues & board->queues)
        pass(walk, board, index, class);
    if (class->claims_in && makes_entries)
        scoreboard_make(board, walk->code->isa, class, &operands, index);
    if (G_UNLIKELY(class->queues & flow->watched_queues))
        watch_replay(flow, index, class);
    if (class->effect >= EFFECT_JUMP && class->effect <= EFFECT_END && board->count)
        transfer_control(flow, index, class->effect);
}

/* How far the code can be taken from `index` with no look for a join point. */
static inline uint32_t run_end(const Flow *flow, uint32_t index) {
    uint32_t count = flow->walk.code->count;
    if (!flow->marks)
        return count;
    uint64_t later = flow->marks[index / MARK_BITS] >> index % MARK_BITS >> 1;
    return later ? index + 1 + __builtin_ctzll(later) : MIN((index | (MARK_BITS - 1)) + 1, count);
}

/* No instruction could break its entries. Advice must still learn that the wait is needed. */
static bool is_awaited_at_once(const RegisterWalk *walk, uint32_t index) {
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
    if (flow->board.count)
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
        if (is_join(flow, index)) {
            scoreboard_take_fresh(&flow->board, &flow->join_at[index]->board);
            drop_join(flow, index); /* most are never reached again */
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
    JoinPoint *join = flow->first_queued;
    flow->first_queued = join->next;
    join->is_queued = false;
    scoreboard_empty(&flow->board);
    scoreboard_take_fresh(&flow->board, &join->board);
    for (uint32_t index = join->instruction; flow->board.count;) {
        uint32_t end = run_end(flow, index);
        bool is_clear;
        index = skip(flow, index, end, &is_clear);
        if (index < end)
            step(flow, index++, false, is_clear);
        if (index == flow->walk.code->count)
            return;
        if (is_join(flow, index)) {
            arrive(flow, index, NO_INSTRUCTION);
            return;
        }
    }
}

Scoreboard *flow_restart(Flow *flow) {
    flow->is_blockwise = true;
    scoreboard_empty(&flow->board);
    return &flow->board;
}

uint32_t flow_through(Flow *flow, uint32_t first, uint32_t makers_end, uint32_t end) {
    uint32_t index = first;
    while (index < end && (index < makers_end || flow->board.count)) {
        bool is_clear;
        index = skip(flow, index, end, &is_clear);
        if (index < end)
            step(flow, index, index < makers_end, is_clear);
        index++;
    }
    return index - first;
}

uint32_t flow_extend_path(Flow *flow, uint32_t branch, uint32_t path) {
    return extend_path(flow, branch, path);
}

static void flow_clear(Flow *flow) {
    scoreboard_clear(&flow->board);
    for (Batch *batch = flow->batch, *earlier; batch; batch = earlier) {
        earlier = batch->earlier;
        for (unsigned i = 0; i < batch->used; i++)
            scoreboard_clear(&batch->joins[i].board);
        g_free(batch);
    }
    g_free(flow->marks);
    g_free(flow->join_at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flow, flow_clear)

void walk_function(RegisterWalk *walk) {
    g_auto(Flow) flow = {.walk = *walk};
    const Isa *isa = walk->code->isa;
    flow.late_queues = isa->late_queues;
    flow.shortcuts = walk->banks || walk->code->has_indexing ? NULL : walk->code->reader->shortcuts;
    flow.walk.are_clauses_clear =
        flow.shortcuts && !isa->replay_queues && may_replay_scalars(&flow.walk);
    flow.watched_queues = flow.walk.are_clauses_clear ? isa->scalar_queues : isa->replay_queues;
    flow.board.filter = &flow.filter;
    enter_function(&flow.board, walk->code);
    sweep(&flow);
    while (flow.first_queued)
        carry_on_from_queue(&flow);
    if (flow.walk.found.hazards) {
        flow.walk.advises = false; /* the sweep has measured the waits */
        confirm_hazards(&flow.walk, &flow);
        flow.walk.advises = walk->advises;
    }
    *walk = flow.walk;
}

void walk_clear(RegisterWalk *walk) {
    g_free(walk->taken);
    g_free(walk->replay_modes);
    hazards_clear(&walk->found);
    g_free(walk->suspects);
    g_clear_pointer(&walk->slack, g_hash_table_unref);
}

void check_registers(Facts *facts) {
    g_auto(RegisterWalk) walk = {.facts = facts, .code = facts->code, .advises = facts->advice};
    facts->indexes = facts->code->has_indexing ? find_indexes(facts) : NULL;
    walk.skips = facts->code->has_skips ? find_skips(facts->code) : NULL;
    if (find_banks(&walk)) {
        walk_function(&walk);
        conclude_walk(&walk);
        check_scalar_clauses(&walk);
        check_vccz(&walk);
    }
    g_free(walk.banks);
    g_free(walk.skips);
    if (facts->indexes)
        conclude_indexes(facts);
}
