#include "value/values.h"

#include "flow/loops.h"
#include "value/execute.h"
#include "value/induction.h"

/* After this many passes, every register gets a phi at every loop. */
enum { MOST_PASSES = 8 };

typedef struct Registers {
    uint32_t count, capacity;
    struct Registers *next_spare;
    ValueId list[];
} Registers;

/* What is taken of one register round a loop. Only the last gives it a phi for good. */
typedef enum Guess { KEEPS, SEEMS_TO_CHANGE, CHANGES } Guess;

typedef struct Builder {
    Values *values;
    Executor executor;
    uint32_t block_count; /* those at the start of the order that are followed */
    uint32_t read_count, read_capacity;
    Registers **at_start; /* by block; once it has run, kept only where an edge retreats to */
    Registers *spare;
    uint8_t **changes;   /* by such a block, by register: a Guess */
    uint32_t idle_phis;  /* made for SEEMS_TO_CHANGE, and not yet seen to change */
    uint32_t last_latch; /* the position of the last block with such an edge */
    bool guessed_wrong, guesses, prunes, keeps_reads;
} Builder;

static inline void add_read(Builder *builder, Read read) {
    if (builder->read_count == builder->read_capacity) {
        builder->read_capacity *= 2;
        builder->values->reads = g_renew(Read, builder->values->reads, builder->read_capacity);
    }
    builder->values->reads[builder->read_count++] = read;
}

static void add_state(Builder *builder, unsigned first, unsigned second) {
    add_read(builder, (Read){builder->executor.registers[first], first, NO_OPERAND, OPERAND_READ});
    add_read(builder,
             (Read){builder->executor.registers[second], second, NO_OPERAND, OPERAND_READ});
}

static void record(Builder *builder, const Operands *operands) {
    for (unsigned i = 0; operands && i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        for (unsigned part = 0; operand->flags & OPERAND_READ && part < operand->count; part++)
            add_read(builder, (Read){executor_read(&builder->executor, operand, part),
                                     operand->value + part, i, operand->flags});
    }
    add_state(builder, REGISTER_M0, REGISTER_ACTIVE);
}

static bool sets_state(const InstructionClass *class) {
    return class->sets_windows || class->names_hardware_register;
}

static inline void run_instruction(Builder *builder, uint32_t block, uint32_t index,
                                   const Operands *operands) {
    Executor *executor = &builder->executor;
    const Code *code = builder->values->cfg->code;
    if (executor->needs & NEED_READS && builder->keeps_reads)
        record(builder, operands);
    if (executor->needs & NEED_EFFECT && class_at(code, index)->effect == EFFECT_BRANCH) {
        EdgeCondition taken = operands ? branch_condition(operands) : (EdgeCondition){0};
        builder->values->conditions[block] =
            taken.tested.count ? executor_any_bit(executor, &taken.tested) : UNKNOWN_VALUE;
        if (taken.tested.count && operands->alu_operation != ALU_SELECT)
            return;
    }
    executor_step(executor, index, operands);
}

static void run_slice(Builder *builder, uint32_t id) {
    Values *values = builder->values;
    Executor *executor = &builder->executor;
    const Block *block = &values->cfg->blocks[id];
    const Needs *needs = values->slice.needs;
    for (uint32_t i = block->first, end = block->end; i < end; i++) {
        /* The sites up to the next needed instruction are all alike. */
        uint32_t first = values->site_base[id] + i;
        while (i + 1 < end && !needs[i])
            i++;
        uint32_t count = values->site_base[id] + i + 1 - first;
        for (uint32_t site = 0, reads = builder->read_count; values->first_read && site < count;
             site++)
            values->first_read[first + site] = reads;
        for (uint32_t site = 0; values->actives && site < count; site++)
            values->actives[first + site] = executor->registers[REGISTER_ACTIVE];
        executor->needs = needs[i];
        if (executor->needs)
            run_instruction(builder, id, i, slice_operands(&values->slice, i));
    }
}

static void run_block(Builder *builder, uint32_t id) {
    Values *values = builder->values;
    Executor *executor = &builder->executor;
    const Code *code = values->cfg->code;
    const Block *block = &values->cfg->blocks[id];
    for (uint32_t i = block->first; i < block->end; i++) {
        const InstructionClass *class = class_at(code, i);
        Operands operands;
        values->first_read[values->site_base[id] + i] = builder->read_count;
        if (executor->detail == DETAIL_STATE &&
            (i == block->first || sets_state(class_at(code, i - 1))))
            add_state(builder, REGISTER_BANKS, REGISTER_MODE);
        if (executor->detail == DETAIL_STATE ? sets_state(class) : class->effect != EFFECT_WAIT)
            run_instruction(builder, id, i,
                            code->reader->read_operands(code, i, &operands) ? &operands : NULL);
    }
}

