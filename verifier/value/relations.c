/* What the facts of a state say of a value. */
#include "value/deduction.h"

enum { STEP_COST = 4 };

void deduce_fact(Deduction *deduction, Relation fact) {
    const Variable *variables = deduction->domain->variables;
    Relations *state = deduction->state;
    Relation *known = find_relation(state, fact.x, fact.y, fact.is_unequal);
    if (known ? fact.is_unequal || difference_is_within(known->difference, fact.difference)
              : variables[fact.x].is_vague || variables[fact.y].is_vague)
        return;
    fact.leaves = variables[fact.x].leaves | variables[fact.y].leaves;
    if (!known && state->count == MOST_RELATIONS)
        memmove(state->list, state->list + 1, --state->count * sizeof fact);
    if (known)
        known->difference = difference_meet(known->difference, fact.difference);
    else
        state->list[state->count++] = fact;
    deduction->remembered = 0;
    deduction->news |= fact.leaves;
    note_fact(deduction, &fact);
}

/* Narrows the sides by a fact about x - y, if they differ from those only by constants. */
static inline void apply_relation(Deduction *deduction, Sides *sides, const Relation *fact,
                                  bool swaps) {
    int32_t to_a, to_b;
    if (!is_step_from(deduction, swaps ? fact->y : fact->x, sides->a, &to_a) ||
        !is_step_from(deduction, swaps ? fact->x : fact->y, sides->b, &to_b))
        return;
    if (fact->is_unequal) {
        sides->are_unequal |= to_a == to_b;
        return;
    }
    Difference d = swaps ? difference_negate(fact->difference) : fact->difference;
    if (to_a)
        d = difference_add(d, difference_negate(difference_of_step(sides->of_a, -(uint32_t)to_a)));
    if (to_b)
        d = difference_add(d, difference_of_step(sides->of_b, -(uint32_t)to_b));
    sides->difference = difference_meet(sides->difference, d);
}

Sides deduce_sides(Deduction *deduction, ValueId a, ValueId b, unsigned depth) {
    Sides sides = {a, b, deduce_numbers(deduction, a, depth), deduce_numbers(deduction, b, depth),
                   .are_unequal = false};
    sides.difference = difference_between(sides.of_a, sides.of_b);
    int32_t step;
    if (is_step_from(deduction, b, a, &step))
        sides.difference = difference_meet(sides.difference, difference_of_step(sides.of_b, step));
    const Relations *state = deduction->state;
    const Variable *variables = deduction->domain->variables;
    uint32_t leaves = variables[a].leaves | variables[b].leaves;
    uint32_t count =
        may_be_related(deduction, a) && may_be_related(deduction, b) ? state->count : 0;
    for (const Relation *fact = state->list; fact < state->list + count; fact++)
        if (fact->leaves == leaves && (fact->y || fact->is_unequal)) {
            apply_relation(deduction, &sides, fact, false);
            apply_relation(deduction, &sides, fact, true);
        }
    sides.difference = difference_tighten(sides.difference);
    deduction->is_impossible |= difference_is_empty(sides.difference);
    sides.are_unequal |= !difference_may_be_zero(sides.difference) ||
                         !ranges_meet(sides.of_a.range, sides.of_b.range);
    return sides;
}

/* A value that lies a little way past an aligned one shares its higher bits, as a count that is
 * rounded up does with the index that ended its loop. */
static void borrow_bits(Deduction *deduction, ValueId id, Numbers *numbers) {
    const Relations *state = deduction->state;
    uint32_t leaves = deduction->domain->variables[id].leaves;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        for (unsigned swaps = 0;
             swaps < 2 && !(leaves & ~fact->leaves) && fact->y && !fact->is_unequal; swaps++) {
            int32_t step;
            if (!is_step_from(deduction, swaps ? fact->y : fact->x, id, &step))
                continue;
            Difference d = swaps ? difference_negate(fact->difference) : fact->difference;
            unsigned sign = d.high[AS_SIGNED] - d.low[AS_SIGNED] < d.high[0] - d.low[0];
            Range other = deduce_numbers(deduction, swaps ? fact->x : fact->y, 1).range;
            Range sum = range_add(range_add(other, range_exactly(d.low[sign] + step)),
                                  range_between(0, MIN(d.high[sign] - d.low[sign], UINT32_MAX)));
            deduction->is_impossible |= !numbers_narrow(numbers, difference_of(numbers_of(sum)));
        }
}

