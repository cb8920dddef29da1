#include "value/execute.h"

enum {
    ID_BITS = 10,
    DIMENSIONS = 3,
    LEAST_INLINE = -16,
    WORD = 4,
    MOST_SOURCES = 3,
    MOST_RESULTS = 4
};
enum { BIT_SELECT_TABLE = 0xca };

/* Where the calling convention passes the work-item ids, packed. */
enum { CALLEE_IDS = REGISTER_VECTOR + 31 };

/* One instruction, or one half of a dual one. */
typedef struct Sources {
    const Operand *list[MOST_SOURCES];
    uint8_t truth_table;
} Sources;

/* The halves of a dual instruction read before either writes. */
typedef struct Results {
    unsigned count;
    struct {
        uint32_t place;
        ValueId value;
    } list[2 * MOST_RESULTS];
} Results;

static bool operand_is_vector(const Operand *operand) {
    return operand->count && operand->value >= REGISTER_VECTOR;
}

static ValueId apply(Executor *executor, Operator operation, ValueId a, ValueId b) {
    bool cancels = operation == SSA_XOR && a == b && executor->detail == DETAIL_ALL;
    return cancels && a != UNKNOWN_VALUE ? ZERO_VALUE : ssa_binary(executor->ssa, operation, a, b);
}

static ValueId apply_number(Executor *executor, Operator operation, ValueId a, uint32_t number) {
    return apply(executor, operation, a, ssa_constant(executor->ssa, number));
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

static ValueId argument(Executor *executor, Operator operation, uint32_t place, ValueId pointer) {
    for (unsigned i = 0; i < executor->binding_count; i++)
        if (executor->bindings[i].operation == operation && executor->bindings[i].place == place)
            return ssa_constant(executor->ssa, executor->bindings[i].number);
    return make(executor, operation, place, pointer);
}

void executor_enter(Executor *executor, bool is_side_entry) {
    const Code *code = &executor->function->code;
    ValueId *registers = executor->registers, packed = ZERO_VALUE;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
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
    for (unsigned i = REGISTER_SCALAR; code->is_kernel && i < REGISTER_VCC; i++)
        registers[i] = ssa_new(executor->ssa, (SsaValue){.operation = SSA_ENTRY, .number = i});
    for (unsigned i = REGISTER_VECTOR;
         !code->is_kernel && executor->detail == DETAIL_ALL && i < CALLEE_IDS; i++)
        registers[i] = argument(executor, SSA_ENTRY, i, ZERO_VALUE);
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        ValueId id = make(executor, SSA_ID, i, ZERO_VALUE);
        packed = apply(executor, SSA_OR, packed,
                       apply_number(executor, SSA_SHIFT_LEFT, id, i * ID_BITS));
        if (code->is_kernel && !code->isa->packed_ids)
            registers[REGISTER_VECTOR + i] = id;
    }
    if (!code->is_kernel || code->isa->packed_ids)
        registers[code->is_kernel ? REGISTER_VECTOR : CALLEE_IDS] = packed;
}

static uint32_t place_of(const Executor *executor, const Operand *operand, unsigned part) {
    const SsaValue *windows = &executor->ssa->list[executor->registers[REGISTER_BANKS]];
    uint32_t place = operand->value + part;
    if (operand->window && place < REGISTER_ACCUMULATOR && windows->operation == SSA_CONSTANT)
        place += (windows->number >> 2 * (operand->window - 1) & 3) << 8;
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

static void set_register(Executor *executor, uint32_t place, ValueId value) {
    if (place >= executor->register_count && value == UNKNOWN_VALUE)
        return;
    while (executor->register_count <= place)
        executor->registers[executor->register_count++] = UNKNOWN_VALUE;
    executor->registers[place] = value;
}

static ValueId register_value(const Executor *executor, uint32_t place) {
    return place < executor->register_count ? executor->registers[place] : UNKNOWN_VALUE;
}

ValueId executor_read(Executor *executor, const Operand *operand, unsigned part) {
    if (!operand || operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF))
        return UNKNOWN_VALUE;
    if (operand->flags & OPERAND_CONSTANT) /* whether a literal's sign spreads differs by opcode */
        return !part                            ? ssa_constant(executor->ssa, operand->value)
               : operand->value >= 0            ? ZERO_VALUE
               : operand->value >= LEAST_INLINE ? ALL_ONES_VALUE
                                                : UNKNOWN_VALUE;
    uint32_t place = place_of(executor, operand, part);
    if (part >= operand->count)
        return UNKNOWN_VALUE;
    ValueId value = register_value(executor, place);
    if (value == UNKNOWN_VALUE && executor->detail == DETAIL_ALL)
        set_register(executor, place,
                     value = ssa_new(executor->ssa, (SsaValue){.operation = SSA_UNKNOWN}));
    const SsaValue *node = &executor->ssa->list[value];
    bool is_masked = operand_is_vector(operand) && node->operation == SSA_SELECT;
    return is_masked && holds_while_active(executor, node->inputs[0]) ? node->inputs[1] : value;
}

