#include "value/overlap.h"

#include "base/bits.h"
#include "value/concrete.h"

enum { FEWEST_REMEMBERED = 16, MOST_REMEMBERED = 1 << 14, WORK_PER_QUESTION = 4, TWO_WAVES = 3 };

/* Two footprints, of which the first lies `distance` further on. */
typedef struct Question {
    Footprint *footprints[2];
    int32_t distance;
    WavePairs pairs;
} Question;

typedef struct Comparison {
    Question question;
    Overlap overlap; /* its byte is in the second footprint */
} Comparison;

/* The waves that an access shows may exist. Where one leaves the kernel's LDS right at its end, the
 * group may be that large. Where it leaves further on, any size is as likely, from two waves up. */
static uint32_t waves_within(Addresses *addresses, const LdsAccess *access) {
    const Shape *shape = &access->footprint->shape;
    const WorkGroup *group = &addresses->evaluator.group;
    const Part *part = &addresses->partition.parts[access->site.block];
    uint32_t size = addresses->launch.lds_bytes;
    bool is_plain =
        shape->values[SHAPE_ACTIVE] == ONE_VALUE ||
        (access->writes && !is_concrete(&addresses->evaluator, shape->values[SHAPE_ACTIVE]) &&
         group->threads == MOST_GROUP_THREADS);
    const uint32_t *starts =
        is_plain && !part->is_doubtful && access->extent.most >= (int64_t)size
            ? evaluate_concretely(&addresses->evaluator, shape->values[SHAPE_ADDRESS])
            : NULL;
    budget_spend(addresses->budget, starts ? group->threads : 1);
    for (uint32_t thread = 0; starts && thread < group->threads; thread++) {
        uint32_t wave = thread / group->wave, lane = thread % group->wave;
        uint32_t start =
            starts[thread] +
            access->offsets[access->offset_count > 1 && access->offsets[1] > access->offsets[0]] +
            lane * shape->stride;
        /* One that leaves in the middle of a wave is more likely to reach a neighbour's slot,
         * unless it is a write that has run through a smaller array. */
        if (start >= size && part->waves >> wave & 1)
            return !wave || (lane && !access->writes)
                       ? UINT32_MAX
                       : range_low_mask(wave) & (start == size ? UINT32_MAX : TWO_WAVES);
    }
    return UINT32_MAX;
}

/* A kernel written for small groups often states no bound, and so gets the largest. A wave that
 * runs off the end of the fixed LDS exists only if the launch adds more, so it proves nothing.
 * Code that shares out its work by the wave's id is written for one size, which is seldom that. */
static uint32_t find_sure_waves(Addresses *addresses) {
    Evaluator *evaluator = &addresses->evaluator;
    ValueId id = ssa_value(&addresses->values->ssa, SSA_ID, WAVE_DIMENSION, ZERO_VALUE, ZERO_VALUE,
                           ZERO_VALUE);
    if (!evaluator->group.shape[0] && evaluator->group.threads == MOST_GROUP_THREADS &&
        id < evaluator->capacity && evaluator->knowledge[id].is_estimated)
        return TWO_WAVES;
    uint32_t waves = UINT32_MAX, count = addresses->first_access[addresses->graph->block_count];
    for (uint32_t i = 0;
         !addresses->evaluator.group.shape[0] && addresses->launch.lds_bytes && i < count; i++)
        waves &= waves_within(addresses, &addresses->accesses[i]);
    return waves;
}

/* For each wave of the first footprint, those of the second that it may meet. Says whether there
 * are any. Most often there is none, and then no piece needs a look. */
static bool match_waves(const Question *question, bool are_waves_known, uint32_t *partners) {
    const Footprint *first = question->footprints[0], *second = question->footprints[1];
    uint32_t any = 0, others = second->waves & question->pairs.waves[1];
    FOR_EACH_BIT(wave, first->waves & question->pairs.waves[0]) {
        uint32_t wanted = others & (!are_waves_known           ? UINT32_MAX
                                    : question->pairs.are_same ? 1U << wave
                                                               : ~(1U << wave));
        Span bytes = span_move(first->hulls[wave], question->distance);
        if (first->base != second->base)
            partners[wave] = wanted;
        else if (spans_meet(bytes, second->hull))
            FOR_EACH_BIT(other, wanted) {
                partners[wave] |= (uint32_t)spans_meet(bytes, second->hulls[other]) << other;
            }
        any |= partners[wave];
    }
    return any;
}

static uint16_t thread_at(const Piece *piece, int32_t first, int32_t byte) {
    return piece->thread + (piece->each && piece->is_exact ? (byte - first) / piece->each : 0);
}

/* Raises `overlap` by what one piece of the first footprint shares with those of the second from
 * `next` on. */