static Numbers compute(Deduction *deduction, const SsaValue *node, unsigned depth) {
    const ValueId *inputs = node->inputs;
    if (node->operation >= SSA_EQUAL) {
        Sides sides = deduce_sides(deduction, inputs[0], inputs[1], depth);
        unsigned sign = node->operation == SSA_LESS_SIGNED;
        int64_t low = sides.difference.low[sign], high = sides.difference.high[sign];
        return numbers_of(
            node->operation == SSA_EQUAL
                ? range_between(!low && !high && !sides.are_unequal, !sides.are_unequal)
                : range_between(high < 0 && low < 0, low < 0));
    }
    Numbers first = deduce_numbers(deduction, inputs[0], depth);
    if (depth > 1 && node->operation >= SSA_SHIFT_RIGHT && node->operation <= SSA_AND &&
        may_be_related(deduction, inputs[0]))
        borrow_bits(deduction, inputs[0], &first);
    if (node->operation != SSA_SELECT)
        return operator_apply(node->operation, first, deduce_numbers(deduction, inputs[1], depth));
    if (first.range.low || !first.range.high)
        return deduce_numbers(deduction, inputs[first.range.low ? 1 : 2], depth);
    return numbers_join(deduce_numbers(deduction, inputs[1], depth),
                        deduce_numbers(deduction, inputs[2], depth));
}

Numbers deduce_numbers(Deduction *deduction, ValueId id, unsigned depth) {
    const SsaValue *node = node_of(deduction, id);
    const Variable *variable = &deduction->domain->variables[id];
    Numbers numbers = variable->overall;
    if (!(variable->leaves & deduction->known) || range_is_exact(numbers.range) ||
        !budget_spend(deduction->domain->budget, STEP_COST))
        return numbers;
    unsigned slot = (id + 5 * depth) % G_N_ELEMENTS(deduction->deduced);
    Deduced *known = &deduction->deduced[slot];
    if (deduction->remembered >> slot & 1 && known->id == id && known->depth == depth)
        return known->numbers;
    const Relation *fact = deduction->bounded & bit_for(id)
                               ? find_relation(deduction->state, id, ZERO_VALUE, false)
                               : NULL;
    if (fact)
        deduction->is_impossible |= !numbers_narrow(&numbers, fact->difference);
    if (depth && is_computed(node))
        deduction->is_impossible |=
            !numbers_narrow(&numbers, difference_of(compute(deduction, node, depth - 1)));
    deduction->remembered |= 1U << slot;
    *known = (Deduced){id, depth, numbers};
    return numbers;
}

Numbers relations_evaluate(const Domain *domain, const Relations *state, ValueId id) {
    Deduction deduction;
    deduction_begin(&deduction, domain, state);
    return deduce_numbers(&deduction, id, MOST_DEPTH);
}

void domain_describe(const Domain *domain, ValueId id) {
    static const Relations nothing;
    Deduction deduction;
    deduction_begin(&deduction, domain, &nothing);
    const SsaValue *node = ssa_at(domain->ssa, id);
    Variable *own = &domain->variables[id];
    if (node->operation == SSA_CONSTANT) {
        *own = (Variable){numbers_of(range_exactly(node->number)), .offset = node->number};
        return;
    }
    own->base = ssa_base(domain->ssa, id, &own->offset);
    own->leaves = is_computed(node) ? 0 : 1U << (id * 0x9e3779b9U >> 27);
    for (unsigned i = 0; is_computed(node) && i < SSA_INPUTS; i++)
        own->leaves |= domain->variables[node->inputs[i]].leaves;
    if (is_computed(node))
        own->overall = compute(&deduction, node, 0);
}
