#include "value/execute.h"

#include "value/estimates.h"

enum {
    ID_BITS = 10,
    DIMENSIONS = 3,
    LEAST_INLINE = -16,
    WORD = 4,
    MOST_SOURCES = 3,
    MOST_RESULTS = 4
};

/* Where the calling convention passes the work-item ids, packed. */
enum { CALLEE_IDS = REGISTER_VECTOR + 31 };

/* See Isa.gives_wave_id. The other trap temporaries then hold the ids of the group. */
enum { WAVE_ID_REGISTER = REGISTER_SPECIAL + 8, WAVE_ID_SHIFT = 25, WAVE_ID_BITS = 5 };

/* One instruction, or one half of a dual one. */
typedef struct Sources {
    const Operand *list[MOST_SOURCES];
    uint8_t truth_table, scc; /* an SccResult */
    bool is_second;           /* see SOURCE_SECOND */
    ValueId truth;            /* of a test, for all that it writes; at first UNKNOWN_VALUE */
} Sources;

/* The halves of a dual instruction read before either writes. */
typedef struct Results {
    unsigned count;
    bool are_all; /* no other register is written that is needed */
    struct {
        uint32_t place;
        ValueId value;
    } list[2 * MOST_RESULTS];
} Results;

static bool operand_is_vector(const Operand *operand) {
    return operand->count && operand->value >= REGISTER_VECTOR;
}

static ValueId apply(Executor *executor, Operator operation, ValueId a, ValueId b) {
    return ssa_binary(executor->ssa, operation, a, b);
}

static ValueId make(Executor *executor, Operator operation, uint32_t number, ValueId input) {
    return ssa_value(executor->ssa, operation, number, input, ZERO_VALUE, ZERO_VALUE);
}

static ValueId choose(Executor *executor, ValueId condition, ValueId then, ValueId otherwise) {
    return ssa_value(executor->ssa, SSA_SELECT, 0, condition, then, otherwise);
}

static ValueId lane_bit(Executor *executor, const ValueId *mask) {
    return apply(executor, SSA_LANE_BIT, mask[0], mask[executor->function->code.wave64]);
}

static ValueId argument(Executor *executor, Operator operation, uint32_t place, ValueId pointer,
                        bool is_narrow) {
    for (unsigned i = 0; i < executor->binding_count; i++)
        if (executor->bindings[i].operation == operation && executor->bindings[i].place == place)
            return ssa_constant(executor->ssa, executor->bindings[i].number);
    return ssa_value(executor->ssa, operation, place, pointer, is_narrow ? ONE_VALUE : ZERO_VALUE,
                     ZERO_VALUE);
}

/* Only the first lane of a whole kernel is sure to be active. */
static void doubt_exec(Executor *executor) {
    ValueId *exec = &executor->registers[REGISTER_EXEC];
    for (unsigned half = 0; half < 2; half++)
        exec[half] = make(executor, SSA_ENTRY, REGISTER_EXEC + half, ZERO_VALUE);
    if (function_launch(executor->function).is_described)
        exec[0] = apply(executor, SSA_OR, exec[0], ONE_VALUE);
    executor->registers[REGISTER_ACTIVE] = lane_bit(executor, exec);
}

static void enter_temporaries(Executor *executor) {
    ValueId *registers = executor->registers;
    for (unsigned i = REGISTER_SPECIAL; i < SCALAR_COUNT; i++)
        registers[i] = make(executor, SSA_ENTRY, i, ZERO_VALUE);
    ValueId others = ssa_constant(executor->ssa, ~(range_low_mask(WAVE_ID_BITS) << WAVE_ID_SHIFT));
    ValueId field =
        apply(executor, SSA_SHIFT_LEFT, make(executor, SSA_ID, WAVE_DIMENSION, ZERO_VALUE),
              ssa_constant(executor->ssa, WAVE_ID_SHIFT));
    registers[WAVE_ID_REGISTER] = apply(
        executor, SSA_OR, apply(executor, SSA_AND, registers[WAVE_ID_REGISTER], others), field);
}

/* A path needs no more of the wave's id than that it is one number, and small. */
static void bound_wave_id(Executor *executor) {
    WorkGroup group = work_group_of(executor->function);
    uint32_t possible = ~range_between(0, (group.threads - 1) / group.wave).zeros;
    uint32_t clear = (range_low_mask(WAVE_ID_BITS) & ~possible) << WAVE_ID_SHIFT;
    ValueId *word = &executor->registers[WAVE_ID_REGISTER];
    *word = apply(executor, SSA_AND, *word, ssa_constant(executor->ssa, ~clear));
}