/* Few registers differ where paths join, so it passes over whole runs of them. */
static inline unsigned next_difference(const Registers *known, const ValueId *others,
                                       unsigned from) {
    enum { RUN = 8 };
    while (from + RUN <= known->count &&
           !memcmp(known->list + from, others + from, RUN * sizeof *others))
        from += RUN;
    while (from < known->count && known->list[from] == others[from])
        from++;
    return from;
}

/* The allocator is slow with blocks of this size, so they are used again. */
static Registers *copy_registers(Builder *builder) {
    const Executor *executor = &builder->executor;
    Registers *copy = builder->spare;
    builder->spare = copy ? copy->next_spare : NULL;
    if (!copy || copy->capacity < executor->register_count) {
        uint32_t capacity = executor->register_count + MASK_BITS;
        copy = g_realloc(copy, sizeof *copy + capacity * sizeof(ValueId));
        copy->capacity = capacity;
    }
    copy->count = executor->register_count;
    memcpy(copy->list, executor->registers, copy->count * sizeof(ValueId));
    return copy;
}

static void release_registers(Builder *builder, uint32_t id) {
    if (!builder->at_start[id])
        return;
    builder->at_start[id]->next_spare = builder->spare;
    builder->spare = g_steal_pointer(&builder->at_start[id]);
}

static void flow_forward(Builder *builder, uint32_t to) {
    Executor *executor = &builder->executor;
    Registers *into = builder->at_start[to];
    if (!into) {
        builder->at_start[to] = copy_registers(builder);
        return;
    }
    into->count = MIN(into->count, executor->register_count);
    for (unsigned i = 0; (i = next_difference(into, executor->registers, i)) < into->count; i++)
        if (slice_is_live(&builder->values->slice, to, i))
            into->list[i] = ssa_value(executor->ssa, SSA_PHI, to, into->list[i],
                                      executor->registers[i], ZERO_VALUE);
}

unsigned count_ways_in(const Cfg *cfg, uint32_t block, bool retreating, uint32_t first_position) {
    enum { MOST_COUNTED = 32 };
    Neighbours from = cfg_predecessors(cfg, block);
    unsigned count = 0;
    if (from.end - from.first > MOST_COUNTED)
        return 0;
    for (; from.first < from.end; from.first++)
        count += cfg_reaches(cfg, *from.first) && cfg->position[*from.first] >= first_position &&
                 cfg_retreats(cfg, *from.first, block) == retreating;
    return count;
}

/* Gives a header's phi what one latch has in a register. */
static void bring_round(Builder *builder, uint32_t header, unsigned place, bool links_all) {
    Ssa *ssa = builder->executor.ssa;
    ValueId phi = builder->at_start[header]->list[place],
            value = builder->executor.registers[place];
    uint8_t *guess = &builder->changes[header][place];
    SsaValue node = *ssa_at(ssa, phi);
    if (phi == UNKNOWN_VALUE || !slice_is_live(&builder->values->slice, header, place))
        return;
    if (!*guess) {
        builder->guessed_wrong = true;
        *guess = CHANGES;
    }
    if (node.operation != SSA_LOOP_PHI || node.number != header)
        return;
    if (*guess == SEEMS_TO_CHANGE && value != phi && value != node.inputs[0]) {
        builder->idle_phis--;
        *guess = CHANGES;
    }
    if (links_all)
        value = ssa_new(ssa, (SsaValue){SSA_PHI, header, {node.inputs[1], value, ONE_VALUE}});
    else if (value == phi)
        return;
    else if (node.inputs[1] != node.inputs[0])
        value = ssa_value(ssa, SSA_PHI, header, node.inputs[1], value, ZERO_VALUE);
    ssa->list[phi].inputs[1] = value;
}

static void flow_back(Builder *builder, uint32_t header) {
    Executor *executor = &builder->executor;
    const Registers *assumed = builder->at_start[header];
    if (!assumed) { /* the cycle has a second way in, and the first was pruned */
        builder->guessed_wrong = true;
        builder->prunes = false;
    }
    bool links_all = executor->detail == DETAIL_MEMORY &&
                     count_ways_in(builder->values->cfg, header, true, 0) > 1;
    for (unsigned i = executor->register_count; assumed && i < assumed->count; i++)
        executor->registers[i] = UNKNOWN_VALUE;
    for (unsigned i = 0;
         assumed &&
         (i = links_all ? i : next_difference(assumed, executor->registers, i)) < assumed->count;
         i++)
        if (builder->changes[header][i] || assumed->list[i] != executor->registers[i])
            bring_round(builder, header, i, links_all);
}

