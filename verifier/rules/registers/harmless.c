/* Conflicts over a register that the values show to do no harm. */
#include "rules/registers/walk.h"

#include "value/lanes.h"

static Site site_of(const RegisterWalk *walk, uint32_t index) {
    return (Site){cfg_block_of(walk->conditions->cfg, index), index};
}

/* Whether a value at the producer is still the same number at the consumer. */
static bool lasts(const RegisterWalk *walk, ValueId id, Site producer) {
    return conditions_is_one_number(walk->conditions, id, producer.block, walk->has_looped);
}

/* Of two loads of one word of the arguments into one register, either may land last. */
static bool loads_same_words(RegisterWalk *walk, const ScoreEntry *entry, Site producer,
                             Site consumer, const Operands *later) {
    const Values *values = walk->conditions->values;
    Operands earlier;
    if (!values_loads_arguments(values, producer) || !values_loads_arguments(values, consumer) ||
        !walk_operands(walk, producer.index, &earlier) || earlier.count != 2 || later->count != 2 ||
        earlier.offset_unknown || later->offset_unknown)
        return false;
    return values_reads(values, producer).first->value ==
               values_reads(values, consumer).first->value &&
           access_bytes_at(walk->code, producer.index) >= WORD_BYTES &&
           access_bytes_at(walk->code, consumer.index) >= WORD_BYTES &&
           earlier.offsets[0] - entry->first * WORD_BYTES ==
               later->offsets[0] - later->list[0].value * WORD_BYTES;
}

/* Whether an instruction touches only the active lanes of an operand. One that no table describes
 * may read other lanes, and a matrix instruction writes all lanes of its several registers. One
 * that picks a lane for a scalar takes lane 0 where none is active. */
static bool keeps_to_active_lanes(const InstructionClass *class, const Operands *operands,
                                  const Operand *operand) {
    bool picks_lane = alu_formulas[operands->alu_operation].kind == FORMULA_D &&
                      operands->list[0].value < REGISTER_VECTOR;
    return (operands->alu_operation && !picks_lane) || is_access(class) ||
           (!(operand->flags & OPERAND_READ) && operand->count == 1);
}

bool is_harmless(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                 const Operands *operands, const Operand *operand) {
    if (entry->producer == NO_INSTRUCTION || !entry->is_result)
        return false;
    const Values *values = walk->conditions->values;
    Site producer = site_of(walk, entry->producer), consumer = site_of(walk, index);
    if (entry->first < REGISTER_VECTOR)
        return !(operand->flags & OPERAND_READ) &&
               loads_same_words(walk, entry, producer, consumer, operands);
    ValueId filled = values->actives[values_site(values, producer)];
    return keeps_to_active_lanes(class_at(walk->code, index), operands, operand) &&
           lasts(walk, filled, producer) &&
           lanes_are_disjoint(&values->ssa, filled, values->actives[values_site(values, consumer)]);
}