void executor_enter(Executor *executor, const CodeSlice *slice, bool is_side_entry) {
    const Code *code = &executor->function->code;
    ValueId *registers = executor->registers, packed = ZERO_VALUE;
    for (unsigned i = 0; i <= CALLEE_IDS; i++)
        registers[i] = UNKNOWN_VALUE;
    /* Lanes that start inactive are no threads, so they are never asked about. */
    registers[REGISTER_EXEC] = registers[REGISTER_EXEC + 1] = ALL_ONES_VALUE;
    registers[REGISTER_ACTIVE] = ONE_VALUE;
    registers[REGISTER_BANKS] = registers[REGISTER_INDEXING] = ZERO_VALUE;
    registers[REGISTER_MODE] =
        ssa_constant(executor->ssa, is_side_entry ? 1 << SWITCH_EITHER : MODE_AS_ENTERED);
    executor->register_count = executor->detail == DETAIL_STATE ? REGISTER_VECTOR : CALLEE_IDS + 1;
    if (executor->detail == DETAIL_STATE)
        return;
    if (executor->names_loads) /* a phi with an unknown register would forget what was loaded */
        while (executor->register_count < REGISTER_VECTOR + UINT8_MAX + 1)
            registers[executor->register_count++] = make(executor, SSA_UNKNOWN, 1, ZERO_VALUE);
    if (executor->detail >= DETAIL_PATHS)
        doubt_exec(executor);
    unsigned named = executor->detail >= DETAIL_ALL ? CALLEE_IDS + 1
                     : code->is_kernel              ? REGISTER_VCC
                                                    : 0;
    for (unsigned i = REGISTER_SCALAR; i < named; i++)
        if (i >= REGISTER_VECTOR && !code->is_kernel)
            registers[i] = argument(executor, SSA_ENTRY, i, ZERO_VALUE, false);
        else if (registers[i] == UNKNOWN_VALUE && slice_is_live(slice, 0, i))
            registers[i] = ssa_new(executor->ssa, (SsaValue){.operation = SSA_ENTRY, .number = i});
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        ValueId id = make(executor, SSA_ID, i, ZERO_VALUE);
        packed =
            apply(executor, SSA_OR, packed,
                  apply(executor, SSA_SHIFT_LEFT, id, ssa_constant(executor->ssa, i * ID_BITS)));
        if (code->is_kernel && !code->isa->packed_ids)
            registers[REGISTER_VECTOR + i] = id;
    }
    if (!code->is_kernel || code->isa->packed_ids)
        registers[code->is_kernel ? REGISTER_VECTOR : CALLEE_IDS] = packed;
    if (code->is_kernel && code->isa->gives_wave_id && executor->detail == DETAIL_PATHS)
        bound_wave_id(executor);
    if (code->is_kernel && code->isa->gives_wave_id && executor->detail == DETAIL_MEMORY)
        enter_temporaries(executor);
}

static inline uint32_t place_of(const Executor *executor, const Operand *operand, unsigned part) {
    uint32_t place = operand->value + part;
    if (G_UNLIKELY(executor->registers[REGISTER_BANKS] != ZERO_VALUE)) {
        const SsaValue *banks = ssa_at(executor->ssa, executor->registers[REGISTER_BANKS]);
        if (operand->window && place < REGISTER_ACCUMULATOR && banks->operation == SSA_CONSTANT)
            place += (banks->number >> 2 * (operand->window - 1) & 3) << 8;
    }
    return MIN(place, REGISTER_COUNT - 1);
}

/* Whether every lane that is active now is one in which `condition` is 1. */
static bool holds_while_active(const Executor *executor, ValueId condition) {
    const SsaValue *bit = &executor->ssa->list[condition];
    const ValueId *exec = &executor->registers[REGISTER_EXEC];
    return condition == executor->registers[REGISTER_ACTIVE] ||
           (bit->operation == SSA_LANE_BIT &&
            ssa_is_within(executor->ssa, exec[0], bit->inputs[0]) &&
            ssa_is_within(executor->ssa, exec[executor->function->code.wave64], bit->inputs[1]));
}

static inline void set_register(Executor *executor, uint32_t place, ValueId value) {
    if (place >= executor->register_count && value == UNKNOWN_VALUE)
        return;
    while (executor->register_count <= place)
        executor->registers[executor->register_count++] = UNKNOWN_VALUE;
    executor->registers[place] = value;
}

