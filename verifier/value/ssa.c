#include "value/ssa.h"

#include <string.h>

enum { FIRST_CAPACITY = 1024, FIRST_TABLE_SIZE = 2048, MOST_NESTING = 6 };

#define NO_VALUE UINT32_MAX

/* Compares field by field, since a wide load of what was just stored in pieces would stall. */
static inline bool are_equal(const SsaValue *a, const SsaValue *b) {
    return a->inputs[0] == b->inputs[0] && a->operation == b->operation &&
           a->inputs[1] == b->inputs[1] && a->number == b->number && a->inputs[2] == b->inputs[2];
}

static inline ValueId *place_of(const Ssa *ssa, const SsaValue *node) {
    uint64_t hash = (uint64_t)node->number << 8 | node->operation;
    for (unsigned i = 0; i < SSA_INPUTS; i++)
        hash = (hash + node->inputs[i]) * 0x9e3779b97f4a7c15U;
    for (uint32_t at = hash >> 32;; at++) {
        ValueId *place = &ssa->table[at & (ssa->table_size - 1)];
        if (!*place || are_equal(&ssa->list[*place - 1], node))
            return place;
    }
}

static void grow_table(Ssa *ssa) {
    g_autofree ValueId *old = ssa->table;
    uint32_t old_size = old ? ssa->table_size : 0;
    ssa->table_size = MAX(4 * old_size, FIRST_TABLE_SIZE);
    ssa->table = g_new0(ValueId, ssa->table_size);
    for (uint32_t at = 0; at < old_size; at++)
        if (old[at])
            *place_of(ssa, &ssa->list[old[at] - 1]) = old[at];
}

inline ValueId ssa_new(Ssa *ssa, SsaValue node) {
    if (G_UNLIKELY(ssa->count == ssa->capacity)) {
        ssa->capacity = MAX(2 * ssa->capacity, FIRST_CAPACITY);
        ssa->list = g_renew(SsaValue, ssa->list, ssa->capacity);
    }
    ssa->list[ssa->count] = node;
    return ssa->count++;
}

inline ValueId ssa_shared(Ssa *ssa, SsaValue node) {
    if (G_UNLIKELY(2 * ssa->shared_count >= ssa->table_size))
        grow_table(ssa);
    ValueId *place = place_of(ssa, &node);
    if (!*place) {
        *place = ssa_new(ssa, node) + 1;
        ssa->shared_count++;
    }
    return *place - 1;
}

void ssa_reset(Ssa *ssa) {
    ssa->count = ssa->shared_count = 0;
    if (!ssa->table)
        grow_table(ssa);
    memset(ssa->table, 0, ssa->table_size * sizeof *ssa->table);
    ssa_constant(ssa, 0);
    ssa_constant(ssa, 1);
    ssa_constant(ssa, UINT32_MAX);
    ssa_shared(ssa, (SsaValue){.operation = SSA_UNKNOWN});
}

void ssa_clear(Ssa *ssa) {
    g_free(ssa->list);
    g_free(ssa->table);
}

static bool is_within(const Ssa *ssa, ValueId part, ValueId whole, unsigned depth) {
    const SsaValue *node = &ssa->list[part];
    if (whole == UNKNOWN_VALUE)
        return false;
    if (part == whole || part == ZERO_VALUE || whole == ALL_ONES_VALUE)
        return true;
    if (!depth || part < whole /* which is then none of its inputs */ ||
        (node->operation != SSA_AND && node->operation != SSA_XOR))
        return false;
    bool first = is_within(ssa, node->inputs[0], whole, depth - 1);
    return first == (node->operation == SSA_AND)
               ? first
               : is_within(ssa, node->inputs[1], whole, depth - 1);
}

bool ssa_is_within(const Ssa *ssa, ValueId part, ValueId whole) {
    return is_within(ssa, part, whole, MOST_NESTING);
}

/* If `id` is this operation on `input` and something else, that other thing; else NO_VALUE. */
static ValueId other_input(const Ssa *ssa, ValueId id, Operator operation, ValueId input) {
    const SsaValue *node = &ssa->list[id];
    if (node->operation != operation || input == UNKNOWN_VALUE)
        return NO_VALUE;
    return node->inputs[0] == input   ? node->inputs[1]
           : node->inputs[1] == input ? node->inputs[0]
                                      : NO_VALUE;
}

/* Both (x ^ b) | b and (x & ~b) | b are x | b. Gives x, or else `a`. */
static ValueId before_removing(const Ssa *ssa, ValueId a, ValueId b) {
    const SsaValue *node = &ssa->list[a];
    for (unsigned i = 0; node->operation == SSA_AND && i < 2; i++)
        if (other_input(ssa, node->inputs[i], SSA_XOR, b) == ALL_ONES_VALUE)
            return before_removing(ssa, node->inputs[1 - i], b);
    ValueId rest = other_input(ssa, a, SSA_XOR, b);
    return rest == NO_VALUE ? a : rest;
}

/* An input that equals the whole expression, with the inputs of a symmetric one taken in this
 * order. */
