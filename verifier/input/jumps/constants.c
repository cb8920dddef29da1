/* Constant propagation through one instruction, where the program counter counts as a constant.
 *
 *     0: s[0:1] = the program counter      the address 0 bytes from instruction 1
 *     1: s2 = 40 + 4                       the number 44
 *     2: s0 = s0 + s2                      the address 44 bytes from instruction 1
 */
#include "input/jumps/parts.h"

#include "target/alu.h"

enum { MOST_SOURCES = SOURCE_C + 1 };

static Known value_of(const Tracker *tracker, uint32_t index, const Operands *operands,
                      unsigned position) {
    const Operand *operand = &operands->list[position];
    if (operand->flags & OPERAND_CONSTANT)
        return (Known){KNOWN_NUMBER, .number = operand->value, .since = index};
    if (!operand->count && tracker->reader->symbol)
        return tracker->reader->symbol(tracker->reader, index, position);
    return is_scalar(operand) ? tracker->registers[operand->value] : (Known){0};
}

static Known next_address(uint32_t index, KnownKind kind) {
    return (Known){kind, .origin = index + 1, .literal = NO_INSTRUCTION, .since = index};
}

static void inherit(Known *result, const Known *source) {
    result->since = MIN(result->since, source->since);
    result->is_by_label |= source->is_by_label;
}

static bool is_address(const Known *value) {
    return value->kind == KNOWN_ADDRESS || value->kind == KNOWN_RETURN ||
           value->kind == KNOWN_ELSEWHERE;
}

static Known displaced(Known address, const Known *distance, int sign, uint32_t index) {
    if (address.kind == KNOWN_ELSEWHERE || distance->kind == KNOWN_ELSEWHERE)
        return (Known){.kind = KNOWN_ELSEWHERE};
    if (distance->kind != KNOWN_NUMBER)
        return (Known){0};
    address.number += sign * distance->number;
    address.literal = index;
    inherit(&address, distance);
    return address;
}

static Known evaluate(const AluFormula *formula, const Known *sources, uint32_t index) {
    Known result = {KNOWN_NUMBER, .since = index};
    uint32_t values[MOST_FORMULA_STEPS] = {0};
    for (unsigned i = 1; i <= formula->count; i++) {
        const FormulaStep *step = &formula_steps[formula->first + i - 1];
        if (step->operation == SSA_CONSTANT) {
            values[i] = step->number;
        } else if (step->operation >= SSA_ADD) {
            values[i] =
                operator_fold(step->operation, values[step->inputs[0]], values[step->inputs[1]]);
        } else if (step->operation == SSA_ENTRY && step->number < MOST_SOURCES &&
                   sources[step->number].kind == KNOWN_NUMBER) {
            values[i] = sources[step->number].number;
            inherit(&result, &sources[step->number]);
        } else {
            return (Known){0};
        }
    }
    result.number = values[formula->count];
    return formula->count && formula->kind != FORMULA_EXEC ? result : (Known){0};
}

static Known selected(const Tracker *tracker, const Known *sources) {
    const Known *condition = &tracker->registers[REGISTER_SCC];
    Known result = condition->kind == KNOWN_NUMBER ? sources[!condition->number] : (Known){0};
    result.since = MIN(result.since, condition->since);
    return result;
}

static Known loaded(Known table, const Operands *operands) {
    if (table.kind != KNOWN_ADDRESS)
        return table.kind == KNOWN_ELSEWHERE ? table : (Known){0};
    table.kind = KNOWN_LOADED;
    table.number += operands->offsets[0];
    return table;
}

