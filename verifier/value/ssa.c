#include "value/ssa.h"

#include <string.h>

enum { FIRST_CAPACITY = 512, FIRST_TABLE_SIZE = 1024, MOST_NESTING = 6 };

#define NO_VALUE UINT32_MAX

/* Compares field by field, since a wide load of what was just stored in pieces would stall. */
static inline bool are_equal(const SsaValue *a, const SsaValue *b) {
    return a->inputs[0] == b->inputs[0] && a->operation == b->operation &&
           a->inputs[1] == b->inputs[1] && a->number == b->number && a->inputs[2] == b->inputs[2];
}

static inline ValueId *place_of(const Ssa *ssa, const SsaValue *node) {
    uint64_t hash = (node->inputs[0] + ((uint64_t)node->inputs[1] << 20)) * 0x9e3779b97f4a7c15U +
                    (node->number + ((uint64_t)(node->inputs[2] << 5 | node->operation) << 12)) *
                        0xc2b2ae3d27d4eb4fU;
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

static inline ValueId append(Ssa *ssa, const SsaValue *node) {
    if (G_UNLIKELY(ssa->count == ssa->capacity)) {
        ssa->capacity = MAX(2 * ssa->capacity, FIRST_CAPACITY);
        ssa->list = g_renew(SsaValue, ssa->list, ssa->capacity);
    }
    ssa->list[ssa->count] = *node;
    return ssa->count++;
}

G_ALWAYS_INLINE static inline ValueId share(Ssa *ssa, const SsaValue *node) {
    if (G_UNLIKELY(!ssa->table || 2 * ssa->shared_count >= ssa->table_size))
        grow_table(ssa);
    ValueId *place = place_of(ssa, node);
    if (!*place) {
        *place = append(ssa, node) + 1;
        ssa->shared_count++;
    }
    return *place - 1;
}

ValueId ssa_new(Ssa *ssa, SsaValue node) {
    return append(ssa, &node);
}

ValueId ssa_shared(Ssa *ssa, SsaValue node) {
    return share(ssa, &node);
}

void ssa_reset(Ssa *ssa) {
    ssa->count = ssa->shared_count = 0;
    if (ssa->table)
        memset(ssa->table, 0, ssa->table_size * sizeof *ssa->table);
    memset(ssa->small, 0, sizeof ssa->small);
    ssa_constant(ssa, 0);
    ssa_constant(ssa, 1);
    ssa_constant(ssa, UINT32_MAX);
    ssa_shared(ssa, (SsaValue){.operation = SSA_UNKNOWN});
}

void ssa_clear(Ssa *ssa) {
    g_free(ssa->list);
    g_free(ssa->table);
}

static bool has_part_within(const Ssa *ssa, const SsaValue *node, ValueId whole, unsigned depth);

static inline bool is_within(const Ssa *ssa, ValueId part, ValueId whole, unsigned depth) {
    const SsaValue *node = &ssa->list[part];
    if (whole == UNKNOWN_VALUE)
        return false;
    if (part == whole || part == ZERO_VALUE || whole == ALL_ONES_VALUE)
        return true;
    if (!depth || part < whole /* which is then none of its inputs */ ||
        (node->operation != SSA_AND && node->operation != SSA_XOR))
        return false;
    return has_part_within(ssa, node, whole, depth);
}

static bool has_part_within(const Ssa *ssa, const SsaValue *node, ValueId whole, unsigned depth) {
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

/* Leaves out of `a` the fields that are shifted clear of `mask`, as with packed ids. */
static ValueId without_high_fields(const Ssa *ssa, ValueId a, uint32_t mask) {
    while (ssa->list[a].operation == SSA_OR) {
        const SsaValue *field = &ssa->list[ssa->list[a].inputs[1]];
        const SsaValue *count = &ssa->list[field->inputs[1]];
        if (field->operation != SSA_SHIFT_LEFT || count->operation != SSA_CONSTANT ||
            mask >> count->number % MASK_BITS)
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

static ValueId lane_bit(const Ssa *ssa, ValueId mask) {
    const SsaValue *node = &ssa->list[mask];
    if (node->operation == SSA_SELECT && node->inputs[1] == ALL_ONES_VALUE &&
        node->inputs[2] == ZERO_VALUE)
        return node->inputs[0];
    return mask == ALL_ONES_VALUE ? ONE_VALUE : mask ? NO_VALUE : ZERO_VALUE;
}

/* `a | b`, if that is a part of `a`. */
static ValueId absorbing_part(const Ssa *ssa, ValueId a, ValueId b) {
    if (b == ALL_ONES_VALUE)
        return b;
    a = before_removing(ssa, a, b);
    return ssa_is_within(ssa, b, a) ? a : NO_VALUE;
}

/* Gives a value that equals the operation, or else NO_VALUE and perhaps simpler inputs. */
static inline ValueId simplify(Ssa *ssa, SsaValue *node) {
    ValueId *a = &node->inputs[0], *b = &node->inputs[1], c = node->inputs[2], part;
    bool is_a_constant = ssa->list[*a].operation == SSA_CONSTANT,
         is_b_constant = ssa->list[*b].operation == SSA_CONSTANT;
    if (node->operation >= SSA_ADD && is_a_constant && is_b_constant)
        return ssa_constant(
            ssa, operator_fold(node->operation, ssa->list[*a].number, ssa->list[*b].number));
    switch (node->operation) {
    case SSA_PHI:
        return *a == *b || *a == UNKNOWN_VALUE ? *a : *b == UNKNOWN_VALUE ? *b : NO_VALUE;
    case SSA_SELECT:
        return *a > ONE_VALUE ? NO_VALUE : *a ? *b : c;
    case SSA_FIRST_LANE:
        return is_a_constant ? *a : NO_VALUE;
    case SSA_TABLE:
        if (!is_a_constant || !is_b_constant || ssa->list[c].operation != SSA_CONSTANT)
            return NO_VALUE;
        return ssa_constant(ssa, range_from_table(node->number, range_exactly(ssa->list[*a].number),
                                                  range_exactly(ssa->list[*b].number),
                                                  range_exactly(ssa->list[c].number))
                                     .low);
    case SSA_MASK:
        return *a > ONE_VALUE ? append(ssa, node) : *a ? ALL_ONES_VALUE : ZERO_VALUE;
    case SSA_LANE_BIT:
        return *a == *b ? lane_bit(ssa, *a) : NO_VALUE;
    case SSA_SUBTRACT:
        return is_b_constant
                   ? ssa_binary(ssa, SSA_ADD, *a, ssa_constant(ssa, -ssa->list[*b].number))
                   : NO_VALUE;
    case SSA_ADD:
        gather_constants(ssa, a, b);
        return *b == ZERO_VALUE ? *a : NO_VALUE;
    case SSA_SHIFT_LEFT: /* so a pointer stays a term */
        return *b == ZERO_VALUE ? *a : NO_VALUE;
    case SSA_XOR:
        return *a == ZERO_VALUE                                         ? *b
               : *b == ZERO_VALUE                                       ? *a
               : *a == *b && ssa->names_unknowns && *a != UNKNOWN_VALUE ? ZERO_VALUE
                                                                        : NO_VALUE;
    case SSA_AND:
        if (is_a_constant && ssa->names_unknowns)
            return ssa_binary(ssa, SSA_AND, *b, *a);
        *a = is_b_constant ? without_high_fields(ssa, *a, ssa->list[*b].number) : *a;
        *b = is_a_constant ? without_high_fields(ssa, *b, ssa->list[*a].number) : *b;
        return ssa_is_within(ssa, *a, *b) ? *a : ssa_is_within(ssa, *b, *a) ? *b : NO_VALUE;
    case SSA_OR:
        part = absorbing_part(ssa, *a, *b);
        return part == NO_VALUE ? absorbing_part(ssa, *b, *a) : part;
    default:
        return NO_VALUE;
    }
}

ValueId ssa_value(Ssa *ssa, Operator operation, uint32_t number, ValueId first, ValueId second,
                  ValueId third) {
    SsaValue node = {operation, number, {first, second, third}};
    ValueId same = simplify(ssa, &node);
    return same == NO_VALUE ? share(ssa, &node) : same;
}