static ValueId identity(const Ssa *ssa, Operator operation, ValueId a, ValueId b) {
    switch (operation) {
    case SSA_ADD:
        return b == ZERO_VALUE ? a : NO_VALUE;
    case SSA_XOR:
        return b == ZERO_VALUE                                       ? a
               : a == b && ssa->names_unknowns && a != UNKNOWN_VALUE ? ZERO_VALUE
                                                                     : NO_VALUE;
    case SSA_AND:
        return ssa_is_within(ssa, a, b) ? a : NO_VALUE;
    case SSA_OR:
        if (b == ALL_ONES_VALUE)
            return b;
        a = before_removing(ssa, a, b);
        return ssa_is_within(ssa, b, a) ? a : NO_VALUE;
    case SSA_PHI:
        return a == b || a == UNKNOWN_VALUE ? a : NO_VALUE;
    case SSA_LANE_BIT:
        if (a == b && ssa->list[a].operation == SSA_SELECT &&
            ssa->list[a].inputs[1] == ALL_ONES_VALUE && ssa->list[a].inputs[2] == ZERO_VALUE)
            return ssa->list[a].inputs[0];
        return b != a ? NO_VALUE : a == ALL_ONES_VALUE ? ONE_VALUE : a ? NO_VALUE : ZERO_VALUE;
    default:
        return NO_VALUE;
    }
}

/* Leaves out of `a` the fields that are shifted clear of `mask`, as with packed ids. */
static ValueId without_high_fields(const Ssa *ssa, ValueId a, const SsaValue *mask) {
    while (mask->operation == SSA_CONSTANT && ssa->list[a].operation == SSA_OR) {
        const SsaValue *field = &ssa->list[ssa->list[a].inputs[1]];
        const SsaValue *count = &ssa->list[field->inputs[1]];
        if (field->operation != SSA_SHIFT_LEFT || count->operation != SSA_CONSTANT ||
            mask->number >> count->number % MASK_BITS)
            break;
        a = ssa->list[a].inputs[0];
    }
    return a;
}

ValueId ssa_base(const Ssa *ssa, ValueId id, uint32_t *offset) {
    const SsaValue *node = ssa_at(ssa, id), *added = ssa_at(ssa, node->inputs[1]);
    bool has_offset = node->operation == SSA_ADD && added->operation == SSA_CONSTANT;
    *offset = has_offset ? added->number : 0;
    return has_offset ? node->inputs[0] : id;
}

/* Puts a constant last, and joins it to one that was added before, so that chains stay short. */
static void gather_constants(Ssa *ssa, ValueId *a, ValueId *b) {
    if (ssa->list[*a].operation == SSA_CONSTANT && ssa->list[*b].operation != SSA_CONSTANT) {
        ValueId constant = *a;
        *a = *b;
        *b = constant;
    }
    if (ssa->list[*b].operation != SSA_CONSTANT)
        return;
    uint32_t earlier;
    *a = ssa_base(ssa, *a, &earlier);
    *b = earlier ? ssa_constant(ssa, earlier + ssa->list[*b].number) : *b;
}

ValueId ssa_constant(Ssa *ssa, uint32_t number) {
    return ssa_shared(ssa, (SsaValue){.operation = SSA_CONSTANT, .number = number});
}

ValueId ssa_value(Ssa *ssa, Operator operation, uint32_t number, ValueId first, ValueId second,
                  ValueId third) {
    if (operation == SSA_SELECT && first <= ONE_VALUE)
        return first ? second : third;
    if (operation == SSA_SHIFT_LEFT && second == ZERO_VALUE) /* so a pointer stays a term */
        return first;
    if (operation == SSA_SUBTRACT && ssa->list[second].operation == SSA_CONSTANT) {
        operation = SSA_ADD;
        second = ssa_constant(ssa, -ssa->list[second].number);
    }
    if (operation == SSA_ADD)
        gather_constants(ssa, &first, &second);
    else if (operation == SSA_AND && ssa->names_unknowns &&
             ssa->list[first].operation == SSA_CONSTANT &&
             ssa->list[second].operation != SSA_CONSTANT)
        return ssa_binary(ssa, operation, second, first);
    const SsaValue *a = &ssa->list[first], *b = &ssa->list[second];
    if (operation >= SSA_ADD && a->operation == SSA_CONSTANT && b->operation == SSA_CONSTANT)
        return ssa_constant(ssa, operator_fold(operation, a->number, b->number));
    if (operation == SSA_FIRST_LANE && a->operation == SSA_CONSTANT)
        return first;
    if (operation == SSA_TABLE && a->operation == SSA_CONSTANT && b->operation == SSA_CONSTANT &&
        ssa->list[third].operation == SSA_CONSTANT)
        return ssa_constant(ssa, range_from_table(number, range_exactly(a->number),
                                                  range_exactly(b->number),
                                                  range_exactly(ssa->list[third].number))
                                     .low);
    if (operation == SSA_MASK)
        return first == ZERO_VALUE  ? ZERO_VALUE
               : first == ONE_VALUE ? ALL_ONES_VALUE
                                    : ssa_new(ssa, (SsaValue){SSA_MASK, number, {first}});
    if (operation == SSA_AND) {
        first = without_high_fields(ssa, first, b);
        second = without_high_fields(ssa, second, a);
    }
    ValueId same = identity(ssa, operation, first, second);
    if (same == NO_VALUE)
        same = identity(ssa, operation, second, first);
    return same == NO_VALUE ? ssa_shared(ssa, (SsaValue){operation, number, {first, second, third}})
                            : same;
}