static void begin_block(Builder *builder, uint32_t id) {
    Executor *executor = &builder->executor;
    Registers *registers = builder->at_start[id];
    uint8_t *changes = builder->changes[id];
    if (changes && !builder->guesses)
        memset(changes, CHANGES, registers->count);
    for (unsigned i = 0; changes && i < registers->count; i++) {
        ValueId value = registers->list[i];
        if (G_LIKELY(!changes[i]) || value == UNKNOWN_VALUE)
            continue;
        builder->idle_phis += changes[i] == SEEMS_TO_CHANGE;
        registers->list[i] = ssa_new(executor->ssa, (SsaValue){SSA_LOOP_PHI, id, {value, value}});
    }
    executor->register_count = registers->count;
    memcpy(executor->registers, registers->list, registers->count * sizeof(ValueId));
    if (!changes)
        release_registers(builder, id);
}

static bool is_wanted(const Builder *builder, uint32_t id) {
    return !builder->values->slice.is_wanted || builder->values->slice.is_wanted[id];
}

static bool is_pruned(const Builder *builder, uint32_t id, Edge edge) {
    const SsaValue *tested = ssa_at(&builder->values->ssa, builder->values->conditions[id]);
    if (!builder->prunes || tested->operation != SSA_CONSTANT)
        return false;
    EdgeCondition condition = cfg_edge_condition(builder->values->cfg, id, edge);
    return condition.tested.count && condition.is_set != (tested->number != 0);
}

static void visit(Builder *builder, uint32_t id) {
    Values *values = builder->values;
    const Block *block = &values->cfg->blocks[id];
    if ((!id && is_wanted(builder, id)) ||
        (block->is_side_entry && builder->executor.detail == DETAIL_STATE)) {
        executor_enter(&builder->executor, &values->slice, id != 0);
        flow_forward(builder, id);
    }
    values->is_reached[id] = builder->at_start[id];
    if (!values->is_reached[id]) {
        for (uint32_t i = block->first; values->first_read && i < block->end; i++)
            values->first_read[values->site_base[id] + i] = builder->read_count;
        for (uint32_t i = block->first; values->actives && i < block->end; i++)
            values->actives[values->site_base[id] + i] = UNKNOWN_VALUE;
        return;
    }
    Boundary unkept, *boundary = &unkept;
    if (values->boundaries && !(boundary = values->boundaries[id]))
        boundary = values->boundaries[id] = g_new(Boundary, 1);
    boundary->first_value = values->ssa.count;
    begin_block(builder, id);
    if (values->boundaries)
        memcpy(boundary->entering, builder->executor.registers, sizeof boundary->entering);
    (values->slice.needs ? run_slice : run_block)(builder, id);
    if (values->boundaries)
        memcpy(boundary->leaving, builder->executor.registers, sizeof boundary->leaving);
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        uint32_t next = block->successors[edge];
        if (next == NO_BLOCK || !is_wanted(builder, next) || is_pruned(builder, id, edge))
            continue;
        if (cfg_retreats(values->cfg, id, next))
            flow_back(builder, next);
        else
            flow_forward(builder, next);
    }
}

/* Saves a pass over the whole function, by taking a needed register that a loop writes to change.
 * `last_write` is by register: 1 + a place in the order, as far as a latch. */
static void expect_changes(Builder *builder, uint32_t header, const uint32_t *last_write) {
    const CodeSlice *slice = &builder->values->slice;
    const Cfg *cfg = slice->cfg;
    uint8_t *changes = builder->changes[header];
    FOR_EACH_REGISTER(number, &slice->blocks[header].live) {
        if (last_write[set_place_of(number)] > cfg->position[header] &&
            number / 2 != REGISTER_EXEC / 2 && !(slice->has_banks && number >= REGISTER_VECTOR))
            changes[number] = SEEMS_TO_CHANGE;
    }
    if (last_write[REGISTER_EXEC] > cfg->position[header] && cfg_drops_lanes(cfg, header))
        changes[REGISTER_ACTIVE] = changes[REGISTER_EXEC] =
            changes[REGISTER_EXEC + cfg->code->wave64] = SEEMS_TO_CHANGE;
}