static ValueId register_value(const Executor *executor, uint32_t place) {
    return place < executor->register_count ? executor->registers[place] : UNKNOWN_VALUE;
}

static ValueId read_as_held(Executor *executor, const Operand *operand, unsigned part) {
    if (!operand ||
        (operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF) && !executor->names_loads))
        return UNKNOWN_VALUE;
    if (operand->flags & OPERAND_CONSTANT) /* whether a literal's sign spreads differs by opcode */
        return !part                            ? ssa_constant(executor->ssa, operand->value)
               : operand->value >= 0            ? ZERO_VALUE
               : operand->value >= LEAST_INLINE ? ALL_ONES_VALUE
                                                : UNKNOWN_VALUE;
    uint32_t place = place_of(executor, operand, part);
    if (part && operand->value == REGISTER_SHARED_BASE && executor->detail == DETAIL_MEMORY)
        return make(executor, SSA_ENTRY, REGISTER_SHARED_BASE, ZERO_VALUE);
    if (part >= operand->count || (place >= REGISTER_CHANGING && place <= REGISTER_LDS_DIRECT))
        return UNKNOWN_VALUE;
    ValueId value = register_value(executor, place);
    const SsaValue *node = &executor->ssa->list[value];
    bool is_masked = operand_is_vector(operand) && node->operation == SSA_SELECT;
    return is_masked && holds_while_active(executor, node->inputs[0]) ? node->inputs[1] : value;
}

static ValueId read_or_name(Executor *executor, const Operand *operand, unsigned part) {
    ValueId value = read_as_held(executor, operand, part);
    if (value != UNKNOWN_VALUE || !executor->ssa->names_unknowns)
        return value;
    value = ssa_new(executor->ssa, (SsaValue){.operation = SSA_UNKNOWN});
    if (operand && part < operand->count &&
        register_value(executor, place_of(executor, operand, part)) == UNKNOWN_VALUE)
        set_register(executor, place_of(executor, operand, part), value);
    return value;
}

/* Most reads are of a plain scalar that holds something. */
static inline ValueId read_part(Executor *executor, const Operand *operand, unsigned part) {
    if (operand && part < operand->count && operand->value + part < REGISTER_CHANGING &&
        !(operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF)) &&
        executor->registers[operand->value + part] != UNKNOWN_VALUE)
        return executor->registers[operand->value + part];
    return read_or_name(executor, operand, part);
}

ValueId executor_read(Executor *executor, const Operand *operand, unsigned part) {
    return read_part(executor, operand, part);
}

ValueId executor_any_bit(Executor *executor, const Operand *operand) {
    ValueId low = executor_read(executor, operand, 0);
    return operand->count > 1 ? apply(executor, SSA_OR, low, executor_read(executor, operand, 1))
                              : low;
}

static inline ValueId read_source(Executor *executor, const Sources *sources, unsigned source,
                                  unsigned part) {
    if (G_LIKELY(source <= SOURCE_B))
        return read_part(executor, sources->list[source], part);
    if (source == SOURCE_SECOND)
        return sources->is_second ? ONE_VALUE : ZERO_VALUE;
    if (source >= SOURCE_EXEC)
        return executor->registers[source == SOURCE_EXEC ? REGISTER_EXEC + part : REGISTER_ACTIVE];
    if (source == SOURCE_C && !sources->list[source])
        return ZERO_VALUE;
    return read_or_name(executor, sources->list[source % MOST_SOURCES],
                        part + source / MOST_SOURCES);
}

/* The low half of a wide shift depends on the high half, unless it goes left by less than 32. */
static bool needs_high_half(Operator operation, const SsaValue *count) {
    return operation == SSA_SHIFT_LEFT
               ? count->operation != SSA_CONSTANT || count->number >= MASK_BITS
               : operation == SSA_SHIFT_RIGHT || operation == SSA_SHIFT_SIGNED;
}

/* Only addresses need these two, and never of data. What another lane holds is known only if all
 * are active. */
static bool is_beyond_addresses(const Executor *executor, Operator operation, ValueId a,
                                ValueId b) {
    return (operation == SSA_OPAQUE || operation == SSA_OF_LANE) &&
           (executor->detail != DETAIL_MEMORY || a == UNKNOWN_VALUE || b == UNKNOWN_VALUE ||
            (operation == SSA_OF_LANE && executor->registers[REGISTER_ACTIVE] != ONE_VALUE));
}