ValueId executor_any_bit(Executor *executor, const Operand *operand) {
    ValueId low = executor_read(executor, operand, 0);
    return operand->count > 1 ? apply(executor, SSA_OR, low, executor_read(executor, operand, 1))
                              : low;
}

static ValueId invert(Executor *executor, ValueId a) {
    return apply(executor, SSA_XOR, a, ALL_ONES_VALUE);
}

static ValueId negate(Executor *executor, ValueId truth) {
    return apply(executor, SSA_XOR, truth, ONE_VALUE);
}

static ValueId bit_field(Executor *executor, ValueId a, ValueId start, ValueId width) {
    ValueId above = apply(executor, SSA_SHIFT_LEFT, ALL_ONES_VALUE, width);
    return apply(executor, SSA_AND, apply(executor, SSA_SHIFT_RIGHT, a, start),
                 invert(executor, above));
}

static ValueId low_24_bits(Executor *executor, ValueId a, bool is_signed) {
    return is_signed ? apply_number(executor, SSA_SHIFT_SIGNED,
                                    apply_number(executor, SSA_SHIFT_LEFT, a, 8), 8)
                     : apply_number(executor, SSA_AND, a, 0xffffff);
}

static ValueId multiply_24(Executor *executor, ValueId a, ValueId b, bool is_signed) {
    return apply(executor, SSA_MULTIPLY, low_24_bits(executor, a, is_signed),
                 low_24_bits(executor, b, is_signed));
}

/* The operations that treat each register of an operand alike. */
static ValueId bitwise(Executor *executor, AluOperation operation, ValueId a, ValueId b) {
    switch (operation) {
    case ALU_MOVE:
        return a;
    case ALU_NOT:
        return invert(executor, a);
    case ALU_AND:
    case ALU_SAVE_AND:
        return apply(executor, SSA_AND, a, b);
    case ALU_OR:
    case ALU_SAVE_OR:
        return apply(executor, SSA_OR, a, b);
    case ALU_XOR:
        return apply(executor, SSA_XOR, a, b);
    case ALU_AND_NOT:
    case ALU_SAVE_AND_NOT:
        return apply(executor, SSA_AND, a, invert(executor, b));
    case ALU_OR_NOT:
        return apply(executor, SSA_OR, a, invert(executor, b));
    default:
        return UNKNOWN_VALUE;
    }
}

/* An operation as `second(first(a, b), c)`. A step that is missing is 0. */
typedef struct Recipe {
    uint8_t first, second;
    bool is_reversed;
} Recipe;

