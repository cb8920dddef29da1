#include "lds/term.h"

#include <string.h>

enum { FIRST_CAPACITY = 256, MOST_NESTING = 6 };

#define NO_TERM UINT32_MAX

Range operator_apply(Operator operation, Range a, Range b) {
    static Range (*const functions[])(Range, Range) = {[TERM_ADD] = range_add,
                                                       [TERM_SUBTRACT] = range_subtract,
                                                       [TERM_MULTIPLY] = range_multiply,
                                                       [TERM_MULTIPLY_HIGH] = range_multiply_high,
                                                       [TERM_SHIFT_LEFT] = range_shift_left,
                                                       [TERM_SHIFT_RIGHT] = range_shift_right,
                                                       [TERM_SHIFT_SIGNED] = range_shift_signed,
                                                       [TERM_AND] = range_and,
                                                       [TERM_OR] = range_or,
                                                       [TERM_XOR] = range_xor,
                                                       [TERM_MINIMUM] = range_minimum,
                                                       [TERM_EQUAL] = range_equal,
                                                       [TERM_LESS] = range_less};
    return functions[operation](a, b);
}

static TermId *place_of(const Terms *terms, const Term *term) {
    uint64_t hash = (uint64_t)term->number << 8 | term->operation;
    for (unsigned i = 0; i < TERM_INPUTS; i++)
        hash = (hash + term->inputs[i]) * 0x9e3779b97f4a7c15U;
    for (uint32_t at = hash >> 32;; at++) {
        TermId *place = &terms->table[at & (2 * terms->capacity - 1)];
        if (!*place || !memcmp(&terms->list[*place - 1], term, sizeof *term))
            return place;
    }
}

static void reserve(Terms *terms, uint32_t capacity) {
    terms->capacity = capacity;
    terms->list = g_renew(Term, terms->list, capacity);
    g_free(terms->table);
    terms->table = g_new0(TermId, 2 * (size_t)capacity);
    for (TermId id = 0; id < terms->count; id++)
        *place_of(terms, &terms->list[id]) = id + 1;
}

static TermId intern(Terms *terms, Term term) {
    if (terms->count == terms->capacity)
        reserve(terms, 2 * terms->capacity);
    TermId *place = place_of(terms, &term);
    if (!*place) {
        terms->list[terms->count] = term;
        *place = ++terms->count;
    }
    return *place - 1;
}

void terms_reset(Terms *terms) {
    terms->count = 0;
    reserve(terms, MAX(terms->capacity, FIRST_CAPACITY));
    term_constant(terms, 0);
    term_constant(terms, 1);
    term_constant(terms, UINT32_MAX);
    intern(terms, (Term){.operation = TERM_UNKNOWN});
}

void terms_clear(Terms *terms) {
    g_free(terms->list);
    g_free(terms->table);
}

static bool is_within(const Terms *terms, TermId part, TermId whole, unsigned depth) {
    const Term *term = &terms->list[part];
    if (whole == UNKNOWN_TERM)
        return false;
    if (part == whole || part == ZERO_TERM || whole == ALL_ONES_TERM)
        return true;
    if (!depth || (term->operation != TERM_AND && term->operation != TERM_XOR))
        return false;
    bool first = is_within(terms, term->inputs[0], whole, depth - 1);
    return first == (term->operation == TERM_AND)
               ? first
               : is_within(terms, term->inputs[1], whole, depth - 1);
}

bool term_is_within(const Terms *terms, TermId part, TermId whole) {
    return is_within(terms, part, whole, MOST_NESTING);
}

/* If `id` is this operation on `input` and something else, that other thing; else NO_TERM. */
static TermId other_input(const Terms *terms, TermId id, Operator operation, TermId input) {
    const Term *term = &terms->list[id];
    if (term->operation != operation || input == UNKNOWN_TERM)
        return NO_TERM;
    return term->inputs[0] == input   ? term->inputs[1]
           : term->inputs[1] == input ? term->inputs[0]
                                      : NO_TERM;
}