static ValueId run_formula(Executor *executor, const AluFormula *formula, const Sources *sources,
                           unsigned part, bool is_wide) {
    ValueId values[MOST_FORMULA_STEPS];
    values[0] = ZERO_VALUE;
    const FormulaStep *step = &formula_steps[formula->first];
    for (unsigned i = 1, count = formula->count; i <= count; i++, step++) {
        if (step->operation == SSA_ENTRY) {
            values[i] = read_source(executor, sources, step->number, part);
            continue;
        }
        if (step->operation == SSA_CONSTANT) {
            values[i] = ssa_constant(executor->ssa, step->number);
            continue;
        }
        ValueId a = values[step->inputs[0]], b = values[step->inputs[1]];
        bool is_own_table = step->operation == SSA_TABLE && !step->number;
        if (is_wide ? needs_high_half(step->operation, ssa_at(executor->ssa, b))
                    : is_beyond_addresses(executor, step->operation, a, b))
            return UNKNOWN_VALUE;
        values[i] = step->operation == SSA_OPAQUE
                        ? ssa_new(executor->ssa, (SsaValue){SSA_OPAQUE, 1, {a, b}})
                        : ssa_value(executor->ssa, step->operation,
                                    is_own_table ? sources->truth_table : step->number, a, b,
                                    values[step->inputs[2]]);
    }
    return values[formula->count];
}

static ValueId selection(Executor *executor, const Operand *result, const Sources *sources,
                         unsigned part) {
    const Operand *condition = sources->list[SOURCE_C];
    ValueId a = read_source(executor, sources, SOURCE_A, part);
    ValueId b = read_source(executor, sources, SOURCE_B, part);
    const Operand scc = {REGISTER_SCC, 1, OPERAND_READ, 0},
                  vcc = {REGISTER_VCC, 2, OPERAND_READ, 0};
    if (!operand_is_vector(result))
        return choose(executor, executor_read(executor, &scc, 0), a, b);
    ValueId mask[2];
    for (unsigned half = 0; half < 2; half++)
        mask[half] = executor_read(executor, condition ? condition : &vcc, half);
    const SsaValue *low = ssa_at(executor->ssa, mask[0]);
    const SsaValue *high = ssa_at(executor->ssa, mask[executor->function->code.wave64]);
    bool is_one_test = low->operation == SSA_MASK && high->operation == SSA_MASK && !low->number &&
                       high->number == executor->function->code.wave64 &&
                       low->inputs[0] == high->inputs[0];
    return choose(executor, is_one_test ? low->inputs[0] : lane_bit(executor, mask), b, a);
}

/* Compilers spill scalars to the lanes of a vector register. A write to one lane is a choice by the
 * lane's number, so a read of that lane finds it in the chain. Both give UNKNOWN_VALUE unless the
 * lane is a constant. */
static ValueId lane_test(Executor *executor, const Operand *lane) {
    if (!lane || !(lane->flags & OPERAND_CONSTANT) ||
        (uint32_t)lane->value >= (uint32_t)MASK_BITS << executor->function->code.wave64)
        return UNKNOWN_VALUE;
    return apply(executor, SSA_EQUAL, make(executor, SSA_LANE, 0, ZERO_VALUE),
                 ssa_constant(executor->ssa, lane->value));
}

/* Those of the first source. */
static ValueId all_lanes(const Executor *executor, const Sources *sources) {
    const Operand *vector = sources->list[SOURCE_A];
    return vector ? register_value(executor, place_of(executor, vector, 0)) : UNKNOWN_VALUE;
}

static ValueId spill(Executor *executor, const Sources *sources) {
    ValueId test = lane_test(executor, sources->list[SOURCE_C]);
    return test == UNKNOWN_VALUE
               ? test
               : choose(executor, test, read_source(executor, sources, SOURCE_B, 0),
                        all_lanes(executor, sources));
}

static ValueId reload(Executor *executor, const Sources *sources) {
    enum { MOST_SPILLS = 128 };
    const Ssa *ssa = executor->ssa;
    ValueId test = lane_test(executor, sources->list[SOURCE_B]),
            held = all_lanes(executor, sources);
    for (unsigned i = 0; test != UNKNOWN_VALUE && i < MOST_SPILLS; i++) {
        const SsaValue *node = ssa_at(ssa, held), *own = ssa_at(ssa, node->inputs[0]);
        if (node->operation != SSA_SELECT || own->operation != SSA_EQUAL ||
            ssa_at(ssa, own->inputs[0])->operation != SSA_LANE)
            break;
        if (node->inputs[0] == test)
            return node->inputs[1];
        held = node->inputs[2];
    }
    return UNKNOWN_VALUE;
}

