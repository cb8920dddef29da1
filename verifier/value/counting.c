#include "value/counting.h"

enum { MOST_TRIPS = 1024, MOST_DEPTH = 5 };

typedef struct Loop {
    const Terms *terms;
    TermId first, last; /* its loop terms are made one after another */
} Loop;

static bool is_own(const Loop *loop, TermId id) {
    return id >= loop->first && id <= loop->last && loop->terms->list[id].operation == TERM_LOOP;
}

/* Whether a loop term comes round with a constant added. */
static bool has_step(const Terms *terms, TermId id, uint32_t *step) {
    *step = 0;
    for (TermId at = terms->list[id].inputs[1]; at != id;) {
        const Term *term = &terms->list[at];
        bool adds = term->operation == TERM_ADD;
        const Term *constant = &terms->list[term->inputs[1]];
        if ((!adds && term->operation != TERM_SUBTRACT) || constant->operation != TERM_CONSTANT)
            return false;
        *step += adds ? constant->number : -constant->number;
        at = term->inputs[0];
    }
    return true;
}

static Range value_in_trip(const Loop *loop, TermId id, uint32_t trip, unsigned depth) {
    const Term *term = &loop->terms->list[id];
    uint32_t step;
    if (term->operation == TERM_CONSTANT)
        return range_exactly(term->number);
    if (!depth)
        return RANGE_ANY;
    Range a = value_in_trip(loop, term->inputs[0], trip, depth - 1);
    if (!range_is_exact(a))
        return RANGE_ANY;
    if (is_own(loop, id) && has_step(loop->terms, id, &step))
        return range_exactly(a.low + trip * step);
    if (term->operation == TERM_SELECT)
        return value_in_trip(loop, term->inputs[a.low ? 1 : 2], trip, depth - 1);
    if (term->operation < TERM_ADD)
        return RANGE_ANY;
    return operator_apply(term->operation, a,
                          value_in_trip(loop, term->inputs[1], trip, depth - 1));
}

/* Whichever way the branch reads its condition, the loop has ended once that has changed. Gives 0
 * where it is not seen to. */
static uint32_t most_trips(const Loop *loop, TermId condition) {
    Range first = value_in_trip(loop, condition, 0, MOST_DEPTH);
    for (uint32_t trip = 1; range_is_exact(first) && trip < MOST_TRIPS; trip++) {
        Range next = value_in_trip(loop, condition, trip, MOST_DEPTH);
        if (!range_is_exact(next))
            break;
        if (!next.low != !first.low)
            return trip + 1;
    }
    return 0;
}

void bound_counters(Terms *terms, TermId condition, const TermId *registers, const bool *changes,
                    uint32_t register_count) {
    Loop loop = {terms, UINT32_MAX, 0};
    for (uint32_t i = 0; i < register_count; i++)
        if (changes[i] && registers[i] != UNKNOWN_TERM) {
            loop.first = MIN(loop.first, registers[i]);
            loop.last = MAX(loop.last, registers[i]);
        }
    uint32_t trips = condition > UNKNOWN_TERM ? most_trips(&loop, condition) : 0, step;
    for (TermId id = loop.first; trips && id <= loop.last; id++)
        if (is_own(&loop, id) && has_step(terms, id, &step)) {
            TermId constant = term_constant(terms, step);
            terms->list[id] = (Term){TERM_COUNTED, trips, {terms->list[id].inputs[0], constant}};
        }
}