/* A phi that came to nothing hides that a value is the same in every trip. */
static void drop_idle_phis(Builder *builder) {
    builder->guessed_wrong = true;
    for (uint32_t id = 0; id < builder->values->cfg->block_count; id++)
        for (uint8_t *guess = builder->changes[id];
             guess && (guess = memchr(guess, SEEMS_TO_CHANGE,
                                      builder->changes[id] + REGISTER_COUNT - guess));)
            *guess = KEEPS;
}

/* Numbers the sites in the order in which they run, marks the headers, and counts the sites. */
static uint32_t prepare(Builder *builder) {
    const Cfg *cfg = builder->values->cfg;
    const CodeSlice *slice = &builder->values->slice;
    uint32_t site_count = 0, last_write[SET_WORDS * SET_BITS] = {0};
    for (uint32_t at = 0; at < cfg->block_count; at++) {
        const Block *block = &cfg->blocks[cfg->order[at]];
        builder->values->site_base[cfg->order[at]] = site_count - block->first;
        site_count += block->end - block->first;
        if (!is_wanted(builder, cfg->order[at]))
            continue;
        if (slice->blocks)
            FOR_EACH_REGISTER(number, &slice->blocks[cfg->order[at]].written) {
                last_write[set_place_of(number)] = at + 1;
            }
        for (Edge edge = 0; at < builder->block_count && edge < EDGE_COUNT; edge++) {
            uint32_t next = block->successors[edge];
            if (next == NO_BLOCK || !is_wanted(builder, next) ||
                !cfg_retreats(cfg, cfg->order[at], next))
                continue;
            builder->last_latch = at;
            if (!builder->changes[next])
                builder->changes[next] = g_new0(uint8_t, REGISTER_COUNT);
            if (slice->blocks)
                expect_changes(builder, next, last_write);
        }
    }
    return site_count;
}

static Values *build(const Cfg *cfg, Executor executor, CodeSlice slice, bool prunes) {
    Values *values = g_new(Values, 1);
    *values = (Values){
        executor.function,
        cfg,
        .conditions = g_new0(ValueId, cfg->block_count),
        .is_reached = g_new(bool, cfg->block_count),
        .boundaries = executor.detail >= DETAIL_PATHS ? g_new0(Boundary *, cfg->block_count) : NULL,
        .slice = slice,
        .reads = g_new(Read, 1),
        .site_base = g_new(uint32_t, cfg->block_count)};
    ValueId registers[REGISTER_COUNT];
    g_autofree Registers **at_start = g_new0(Registers *, cfg->block_count);
    g_autofree uint8_t **changes = g_new0(uint8_t *, cfg->block_count);
    executor.ssa = &values->ssa;
    values->ssa.names_unknowns = executor.detail >= DETAIL_ALL;
    executor.registers = registers;
    executor.needs = NEED_ALL;
    Builder builder = {values,
                       executor,
                       executor.detail == DETAIL_STATE ? cfg->block_count : cfg->reachable_count,
                       .read_capacity = 1,
                       .at_start = at_start,
                       .changes = changes,
                       .prunes = prunes,
                       .keeps_reads =
                           executor.detail != DETAIL_STATE && executor.detail != DETAIL_SCALARS};
    values->site_count = prepare(&builder);
    if (executor.detail != DETAIL_SCALARS)
        values->first_read = g_new(uint32_t, (size_t)values->site_count + 1);
    if (executor.detail == DETAIL_PATHS)
        values->actives = g_new(ValueId, values->site_count);
    for (unsigned pass = 0; !pass || builder.guessed_wrong; pass++) {
        ssa_reset(&values->ssa);
        builder.read_count = builder.idle_phis = builder.guessed_wrong = false;
        builder.guesses = pass < MOST_PASSES;
        for (uint32_t at = 0;
             at < cfg->block_count && !(builder.guessed_wrong && at > builder.last_latch); at++)
            visit(&builder, cfg->order[at]);
        for (uint32_t id = 0; id < cfg->block_count; id++)
            release_registers(&builder, id);
        if (builder.idle_phis)
            drop_idle_phis(&builder);
    }
    while (builder.spare) {
        g_autofree Registers *spare = builder.spare;
        builder.spare = spare->next_spare;
    }
    if (values->first_read)
        values->first_read[values->site_count] = builder.read_count;
    for (uint32_t id = 0; id < cfg->block_count; id++)
        g_free(changes[id]);
    g_clear_pointer(&builder.executor.texts, g_hash_table_unref);
    return values;
}

Values *values_new(const Function *function, const Cfg *cfg, Detail detail) {
    Values *values =
        build(cfg, (Executor){function, detail, .bindings = NULL}, (CodeSlice){0}, false);
    if (detail != DETAIL_STATE)
        find_induction_variables(values);
    return values;
}