static Known result_of(const Tracker *tracker, uint32_t index, const Operands *operands) {
    const Code *code = tracker->code;
    AluOperation operation = operands->alu_operation;
    if (!operation) {
        if (is_transfer(code, index) && encoding_opcodes[code->instructions[index].opcode].detail)
            return tracker->reader->callee(tracker->reader, index);
        bool loads = class_at(code, index)->effect == EFFECT_LOAD && operands->count == 2;
        return loads ? loaded(value_of(tracker, index, operands, 1), operands) : (Known){0};
    }
    Known sources[MOST_SOURCES] = {[SOURCE_C] = {KNOWN_NUMBER, .since = index}};
    for (unsigned i = 0, count = 0; i < operands->count && count < MOST_SOURCES; i++)
        if (operands->list[i].flags & OPERAND_READ)
            sources[count++] = value_of(tracker, index, operands, i);
    if (operation == ALU_GET_PC)
        return next_address(index, KNOWN_ADDRESS);
    if (operation == ALU_ADD_PC)
        return displaced(next_address(index, KNOWN_ADDRESS), &sources[0], 1, index);
    if (operation == ALU_SET_PC || operation == ALU_MOVE)
        return sources[0];
    if (operation == ALU_SELECT)
        return selected(tracker, sources);
    if ((operation == ALU_ADD || operation == ALU_SUBTRACT) && is_address(&sources[0]))
        return displaced(sources[0], &sources[1], operation == ALU_ADD ? 1 : -1, index);
    if (operation == ALU_ADD && is_address(&sources[1]))
        return displaced(sources[1], &sources[0], 1, index);
    /* The low half of a wide result may depend on high halves, which are not followed. */
    return operands->list[0].count == 1 || alu_formulas[operation].kind == FORMULA_TEST
               ? evaluate(&alu_formulas[operation], sources, index)
               : (Known){0};
}

/* What a vector instruction leaves in a scalar register depends on the lanes. */
static bool is_by_lanes(const Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++) {
        const Operand *operand = &operands->list[i];
        if (operand->count && (!is_scalar(operand) || operand->value == REGISTER_EXEC))
            return true;
    }
    return false;
}

Known tracker_step(Tracker *tracker, uint32_t index) {
    const Code *code = tracker->code;
    Operands operands;
    if (!code->reader->read_operands(code, index, &operands) ||
        (alu_writes_by_index(operands.alu_operation) && is_scalar(&operands.list[0]))) {
        memset(tracker->registers, 0, sizeof tracker->registers);
        return (Known){0};
    }
    Known result = is_by_lanes(&operands) ? (Known){0} : result_of(tracker, index, &operands);
    Known written = is_transfer(code, index) ? next_address(index, KNOWN_RETURN) : result;
    bool is_test = alu_formulas[operands.alu_operation].kind == FORMULA_TEST;
    for (unsigned i = 0; i < operands.count; i++) {
        const Operand *operand = &operands.list[i];
        if (!(operand->flags & OPERAND_WRITTEN) || !is_scalar(operand))
            continue;
        bool takes_result = is_test ? operand->value == REGISTER_SCC : !i;
        for (unsigned part = 0; part < operand->count; part++)
            tracker->registers[operand->value + part] =
                takes_result && !part ? written : (Known){0};
    }
    return result;
}

uint32_t tracker_destination(const Tracker *tracker, uint32_t from, const Known *address) {
    if (address->kind <= KNOWN_NUMBER || address->kind == KNOWN_ELSEWHERE)
        return address->kind == KNOWN_ELSEWHERE ? ELSEWHERE : NO_INSTRUCTION;
    uint32_t index = tracker->reader->locate(tracker->reader, address);
    /* A function that goes to its own start calls itself. Until a linker fills in the distance, a
     * call leads to itself, and an addition adds 0. */
    bool is_unlinked = address->literal != NO_INSTRUCTION &&
                       index == (address->literal == from ? from : address->origin);
    bool calls_function = !address->is_by_label && address->kind != KNOWN_RETURN &&
                          (is_unlinked || (!index && !tracker->code->is_kernel));
    if (index == ELSEWHERE || calls_function)
        return ELSEWHERE;
    return address->kind == KNOWN_LOADED ? NO_INSTRUCTION : index;
}
