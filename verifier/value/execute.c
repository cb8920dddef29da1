#include "value/execute.h"

enum { ID_BITS = 10, DIMENSIONS = 3, LEAST_INLINE = -16, MOST_SOURCES = 3, MOST_RESULTS = 4 };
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
        TermId value;
    } list[2 * MOST_RESULTS];
} Results;

static TermId apply(Executor *executor, Operator operation, TermId a, TermId b) {
    return term_binary(executor->terms, operation, a, b);
}

static TermId apply_number(Executor *executor, Operator operation, TermId a, uint32_t number) {
    return apply(executor, operation, a, term_constant(executor->terms, number));
}

static TermId make(Executor *executor, Operator operation, uint32_t number, TermId input) {
    return term_of(executor->terms, operation, number, input, ZERO_TERM, ZERO_TERM);
}

static TermId choose(Executor *executor, TermId condition, TermId then, TermId otherwise) {
    return term_of(executor->terms, TERM_SELECT, 0, condition, then, otherwise);
}

static TermId lane_bit(Executor *executor, const TermId *mask) {
    return apply(executor, TERM_LANE_BIT, mask[0], mask[executor->code->wave64]);
}

void executor_enter(Executor *executor) {
    const Code *code = executor->code;
    TermId *registers = executor->registers, packed = ZERO_TERM;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers[i] = UNKNOWN_TERM;
    /* Lanes that start inactive are no threads, so they are never asked about. */
    registers[REGISTER_EXEC] = registers[REGISTER_EXEC + 1] = ALL_ONES_TERM;
    registers[REGISTER_ACTIVE] = ONE_TERM;
    registers[REGISTER_WINDOWS] = registers[REGISTER_INDEXING] = ZERO_TERM;
    executor->register_count = CALLEE_IDS + 1;
    for (unsigned i = REGISTER_SCALAR; code->is_kernel && i < REGISTER_VCC; i++)
        registers[i] = term_new(executor->terms, (Term){.operation = TERM_ARGUMENT, .number = i});
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        TermId id = make(executor, TERM_ID, i, ZERO_TERM);
        packed = apply(executor, TERM_OR, packed,
                       apply_number(executor, TERM_SHIFT_LEFT, id, i * ID_BITS));
        if (code->is_kernel && !code->isa->packed_ids)
            registers[REGISTER_VECTOR + i] = id;
    }
    if (!code->is_kernel || code->isa->packed_ids)
        registers[code->is_kernel ? REGISTER_VECTOR : CALLEE_IDS] = packed;
}

static uint32_t place_of(const Executor *executor, const Operand *operand, unsigned part) {
    const Term *windows = &executor->terms->list[executor->registers[REGISTER_WINDOWS]];
    uint32_t place = operand->value + part;
    if (operand->window && place < REGISTER_ACCUMULATOR && windows->operation == TERM_CONSTANT)
        place += (windows->number >> 2 * (operand->window - 1) & 3) << 8;
    return MIN(place, REGISTER_COUNT - 1);
}

/* Whether every lane that is active now is one in which `condition` is 1. */
static bool holds_while_active(const Executor *executor, TermId condition) {
    const Term *bit = &executor->terms->list[condition];
    const TermId *exec = &executor->registers[REGISTER_EXEC];
    return condition == executor->registers[REGISTER_ACTIVE] ||
           (bit->operation == TERM_LANE_BIT &&
            term_is_within(executor->terms, exec[0], bit->inputs[0]) &&
            term_is_within(executor->terms, exec[executor->code->wave64], bit->inputs[1]));
}

TermId executor_read(Executor *executor, const Operand *operand, unsigned part) {
    if (!operand || operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF))
        return UNKNOWN_TERM;
    if (operand->flags & OPERAND_CONSTANT) /* whether a literal's sign spreads differs by opcode */
        return !part                            ? term_constant(executor->terms, operand->value)
               : operand->value >= 0            ? ZERO_TERM
               : operand->value >= LEAST_INLINE ? ALL_ONES_TERM
                                                : UNKNOWN_TERM;
    uint32_t place = place_of(executor, operand, part);
    if (part >= operand->count || place >= executor->register_count)
        return UNKNOWN_TERM;
    TermId value = executor->registers[place];
    const Term *term = &executor->terms->list[value];
    bool is_masked = operand_is_vector(operand) && term->operation == TERM_SELECT;
    return is_masked && holds_while_active(executor, term->inputs[0]) ? term->inputs[1] : value;
}

static TermId invert(Executor *executor, TermId a) {
    return apply(executor, TERM_XOR, a, ALL_ONES_TERM);
}

static TermId negate(Executor *executor, TermId truth) {
    return apply(executor, TERM_XOR, truth, ONE_TERM);
}

