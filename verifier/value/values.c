#include "value/values.h"

#include "value/execute.h"
#include "value/induction.h"

/* After this many passes, every register gets a phi at every loop. */
enum { MOST_PASSES = 8, SHORT_LOOP_BLOCKS = 16 };

typedef struct Registers {
    uint32_t count;
    ValueId list[];
} Registers;

typedef struct Builder {
    Values *values;
    Executor executor;
    const bool *is_wanted; /* by block, or NULL for all */
    uint32_t block_count;  /* those at the start of the order that are followed */
    uint32_t read_count, read_capacity;
    Registers **at_start; /* by block; once it has run, kept only where an edge retreats to */
    bool **changes;       /* by such a block, by register */
    uint32_t last_latch;  /* the position of the last block with such an edge */
    bool guessed_wrong, guesses, prunes;
    RegisterFilter scalar_writes;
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

/* Whether an instruction's one result is a vector of which nothing is known. If so, it is listed.
 */
static bool only_clobbers(const Code *code, uint32_t index, Operands *operands) {
    if (!code->reader->shortcuts ||
        encoding_opcodes[code->instructions[index].opcode].alu_operation)
        return false;
    code->reader->shortcuts->read_results(code, index, operands);
    return operands->count == 1 && operands->list[0].count &&
           operands->list[0].value >= REGISTER_VECTOR;
}

static void run_instruction(Builder *builder, uint32_t block, uint32_t index) {
    Values *values = builder->values;
    Executor *executor = &builder->executor;
    const Code *code = values->cfg->code;
    const InstructionClass *class = class_at(code, index);
    Operands read;
    const Operands *operands =
        values->slice.needs ? slice_operands(&values->slice, index)
        : (executor->detail == DETAIL_PATHS && only_clobbers(code, index, &read)) ||
                code->reader->read_operands(code, index, &read)
            ? &read
            : NULL;
    if (executor->detail == DETAIL_PATHS)
        record(builder, class->scalar ? operands : NULL);
    else if (executor->detail == DETAIL_ALL ||
             (executor->detail == DETAIL_MEMORY &&
              (may_touch_lds(class) || (executor->keeps_pointers && class->memories) ||
               class->scalar)))
        record(builder, operands);
    if (class->effect == EFFECT_BRANCH) {
        EdgeCondition taken = code_branch_condition(code, index);
        values->conditions[block] =
            taken.tested.count ? executor_any_bit(executor, &taken.tested) : UNKNOWN_VALUE;
    }
    executor_step(executor, index, operands);
}

/* Passes over the many instructions that are seen to write no scalar. */
static uint32_t next_scalar_write(const Builder *builder, uint32_t index, uint32_t end) {
    const Code *code = builder->values->cfg->code;
    const Shortcuts *shortcuts = code->reader->shortcuts;
    for (bool is_clear = false; index < end; index++) {
        if (shortcuts)
            index = shortcuts->skip_clear(code, index, end, &builder->scalar_writes, &is_clear);
        if (index == end || (class_at(code, index)->effect != EFFECT_WAIT &&
                             !(is_clear && is_access(class_at(code, index)))))
            break;
    }
    return index;
}

static void run_scalars(Builder *builder, uint32_t id) {
    const Block *block = &builder->values->cfg->blocks[id];
    for (uint32_t i = block->first; (i = next_scalar_write(builder, i, block->end)) < block->end;
         i++)
        run_instruction(builder, id, i);
}

static void run_block(Builder *builder, uint32_t id) {
    Values *values = builder->values;
    Executor *executor = &builder->executor;
    const Code *code = values->cfg->code;
    const Block *block = &values->cfg->blocks[id];
    for (uint32_t i = block->first; i < block->end; i++) {
        const InstructionClass *class = class_at(code, i);
        values->first_read[values->site_base[id] + i] = builder->read_count;
        if (values->slice.needs && !values->slice.needs[i])
            continue;
        if (executor->detail == DETAIL_STATE &&
            (i == block->first || sets_state(class_at(code, i - 1))))
            add_state(builder, REGISTER_BANKS, REGISTER_MODE);
        if (executor->detail == DETAIL_STATE ? sets_state(class) : class->effect != EFFECT_WAIT)
            run_instruction(builder, id, i);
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

static void flow_forward(Builder *builder, uint32_t to) {
    Executor *executor = &builder->executor;
    Registers *into = builder->at_start[to];
    if (!into) {
        size_t size = executor->register_count * sizeof(ValueId);
        into = builder->at_start[to] = g_malloc(sizeof *into + size);
        into->count = executor->register_count;
        memcpy(into->list, executor->registers, size);
        return;
    }
    into->count = MIN(into->count, executor->register_count);
    for (unsigned i = 0; (i = next_difference(into, executor->registers, i)) < into->count; i++)
        into->list[i] = ssa_value(executor->ssa, SSA_PHI, to, into->list[i], executor->registers[i],
                                  ZERO_VALUE);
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

static void flow_back(Builder *builder, uint32_t header) {
    Executor *executor = &builder->executor;
    const Registers *assumed = builder->at_start[header];
    if (!assumed) { /* the cycle has a second way in, and the first was pruned */
        builder->guessed_wrong = true;
        builder->prunes = false;
    }
    bool links_all = executor->detail == DETAIL_MEMORY &&
                     count_ways_in(builder->values->cfg, header, true, 0) > 1;
    for (unsigned i = 0; assumed && i < assumed->count; i++) {
        ValueId phi = assumed->list[i];
        ValueId value = i < executor->register_count ? executor->registers[i] : UNKNOWN_VALUE;
        SsaValue node = *ssa_at(executor->ssa, phi);
        if (links_all && builder->changes[header][i] && node.operation == SSA_LOOP_PHI &&
            node.number == header) {
            value = ssa_new(executor->ssa,
                            (SsaValue){SSA_PHI, header, {node.inputs[1], value, ONE_VALUE}});
            executor->ssa->list[phi].inputs[1] = value;
            continue;
        }
        if (value == phi || phi == UNKNOWN_VALUE)
            continue;
        if (!builder->changes[header][i] || ssa_at(executor->ssa, phi)->operation != SSA_LOOP_PHI) {
            builder->guessed_wrong = builder->changes[header][i] = true;
            continue;
        }
        const ValueId *inputs = ssa_at(executor->ssa, phi)->inputs;
        if (inputs[1] != inputs[0])
            value = ssa_value(executor->ssa, SSA_PHI, header, inputs[1], value, ZERO_VALUE);
        executor->ssa->list[phi].inputs[1] = value;
    }
}

static void begin_block(Builder *builder, uint32_t id) {
    Executor *executor = &builder->executor;
    Registers *registers = builder->at_start[id];
    for (unsigned i = 0; builder->changes[id] && i < registers->count; i++) {
        ValueId value = registers->list[i];
        builder->changes[id][i] |= !builder->guesses;
        if (builder->changes[id][i] && value != UNKNOWN_VALUE)
            registers->list[i] =
                ssa_new(executor->ssa, (SsaValue){SSA_LOOP_PHI, id, {value, value}});
    }
    executor->register_count = registers->count;
    memcpy(executor->registers, registers->list, registers->count * sizeof(ValueId));
    if (!builder->changes[id])
        g_clear_pointer(&builder->at_start[id], g_free);
}

static bool is_wanted(const Builder *builder, uint32_t id) {
    return !builder->is_wanted || builder->is_wanted[id];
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
    if (!id || (block->is_side_entry && builder->executor.detail == DETAIL_STATE)) {
        executor_enter(&builder->executor, id != 0);
        flow_forward(builder, id);
    }
    values->is_reached[id] = builder->at_start[id];
    if (!values->is_reached[id]) {
        for (uint32_t i = block->first; values->first_read && i < block->end; i++)
            values->first_read[values->site_base[id] + i] = builder->read_count;
        return;
    }
    Boundary unkept, *boundary = &unkept;
    if (values->boundaries && !(boundary = values->boundaries[id]))
        boundary = values->boundaries[id] = g_new(Boundary, 1);
    boundary->first_value = values->ssa.count;
    begin_block(builder, id);
    if (values->boundaries)
        memcpy(boundary->entering, builder->executor.registers, sizeof boundary->entering);
    (builder->executor.detail == DETAIL_SCALARS ? run_scalars : run_block)(builder, id);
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

/* Saves a pass over all that comes before a short loop, by not guessing that a scalar which the
 * loop writes keeps its value. */
static void expect_changes(Builder *builder, uint32_t header, uint32_t latch) {
    const Cfg *cfg = builder->values->cfg;
    for (uint32_t at = cfg->position[header]; at <= cfg->position[latch]; at++) {
        const Block *block = &cfg->blocks[cfg->order[at]];
        Operands operands;
        for (uint32_t i = block->first;
             (i = next_scalar_write(builder, i, block->end)) < block->end; i++)
            if (cfg->code->reader->read_operands(cfg->code, i, &operands))
                for (const Operand *own = operands.list; own < operands.list + operands.count;
                     own++)
                    if (own->flags & OPERAND_WRITTEN && own->value < REGISTER_VECTOR) {
                        memset(&builder->changes[header][own->value], true, own->count);
                        builder->changes[header][REGISTER_ACTIVE] |=
                            own->value / 2 == REGISTER_EXEC / 2;
                    }
    }
}

/* Numbers the sites in the order in which they run, marks the headers, and counts the sites. */
static uint32_t prepare(Builder *builder) {
    const Cfg *cfg = builder->values->cfg;
    uint32_t site_count = 0;
    for (uint32_t at = 0; at < cfg->block_count; at++) {
        const Block *block = &cfg->blocks[cfg->order[at]];
        builder->values->site_base[cfg->order[at]] = site_count - block->first;
        site_count += block->end - block->first;
        for (Edge edge = 0; at < builder->block_count && edge < EDGE_COUNT; edge++) {
            uint32_t next = block->successors[edge];
            if (next == NO_BLOCK || !is_wanted(builder, next) ||
                !cfg_retreats(cfg, cfg->order[at], next))
                continue;
            builder->last_latch = at;
            if (!builder->changes[next])
                builder->changes[next] = g_new0(bool, REGISTER_COUNT);
            if (builder->executor.detail == DETAIL_SCALARS &&
                at - cfg->position[next] < SHORT_LOOP_BLOCKS)
                expect_changes(builder, next, cfg->order[at]);
        }
    }
    return site_count;
}

static Values *build(const Cfg *cfg, Executor executor, const bool *is_wanted, bool prunes) {
    Values *values = g_new(Values, 1);
    *values = (Values){executor.function,
                       cfg,
                       .conditions = g_new0(ValueId, cfg->block_count),
                       .is_reached = g_new(bool, cfg->block_count),
                       .boundaries = is_wanted ? g_new0(Boundary *, cfg->block_count) : NULL,
                       .reads = g_new(Read, 1),
                       .site_base = g_new(uint32_t, cfg->block_count)};
    ValueId registers[REGISTER_COUNT];
    g_autofree Registers **at_start = g_new0(Registers *, cfg->block_count);
    g_autofree bool **changes = g_new0(bool *, cfg->block_count);
    executor.ssa = &values->ssa;
    values->ssa.names_unknowns = executor.detail >= DETAIL_ALL;
    executor.registers = registers;
    Builder builder = {values,
                       executor,
                       is_wanted,
                       executor.detail == DETAIL_STATE ? cfg->block_count : cfg->reachable_count,
                       .read_capacity = 1,
                       .at_start = at_start,
                       .changes = changes,
                       .prunes = prunes};
    if (executor.detail == DETAIL_SCALARS)
        memset(builder.scalar_writes.forbidden, OPERAND_WRITTEN, REGISTER_VECTOR);
    if (executor.detail == DETAIL_MEMORY)
        values->slice = slice_new(cfg, executor.keeps_pointers);
    values->site_count = prepare(&builder);
    if (executor.detail != DETAIL_SCALARS)
        values->first_read = g_new(uint32_t, (size_t)values->site_count + 1);
    for (unsigned pass = 0; !pass || builder.guessed_wrong; pass++) {
        ssa_reset(&values->ssa);
        builder.read_count = builder.guessed_wrong = false;
        builder.guesses = pass < MOST_PASSES;
        for (uint32_t at = 0;
             at < cfg->block_count && !(builder.guessed_wrong && at > builder.last_latch); at++)
            visit(&builder, cfg->order[at]);
        for (uint32_t id = 0; id < cfg->block_count; id++)
            g_clear_pointer(&at_start[id], g_free);
    }
    if (values->first_read)
        values->first_read[values->site_count] = builder.read_count;
    for (uint32_t id = 0; id < cfg->block_count; id++)
        g_free(changes[id]);
    g_clear_pointer(&builder.executor.texts, g_hash_table_unref);
    return values;
}

Values *values_new(const Function *function, const Cfg *cfg, Detail detail) {
    Values *values = build(cfg, (Executor){function, detail, .bindings = NULL}, NULL, false);
    if (detail != DETAIL_STATE)
        find_induction_variables(values);
    return values;
}

Values *values_with_pointers(const Function *function, const Cfg *cfg) {
    Values *values =
        build(cfg, (Executor){function, DETAIL_MEMORY, .keeps_pointers = true}, NULL, false);
    find_induction_variables(values);
    return values;
}

Values *values_given(const Function *function, const Cfg *cfg, const Binding *bindings,
                     unsigned count) {
    return build(cfg,
                 (Executor){function, DETAIL_ALL, .bindings = bindings, .binding_count = count},
                 NULL, true);
}

Values *values_with_loads(const Function *function, const Cfg *cfg) {
    return build(cfg, (Executor){function, DETAIL_ALL, .names_loads = true}, NULL, false);
}

Values *values_before(const Function *function, const Cfg *cfg, Detail detail,
                      const bool *is_wanted) {
    return build(cfg, (Executor){function, detail, .bindings = NULL}, is_wanted, false);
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
