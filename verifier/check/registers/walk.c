/* Carries claims along every path of a function, and notes each instruction that breaks one.
 *
 * This rule sees nearly every function, and few claims outlive their block, so it builds no graph.
 * One sweep in address order makes all claims and follows the forward branches. Claims that a
 * backward branch brings are then carried on alone, for as long as they are news to a junction. A
 * claim is news only while its count of younger operations falls, so the work is linear in the
 * code. */
#include "check/registers/walk.h"

/* The target of a branch that some claim took. */
typedef struct Junction {
    Claims claims;
    uint32_t instruction;
    bool is_queued;
} Junction;

typedef struct Flow {
    Walk walk;
    Claims claims;
    Junction **junction_at; /* by instruction; NULL until there is one */
    GPtrArray *junctions;   /* owns them */
    GQueue queued;          /* junctions with fresh claims, which the sweep has passed */
    uint32_t swept;
} Flow;

static bool may_run_in(Walk *walk, const char *mode) {
    const Family *family = walk->code->processor->family;
    if (!walk->modes)
        walk->modes = function_possible_modes(walk->inspection->function);
    return walk->modes >> (mode_named(family, mode) - family->modes) & 1;
}

inline const InstructionClass *walk_class(Walk *walk, uint32_t index) {
    const InstructionClass *class = class_at(walk->code, index);
    bool stands_in =
        class->stand_in && (!class->stand_in_mode || may_run_in(walk, class->stand_in_mode));
    return stands_in ? &walk->code->isa->classes[class->stand_in] : class;
}

inline bool walk_operands(Walk *walk, uint32_t index, Operands *operands) {
    if (G_UNLIKELY(!walk->code->reader->read_operands(walk->code, index, operands))) {
        report_unchecked(walk, index, "the registers of an instruction cannot be read");
        return false;
    }
    if (walk->windows)
        apply_windows(walk->windows[index], operands);
    return true;
}

static Hazard *hazard_at(Walk *walk, uint32_t index, const Claim *claim, const Operand *operand) {
    if (!walk->hazards)
        walk->hazards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Hazard *hazard = g_hash_table_lookup(walk->hazards, GUINT_TO_POINTER(index));
    Use use = !operand                                            ? USE_RETURN
              : claim->is_result && operand->flags & OPERAND_READ ? USE_READ
                                                                  : USE_WRITE;
    bool is_new = !hazard;
    if (is_new) {
        hazard = g_new(Hazard, 1);
        memset(hazard->counts, NO_WAIT, sizeof hazard->counts);
        g_hash_table_insert(walk->hazards, GUINT_TO_POINTER(index), hazard);
    }
    if (is_new || use < hazard->use ||
        (use == hazard->use && claim->younger < hazard->claim.younger)) {
        hazard->claim = *claim;
        hazard->use = use;
        hazard->register_number = operand ? MAX(operand->value, claim->first) : claim->first;
    }
    return hazard;
}

static void await(uint8_t *counts, const Isa *isa, const Claim *claim) {
    uint8_t *count = &counts[isa->queues[claim->queue].counter];
    *count = MIN(*count, claim->younger);
}

/* One wait is missing at the entry, however many counters it has to name. */
static void await_caller(uint8_t *counts, const Isa *isa, const Claims *claims) {
    for (uint32_t i = 0; i < claims->count; i++)
        if (claims->items[i].producer == NO_INSTRUCTION)
            await(counts, isa, &claims->items[i]);
}

/* Goes on as if the missing wait were there, so that one fault gives one finding. */
G_GNUC_NO_INLINE static void judge(Flow *flow, uint32_t index, const InstructionClass *class,
                                   const Operands *operands) {
    const Isa *isa = flow->walk.code->isa;
    Hazard *hazard = NULL;
    unsigned ended = 0;
    for (uint32_t i = 0; i < flow->claims.count; i++) {
        const Claim *claim = &flow->claims.items[i];
        const Operand *operand = claim_conflict(claim, operands);
        if (!operand)
            continue;
        if (!claim_yields_to(claim, class, operand)) {
            hazard = hazard_at(&flow->walk, index, claim, operand);
            await(hazard->counts, isa, claim);
        } else if (!claim->is_result) {
            ended |= 1U << claim->queue; /* it is held back behind all the readers */
        }
    }
    if (hazard && hazard->claim.producer == NO_INSTRUCTION)
        await_caller(hazard->counts, isa, &flow->claims);
    if (hazard)
        claims_wait(&flow->claims, isa, hazard->counts);
    if (ended)
        claims_end(&flow->claims, ended);
}