static void compare_piece(Addresses *addresses, const Question *question, const Piece *piece,
                          const Piece *next, uint32_t partners, bool can_prove, Overlap *overlap) {
    const GArray *others = question->footprints[1]->pieces;
    const Piece *end = (const Piece *)others->data + others->len;
    Span bytes = span_move(piece->bytes, question->distance);
    for (; next < end && next->bytes.least <= bytes.most; next++) {
        budget_spend(addresses->budget, 1);
        if (!(partners >> next->wave & 1) || !spans_meet(bytes, next->bytes))
            continue;
        int32_t byte = MAX(bytes.least, next->bytes.least);
        bool is_proved = can_prove && next->is_sure && addresses->sure_waves >> next->wave & 1;
        *overlap = (Overlap){
            is_proved ? OVERLAP_PROVED : OVERLAP_POSSIBLE,
            .is_exact = piece->is_exact && next->is_exact,
            {thread_at(piece, bytes.least, byte), thread_at(next, next->bytes.least, byte)},
            byte};
        if (!can_prove || is_proved)
            return;
    }
}

/* One sweep over both footprints, in the order of their bytes. */
static Overlap compare(Addresses *addresses, const Question *question) {
    Footprint *first = question->footprints[0], *second = question->footprints[1];
    footprints_limit_memory(&addresses->footprints);
    footprint_work_out(&addresses->footprints, first);
    footprint_work_out(&addresses->footprints, second);
    bool are_waves_known = !first->depends_on_shape && !second->depends_on_shape &&
                           !addresses->partition.branches_on_shape;
    uint32_t partners[MOST_WAVES] = {0};
    budget_spend(addresses->budget,
                 (uint64_t)__builtin_popcount(first->waves) * __builtin_popcount(second->waves));
    if (!match_waves(question, are_waves_known, partners))
        return (Overlap){.certainty = OVERLAP_NONE};
    if (first->base != second->base || !first->pieces || !second->pieces)
        return (Overlap){.certainty = OVERLAP_POSSIBLE};
    if (!addresses->sure_waves)
        addresses->sure_waves = find_sure_waves(addresses);
    footprint_sort(first);
    footprint_sort(second);
    const Piece *next = (const Piece *)second->pieces->data, *end = next + second->pieces->len;
    Overlap overlap = {.certainty = OVERLAP_NONE};
    for (unsigned i = 0; i < first->pieces->len && overlap.certainty < OVERLAP_PROVED; i++) {
        const Piece *piece = &g_array_index(first->pieces, Piece, i);
        int64_t least = (int64_t)piece->bytes.least + question->distance;
        while (next < end && next->reach < MIN(least, INT32_MAX))
            next++;
        if (next == end)
            break;
        if (next->bytes.least > MAX((int64_t)piece->bytes.most + question->distance, INT32_MIN))
            continue;
        bool can_prove = are_waves_known && !first->base && piece->is_sure &&
                         addresses->sure_waves >> piece->wave & 1;
        if (partners[piece->wave] && (!overlap.certainty || can_prove))
            compare_piece(addresses, question, piece, next, partners[piece->wave], can_prove,
                          &overlap);
    }
    budget_spend(addresses->budget, first->pieces->len + second->pieces->len);
    overlap.doubt = !overlap.is_exact || first->base ? DOUBT_ADDRESS
                    : are_waves_known                ? DOUBT_THREADS
                                                     : DOUBT_SHAPE;
    return overlap;
}

/* A direct-mapped cache. It is thrown away for a larger one once it has missed too often. */
static Overlap recall(Addresses *addresses, const Question *question) {
    Comparisons *cache = &addresses->comparisons;
    if (2 * cache->misses >= cache->size && cache->size < MOST_REMEMBERED) {
        g_free(cache->list);
        cache->size = MAX(4 * cache->size, FEWEST_REMEMBERED);
        cache->list = g_new0(Comparison, cache->size);
    }
    uint64_t hash = question->distance + ((uint64_t)question->pairs.are_same << 32);
    for (unsigned i = 0; i < 2; i++)
        hash =
            (hash + question->footprints[i]->number + ((uint64_t)question->pairs.waves[i] << 24)) *
            0x9e3779b97f4a7c15U;
    Comparison *known = &cache->list[(hash >> 32) * cache->size >> 32];
    if (memcmp(&known->question, question, sizeof *question) != 0) {
        *known = (Comparison){*question, compare(addresses, question)};
        cache->misses++;
    }
    budget_spend(addresses->budget, WORK_PER_QUESTION);
    return known->overlap;
}

/* An argument in an address is most often a pointer to LDS of its own. It is just a number if the
 * same instruction does without it on another path, and can be any if no branch depends on it. */
