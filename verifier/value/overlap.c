#include "value/overlap.h"

#include "base/bits.h"
#include "value/footprint.h"

/* One offset of each of two accesses. */
typedef struct Comparison {
    const Footprint *footprints[2];
    uint32_t offsets[2], bytes[2];
    Waves waves;
    bool can_prove;
} Comparison;

static inline Range bytes_from(Range start, uint32_t offset, uint32_t bytes) {
    uint32_t first = start.low + offset;
    if (range_is_exact(start) && first <= UINT32_MAX - bytes)
        return range_between(first, first + bytes - 1);
    return range_add(range_add(start, range_exactly(offset)), range_between(0, bytes - 1));
}

/* For each wave of the first access, a bit for those of the second that it may meet. Most often
 * there is none, and then no piece needs a look. */
static void match_waves(const Comparison *comparison, uint32_t partners[MOST_WAVES]) {
    const Footprint *first = comparison->footprints[0], *second = comparison->footprints[1];
    bool are_waves_known = !first->depends_on_shape && !second->depends_on_shape;
    Range others[MOST_WAVES];
    FOR_EACH_BIT(other, second->waves) {
        others[other] =
            bytes_from(second->hulls[other], comparison->offsets[1], comparison->bytes[1]);
    }
    FOR_EACH_BIT(wave, first->waves) {
        Range bytes = bytes_from(first->hulls[wave], comparison->offsets[0], comparison->bytes[0]);
        uint32_t wanted = !are_waves_known                 ? UINT32_MAX
                          : comparison->waves == SAME_WAVE ? 1U << wave
                                                           : ~(1U << wave);
        partners[wave] = 0;
        FOR_EACH_BIT(other, second->waves & wanted) {
            partners[wave] |= (uint32_t)ranges_meet(bytes, others[other]) << other;
        }
    }
}

/* The first piece that can start at `low` or above. */
static const Piece *first_reaching(const Footprint *footprint, uint32_t low) {
    uint32_t begin = 0, end = footprint->count;
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        if (footprint->pieces[middle].reach < low)
            begin = middle + 1;
        else
            end = middle;
    }
    return &footprint->pieces[begin];
}

/* Raises `overlap` by what one piece of the first access shares with the second. */
static void compare_piece(Addresses *addresses, const Comparison *comparison, const Piece *piece,
                          uint32_t partners, Overlap *overlap) {
    const Footprint *other = comparison->footprints[1];
    Range bytes = bytes_from(piece->start, comparison->offsets[0], comparison->bytes[0]);
    Range starts = range_subtract(
        bytes, bytes_from(range_exactly(0), comparison->offsets[1], comparison->bytes[1]));
    bool can_prove = comparison->can_prove && piece->is_sure;
    /* An interval that wraps round below zero has lost its bounds, but a sure piece has them. */
    if (piece->is_sure && starts.high - starts.low > INT32_MAX &&
        other->pieces[other->count - 1].reach <= INT32_MAX)
        starts = range_between(0, bytes.high - comparison->offsets[1]);
    for (const Piece *next = first_reaching(other, starts.low);
         next < other->pieces + other->count && next->start.low <= starts.high; next++) {
        budget_spend(addresses->budget, 1);
        if (!(partners >> next->wave & 1))
            continue;
        Range others = bytes_from(next->start, comparison->offsets[1], comparison->bytes[1]);
        if (!ranges_meet(bytes, others))
            continue;
        *overlap = (Overlap){can_prove && next->is_sure ? OVERLAP_PROVED : OVERLAP_POSSIBLE,
                             MAX(bytes.low, others.low),
                             {piece->thread, next->thread},
                             range_is_exact(piece->start) && range_is_exact(next->start)};
        if (!can_prove || next->is_sure)
            return;
    }
}

static Overlap compare(Addresses *addresses, const Comparison *comparison, Overlap overlap) {
    const Footprint *first = comparison->footprints[0];
    uint32_t partners[MOST_WAVES], any = 0;
    match_waves(comparison, partners);
    FOR_EACH_BIT(wave, first->waves) {
        any |= partners[wave];
        budget_spend(addresses->budget, 1);
    }
    Certainty most = comparison->can_prove ? OVERLAP_PROVED : OVERLAP_POSSIBLE;
    for (const Piece *piece = first->pieces;
         any && piece < first->pieces + first->count && overlap.certainty < most; piece++) {
        bool is_worth_a_look = partners[piece->wave] && (!overlap.certainty || piece->is_sure);
        if (is_worth_a_look)
            compare_piece(addresses, comparison, piece, partners[piece->wave], &overlap);
        budget_spend(addresses->budget, 1);
    }
    return overlap;
}