/* Which way a wave goes after its last access makes no difference, so there all seem to agree. */
Values *values_for_accesses(const Function *function, const Cfg *cfg, unsigned criteria) {
    Values *values = build(cfg, (Executor){function, DETAIL_MEMORY, .bindings = NULL},
                           slice_new(cfg, criteria, NULL), false);
    ValueId either = ssa_new(&values->ssa, (SsaValue){.operation = SSA_ENTRY, REGISTER_SCC});
    for (uint32_t id = 0; id < cfg->block_count; id++) {
        const uint32_t *next = cfg->blocks[id].successors;
        if (next[EDGE_TAKEN] != NO_BLOCK && next[EDGE_NOT_TAKEN] != NO_BLOCK &&
            !values->slice.is_wanted[next[EDGE_TAKEN]] &&
            !values->slice.is_wanted[next[EDGE_NOT_TAKEN]])
            values->conditions[id] = either;
    }
    find_induction_variables(values);
    return values;
}

Values *values_given(const Function *function, const Cfg *cfg, const Binding *bindings,
                     unsigned count) {
    return build(cfg,
                 (Executor){function, DETAIL_ALL, .bindings = bindings, .binding_count = count},
                 (CodeSlice){0}, true);
}

Values *values_with_loads(const Function *function, const Cfg *cfg) {
    return build(cfg, (Executor){function, DETAIL_ALL, .names_loads = true}, (CodeSlice){0}, false);
}

Values *values_before(const Function *function, const Cfg *cfg, Detail detail,
                      const bool *is_wanted) {
    return build(
        cfg, (Executor){function, detail, .bindings = NULL},
        slice_new(cfg, detail == DETAIL_PATHS ? SLICE_SCALAR_LOADS : SLICE_NO_VECTORS, is_wanted),
        false);
}

void values_free(Values *values) {
    ssa_clear(&values->ssa);
    slice_clear(&values->slice);
    for (uint32_t id = 0; values->boundaries && id < values->cfg->block_count; id++)
        g_free(values->boundaries[id]);
    g_free(values->boundaries);
    g_free(values->conditions);
    g_free(values->is_reached);
    g_free(values->reads);
    g_free(values->actives);
    g_free(values->first_read);
    g_free(values->site_base);
    g_free(values);
}

ValueId values_register(const Values *values, Site site, unsigned number) {
    for (Reads reads = values_reads(values, site); reads.first < reads.end; reads.first++)
        if (reads.first->number == number)
            return reads.first->value;
    return UNKNOWN_VALUE;
}

bool values_loads_arguments(const Values *values, Site site) {
    uint32_t offset;
    Reads reads = values_reads(values, site);
    return class_at(values->cfg->code, site.index)->scalar && reads.end - reads.first > 2 &&
           launch_pointer(values->function, &values->ssa, reads.first->value, &offset) &&
           reads.first[2].operand != reads.first->operand; /* not a buffer resource */
}

/* A new array by value. Only constants and phis hold state, and bits alone need no widening. */
static KnownBits *find_known_bits(const Ssa *ssa) {
    KnownBits *known = g_new(KnownBits, ssa->count);
    memset(known, UINT8_MAX, ssa->count * sizeof *known);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (ValueId id = 0; id < ssa->count; id++) {
            const SsaValue *node = ssa_at(ssa, id);
            KnownBits a = known[node->inputs[0]], b = known[node->inputs[1]], own = {0};
            if (node->operation == SSA_CONSTANT)
                own = (KnownBits){~node->number, node->number};
            else if (node->operation == SSA_PHI || node->operation == SSA_LOOP_PHI)
                own = (KnownBits){a.zeros & b.zeros, a.ones & b.ones};
            has_changed |= own.zeros != known[id].zeros || own.ones != known[id].ones;
            known[id] = own;
        }
    }
    return known;
}

KnownBits *state_bits(const Function *function, const Cfg *cfg, unsigned number) {
    g_autoptr(Values) values = values_new(function, cfg, DETAIL_STATE);
    g_autofree KnownBits *known = find_known_bits(&values->ssa);
    KnownBits *bits = g_new(KnownBits, cfg->code->count);
    for (uint32_t id = 0; id < cfg->block_count; id++)
        for (Site site = {id, cfg->blocks[id].first}; site.index < cfg->blocks[id].end;
             site.index++) {
            Reads reads = values_reads(values, site);
            bits[site.index] = reads.first < reads.end
                                   ? known[values_register(values, site, number)]
                                   : bits[site.index - 1];
        }
    return bits;
}