static bool has_free_argument(Addresses *addresses, const LdsAccess *access) {
    const Values *values = addresses->values;
    uint32_t count = addresses->first_access[addresses->graph->block_count];
    if (ssa_at(&values->ssa, access->base)->operation != SSA_ARGUMENT)
        return false;
    bool is_added = false;
    for (const LdsAccess *other = addresses->accesses; other < addresses->accesses + count; other++)
        is_added |=
            other->site.index == access->site.index && !other->base &&
            is_concrete(&addresses->evaluator, other->footprint->shape.values[SHAPE_ADDRESS]);
    if (!budget_spend(addresses->budget, count + is_added * values->ssa.count) || !is_added)
        return false;
    g_autofree bool *depends = g_new0(bool, values->ssa.count);
    depends[access->base] = true;
    for (bool grew = true; grew && budget_spend(addresses->budget, values->ssa.count);) {
        grew = false;
        for (ValueId id = 0; id < values->ssa.count; id++)
            for (unsigned i = 0; i < SSA_INPUTS && !depends[id]; i++)
                grew |= depends[id] = depends[ssa_at(&values->ssa, id)->inputs[i]];
    }
    for (uint32_t id = 0; id < values->cfg->block_count; id++)
        if (depends[values->conditions[id]])
            return false;
    return budget_lasts(addresses->budget);
}

static const Piece *sure_piece(Addresses *addresses, const LdsAccess *access, uint32_t waves) {
    footprint_work_out(&addresses->footprints, access->footprint);
    const GArray *pieces = access->footprint->depends_on_shape ? NULL : access->footprint->pieces;
    for (unsigned i = 0; pieces && i < pieces->len; i++)
        if (g_array_index(pieces, Piece, i).is_sure &&
            waves >> g_array_index(pieces, Piece, i).wave & 1)
            return &g_array_index(pieces, Piece, i);
    return NULL;
}

/* Some value of such an argument takes one access to the first byte of the other. */
static void aim_argument(Addresses *addresses, const LdsAccess *a, const LdsAccess *b,
                         WavePairs pairs, Overlap *overlap) {
    const LdsAccess *aimed = a->base ? a : b;
    if (!a->base == !b->base || aimed->is_summary)
        return;
    LdsAccess *own = &addresses->accesses[aimed - addresses->accesses];
    own->has_free_argument =
        own->is_argument_judged ? own->has_free_argument : has_free_argument(addresses, aimed);
    own->is_argument_judged = true;
    if (!own->has_free_argument)
        return;
    const Piece *first =
        sure_piece(addresses, a, pairs.waves[0] & (pairs.are_same ? pairs.waves[1] : UINT32_MAX));
    const Piece *second =
        first ? sure_piece(addresses, b,
                           pairs.waves[1] &
                               (pairs.are_same ? 1U << first->wave : ~(1U << first->wave)))
              : NULL;
    if (!second)
        return;
    uint32_t starts[] = {(uint32_t)first->bytes.least + a->offsets[0],
                         (uint32_t)second->bytes.least + b->offsets[0]};
    uint32_t byte = starts[aimed == a];
    *overlap = (Overlap){OVERLAP_PROVED,
                         DOUBT_THREADS,
                         true,
                         {first->thread, second->thread},
                         byte,
                         ssa_at(&addresses->values->ssa, aimed->base)->number + 1,
                         byte - starts[aimed != a] + BASE_BIAS};
}

Overlap addresses_overlap(Addresses *addresses, const LdsAccess *a, const LdsAccess *b,
                          WavePairs pairs) {
    Overlap overlap = {.certainty = OVERLAP_NONE};
    uint32_t all = pairs.waves[0] | pairs.waves[1];
    if (!pairs.waves[0] || !pairs.waves[1] || (!pairs.are_same && !(all & (all - 1))))
        return overlap;
    for (unsigned i = 0; i < a->offset_count; i++)
        for (unsigned k = 0; k < b->offset_count; k++) {
            Overlap found = recall(addresses, &(Question){{a->footprint, b->footprint},
                                                          (uint32_t)a->offsets[i] - b->offsets[k],
                                                          pairs});
            found.byte += b->offsets[k];
            overlap = found.certainty > overlap.certainty ? found : overlap;
        }
    if (overlap.certainty && a->base != b->base)
        aim_argument(addresses, a, b, pairs, &overlap);
    if (!overlap.certainty || overlap.doubt == DOUBT_ADDRESS)
        return overlap;
    const Part *parts = addresses->partition.parts;
    if (!addresses->graph->code->is_kernel)
        overlap.doubt = DOUBT_CALLER;
    else if (!addresses->is_size_stated && !pairs.are_same)
        overlap.doubt = DOUBT_GROUP_SIZE;
    else if (overlap.doubt != DOUBT_SHAPE &&
             (parts[a->site.block].is_doubtful || parts[b->site.block].is_doubtful))
        overlap.doubt = DOUBT_BRANCH;
    else
        return overlap;
    overlap.certainty = OVERLAP_POSSIBLE;
    return overlap;
}
