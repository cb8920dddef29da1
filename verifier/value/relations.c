#include "value/difference.h"

/* How far an expression is looked into, and how often the facts are tried again. */
enum { ROOM = 8 }; /* left for the facts of the next branches, which matter more than old copies */
enum { MOST_DEPTH = 8, MOST_ROUNDS = 3, MOST_THRESHOLDS = 8, STEP_COST = 4 };

typedef struct Deduction {
    const Domain *domain;
    Relations *state;
    bool is_impossible;
    uint32_t known, news; /* the leaves of all the facts, and of those just learnt */
} Deduction;

static uint32_t leaves_of(const Domain *domain, const Relation *fact) {
    return domain->variables[fact->x].leaves | domain->variables[fact->y].leaves;
}

static Deduction reading(const Domain *domain, const Relations *state) {
    Deduction deduction = {domain, (Relations *)state, .known = 0};
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        deduction.known |= leaves_of(domain, fact);
    return deduction;
}

static const SsaValue *node_of(const Deduction *deduction, ValueId id) {
    return ssa_at(deduction->domain->ssa, id);
}

static bool is_constant(const Deduction *deduction, ValueId id) {
    return node_of(deduction, id)->operation == SSA_CONSTANT;
}

static Relation *find(Relations *state, ValueId x, ValueId y, bool is_unequal) {
    for (Relation *known = state->list; known < state->list + state->count; known++)
        if (known->x == x && known->y == y && known->is_unequal == is_unequal)
            return known;
    return NULL;
}

static void learn(Deduction *deduction, Relation fact) {
    const Variable *variables = deduction->domain->variables;
    Relations *state = deduction->state;
    Relation *known = find(state, fact.x, fact.y, fact.is_unequal);
    if (known ? fact.is_unequal || difference_is_within(known->difference, fact.difference)
              : variables[fact.x].is_vague || variables[fact.y].is_vague)
        return;
    if (!known && state->count == MOST_RELATIONS)
        memmove(state->list, state->list + 1, --state->count * sizeof fact);
    if (known)
        known->difference = difference_meet(known->difference, fact.difference);
    else
        state->list[state->count++] = fact;
    deduction->news |= leaves_of(deduction->domain, &fact);
    deduction->known |= deduction->news;
}

/* Says whether two values are the same but for a constant, and gives what `to` has more. */
static inline bool is_step_from(const Deduction *deduction, ValueId from, ValueId to,
                                int32_t *step) {
    const Variable *a = &deduction->domain->variables[from], *b = &deduction->domain->variables[to];
    *step = (int32_t)(b->offset - a->offset);
    return a->base == b->base && !a->is_vague;
}

static Numbers evaluate(Deduction *deduction, ValueId id, unsigned depth);

/* Two values, as they are now known. */
typedef struct Sides {
    ValueId a, b;
    Numbers of_a, of_b;
    Difference difference;
    bool are_unequal;
} Sides;