static ValueId scc_result(Executor *executor, const AluFormula *formula, const Sources *sources) {
    ValueId result = run_formula(executor, formula, sources, 0, false);
    ValueId a = read_source(executor, sources, SOURCE_A, 0);
    if (sources->scc == SCC_BORROW)
        return apply(executor, SSA_LESS, a, read_source(executor, sources, SOURCE_B, 0));
    return sources->scc == SCC_CARRY ? apply(executor, SSA_LESS, result, a)
                                     : apply(executor, SSA_LESS, ZERO_VALUE, result);
}

/* One register of one operand that an instruction writes. `first` is the first such operand. */
static ValueId compute(Executor *executor, AluOperation operation, Sources *sources,
                       const Operand *first, const Operand *result, unsigned part) {
    const AluFormula *formula = &alu_formulas[operation];
    ValueId exec = executor->registers[REGISTER_EXEC + part];
    if (formula->kind == FORMULA_TEST) {
        if (sources->truth == UNKNOWN_VALUE)
            sources->truth = run_formula(executor, formula, sources, 0, false);
        ValueId truth = sources->truth;
        return result->value == REGISTER_SCC
                   ? truth
                   : apply(executor, SSA_AND,
                           executor->detail >= DETAIL_PATHS ? shared_mask(executor, part, truth)
                                                            : make(executor, SSA_MASK, part, truth),
                           exec);
    }
    if (result->value == REGISTER_SCC && first->count && formula->is_bitwise) {
        ValueId bits = run_formula(executor, formula, sources, 0, false);

        if (first->count == 2)
            bits = apply(executor, SSA_OR, bits, run_formula(executor, formula, sources, 1, false));
        return apply(executor, SSA_LESS, ZERO_VALUE, bits);
    }
    if (result->value == REGISTER_SCC && sources->scc)
        return scc_result(executor, formula, sources);
    if (formula->kind == FORMULA_EXEC && result == first)
        return exec;
    if (result != first && formula->kind == FORMULA_D)
        return UNKNOWN_VALUE;
    if (operation == ALU_SELECT)
        return selection(executor, result, sources, part);
    if (operation == ALU_MOVE_IF)
        return selection(executor, result,
                         &(Sources){.list = {sources->list[SOURCE_B], sources->list[SOURCE_A]}},
                         part);
    ValueId spilled = operation == ALU_TO_LANE   ? spill(executor, sources)
                      : operation == ALU_OF_LANE ? reload(executor, sources)
                                                 : UNKNOWN_VALUE;
    if (spilled != UNKNOWN_VALUE)
        return spilled;
    return formula->count && (!part || formula->is_bitwise)
               ? run_formula(executor, formula, sources, part, result->count > 1)
               : UNKNOWN_VALUE;
}

static void add_input(Executor *executor, SsaValue *node, unsigned *count, ValueId input) {
    if (*count == SSA_INPUTS) {
        *node = (SsaValue){SSA_OPAQUE, 0, {ssa_new(executor->ssa, *node)}};
        *count = 1;
    }
    node->inputs[(*count)++] = input;
}

/* A function of all that an instruction reads, so that a result is seen to be uniform if they are.
 * One that no table describes may read the lanes that are not active. */
static SsaValue all_inputs(Executor *executor, const Operands *operands) {
    SsaValue all = {SSA_OPAQUE, 0, {UNKNOWN_VALUE}};
    unsigned count = 0;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        for (unsigned part = 0; operand->flags & OPERAND_READ && part < operand->count; part++) {
            ValueId input = executor_read(executor, operand, part);
            if (!operands->alu_operation && executor->detail == DETAIL_ALL &&
                !executor->names_loads)
                input = register_value(executor, place_of(executor, operand, part));
            add_input(executor, &all, &count, input);
        }
    return all;
}

static bool is_needed(const Executor *executor, const Operands *operands, const Operand *result) {
    return executor->needs & need_of_result(result - operands->list);
}