static TermId bit_field(Executor *executor, TermId a, TermId start, TermId width) {
    TermId above = apply(executor, TERM_SHIFT_LEFT, ALL_ONES_TERM, width);
    return apply(executor, TERM_AND, apply(executor, TERM_SHIFT_RIGHT, a, start),
                 invert(executor, above));
}

static TermId low_24_bits(Executor *executor, TermId a, bool is_signed) {
    return is_signed ? apply_number(executor, TERM_SHIFT_SIGNED,
                                    apply_number(executor, TERM_SHIFT_LEFT, a, 8), 8)
                     : apply_number(executor, TERM_AND, a, 0xffffff);
}

static TermId multiply_24(Executor *executor, TermId a, TermId b, bool is_signed) {
    return apply(executor, TERM_MULTIPLY, low_24_bits(executor, a, is_signed),
                 low_24_bits(executor, b, is_signed));
}

/* The operations that treat each register of an operand alike. */
static TermId bitwise(Executor *executor, AluOperation operation, TermId a, TermId b) {
    switch (operation) {
    case ALU_MOVE:
        return a;
    case ALU_NOT:
        return invert(executor, a);
    case ALU_AND:
    case ALU_SAVE_AND:
        return apply(executor, TERM_AND, a, b);
    case ALU_OR:
    case ALU_SAVE_OR:
        return apply(executor, TERM_OR, a, b);
    case ALU_XOR:
        return apply(executor, TERM_XOR, a, b);
    case ALU_AND_NOT:
    case ALU_SAVE_AND_NOT:
        return apply(executor, TERM_AND, a, invert(executor, b));
    case ALU_OR_NOT:
        return apply(executor, TERM_OR, a, invert(executor, b));
    default:
        return UNKNOWN_TERM;
    }
}

/* An operation as `second(first(a, b), c)`. A step that is missing is 0. */
typedef struct Recipe {
    uint8_t first, second;
    bool is_reversed;
} Recipe;

static const Recipe recipes[ALU_SAVE_AND_NOT + 1] = {
    [ALU_ADD] = {.first = TERM_ADD},
    [ALU_ADD_THREE] = {.first = TERM_ADD, .second = TERM_ADD},
    [ALU_SUBTRACT] = {.first = TERM_SUBTRACT},
    [ALU_SUBTRACT_REVERSED] = {.first = TERM_SUBTRACT, .is_reversed = true},
    [ALU_MULTIPLY] = {.first = TERM_MULTIPLY},
    [ALU_MULTIPLY_ADD] = {.first = TERM_MULTIPLY, .second = TERM_ADD},
    [ALU_SHIFT_LEFT] = {.first = TERM_SHIFT_LEFT},
    [ALU_SHIFT_LEFT_REVERSED] = {.first = TERM_SHIFT_LEFT, .is_reversed = true},
    [ALU_SHIFT_RIGHT] = {.first = TERM_SHIFT_RIGHT},
    [ALU_SHIFT_RIGHT_REVERSED] = {.first = TERM_SHIFT_RIGHT, .is_reversed = true},
    [ALU_SHIFT_SIGNED] = {.first = TERM_SHIFT_SIGNED},
    [ALU_SHIFT_SIGNED_REVERSED] = {.first = TERM_SHIFT_SIGNED, .is_reversed = true},
    [ALU_SHIFT_ADD] = {.first = TERM_SHIFT_LEFT, .second = TERM_ADD},
    [ALU_ADD_SHIFT] = {.first = TERM_ADD, .second = TERM_SHIFT_LEFT},
    [ALU_SHIFT_OR] = {.first = TERM_SHIFT_LEFT, .second = TERM_OR},
    [ALU_AND_OR] = {.first = TERM_AND, .second = TERM_OR},
    [ALU_OR_THREE] = {.first = TERM_OR, .second = TERM_OR},
    [ALU_XOR_ADD] = {.first = TERM_XOR, .second = TERM_ADD},
    [ALU_XOR_THREE] = {.first = TERM_XOR, .second = TERM_XOR},
    [ALU_MULTIPLY_HIGH] = {.first = TERM_MULTIPLY_HIGH},
    [ALU_MINIMUM] = {.first = TERM_MINIMUM},
    [ALU_EQUAL] = {.first = TERM_EQUAL},
    [ALU_LESS] = {.first = TERM_LESS},
    [ALU_GREATER] = {.first = TERM_LESS, .is_reversed = true},
};

static TermId follow(Executor *executor, const Recipe *recipe, TermId a, TermId b, TermId c) {
    TermId result = recipe->is_reversed ? apply(executor, recipe->first, b, a)
                                        : apply(executor, recipe->first, a, b);
    return recipe->second ? apply(executor, recipe->second, result, c) : result;
}