static const Recipe recipes[ALU_SAVE_AND_NOT + 1] = {
    [ALU_ADD] = {.first = SSA_ADD},
    [ALU_ADD_THREE] = {.first = SSA_ADD, .second = SSA_ADD},
    [ALU_SUBTRACT] = {.first = SSA_SUBTRACT},
    [ALU_SUBTRACT_REVERSED] = {.first = SSA_SUBTRACT, .is_reversed = true},
    [ALU_MULTIPLY] = {.first = SSA_MULTIPLY},
    [ALU_MULTIPLY_ADD] = {.first = SSA_MULTIPLY, .second = SSA_ADD},
    [ALU_SHIFT_LEFT] = {.first = SSA_SHIFT_LEFT},
    [ALU_SHIFT_LEFT_REVERSED] = {.first = SSA_SHIFT_LEFT, .is_reversed = true},
    [ALU_SHIFT_RIGHT] = {.first = SSA_SHIFT_RIGHT},
    [ALU_SHIFT_RIGHT_REVERSED] = {.first = SSA_SHIFT_RIGHT, .is_reversed = true},
    [ALU_SHIFT_SIGNED] = {.first = SSA_SHIFT_SIGNED},
    [ALU_SHIFT_SIGNED_REVERSED] = {.first = SSA_SHIFT_SIGNED, .is_reversed = true},
    [ALU_SHIFT_ADD] = {.first = SSA_SHIFT_LEFT, .second = SSA_ADD},
    [ALU_ADD_SHIFT] = {.first = SSA_ADD, .second = SSA_SHIFT_LEFT},
    [ALU_SHIFT_OR] = {.first = SSA_SHIFT_LEFT, .second = SSA_OR},
    [ALU_AND_OR] = {.first = SSA_AND, .second = SSA_OR},
    [ALU_OR_THREE] = {.first = SSA_OR, .second = SSA_OR},
    [ALU_XOR_ADD] = {.first = SSA_XOR, .second = SSA_ADD},
    [ALU_XOR_THREE] = {.first = SSA_XOR, .second = SSA_XOR},
    [ALU_MULTIPLY_HIGH] = {.first = SSA_MULTIPLY_HIGH},
    [ALU_MINIMUM] = {.first = SSA_MINIMUM},
    [ALU_EQUAL] = {.first = SSA_EQUAL},
    [ALU_LESS] = {.first = SSA_LESS},
    [ALU_GREATER] = {.first = SSA_LESS, .is_reversed = true},
};

static ValueId follow(Executor *executor, const Recipe *recipe, ValueId a, ValueId b, ValueId c) {
    ValueId result = recipe->is_reversed ? apply(executor, recipe->first, b, a)
                                         : apply(executor, recipe->first, a, b);
    return recipe->second ? apply(executor, recipe->second, result, c) : result;
}

static ValueId arithmetic(Executor *executor, AluOperation operation, ValueId a, ValueId b,
                          ValueId c) {
    switch (operation) {
    case ALU_FIRST_LANE:
        return apply(executor, SSA_FIRST_LANE, a, executor->registers[REGISTER_ACTIVE]);
    case ALU_MULTIPLY_24:
    case ALU_MULTIPLY_SIGNED_24:
        return multiply_24(executor, a, b, operation == ALU_MULTIPLY_SIGNED_24);
    case ALU_MULTIPLY_24_ADD:
    case ALU_MULTIPLY_SIGNED_24_ADD:
        return apply(executor, SSA_ADD,
                     multiply_24(executor, a, b, operation == ALU_MULTIPLY_SIGNED_24_ADD), c);
    case ALU_SCALED_ADD_2 ... ALU_SCALED_ADD_16:
        return apply(executor, SSA_ADD,
                     apply_number(executor, SSA_SHIFT_LEFT, a, operation - ALU_SCALED_ADD_2 + 1),
                     b);
    case ALU_BIT_SELECT:
        return ssa_value(executor->ssa, SSA_TABLE, BIT_SELECT_TABLE, a, b, c);
    case ALU_BIT_FIELD:
        return bit_field(executor, a, b, c);
    case ALU_PACKED_BIT_FIELD:
        return bit_field(executor, a, b, apply_number(executor, SSA_SHIFT_RIGHT, b, 16));
    case ALU_COUNT_LANES_LOW:
    case ALU_COUNT_LANES_HIGH:
        return apply(executor, SSA_ADD,
                     make(executor, SSA_LANES_BELOW, operation == ALU_COUNT_LANES_HIGH, a), b);
    case ALU_UNEQUAL:
        return negate(executor, apply(executor, SSA_EQUAL, a, b));
    case ALU_LESS_EQUAL:
        return negate(executor, apply(executor, SSA_LESS, b, a));
    case ALU_GREATER_EQUAL:
        return negate(executor, apply(executor, SSA_LESS, a, b));
    default:
        return recipes[operation].first ? follow(executor, &recipes[operation], a, b, c)
                                        : bitwise(executor, operation, a, b);
    }
}