static void compute_half(Executor *executor, const Operands *operands, bool is_second_half,
                         SccResult scc, Results *results) {
    const Operand *middle =
        operands->list + (operands->second_half ? operands->second_half : operands->count);
    const Operand *begin = is_second_half ? middle : operands->list,
                  *end = is_second_half ? operands->list + operands->count : middle;
    AluOperation operation = is_second_half ? operands->second_operation : operands->alu_operation;
    Sources sources = {.truth_table = operands->truth_table, scc, .truth = UNKNOWN_VALUE};
    const Operand *first = NULL;
    unsigned source_count = 0;
    for (const Operand *operand = begin; operand < end; operand++)
        if (!(operand->flags & OPERAND_READ) || operand->flags & OPERAND_IMPLICIT)
            continue;
        else if (source_count < MOST_SOURCES)
            sources.list[source_count++] = operand;
        else if (sources.list[0]->flags &
                 OPERAND_WRITTEN) /* read only since it may stay as it is */
            memcpy(sources.list, (const Operand *[]){sources.list[1], sources.list[2], operand},
                   sizeof sources.list);
    for (const Operand *operand = begin; operand < end; operand++) {
        if (!(operand->flags & OPERAND_WRITTEN))
            continue;
        sources.is_second = first;
        first = first ? first : operand;
        if (!is_needed(executor, operands, operand))
            continue;
        results->are_all &= operand->count <= 2;
        for (unsigned part = 0; part < MIN(operand->count, 2); part++) {
            ValueId value = compute(executor, operation, &sources, first, operand, part);
            if (value == UNKNOWN_VALUE || results->count == G_N_ELEMENTS(results->list)) {
                results->are_all = false;
                continue;
            }
            if (operand_is_vector(operand) && executor->needs & NEED_OTHER_LANES &&
                operation != ALU_TO_LANE) {
                ValueId old = register_value(executor, place_of(executor, operand, part));
                value = choose(executor, executor->registers[REGISTER_ACTIVE], value, old);
            } else if (executor->detail == DETAIL_PATHS) {
                value = without_first_lane(executor, value);
            }
            results->list[results->count].place = place_of(executor, operand, part);
            results->list[results->count++].value = value;
        }
    }
}

static bool has_result(const Results *results, uint32_t place) {
    for (unsigned i = 0; i < results->count; i++)
        if (results->list[i].place == place)
            return true;
    return false;
}

ValueId launch_pointer(const Function *function, const Ssa *ssa, ValueId base, uint32_t *offset) {
    ValueId pointer = ssa_base(ssa, base, offset);
    const SsaValue *node = ssa_at(ssa, pointer);
    if (node->operation != SSA_ENTRY || !function->code.is_kernel || node->number >= REGISTER_VCC)
        return ZERO_VALUE;
    return !function_launch(function).preloaded_words ||
                   node->number == function_argument_registers(function).pointer
               ? pointer
               : ZERO_VALUE;
}

/* An operation that no table describes may keep a part of a vector register as it was. */
static ValueId opaque_vector(Executor *executor, const Operands *operands, SsaValue opaque,
                             uint32_t place) {
    ValueId old = register_value(executor, place);
    ValueId kept = operands->alu_operation || old == UNKNOWN_VALUE ? ZERO_VALUE : old;
    ValueId inputs = ssa_new(executor->ssa, opaque), lane = make(executor, SSA_LANE, 0, ZERO_VALUE);
    ValueId result = ssa_new(executor->ssa, (SsaValue){SSA_OPAQUE, 0, {inputs, kept, lane}});
    return choose(executor, executor->registers[REGISTER_ACTIVE], result, old);
}

