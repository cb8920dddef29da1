/* What becomes of a state where paths meet: the copies into phis, the join and the widening. */
#include "value/deduction.h"

enum { ROOM = 8 }; /* left for the facts of the next branches, which matter more than old copies */
enum { MOST_THRESHOLDS = 8 };

/* What a fact about a copy's value, or about that plus a constant, says of its phi. */
static void carry_relation(Deduction *before, Deduction *after, PhiCopy copy, const Relation *fact,
                           PhiCopy other) {
    Sides sides = deduce_sides(before, copy.value, other.value, MOST_DEPTH);
    if (!fact->is_unequal)
        deduce_fact(after, (Relation){copy.phi, other.phi, false, .difference = sides.difference});
    else if (sides.are_unequal)
        deduce_fact(after, (Relation){copy.phi, other.phi, .is_unequal = true});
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
    Deduction before, after;
    deduction_begin(&before, domain, state);
    deduction_begin(&after, domain, &next);
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++)
        if (outlives(domain, fact->x, reborn) && outlives(domain, fact->y, reborn))
            next.list[next.count++] = *fact;
    for (const PhiCopy *copy = copies; copy < copies + count; copy++) {
        Difference own = difference_of(deduce_numbers(&before, copy->value, MOST_DEPTH));
        if (!difference_is_within(difference_of(domain->variables[copy->phi].overall), own))
            deduce_fact(&after, (Relation){copy->phi, ZERO_VALUE, false, .difference = own});
    }
    for (const PhiCopy *copy = copies; copy < copies + count && next.count < MOST_RELATIONS - ROOM;
         copy++) {
        if (is_constant(&before, copy->value))
            continue;
        if (outlives(domain, copy->value, reborn))
            deduce_fact(&after, (Relation){copy->phi, copy->value, false,
                                           .difference = {.zeros = UINT32_MAX}});
        carry_relations(&before, &after, *copy, copies, count, reborn);
    }
    memcpy(state, &next, relations_size(&next));
}

/* The same fact, as far as it holds in another state. */
static Relation restate(Deduction *deduction, Relation fact) {
    if (!fact.y && !fact.is_unequal) {
        fact.difference = difference_of(deduce_numbers(deduction, fact.x, MOST_DEPTH));
        return fact;
    }
    Sides sides = deduce_sides(deduction, fact.x, fact.y, MOST_DEPTH);
    fact.difference = fact.is_unequal ? difference_any() : sides.difference;
    fact.is_unequal &= sides.are_unequal;
    return fact;
}

static bool is_as_strong(const Relation *restated, const Relation *fact) {
    return fact->is_unequal ? restated->is_unequal
                            : difference_is_within(restated->difference, fact->difference);
}

bool relations_imply(const Domain *domain, const Relations *state, const Relation *fact) {
    Deduction deduction;
    deduction_begin(&deduction, domain, state);
    Relation restated = restate(&deduction, *fact);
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

/* Two states mostly have their facts in one order, so it looks first at `*place`, and moves that
 * on. */
static const Relation *find_twin(const Relations *state, const Relation *fact, uint32_t *place) {
    const Relation *twin = &state->list[*place];
    if (*place == state->count || twin->x != fact->x || twin->y != fact->y ||
        twin->is_unequal != fact->is_unequal)
        twin = find_relation((Relations *)state, fact->x, fact->y, fact->is_unequal);
    *place = twin ? twin + 1 - state->list : *place;
    return twin;
}

bool relations_join(const Domain *domain, Relations *state, const Relations *other, bool widens) {
    Relations both;
    bool has_changed = false;
    both.count = 0;
    Deduction deduction;
    deduction_begin(&deduction, domain, other);
    uint64_t has_twin = 0; /* a bit for each fact of the other */
    uint32_t place = 0;
    for (const Relation *fact = state->list; fact < state->list + state->count; fact++) {
        const Relation *twin = find_twin(other, fact, &place);
        has_twin |= twin ? (uint64_t)1 << (twin - other->list) : 0;
        if (twin && is_as_strong(twin, fact)) {
            both.list[both.count++] = *fact;
            continue;
        }
        Relation joint = restate(&deduction, *fact);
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
    deduction_begin(&deduction, domain, state);
    for (const Relation *fact = other->list; !widens && fact < other->list + other->count; fact++) {
        if (has_twin >> (fact - other->list) & 1)
            continue;
        Relation joint = restate(&deduction, *fact);
        joint.difference = difference_join(joint.difference, fact->difference);
        if (joint.is_unequal == fact->is_unequal)
            keep_if_telling(domain, &both, &joint);
    }
    memcpy(state, &both, relations_size(&both));
    return true;
}