/* Both (x ^ b) | b and (x & ~b) | b are x | b. Gives x, or else `a`. */
static TermId before_removing(const Terms *terms, TermId a, TermId b) {
    const Term *term = &terms->list[a];
    for (unsigned i = 0; term->operation == TERM_AND && i < 2; i++)
        if (other_input(terms, term->inputs[i], TERM_XOR, b) == ALL_ONES_TERM)
            return before_removing(terms, term->inputs[1 - i], b);
    TermId rest = other_input(terms, a, TERM_XOR, b);
    return rest == NO_TERM ? a : rest;
}

/* An input that equals the whole term, with the inputs of a symmetric one taken in this order. */
static TermId identity(const Terms *terms, Operator operation, TermId a, TermId b) {
    switch (operation) {
    case TERM_ADD:
    case TERM_XOR:
        return b == ZERO_TERM ? a : NO_TERM;
    case TERM_AND:
        return term_is_within(terms, a, b) ? a : NO_TERM;
    case TERM_OR:
        a = before_removing(terms, a, b);
        return term_is_within(terms, b, a) ? a : NO_TERM;
    case TERM_EITHER:
        return a == b || a == UNKNOWN_TERM ? a : NO_TERM;
    case TERM_LANE_BIT:
        return a == ALL_ONES_TERM && b == a ? ONE_TERM : NO_TERM;
    default:
        return NO_TERM;
    }
}

/* Leaves out of `a` the fields that are shifted clear of `mask`, as with packed ids. */
static TermId without_high_fields(const Terms *terms, TermId a, const Term *mask) {
    while (mask->operation == TERM_CONSTANT && terms->list[a].operation == TERM_OR) {
        const Term *field = &terms->list[terms->list[a].inputs[1]];
        const Term *count = &terms->list[field->inputs[1]];
        if (field->operation != TERM_SHIFT_LEFT || count->operation != TERM_CONSTANT ||
            mask->number >> count->number % MASK_BITS)
            break;
        a = terms->list[a].inputs[0];
    }
    return a;
}

/* Puts a constant last, and joins it to one that was added before, so that chains stay short. */
static Term gather_constants(Terms *terms, TermId a, TermId b) {
    if (terms->list[a].operation == TERM_CONSTANT && terms->list[b].operation != TERM_CONSTANT)
        return gather_constants(terms, b, a);
    Term inner = terms->list[a];
    if (inner.operation != TERM_ADD || terms->list[b].operation != TERM_CONSTANT ||
        terms->list[inner.inputs[1]].operation != TERM_CONSTANT)
        return (Term){TERM_ADD, 0, {a, b}};
    uint32_t sum = terms->list[inner.inputs[1]].number + terms->list[b].number;
    return (Term){TERM_ADD, 0, {inner.inputs[0], term_constant(terms, sum)}};
}

TermId term_of(Terms *terms, Term term) {
    if (term.operation <= TERM_OPAQUE)
        return intern(terms, term);
    if (term.operation == TERM_ADD)
        term = gather_constants(terms, term.inputs[0], term.inputs[1]);
    TermId first = term.inputs[0], second = term.inputs[1];
    const Term *a = &terms->list[first], *b = &terms->list[second];
    if (term.operation >= TERM_ADD && a->operation == TERM_CONSTANT &&
        b->operation == TERM_CONSTANT) {
        Range result =
            operator_apply(term.operation, range_exactly(a->number), range_exactly(b->number));
        if (range_is_exact(result))
            return term_constant(terms, result.low);
    }
    if (term.operation == TERM_SELECT && first <= ONE_TERM)
        return term.inputs[first ? 1 : 2];
    if (term.operation == TERM_AND) {
        first = term.inputs[0] = without_high_fields(terms, first, b);
        second = term.inputs[1] = without_high_fields(terms, second, a);
    }
    TermId same = identity(terms, term.operation, first, second);
    if (same == NO_TERM)
        same = identity(terms, term.operation, second, first);
    return same == NO_TERM ? intern(terms, term) : same;
}