/* Sets the registers that are written but have no result. Says whether exec is among them. */
G_GNUC_NO_INLINE static bool write_others(Executor *executor, uint32_t index,
                                          const Operands *operands, const Results *results) {
    const Code *code = &executor->function->code;
    const InstructionClass *class = class_at(code, index);
    bool writes_exec = false,
         loads = class->scalar && class->effect == EFFECT_LOAD &&
                 (executor->detail < DETAIL_PATHS || access_bytes_at(code, index) >= WORD);
    bool follows_vectors =
        executor->names_loads || (executor->detail == DETAIL_ALL && class->only_computes);
    uint32_t offset = 0;
    ValueId pointer = ZERO_VALUE;
    if (loads && operands->count == 2 && !operands->offset_unknown && operands->list[1].count == 2)
        pointer = launch_pointer(executor->function, executor->ssa,
                                 executor_read(executor, &operands->list[1], 0), &offset);
    SsaValue opaque = {0};
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        if (!(operand->flags & OPERAND_WRITTEN) || !is_needed(executor, operands, operand))
            continue;
        bool is_vector = operand_is_vector(operand);
        uint32_t first = place_of(executor, operand, 0),
                 end = MIN(first + operand->count, REGISTER_COUNT);
        if (is_vector && !follows_vectors) { /* a result, if it has one, is set afterwards */
            for (uint32_t place = first; place < MIN(end, executor->register_count); place++)
                executor->registers[place] = UNKNOWN_VALUE;
            continue;
        }
        for (uint32_t place = first; place < end; place++) {
            writes_exec |= (place | 1) == REGISTER_EXEC + 1;
            if (has_result(results, place))
                continue;
            ValueId value;
            if (pointer) {
                value = argument(executor, SSA_ARGUMENT,
                                 offset + operands->offsets[0] + WORD * (place - first), pointer,
                                 operand->count == 1 && access_bytes_at(code, index) < WORD);
            } else if (executor->names_loads && is_access(class)) {
                value = ssa_new(executor->ssa, (SsaValue){.operation = SSA_LOAD, .number = index});
            } else if (executor->detail >= DETAIL_PATHS) {
                value = executor->detail == DETAIL_PATHS
                            ? repeatable_test(executor, index, operands, place)
                            : UNKNOWN_VALUE;
                value = value == UNKNOWN_VALUE
                            ? ssa_new(executor->ssa, (SsaValue){.operation = SSA_UNKNOWN})
                            : value;
            } else {
                opaque = opaque.operation ? opaque : all_inputs(executor, operands);
                opaque.operation = class->scalar && !executor->names_loads ? SSA_LOAD : SSA_OPAQUE;
                value = is_vector ? opaque_vector(executor, operands, opaque, place)
                                  : ssa_new(executor->ssa, opaque);
            }
            set_register(executor, place, value);
        }
    }
    return writes_exec;
}

static void forget_all(Executor *executor) {
    executor->register_count = REGISTER_VECTOR;
    for (unsigned i = 0; i < REGISTER_INDEXING; i++)
        if ((i | 1) != REGISTER_EXEC + 1)
            executor->registers[i] = UNKNOWN_VALUE;
}

/* An index can lead a write to any register of its kind from the one that is named. */
static void forget_indexed(Executor *executor, const Operand *result) {
    uint32_t end = operand_is_vector(result) ? executor->register_count : REGISTER_VCC;
    for (uint32_t place = place_of(executor, result, 0); place < end; place++)
        executor->registers[place] = UNKNOWN_VALUE;
}

/* REGISTER_INDEXING has this bit while the mode is on, and then the mode and the index as m0 has
 * them, unless it is ONE_VALUE. See "VGPR Indexing" in AMD's guides. */
enum { INDEX_IS_KNOWN = 1 << 16, INDEX_MODE_SHIFT = 12, INDEX_MASK = 0xff };

static void set_indexing(Executor *executor, uint32_t index, const Operands *operands) {
    ValueId *indexing = &executor->registers[REGISTER_INDEXING];
    unsigned mode;
    if (operands->alu_operation == ALU_INDEXING_ON) {
        SsaValue first = *ssa_at(executor->ssa, read_as_held(executor, operands->list, 0));
        *indexing =
            first.operation == SSA_CONSTANT && read_index_mode(executor->function, index, &mode)
                ? ssa_constant(executor->ssa, INDEX_IS_KNOWN | mode << INDEX_MODE_SHIFT |
                                                  (first.number & INDEX_MASK))
                : ONE_VALUE;
    } else if (operands->alu_operation == ALU_INDEXING_OFF) {
        *indexing = ZERO_VALUE;
    } else if (*indexing && operands_use(operands, REGISTER_M0, OPERAND_WRITTEN)) {
        *indexing = ONE_VALUE;
    }
}