static bool meet_overall(const Addresses *addresses, const LdsAccess *a, unsigned i,
                         const LdsAccess *b, unsigned k) {
    const Estimate *first = &addresses->evaluator.overall[a->address];
    const Estimate *second = &addresses->evaluator.overall[b->address];
    return first->base != second->base ||
           ranges_meet(bytes_from(first->numbers.range, a->offsets[i], a->bytes),
                       bytes_from(second->numbers.range, b->offsets[k], b->bytes));
}

static bool may_be_exact(const Addresses *addresses, Site site) {
    const Evaluator *evaluator = &addresses->evaluator;
    ValueId address = access_at(addresses, site)->address;
    return !evaluator->overall[address].base &&
           (evaluator->is_per_thread[address] ||
            range_is_exact(evaluator->overall[address].numbers.range));
}

static bool may_be_sure(const Addresses *addresses, Site site) {
    return site.block < addresses->first_divergent_block && may_be_exact(addresses, site);
}

static unsigned dependence_of(const Addresses *addresses, Site site) {
    return addresses->evaluator.overall[access_at(addresses, site)->address].depends;
}

Doubt addresses_doubt(const Addresses *addresses, Site first, Site second, Waves waves) {
    if (!may_be_exact(addresses, first) || !may_be_exact(addresses, second))
        return DOUBT_ADDRESS;
    if (!addresses->graph->code->is_kernel)
        return DOUBT_CALLER;
    if (!addresses->is_size_stated && waves == OTHER_WAVES)
        return DOUBT_GROUP_SIZE;
    if ((dependence_of(addresses, first) | dependence_of(addresses, second)) & SHAPE_DEPENDENT)
        return DOUBT_SHAPE;
    return MAX(first.block, second.block) < addresses->first_divergent_block ? DOUBT_THREADS
                                                                             : DOUBT_BRANCH;
}

bool addresses_may_prove(const Addresses *addresses, Site first, Site second, Waves waves) {
    return addresses->graph->code->is_kernel && (addresses->is_size_stated || waves == SAME_WAVE) &&
           may_be_sure(addresses, first) && may_be_sure(addresses, second);
}

static bool can_prove(const Footprint *a, const Footprint *b) {
    return a->has_sure && b->has_sure && !a->depends_on_shape && !b->depends_on_shape;
}

Overlap addresses_overlap(Addresses *addresses, Site first, Site second, Waves waves) {
    const LdsAccess *a = access_at(addresses, first);
    const LdsAccess *b = access_at(addresses, second);
    const WorkGroup *group = &addresses->evaluator.group;
    Overlap overlap = {.certainty = OVERLAP_NONE};
    for (unsigned pair = 0; pair < a->offset_count * b->offset_count; pair++) {
        unsigned i = pair % a->offset_count, k = pair / a->offset_count;
        if (!meet_overall(addresses, a, i, b, k))
            continue;
        if (!addresses->is_size_checked)
            footprints_check_group_size(addresses);
        if (waves == OTHER_WAVES && group->threads <= group->wave)
            break;
        if (evaluator_is_top(&addresses->evaluator, a->address) ||
            evaluator_is_top(&addresses->evaluator, b->address))
            return (Overlap){.certainty = OVERLAP_POSSIBLE};
        footprints_limit_memory(addresses);
        Comparison comparison = {{footprint_of(addresses, a), footprint_of(addresses, b)},
                                 {a->offsets[i], b->offsets[k]},
                                 {a->bytes, b->bytes},
                                 waves,
                                 false};
        if (!comparison.footprints[0]->count || !comparison.footprints[1]->count)
            break;
        if (comparison.footprints[0]->base != comparison.footprints[1]->base)
            return (Overlap){.certainty = OVERLAP_POSSIBLE};
        comparison.can_prove = addresses_may_prove(addresses, first, second, waves) &&
                               can_prove(comparison.footprints[0], comparison.footprints[1]);
        overlap = compare(addresses, &comparison, overlap);
    }
    return overlap;
}

Range addresses_extent(const Addresses *addresses, Site site) {
    const LdsAccess *access = access_at(addresses, site);
    const Estimate *start = &addresses->evaluator.overall[access->address];
    return start->base
               ? RANGE_ANY
               : range_join(bytes_from(start->numbers.range, access->offsets[0], access->bytes),
                            bytes_from(start->numbers.range,
                                       access->offsets[access->offset_count - 1], access->bytes));
}