static TermId arithmetic(Executor *executor, AluOperation operation, TermId a, TermId b, TermId c) {
    switch (operation) {
    case ALU_FIRST_LANE:
        return apply(executor, TERM_FIRST_LANE, a, executor->registers[REGISTER_ACTIVE]);
    case ALU_MULTIPLY_24:
    case ALU_MULTIPLY_SIGNED_24:
        return multiply_24(executor, a, b, operation == ALU_MULTIPLY_SIGNED_24);
    case ALU_MULTIPLY_24_ADD:
    case ALU_MULTIPLY_SIGNED_24_ADD:
        return apply(executor, TERM_ADD,
                     multiply_24(executor, a, b, operation == ALU_MULTIPLY_SIGNED_24_ADD), c);
    case ALU_SCALED_ADD_2 ... ALU_SCALED_ADD_16:
        return apply(executor, TERM_ADD,
                     apply_number(executor, TERM_SHIFT_LEFT, a, operation - ALU_SCALED_ADD_2 + 1),
                     b);
    case ALU_BIT_SELECT:
        return term_of(executor->terms, TERM_TABLE, BIT_SELECT_TABLE, a, b, c);
    case ALU_BIT_FIELD:
        return bit_field(executor, a, b, c);
    case ALU_PACKED_BIT_FIELD:
        return bit_field(executor, a, b, apply_number(executor, TERM_SHIFT_RIGHT, b, 16));
    case ALU_COUNT_LANES_LOW:
    case ALU_COUNT_LANES_HIGH:
        return apply(executor, TERM_ADD,
                     make(executor, TERM_LANES_BELOW, operation == ALU_COUNT_LANES_HIGH, a), b);
    case ALU_UNEQUAL:
        return negate(executor, apply(executor, TERM_EQUAL, a, b));
    case ALU_LESS_EQUAL:
        return negate(executor, apply(executor, TERM_LESS, b, a));
    case ALU_GREATER_EQUAL:
        return negate(executor, apply(executor, TERM_LESS, a, b));
    default:
        return recipes[operation].first ? follow(executor, &recipes[operation], a, b, c)
                                        : bitwise(executor, operation, a, b);
    }
}

/* The low half of a wide shift depends on the high half, unless it goes left by less than 32. */
static bool needs_high_half(Executor *executor, AluOperation operation, const Sources *sources) {
    const Recipe *recipe = &recipes[operation];
    const Term *count = NULL;
    if (recipe->first == TERM_SHIFT_LEFT) {
        TermId id = executor_read(executor, sources->list[!recipe->is_reversed], 0);
        count = &executor->terms->list[id];
    }
    return count ? count->operation != TERM_CONSTANT || count->number >= MASK_BITS
                 : recipe->first == TERM_SHIFT_RIGHT || recipe->first == TERM_SHIFT_SIGNED;
}

static TermId selection(Executor *executor, const Operand *result, const Operand *condition,
                        TermId a, TermId b) {
    if (!operand_is_vector(result))
        return choose(executor, executor->registers[REGISTER_SCC], a, b);
    const Operand vcc = {REGISTER_VCC, 2, OPERAND_READ, 0};
    TermId mask[2];
    for (unsigned half = 0; half < 2; half++)
        mask[half] = executor_read(executor, condition ? condition : &vcc, half);
    return choose(executor, lane_bit(executor, mask), b, a);
}

/* One register of one operand that an instruction writes. `first` is the first such operand. */
static TermId compute(Executor *executor, AluOperation operation, const Sources *sources,
                      const Operand *first, const Operand *result, unsigned part) {
    bool compares = operation >= ALU_EQUAL && operation <= ALU_GREATER_EQUAL;
    TermId a = executor_read(executor, sources->list[0], compares ? 0 : part);
    TermId b = executor_read(executor, sources->list[1], compares ? 0 : part);
    TermId exec = executor->registers[REGISTER_EXEC + part];
    if (compares) {
        TermId truth = arithmetic(executor, operation, a, b, ZERO_TERM);
        return result->value == REGISTER_SCC
                   ? truth
                   : apply(executor, TERM_AND,
                           term_new(executor->terms, (Term){TERM_MASK, part, {truth}}), exec);
    }
    if (operation >= ALU_SAVE_AND && result->value != REGISTER_SCC)
        return result == first ? exec : bitwise(executor, operation, a, exec);
    if (result != first)
        return UNKNOWN_TERM;
    if (operation == ALU_SELECT)
        return selection(executor, result, sources->list[2], a, b);
    if (part)
        return bitwise(executor, operation, a, b);
    if (result->count > 1 && needs_high_half(executor, operation, sources))
        return UNKNOWN_TERM;
    TermId c = sources->list[2] ? executor_read(executor, sources->list[2], 0) : ZERO_TERM;
    return operation == ALU_TRUTH_TABLE
               ? term_of(executor->terms, TERM_TABLE, sources->truth_table, a, b, c)
               : arithmetic(executor, operation, a, b, c);
}