/* The low half of a wide shift depends on the high half, unless it goes left by less than 32. */
static bool needs_high_half(Executor *executor, AluOperation operation, const Sources *sources) {
    const Recipe *recipe = &recipes[operation];
    const SsaValue *count = NULL;
    if (recipe->first == SSA_SHIFT_LEFT) {
        ValueId id = executor_read(executor, sources->list[!recipe->is_reversed], 0);
        count = &executor->ssa->list[id];
    }
    return count ? count->operation != SSA_CONSTANT || count->number >= MASK_BITS
                 : recipe->first == SSA_SHIFT_RIGHT || recipe->first == SSA_SHIFT_SIGNED;
}

static ValueId selection(Executor *executor, const Operand *result, const Operand *condition,
                         ValueId a, ValueId b) {
    if (!operand_is_vector(result))
        return choose(executor, executor->registers[REGISTER_SCC], a, b);
    const Operand vcc = {REGISTER_VCC, 2, OPERAND_READ, 0};
    ValueId mask[2];
    for (unsigned half = 0; half < 2; half++)
        mask[half] = executor_read(executor, condition ? condition : &vcc, half);
    return choose(executor, lane_bit(executor, mask), b, a);
}

/* One register of one operand that an instruction writes. `first` is the first such operand. */
static ValueId compute(Executor *executor, AluOperation operation, const Sources *sources,
                       const Operand *first, const Operand *result, unsigned part) {
    bool compares = operation >= ALU_EQUAL && operation <= ALU_GREATER_EQUAL;
    ValueId a = executor_read(executor, sources->list[0], compares ? 0 : part);
    ValueId b = executor_read(executor, sources->list[1], compares ? 0 : part);
    ValueId exec = executor->registers[REGISTER_EXEC + part];
    if (compares) {
        ValueId truth = arithmetic(executor, operation, a, b, ZERO_VALUE);
        return result->value == REGISTER_SCC
                   ? truth
                   : apply(executor, SSA_AND, make(executor, SSA_MASK, part, truth), exec);
    }
    if (operation >= ALU_SAVE_AND && result->value != REGISTER_SCC)
        return result == first ? exec : bitwise(executor, operation, a, exec);
    if (result != first)
        return UNKNOWN_VALUE;
    if (operation == ALU_SELECT)
        return selection(executor, result, sources->list[2], a, b);
    if (part)
        return bitwise(executor, operation, a, b);
    if (result->count > 1 && needs_high_half(executor, operation, sources))
        return UNKNOWN_VALUE;
    ValueId c = sources->list[2] ? executor_read(executor, sources->list[2], 0) : ZERO_VALUE;
    return operation == ALU_TRUTH_TABLE
               ? ssa_value(executor->ssa, SSA_TABLE, sources->truth_table, a, b, c)
               : arithmetic(executor, operation, a, b, c);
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
            if (!operands->alu_operation && executor->detail == DETAIL_ALL)
                input = register_value(executor, place_of(executor, operand, part));
            add_input(executor, &all, &count, input);
        }
    return all;
}