static inline bool may_conflict(const Claims *claims, const Operands *operands) {
    uint64_t doubts = 0;
    for (unsigned i = 0; i < operands->count; i++)
        doubts |= register_filter_doubts(&claims->claimed, &operands->list[i]);
    return doubts;
}

static void free_junction(gpointer junction) {
    claims_clear(&((Junction *)junction)->claims);
    g_free(junction);
}

static Junction *junction_for(Flow *flow, uint32_t instruction) {
    if (!flow->junctions) {
        flow->junction_at = g_new0(Junction *, flow->walk.code->count);
        flow->junctions = g_ptr_array_new_with_free_func(free_junction);
        flow->walk.turns = g_array_new(FALSE, FALSE, sizeof(Turn));
    }
    if (!flow->junction_at[instruction]) {
        g_ptr_array_add(flow->junctions, flow->junction_at[instruction] = g_new0(Junction, 1));
        flow->junction_at[instruction]->instruction = instruction;
    }
    return flow->junction_at[instruction];
}

/* `branch` is NO_INSTRUCTION where the code runs straight into the junction. */
static void arrive(Flow *flow, uint32_t instruction, uint32_t branch) {
    Junction *junction = junction_for(flow, instruction);
    GArray *turns = flow->walk.turns;
    Turn last = {NO_INSTRUCTION, 0};
    bool is_news = false;
    for (uint32_t i = 0; i < flow->claims.count; i++) {
        Claim claim = flow->claims.items[i];
        Turn turn = {branch, claim.trail};
        bool needs_turn = branch != NO_INSTRUCTION && memcmp(&turn, &last, sizeof turn) != 0;
        claim.trail = branch == NO_INSTRUCTION ? claim.trail : turns->len + needs_turn;
        if (!claims_add(&junction->claims, &claim))
            continue;
        is_news = true;
        if (needs_turn)
            g_array_append_val(turns, turn);
        last = turn;
    }
    if (is_news && !junction->is_queued && instruction <= flow->swept) {
        junction->is_queued = true;
        g_queue_push_tail(&flow->queued, junction);
    }
}

static void take_fresh_claims(Flow *flow, Junction *junction) {
    for (uint32_t i = 0; i < junction->claims.count; i++) {
        Claim *claim = &junction->claims.items[i];
        if (claim->is_fresh)
            claims_add(&flow->claims, claim);
        claim->is_fresh = false;
    }
}

static bool returns_by_convention(const Code *code, uint32_t index) {
    Operands operands;
    return leaves_function(code, index) && code->reader->read_operands(code, index, &operands) &&
           operands.count && operands.list[0].count &&
           operands.list[0].value == REGISTER_SCALAR + code->isa->return_address;
}

/* After a tail call it is the callee that waits. */
static void leave(Flow *flow, uint32_t index) {
    const Code *code = flow->walk.code;
    if (returns_by_convention(code, index)) {
        for (uint32_t i = 0; i < flow->claims.count; i++) {
            const Claim *claim = &flow->claims.items[i];
            if (claim->producer != NO_INSTRUCTION)
                await(hazard_at(&flow->walk, index, claim, NULL)->counts, code->isa, claim);
        }
    } else if (code->is_kernel) {
        report_unchecked(&flow->walk, index,
                         "a jump to a computed address is taken with registers still in use");
    }
}

static void transfer_control(Flow *flow, uint32_t index, Effect effect) {
    uint32_t target = flow->walk.code->instructions[index].target;
    if (effect <= EFFECT_INDIRECT && target != NO_INSTRUCTION)
        arrive(flow, target, index);
    else if (effect == EFFECT_INDIRECT)
        leave(flow, index);
    if (effect != EFFECT_BRANCH)
        claims_empty(&flow->claims); /* a callee awaits them all */
}