/* A function of all that an instruction reads, so that a result is seen to be uniform if they are.
 */
static Term all_inputs(Executor *executor, const Operands *operands) {
    Term all = {TERM_OPAQUE, 0, {UNKNOWN_TERM}};
    unsigned count = 0;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        for (unsigned part = 0; operand->flags & OPERAND_READ && part < operand->count; part++) {
            if (count == TERM_INPUTS) {
                all = (Term){TERM_OPAQUE, 0, {term_new(executor->terms, all)}};
                count = 1;
            }
            all.inputs[count++] = executor_read(executor, operand, part);
        }
    return all;
}

static void set_register(Executor *executor, uint32_t place, TermId value) {
    if (place >= executor->register_count && value == UNKNOWN_TERM)
        return;
    while (executor->register_count <= place)
        executor->registers[executor->register_count++] = UNKNOWN_TERM;
    executor->registers[place] = value;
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
            TermId value = compute(executor, operation, &sources, first, operand, part);
            if (value == UNKNOWN_TERM || results->count == G_N_ELEMENTS(results->list))
                continue;
            if (operand_is_vector(operand)) {
                uint32_t place = place_of(executor, operand, part);
                TermId old =
                    place < executor->register_count ? executor->registers[place] : UNKNOWN_TERM;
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

/* Forgets the registers that are written but have no result. Says whether exec is written. */
static bool forget_written(Executor *executor, const Operands *operands, const Results *results) {
    Term opaque = {0};
    bool writes_exec = false;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++) {
        bool is_scalar = !operand_is_vector(operand);
        for (unsigned part = 0; operand->flags & OPERAND_WRITTEN && part < operand->count; part++) {
            uint32_t place = place_of(executor, operand, part);
            writes_exec |= (place | 1) == REGISTER_EXEC + 1;
            if (has_result(results, place))
                continue;
            if (is_scalar && opaque.operation != TERM_OPAQUE)
                opaque = all_inputs(executor, operands);
            set_register(executor, place,
                         is_scalar ? term_new(executor->terms, opaque) : UNKNOWN_TERM);
        }
    }
    return writes_exec;
}

static void forget_all(Executor *executor) {
    executor->register_count = REGISTER_VECTOR;
    for (unsigned i = 0; i < REGISTER_INDEXING; i++)
        if ((i | 1) != REGISTER_EXEC + 1)
            executor->registers[i] = UNKNOWN_TERM;
}

/* An index can lead a write to any register of its kind from the one that is named. */
static void forget_indexed(Executor *executor, const Operand *result) {
    uint32_t end = operand_is_vector(result) ? executor->register_count : REGISTER_VCC;
    for (uint32_t place = place_of(executor, result, 0); place < end; place++)
        executor->registers[place] = UNKNOWN_TERM;
}

/* Says whether an index may choose the instruction's registers, so that its result is unknown. */
static bool follow_indexing(Executor *executor, const Operands *operands) {
    TermId *indexing = &executor->registers[REGISTER_INDEXING];
    AluOperation operation = operands->alu_operation;
    if (operation == ALU_INDEXING_ON || operation == ALU_INDEXING_OFF)
        *indexing = operation == ALU_INDEXING_ON ? ONE_TERM : ZERO_TERM;
    if (*indexing == ZERO_TERM && operation != ALU_MOVE_TO_INDEXED)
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

void executor_step(Executor *executor, const Operands *operands) {
    if (!operands) {
        forget_all(executor);
        return;
    }
    const Operand *list = operands->list, *end = list + operands->count;
    const Operand *middle = operands->second_half ? list + operands->second_half : end;
    Results results;
    results.count = 0;
    if (operands->alu_operation == ALU_SET_WINDOWS && operands->count)
        executor->registers[REGISTER_WINDOWS] = executor_read(executor, list, 0);
    else if (!follow_indexing(executor, operands) && operands->alu_operation)
        compute_half(executor, operands->alu_operation, operands->truth_table, list, middle,
                     &results);
    if (operands->second_operation)
        compute_half(executor, operands->second_operation, operands->truth_table, middle, end,
                     &results);
    bool writes_exec = forget_written(executor, operands, &results);
    for (unsigned i = 0; i < results.count; i++)
        set_register(executor, results.list[i].place, results.list[i].value);
    if (writes_exec)
        executor->registers[REGISTER_ACTIVE] =
            lane_bit(executor, &executor->registers[REGISTER_EXEC]);
}