static void compute_half(Executor *executor, AluOperation operation, uint8_t truth_table,
                         const Operand *begin, const Operand *end, Results *results) {
    Sources sources = {.truth_table = truth_table};
    const Operand *first = NULL;
    unsigned source_count = 0;
    for (const Operand *operand = begin; operand < end; operand++)
        if (operand->flags & OPERAND_READ && !(operand->flags & OPERAND_IMPLICIT) &&
            source_count < MOST_SOURCES)
            sources.list[source_count++] = operand;
    for (const Operand *operand = begin; operand < end; operand++) {
        if (!(operand->flags & OPERAND_WRITTEN))
            continue;
        first = first ? first : operand;
        for (unsigned part = 0; part < MIN(operand->count, 2); part++) {
            ValueId value = compute(executor, operation, &sources, first, operand, part);
            if (value == UNKNOWN_VALUE || results->count == G_N_ELEMENTS(results->list))
                continue;
            if (operand_is_vector(operand)) {
                ValueId old = register_value(executor, place_of(executor, operand, part));
                value = choose(executor, executor->registers[REGISTER_ACTIVE], value, old);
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
    return ssa_at(ssa, pointer)->operation == SSA_ENTRY && function->code.is_kernel &&
                   !function_launch(function).preloads_arguments
               ? pointer
               : ZERO_VALUE;
}

/* An operation that no table describes may keep a part of a vector register as it was. */
static ValueId opaque_vector(Executor *executor, const Operands *operands, SsaValue opaque,
                             uint32_t place) {
    ValueId old = register_value(executor, place), result = ssa_new(executor->ssa, opaque);
    ValueId kept = operands->alu_operation ? ZERO_VALUE : old;
    result = ssa_new(executor->ssa, (SsaValue){SSA_OPAQUE,
                                               0,
                                               {result, kept == UNKNOWN_VALUE ? ZERO_VALUE : kept,
                                                make(executor, SSA_LANE, 0, ZERO_VALUE)}});
    return choose(executor, executor->registers[REGISTER_ACTIVE], result, old);
}

/* Sets the registers that are written but have no result. Says whether exec is written. */
static bool write_others(Executor *executor, const InstructionClass *class,
                         const Operands *operands, const Results *results) {
    bool writes_exec = false, loads = class->scalar && class->effect == EFFECT_LOAD;
    bool follows_vectors = executor->detail == DETAIL_ALL && class->only_computes;
    uint32_t offset = 0;
    ValueId pointer = ZERO_VALUE;
    if (loads && operands->count == 2 && !operands->offset_unknown && operands->list[1].count == 2)
        pointer = launch_pointer(executor->function, executor->ssa,
                                 executor_read(executor, &operands->list[1], 0), &offset);
    SsaValue opaque = {0};
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        bool is_vector = operand_is_vector(operand);
        for (unsigned part = 0; operand->flags & OPERAND_WRITTEN && part < operand->count; part++) {
            uint32_t place = place_of(executor, operand, part);
            writes_exec |= (place | 1) == REGISTER_EXEC + 1;
            if (has_result(results, place))
                continue;
            ValueId value = UNKNOWN_VALUE;
            if (pointer) {
                value = argument(executor, SSA_ARGUMENT,
                                 offset + operands->offsets[0] + WORD * part, pointer);
            } else if (!is_vector || follows_vectors) {
                opaque = opaque.operation ? opaque : all_inputs(executor, operands);
                opaque.operation = class->scalar ? SSA_LOAD : SSA_OPAQUE;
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

/* Says whether an index may choose the instruction's registers, so that its result is unknown. */
static bool follow_indexing(Executor *executor, const Operands *operands) {
    ValueId *indexing = &executor->registers[REGISTER_INDEXING];
    AluOperation operation = operands->alu_operation;
    if (operation == ALU_INDEXING_ON || operation == ALU_INDEXING_OFF)
        *indexing = operation == ALU_INDEXING_ON ? ONE_VALUE : ZERO_VALUE;
    if (*indexing == ZERO_VALUE && operation != ALU_MOVE_TO_INDEXED)
        return false;
    bool is_indexed = false;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        if (!operand_is_vector(operand) && operation != ALU_MOVE_TO_INDEXED)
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
    else if (feature->register_names && writes_feature_bit(function, index, feature, &state))
        executor->registers[REGISTER_MODE] = ssa_constant(executor->ssa, 1U << state);
}

void executor_step(Executor *executor, uint32_t index, const Operands *operands) {
    const InstructionClass *class = class_at(&executor->function->code, index);
    if (class->sets_windows || class->names_hardware_register)
        follow_state(executor, index, operands);
    if (class->sets_windows || executor->detail == DETAIL_STATE)
        return;
    if (!operands || class->effect == EFFECT_CALL) {
        forget_all(executor);
        return;
    }
    const Operand *list = operands->list, *end = list + operands->count;
    const Operand *middle = operands->second_half ? list + operands->second_half : end;
    Results results;
    results.count = 0;
    if (!follow_indexing(executor, operands) && operands->alu_operation)
        compute_half(executor, operands->alu_operation, operands->truth_table, list, middle,
                     &results);
    if (operands->second_operation)
        compute_half(executor, operands->second_operation, operands->truth_table, middle, end,
                     &results);
    bool writes_exec = write_others(executor, class, operands, &results);
    for (unsigned i = 0; i < results.count; i++)
        set_register(executor, results.list[i].place, results.list[i].value);
    if (writes_exec)
        executor->registers[REGISTER_ACTIVE] =
            lane_bit(executor, &executor->registers[REGISTER_EXEC]);
}
