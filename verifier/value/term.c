#include "value/term.h"

#include <string.h>

enum { FIRST_CAPACITY = 1024, FIRST_TABLE_SIZE = 2048, MOST_NESTING = 6 };

#define NO_TERM UINT32_MAX

/* Compares field by field, since a wide load of what was just stored in pieces would stall. */
static inline bool are_equal(const Term *a, const Term *b) {
    return a->inputs[0] == b->inputs[0] && a->operation == b->operation &&
           a->inputs[1] == b->inputs[1] && a->number == b->number && a->inputs[2] == b->inputs[2];
}

static inline TermId *place_of(const Terms *terms, const Term *term) {
    uint64_t hash = (uint64_t)term->number << 8 | term->operation;
    for (unsigned i = 0; i < TERM_INPUTS; i++)
        hash = (hash + term->inputs[i]) * 0x9e3779b97f4a7c15U;
    for (uint32_t at = hash >> 32;; at++) {
        TermId *place = &terms->table[at & (terms->table_size - 1)];
        if (!*place || are_equal(&terms->list[*place - 1], term))
            return place;
    }
}

static void grow_table(Terms *terms) {
    g_autofree TermId *old = terms->table;
    uint32_t old_size = old ? terms->table_size : 0;
    terms->table_size = MAX(4 * old_size, FIRST_TABLE_SIZE);
    terms->table = g_new0(TermId, terms->table_size);
    for (uint32_t at = 0; at < old_size; at++)
        if (old[at])
            *place_of(terms, &terms->list[old[at] - 1]) = old[at];
}

inline TermId term_new(Terms *terms, Term term) {
    if (G_UNLIKELY(terms->count == terms->capacity)) {
        terms->capacity = MAX(2 * terms->capacity, FIRST_CAPACITY);
        terms->list = g_renew(Term, terms->list, terms->capacity);
    }
    terms->list[terms->count] = term;
    return terms->count++;
}

static inline TermId intern(Terms *terms, Term term) {
    if (G_UNLIKELY(2 * terms->shared_count >= terms->table_size))
        grow_table(terms);
    TermId *place = place_of(terms, &term);
    if (!*place) {
        *place = term_new(terms, term) + 1;
        terms->shared_count++;
    }
    return *place - 1;
}

void terms_reset(Terms *terms) {
    terms->count = terms->shared_count = 0;
    if (!terms->table)
        grow_table(terms);
    memset(terms->table, 0, terms->table_size * sizeof *terms->table);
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
static void gather_constants(Terms *terms, TermId *a, TermId *b) {
    if (terms->list[*a].operation == TERM_CONSTANT && terms->list[*b].operation != TERM_CONSTANT) {
        TermId constant = *a;
        *a = *b;
        *b = constant;
    }
    const Term *inner = &terms->list[*a];
    if (inner->operation != TERM_ADD || terms->list[*b].operation != TERM_CONSTANT ||
        terms->list[inner->inputs[1]].operation != TERM_CONSTANT)
        return;
    *a = inner->inputs[0];
    *b = term_constant(terms, terms->list[inner->inputs[1]].number + terms->list[*b].number);
}

TermId term_constant(Terms *terms, uint32_t number) {
    return intern(terms, (Term){.operation = TERM_CONSTANT, .number = number});
}

TermId term_of(Terms *terms, Operator operation, uint32_t number, TermId first, TermId second,
               TermId third) {
    if (operation == TERM_ADD)
        gather_constants(terms, &first, &second);
    const Term *a = &terms->list[first], *b = &terms->list[second];
    if (operation >= TERM_ADD && a->operation == TERM_CONSTANT && b->operation == TERM_CONSTANT) {
        Range result =
            operator_apply(operation, range_exactly(a->number), range_exactly(b->number));
        if (range_is_exact(result))
            return term_constant(terms, result.low);
    }
    if (operation == TERM_SELECT && first <= ONE_TERM)
        return first ? second : third;
    if (operation == TERM_AND) {
        first = without_high_fields(terms, first, b);
        second = without_high_fields(terms, second, a);
    }
    TermId same = identity(terms, operation, first, second);
    if (same == NO_TERM)
        same = identity(terms, operation, second, first);
    return same == NO_TERM ? intern(terms, (Term){operation, number, {first, second, third}})
                           : same;
}
