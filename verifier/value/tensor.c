#include "value/tensor.h"

static ValueId with(Ssa *ssa, Operator operation, ValueId a, uint32_t number) {
    return ssa_binary(ssa, operation, a, ssa_constant(ssa, number));
}

static ValueId choose(Ssa *ssa, ValueId condition, ValueId then, ValueId otherwise) {
    return ssa_value(ssa, SSA_SELECT, 0, condition, then, otherwise);
}

ValueId tensor_field(Values *values, Site site, TensorFieldId id) {
    const TensorField *field = &tensor_fields[id];
    Reads reads = values_reads(values, site);
    while (reads.first < reads.end &&
           (reads.first->operand != field->group || reads.first->flags & OPERAND_IMPLICIT))
        reads.first++;
    ValueId word =
        reads.end - reads.first > field->word ? reads.first[field->word].value : ZERO_VALUE;
    return field->width == MASK_BITS ? word
                                     : with(&values->ssa, SSA_AND,
                                            with(&values->ssa, SSA_SHIFT_RIGHT, word, field->shift),
                                            range_low_mask(field->width));
}

Shape tensor_shape(Values *values, Site site) {
    Ssa *ssa = &values->ssa;
    ValueId fields[TENSOR_FIELD_COUNT];
    for (unsigned id = 0; id < TENSOR_FIELD_COUNT; id++)
        fields[id] = tensor_field(values, site, id);
    ValueId bytes =
        ssa_binary(ssa, SSA_SHIFT_LEFT, fields[TENSOR_TILE_0], fields[TENSOR_ELEMENT_SIZE]);
    for (unsigned id = TENSOR_TILE_1; id <= TENSOR_TILE_4; id++) {
        ValueId size = id < TENSOR_TILE_3
                           ? fields[id]
                           : choose(ssa, fields[TENSOR_GATHERS], ZERO_VALUE, fields[id]);
        bytes = ssa_binary(ssa, SSA_MULTIPLY, bytes,
                           ssa_binary(ssa, SSA_ADD, size, with(ssa, SSA_EQUAL, size, 0)));
    }
    ValueId run = ssa_binary(ssa, SSA_SHIFT_LEFT, ssa_constant(ssa, 2 * WORD_BYTES),
                             fields[TENSOR_PAD_INTERVAL]);
    ValueId gap =
        with(ssa, SSA_MULTIPLY, with(ssa, SSA_ADD, fields[TENSOR_PAD_AMOUNT], 1), WORD_BYTES);
    /* A copy out of LDS is not known to heed the padding. */
    if (lds_form_of(&values->cfg->code->instructions[site.index])->copies_out)
        gap = ssa_binary(ssa, SSA_MINIMUM, gap, UNKNOWN_VALUE);
    return (Shape){{[SHAPE_ADDRESS] = fields[TENSOR_ADDRESS],
                    [SHAPE_ACTIVE] = fields[TENSOR_VALID],
                    [SHAPE_BYTES] = choose(ssa, fields[TENSOR_ITERATES], UNKNOWN_VALUE, bytes),
                    [SHAPE_RUN] = run,
                    [SHAPE_GAP] = choose(ssa, fields[TENSOR_PADS], gap, ZERO_VALUE)},
                   0};
}