/* Where the index is a constant, names in `moved` the registers that it leads to. */
static bool resolve_index(const Executor *executor, const Operands *operands, Operands *moved) {
    AluOperation operation = operands->alu_operation;
    bool is_move = alu_moves_by_index(operation);
    ValueId indexing = executor->registers[REGISTER_INDEXING];
    const SsaValue *index =
        ssa_at(executor->ssa, is_move ? executor->registers[REGISTER_M0] : indexing);
    if (index->operation != SSA_CONSTANT || operation == ALU_MOVE_INDEXED_APART ||
        (is_move ? indexing || index->number > INDEX_MASK : !(index->number & INDEX_IS_KNOWN)))
        return false;
    *moved = *operands;
    for (unsigned i = 0; i < moved->count; i++) {
        Operand *operand = &moved->list[i];
        if (!operand->count ||
            !(is_move ? i < 2 && operation != (i ? ALU_MOVE_TO_INDEXED : ALU_MOVE_FROM_INDEXED)
                      : operand->window && operand_is_vector(operand) &&
                            index->number >> (INDEX_MODE_SHIFT + operand->window - 1) & 1))
            continue;
        int32_t end = operand_is_vector(operand) ? REGISTER_VECTOR + INDEX_MASK + 1 : REGISTER_VCC;
        operand->value += index->number & INDEX_MASK;
        if (operand->value + operand->count > end)
            return false;
    }
    if (is_move) {
        moved->alu_operation = ALU_MOVE;
        moved->list[0].flags &= ~OPERAND_READ;
    }
    return true;
}

/* Says whether an index may choose the instruction's registers, so that its result is unknown. */
static bool follow_indexing(Executor *executor, const Operands *operands) {
    AluOperation operation = operands->alu_operation;
    if (executor->registers[REGISTER_INDEXING] == ZERO_VALUE && !alu_writes_by_index(operation))
        return false;
    bool is_indexed = false;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        if (!operand_is_vector(operand) && !alu_writes_by_index(operation))
            continue;
        is_indexed = true;
        if (operand->flags & OPERAND_WRITTEN)
            forget_indexed(executor, operand);
    }
    return is_indexed;
}

static void follow_state(Executor *executor, uint32_t index, const Operands *operands) {
    const Function *function = executor->function;
    const Feature *feature = processor_feature(function->code.processor, FEATURE_MULTI_GROUP);
    uint8_t state;
    if (class_at(&function->code, index)->sets_windows)
        executor->registers[REGISTER_BANKS] = operands && operands->count
                                                  ? executor_read(executor, operands->list, 0)
                                                  : UNKNOWN_VALUE;
    else if (executor->detail == DETAIL_PATHS) /* see repeatable_test */
        executor->registers[REGISTER_MODE] =
            operands && operands->count && operands->list[0].flags & OPERAND_WRITTEN
                ? executor->registers[REGISTER_MODE]
                : ssa_new(executor->ssa, (SsaValue){.operation = SSA_UNKNOWN});
    else if (feature->register_names && class_at(&function->code, index)->names_hardware_register &&
             writes_feature_bit(function, index, feature, &state))
        executor->registers[REGISTER_MODE] = ssa_constant(executor->ssa, 1U << state);
}

void executor_step(Executor *executor, uint32_t index, const Operands *operands) {
    const InstructionClass *class = class_at(&executor->function->code, index);
    if (class->sets_windows || class->names_hardware_register || class->sets_float_mode)
        follow_state(executor, index, operands);
    if (class->sets_windows || executor->detail == DETAIL_STATE)
        return;
    if (!operands || class->effect == EFFECT_CALL) {
        forget_all(executor);
        return;
    }
    Operands moved;
    bool is_unknown = false;
    if (executor->function->code.has_indexing) {
        set_indexing(executor, index, operands);
        if (class->only_computes && resolve_index(executor, operands, &moved))
            operands = &moved;
        else
            is_unknown = follow_indexing(executor, operands);
    }
    unsigned mnemonic = encoding_opcodes[executor->function->code.instructions[index].opcode].name;
    SccResult scc = executor->detail != DETAIL_ALL ? scc_of_mnemonic[mnemonic] : SCC_OTHER;
    Results results;
    results.count = 0;
    bool is_followed = executor->detail != DETAIL_SCALARS || !operands_name_vector(operands);
    results.are_all = !is_unknown && operands->alu_operation && is_followed &&
                      (!operands->second_half || operands->second_operation);
    if (!is_unknown && operands->alu_operation && is_followed)
        compute_half(executor, operands, false, scc, &results);
    if (operands->second_operation && is_followed)
        compute_half(executor, operands, true, scc, &results);
    bool writes_exec = !results.are_all && write_others(executor, index, operands, &results);
    for (unsigned i = 0; i < results.count; i++) {
        set_register(executor, results.list[i].place, results.list[i].value);
        writes_exec |= results.list[i].place / 2 == REGISTER_EXEC / 2;
    }
    if (writes_exec)
        executor->registers[REGISTER_ACTIVE] =
            lane_bit(executor, &executor->registers[REGISTER_EXEC]);
}