static void step(Flow *flow, uint32_t index, bool makes_claims) {
    Walk *walk = &flow->walk;
    Claims *claims = &flow->claims;
    const InstructionClass *class = walk_class(walk, index);
    if (class->effect == EFFECT_WAIT) {
        if (walk->inspection->advice)
            measure_slack(walk, claims, index);
        claims_wait(claims, walk->code->isa, walk->code->instructions[index].counts);
        return;
    }
    Operands operands;
    if (class->effect == EFFECT_UNKNOWN || !walk_operands(walk, index, &operands)) {
        claims_empty(claims);
        return;
    }
    if (class->ends)
        claims_end(claims, class->ends);
    if (may_conflict(claims, &operands))
        judge(flow, index, class, &operands);
    if (class->queues)
        claims_pass(claims, walk->code->isa, class);
    if (class->claims_in && makes_claims)
        claims_make(claims, walk->code->isa, class, &operands, index);
    if (class->effect >= EFFECT_JUMP && class->effect <= EFFECT_END && claims->count)
        transfer_control(flow, index, class->effect);
}

static void sweep(Flow *flow) {
    const Code *code = flow->walk.code;
    const InstructionClass *classes = code->isa->classes;
    for (uint32_t index = 0; index < code->count; index++) {
        if (flow->junction_at && flow->junction_at[index])
            take_fresh_claims(flow, flow->junction_at[index]);
        if (flow->claims.count || classes[code->instructions[index].class_id].claims_in) {
            flow->swept = index;
            step(flow, index, true);
        }
    }
    flow->swept = code->count;
}

static void carry_on_from(Flow *flow, Junction *junction) {
    junction->is_queued = false;
    claims_empty(&flow->claims);
    take_fresh_claims(flow, junction);
    for (uint32_t index = junction->instruction; flow->claims.count; index++) {
        step(flow, index, false);
        if (index + 1 == flow->walk.code->count)
            return;
        if (flow->junction_at[index + 1]) {
            arrive(flow, index + 1, NO_INSTRUCTION);
            return;
        }
    }
}

static bool follows_convention(const Code *code) {
    for (uint32_t index = code->count; !code->is_kernel && index-- > 0;)
        if (returns_by_convention(code, index))
            return true;
    return false;
}

static void claim_for_caller(Claims *claims, const Isa *isa, unsigned queues, int first, int end) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (queues >> queue & 1 && isa->queues[queue].pending_at_entry)
            claims_add(claims, &(Claim){.first = first,
                                        .count = end - first,
                                        .halves = BOTH_HALVES,
                                        .queue = queue,
                                        .finish_queue = NO_QUEUE,
                                        .is_result = isa->queues[queue].claims == CLAIM_RESULT,
                                        .producer = NO_INSTRUCTION});
}

/* A caller may have left any access outstanding, on any register but the return address. */
static void enter_function(Claims *claims, const Isa *isa) {
    unsigned scalar = 0, vector = 0, ended = 0;
    for (unsigned i = 0; i < isa->class_count; i++) {
        const InstructionClass *class = &isa->classes[i];
        scalar |= class->scalar ? class->claims_in : 0;
        vector |= class->memories ? class->claims_in : 0;
        ended |= class->effect == EFFECT_INDIRECT ? class->ends : 0;
    }
    claim_for_caller(claims, isa, scalar & ~ended, REGISTER_SCALAR, isa->return_address);
    claim_for_caller(claims, isa, scalar & ~ended, isa->return_address + 2, REGISTER_VCC);
    claim_for_caller(claims, isa, vector & ~ended, REGISTER_VECTOR, REGISTER_COUNT);
}

static void flow_clear(Flow *flow) {
    claims_clear(&flow->claims);
    g_free(flow->junction_at);
    g_free(flow->walk.windows);
    g_clear_pointer(&flow->junctions, g_ptr_array_unref);
    g_clear_pointer(&flow->walk.turns, g_array_unref);
    g_clear_pointer(&flow->walk.hazards, g_hash_table_unref);
    g_clear_pointer(&flow->walk.slack, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flow, flow_clear)

void check_registers(Inspection *inspection) {
    g_auto(Flow) flow = {.walk = {.inspection = inspection, .code = inspection->code}};
    if (!find_windows(&flow.walk))
        return;
    if (follows_convention(inspection->code))
        enter_function(&flow.claims, inspection->code->isa);
    sweep(&flow);
    while (flow.queued.length)
        carry_on_from(&flow, g_queue_pop_head(&flow.queued));
    if (flow.walk.hazards)
        report_hazards(&flow.walk);
    else if (flow.walk.slack && !flow.walk.is_unchecked)
        report_slack(&flow.walk);
}