/* Narrows the sides by a fact about x - y, if they differ from those only by constants. */
static void apply_relation(Deduction *deduction, Sides *sides, const Relation *fact, bool swaps) {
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

static Sides compare(Deduction *deduction, ValueId a, ValueId b, unsigned depth) {
    Sides sides = {a, b, evaluate(deduction, a, depth), evaluate(deduction, b, depth),
                   .are_unequal = false};
    sides.difference = difference_between(sides.of_a, sides.of_b);
    int32_t step;
    if (is_step_from(deduction, b, a, &step))
        sides.difference = difference_meet(sides.difference, difference_of_step(sides.of_b, step));
    const Relations *state = deduction->state;
    const Variable *variables = deduction->domain->variables;
    uint32_t leaves = variables[a].leaves | variables[b].leaves;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        if ((fact->y || fact->is_unequal) && leaves_of(deduction->domain, fact) == leaves) {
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
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        for (unsigned swaps = 0; swaps < 2 && fact->y && !fact->is_unequal; swaps++) {
            int32_t step;
            if (!is_step_from(deduction, swaps ? fact->y : fact->x, id, &step))
                continue;
            Difference d = swaps ? difference_negate(fact->difference) : fact->difference;
            unsigned sign = d.high[AS_SIGNED] - d.low[AS_SIGNED] < d.high[0] - d.low[0];
            Range other = evaluate(deduction, swaps ? fact->x : fact->y, 1).range;
            Range sum = range_add(range_add(other, range_exactly(d.low[sign] + step)),
                                  range_between(0, MIN(d.high[sign] - d.low[sign], UINT32_MAX)));
            deduction->is_impossible |= !numbers_narrow(numbers, difference_of(numbers_of(sum)));
        }
}

static Numbers compute(Deduction *deduction, const SsaValue *node, unsigned depth) {
    const ValueId *inputs = node->inputs;
    if (node->operation >= SSA_EQUAL) {
        Sides sides = compare(deduction, inputs[0], inputs[1], depth);
        unsigned sign = node->operation == SSA_LESS_SIGNED;
        int64_t low = sides.difference.low[sign], high = sides.difference.high[sign];
        return numbers_of(
            node->operation == SSA_EQUAL
                ? range_between(!low && !high && !sides.are_unequal, !sides.are_unequal)
                : range_between(high < 0 && low < 0, low < 0));
    }
    Numbers first = evaluate(deduction, inputs[0], depth);
    if (depth > 1 && node->operation >= SSA_SHIFT_RIGHT && node->operation <= SSA_AND)
        borrow_bits(deduction, inputs[0], &first);
    if (node->operation != SSA_SELECT)
        return operator_apply(node->operation, first, evaluate(deduction, inputs[1], depth));
    if (first.range.low || !first.range.high)
        return evaluate(deduction, inputs[first.range.low ? 1 : 2], depth);
    return numbers_join(evaluate(deduction, inputs[1], depth),
                        evaluate(deduction, inputs[2], depth));
}

static Numbers evaluate(Deduction *deduction, ValueId id, unsigned depth) {
    const SsaValue *node = node_of(deduction, id);
    const Variable *variable = &deduction->domain->variables[id];
    Numbers numbers = variable->overall;
    if (!(variable->leaves & deduction->known) || range_is_exact(numbers.range) ||
        !budget_spend(deduction->domain->budget, STEP_COST))
        return numbers;
    const Relation *fact = find(deduction->state, id, ZERO_VALUE, false);
    if (fact)
        deduction->is_impossible |= !numbers_narrow(&numbers, fact->difference);
    if (depth && is_computed(node))
        deduction->is_impossible |=
            !numbers_narrow(&numbers, difference_of(compute(deduction, node, depth - 1)));
    return numbers;
}

Numbers relations_evaluate(const Domain *domain, const Relations *state, ValueId id) {
    Deduction deduction = reading(domain, state);
    return evaluate(&deduction, id, MOST_DEPTH);
}

void domain_describe(const Domain *domain, ValueId id) {
    static const Relations nothing;
    Deduction deduction = reading(domain, &nothing);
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

static void narrow(Deduction *deduction, ValueId id, Difference wanted, unsigned depth);

static void narrow_to(Deduction *deduction, ValueId id, Range range, unsigned depth) {
    Difference wanted = difference_any();
    wanted.low[AS_UNSIGNED] = range.low;
    wanted.high[AS_UNSIGNED] = range.high;
    wanted.zeros = range.zeros;
    wanted.ones = range.ones;
    narrow(deduction, id, wanted, depth);
}

static void relate(Deduction *deduction, const Sides *sides, Difference wanted, unsigned depth) {
    Difference d = difference_tighten(difference_meet(sides->difference, wanted));
    deduction->is_impossible |= difference_is_empty(d);
    if (deduction->is_impossible)
        return;
    bool is_a_fixed = is_constant(deduction, sides->a),
         is_b_fixed = is_constant(deduction, sides->b);
    if (!is_a_fixed)
        narrow(deduction, sides->a, difference_add(difference_of(sides->of_b), d), depth);
    if (!is_b_fixed)
        narrow(deduction, sides->b,
               difference_add(difference_of(sides->of_a), difference_negate(d)), depth);
    if (!is_a_fixed && !is_b_fixed)
        learn(deduction, (Relation){sides->a, sides->b, false, d});
}

/* Bounds can say that two values differ only where 0 is at one end of their difference. */
static void separate(Deduction *deduction, const Sides *sides, unsigned depth) {
    Difference d = sides->difference;
    for (unsigned sign = 0; sign < SIGNEDNESS_COUNT; sign++) {
        d.low[sign] += !d.low[sign];
        d.high[sign] -= !d.high[sign];
    }
    if (!difference_is_within(sides->difference, d))
        relate(deduction, sides, d, depth);
    else if (!sides->are_unequal)
        learn(deduction, (Relation){sides->a, sides->b, .is_unequal = true});
}

static void assume_comparison(Deduction *deduction, const SsaValue *node, bool holds,
                              unsigned depth) {
    Sides sides = compare(deduction, node->inputs[0], node->inputs[1], depth);
    Difference wanted = difference_any();
    unsigned sign = node->operation == SSA_LESS_SIGNED;
    if (node->operation == SSA_EQUAL && !holds) {
        separate(deduction, &sides, depth);
        return;
    }
    if (node->operation == SSA_EQUAL)
        wanted = (Difference){.zeros = UINT32_MAX};
    else if (holds)
        wanted.high[sign] = -1;
    else
        wanted.low[sign] = 0;
    relate(deduction, &sides, wanted, depth);
}

static void assume_selection(Deduction *deduction, const SsaValue *node, Numbers result,
                             unsigned depth) {
    Range condition = evaluate(deduction, node->inputs[0], depth).range;
    bool is_open[2];
    for (unsigned arm = 0; arm < 2; arm++) {
        Numbers numbers = evaluate(deduction, node->inputs[1 + arm], depth);
        is_open[arm] = (arm ? !condition.low : condition.high) &&
                       numbers_narrow(&numbers, difference_of(result));
    }
    deduction->is_impossible |= !is_open[0] && !is_open[1];
    if (is_open[0] == is_open[1])
        return;
    narrow_to(deduction, node->inputs[0],
              is_open[0] ? range_between(1, UINT32_MAX) : range_exactly(0), depth);
    narrow(deduction, node->inputs[is_open[0] ? 1 : 2], difference_of(result), depth);
}

/* What one input must be, given the result and the other input. */
static Numbers invert(Operator operation, bool is_first, Numbers result, Numbers other) {
    Range n = result.range, o = other.range;
    unsigned by = o.low & SHIFT_COUNT_MASK;
    bool is_shifted = is_first && range_is_exact(o);
    switch (operation) {
    case SSA_ADD:
        return operator_apply(SSA_SUBTRACT, result, other);
    case SSA_SUBTRACT:
        return is_first ? operator_apply(SSA_ADD, result, other)
                        : operator_apply(SSA_SUBTRACT, other, result);
    case SSA_XOR:
        return operator_apply(SSA_XOR, result, other);
    case SSA_AND:
        return numbers_of((Range){n.low, UINT32_MAX, n.zeros & o.ones, n.ones});
    case SSA_OR:
        return o.high ? numbers_of((Range){0, n.high, n.zeros, n.ones & o.zeros}) : result;
    case SSA_MINIMUM:
        return o.low > n.high ? result : numbers_of(range_between(n.low, UINT32_MAX));
    case SSA_SHIFT_LEFT:
        return numbers_of(is_shifted ? range_with_bits(n.zeros >> by, n.ones >> by) : RANGE_ANY);
    case SSA_SHIFT_RIGHT:
        return numbers_of(is_shifted && n.high <= UINT32_MAX >> by
                              ? (Range){n.low << by, n.high << by | range_low_mask(by),
                                        n.zeros << by, n.ones << by}
                              : RANGE_ANY);
    default:
        return numbers_of(RANGE_ANY);
    }
}

static void push_back(Deduction *deduction, ValueId id, Numbers result, unsigned depth) {
    const SsaValue *node = node_of(deduction, id);
    if (!depth-- || !is_computed(node))
        return;
    if (node->operation == SSA_SELECT)
        assume_selection(deduction, node, result, depth);
    else if (node->operation >= SSA_EQUAL && range_is_exact(result.range))
        assume_comparison(deduction, node, result.range.low, depth);
    for (unsigned i = 0; i < 2 && node->operation >= SSA_ADD && node->operation < SSA_EQUAL; i++)
        if (!is_constant(deduction, node->inputs[i])) {
            Numbers other = evaluate(deduction, node->inputs[1 - i], depth);
            narrow(deduction, node->inputs[i],
                   difference_of(invert(node->operation, !i, result, other)), depth);
        }
}

/* A fact is kept only where those about the inputs do not imply it. */
static void narrow(Deduction *deduction, ValueId id, Difference wanted, unsigned depth) {
    Numbers numbers = evaluate(deduction, id, depth);
    if (difference_is_within(difference_of(numbers), wanted))
        return;
    deduction->is_impossible |= !numbers_narrow(&numbers, wanted);
    if (deduction->is_impossible)
        return;
    push_back(deduction, id, numbers, depth);
    if (!is_computed(node_of(deduction, id)) ||
        !difference_is_within(difference_of(evaluate(deduction, id, depth)),
                              difference_of(numbers)))
        learn(deduction, (Relation){id, ZERO_VALUE, false, difference_of(numbers)});
}

static void try_again(Deduction *deduction, Relation fact) {
    if (fact.y || fact.is_unequal) {
        Sides sides = compare(deduction, fact.x, fact.y, MOST_DEPTH);
        if (fact.is_unequal)
            separate(deduction, &sides, MOST_DEPTH);
        else
            relate(deduction, &sides, fact.difference, MOST_DEPTH);
    } else if (is_computed(node_of(deduction, fact.x))) {
        push_back(deduction, fact.x, evaluate(deduction, fact.x, MOST_DEPTH), MOST_DEPTH);
    }
}

bool relations_assume(const Domain *domain, Relations *state, ValueId id, bool is_set) {
    Deduction deduction = reading(domain, state);
    uint32_t count = state->count;
    narrow_to(&deduction, id, is_set ? range_between(1, UINT32_MAX) : range_exactly(0), MOST_DEPTH);
    for (unsigned round = 0; round < MOST_ROUNDS && deduction.news; round++) {
        uint32_t news = deduction.news;
        deduction.news = 0;
        for (const Relation *fact = state->list;
             fact < state->list + count && !deduction.is_impossible; fact++)
            if (leaves_of(domain, fact) & news)
                try_again(&deduction, *fact);
        count = state->count;
    }
    return !deduction.is_impossible;
}

/* What a fact about a copy's value, or about that plus a constant, says of its phi. */
static void carry_relation(Deduction *before, Deduction *after, PhiCopy copy, const Relation *fact,
                           PhiCopy other) {
    Sides sides = compare(before, copy.value, other.value, MOST_DEPTH);
    if (!fact->is_unequal)
        learn(after, (Relation){copy.phi, other.phi, false, sides.difference});
    else if (sides.are_unequal)
        learn(after, (Relation){copy.phi, other.phi, .is_unequal = true});
}

static bool outlives(const Domain *domain, ValueId id, uint32_t reborn) {
    return domain->variables[id].birth < reborn;
}

static void carry_relations(Deduction *before, Deduction *after, PhiCopy copy,
                            const PhiCopy *copies, unsigned count, uint32_t reborn) {
    const Relations *state = before->state;
    int32_t step;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        for (unsigned swaps = 0; swaps < 2 && (fact->y || fact->is_unequal); swaps++) {
            ValueId other = swaps ? fact->x : fact->y;
            if (!is_step_from(before, swaps ? fact->y : fact->x, copy.value, &step))
                continue;
            if (outlives(before->domain, other, reborn))
                carry_relation(before, after, copy, fact, (PhiCopy){other, other});
            for (unsigned i = 0; i < count && !is_constant(before, other); i++)
                if (copies[i].phi < copy.phi && is_step_from(before, other, copies[i].value, &step))
                    carry_relation(before, after, copy, fact, copies[i]);
        }
}

void relations_copy(const Domain *domain, Relations *state, const PhiCopy *copies, unsigned count,
                    uint32_t reborn) {
    Relations next;
    next.count = 0;
    Deduction before = reading(domain, state), after = reading(domain, &next);
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        if (outlives(domain, fact->x, reborn) && outlives(domain, fact->y, reborn))
            next.list[next.count++] = *fact;
    for (const PhiCopy *copy = copies; copy < copies + count; copy++) {
        Difference own = difference_of(evaluate(&before, copy->value, MOST_DEPTH));
        if (!difference_is_within(difference_of(domain->variables[copy->phi].overall), own))
            learn(&after, (Relation){copy->phi, ZERO_VALUE, false, own});
    }
    for (const PhiCopy *copy = copies; copy < copies + count && next.count < MOST_RELATIONS - ROOM;
         copy++) {
        if (is_constant(&before, copy->value))
            continue;
        if (outlives(domain, copy->value, reborn))
            learn(&after, (Relation){copy->phi, copy->value, false, {.zeros = UINT32_MAX}});
        carry_relations(&before, &after, *copy, copies, count, reborn);
    }
    memcpy(state, &next, relations_size(&next));
}

/* The same fact, as far as it holds in another state. */
static Relation restate(const Domain *domain, const Relations *state, Relation fact) {
    Deduction deduction = reading(domain, state);
    if (!fact.y && !fact.is_unequal) {
        fact.difference = difference_of(evaluate(&deduction, fact.x, MOST_DEPTH));
        return fact;
    }
    Sides sides = compare(&deduction, fact.x, fact.y, MOST_DEPTH);
    fact.difference = fact.is_unequal ? difference_any() : sides.difference;
    fact.is_unequal &= sides.are_unequal;
    return fact;
}

static bool is_as_strong(const Relation *restated, const Relation *fact) {
    return fact->is_unequal ? restated->is_unequal
                            : difference_is_within(restated->difference, fact->difference);
}

bool relations_imply(const Domain *domain, const Relations *state, const Relation *fact) {
    Relation restated = restate(domain, state, *fact);
    return is_as_strong(&restated, fact);
}

static int64_t nearer_stop(int64_t best, int64_t stop, int64_t bound, int way) {
    for (int64_t near = stop - 1; near <= stop + 1; near++)
        best = way * near >= way * bound && way * near < way * best ? near : best;
    return best;
}

/* The nearest of the usual stops at or above a bound; with `way` -1, at or below it. */
static int64_t next_stop(const Domain *domain, const Relation *fact, unsigned sign, int64_t bound,
                         int way) {
    static const int64_t ends[] = {-WIDEST_DIFFERENCE, INT32_MIN, 0, INT32_MAX, UINT32_MAX};
    int64_t best = way * WIDEST_DIFFERENCE;
    for (unsigned i = 0; i < G_N_ELEMENTS(ends); i++)
        best = nearer_stop(best, ends[i], bound, way);
    uint32_t next = fact->y ? 0 : domain->variables[fact->x].threshold;
    for (unsigned i = 0; next && i < MOST_THRESHOLDS; i++) {
        Threshold own = g_array_index(domain->thresholds, Threshold, next - 1);
        best = nearer_stop(best, sign ? (int32_t)own.number : (int64_t)own.number, bound, way);
        next = own.earlier;
    }
    return best;
}

static void widen(const Domain *domain, Relation *fact, const Difference *old) {
    Difference *d = &fact->difference;
    for (unsigned sign = 0; sign < SIGNEDNESS_COUNT; sign++) {
        if (d->low[sign] < old->low[sign])
            d->low[sign] = next_stop(domain, fact, sign, d->low[sign], -1);
        if (d->high[sign] > old->high[sign])
            d->high[sign] = next_stop(domain, fact, sign, d->high[sign], 1);
    }
    uint32_t kept = range_low_mask(range_low_run(d->zeros | d->ones));
    if (d->zeros != old->zeros || d->ones != old->ones) {
        d->zeros &= kept;
        d->ones &= kept;
    }
}

static void keep_if_telling(const Domain *domain, Relations *state, const Relation *fact) {
    Numbers x = domain->variables[fact->x].overall, y = domain->variables[fact->y].overall;
    if (state->count < MOST_RELATIONS &&
        (fact->is_unequal || !difference_is_within(difference_between(x, y), fact->difference)))
        state->list[state->count++] = *fact;
}

bool relations_join(const Domain *domain, Relations *state, const Relations *other, bool widens) {
    Relations both;
    bool has_changed = false;
    both.count = 0;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++) {
        const Relation *twin = find((Relations *)other, fact->x, fact->y, fact->is_unequal);
        Relation joint = twin && is_as_strong(twin, fact) ? *twin : restate(domain, other, *fact);
        if (is_as_strong(&joint, fact)) {
            both.list[both.count++] = *fact;
            continue;
        }
        has_changed = true;
        joint.difference = difference_join(joint.difference, fact->difference);
        if (widens)
            widen(domain, &joint, &fact->difference);
        if (!fact->is_unequal)
            keep_if_telling(domain, &both, &joint);
    }
    if (!has_changed)
        return false;
    for (const Relation *fact = other->list; !widens && fact < other->list + other->count; fact++) {
        if (find(state, fact->x, fact->y, fact->is_unequal))
            continue;
        Relation joint = restate(domain, state, *fact);
        joint.difference = difference_join(joint.difference, fact->difference);
        if (joint.is_unequal == fact->is_unequal)
            keep_if_telling(domain, &both, &joint);
    }
    memcpy(state, &both, relations_size(&both));
    return true;
}
