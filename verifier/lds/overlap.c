#include "lds/overlap.h"

#include "lds/window.h"
#include "support/bits.h"

/* Each takes up to 24 KiB. */
enum { MOST_FOOTPRINTS = 1024 };

enum { MOST_WAVES = MOST_GROUP_THREADS / MASK_BITS };

/* Where one thread's access starts, before its offsets. */
typedef struct Piece {
    Range start;
    uint32_t reach; /* the highest start of this piece and those before it */
    uint16_t thread;
    uint8_t wave;
    bool is_sure; /* the start is exact, and the thread is known to be active */
} Piece;

/* The pieces of every thread that may be active, by their lowest start. */
typedef struct Footprint {
    struct FootprintKey {
        TermId address, active;
        uint32_t waves;
    } key;
    TermId base;
    bool depends_on_shape, has_sure;
    uint32_t waves;          /* those that have a piece */
    Range hulls[MOST_WAVES]; /* for each of them, all its starts */
    uint32_t count;
    Piece pieces[];
} Footprint;

/* One offset of each of two accesses. */
typedef struct Comparison {
    const Footprint *footprints[2];
    uint32_t offsets[2], bytes[2];
    Waves waves;
    bool can_prove;
} Comparison;

static guint hash_footprint(gconstpointer footprint) {
    const struct FootprintKey *key = footprint;
    return (key->waves * 31 + key->active) * 31 + key->address;
}

static gboolean footprints_are_equal(gconstpointer first, gconstpointer second) {
    return !memcmp(first, second, sizeof(struct FootprintKey));
}

/* The waves that may leave a block by each edge, of which the first is the branch taken. */
static void split_waves(Addresses *addresses, uint32_t id, uint32_t *by_edge) {
    Evaluator *evaluator = &addresses->evaluator;
    Condition condition = addresses->accesses.conditions[id];
    bool takes_set = condition.operation == ALU_BRANCH_IF_SET;
    by_edge[0] = by_edge[1] = UINT32_MAX;
    if ((!takes_set && condition.operation != ALU_BRANCH_IF_CLEAR) ||
        !evaluator->is_sharper[condition.term] ||
        (evaluator->group.dimensions > 1 && !evaluator->group.shape[0]))
        return;
    evaluator_limit_memory(evaluator);
    Column values = evaluate_threads(evaluator, condition.term);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread += evaluator->group.wave) {
        const Value *value = column_at(values, thread);
        if (!value->base && range_is_exact(value->range))
            by_edge[(value->range.low != 0) == takes_set] &=
                ~(1U << thread / evaluator->group.wave);
    }
}

/* A scalar test of a wave's id keeps the other waves from the accesses behind it. */
static void find_waves(Addresses *addresses) {
    const Graph *graph = addresses->graph;
    g_autofree uint32_t *waves = g_new0(uint32_t, graph->block_count);
    waves[0] = UINT32_MAX;
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t id = 0; id < graph->block_count; id++) {
            uint32_t by_edge[2];
            split_waves(addresses, id, by_edge);
            for (unsigned k = 0; k < 2; k++) {
                uint32_t next = graph->blocks[id].successors[k];
                if (next == NO_BLOCK)
                    continue;
                grew |= next <= id && waves[id] & by_edge[k] & ~waves[next];
                waves[next] |= waves[id] & by_edge[k];
            }
        }
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first;
             waves[id] != UINT32_MAX && i < graph->blocks[id].end; i++)
            if (may_touch_lds(class_at(graph->code, i)))
                access_at(&addresses->accesses, (Site){id, i})->waves = waves[id];
}

/* A new array. Most of a kernel's terms lead to no address and no branch. */
static GArray *wanted_terms(const Accesses *accesses, const Graph *graph) {
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (unsigned i = 0; i < accesses->list->len; i++) {
        const Access *access = &g_array_index(accesses->list, Access, i);
        g_array_append_vals(wanted, (TermId[]){access->address, access->active}, 2);
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        g_array_append_val(wanted, accesses->conditions[id].term);
    return wanted;
}

Addresses *addresses_new(const Function *function, const Graph *graph) {
    Addresses *addresses = g_new0(Addresses, 1);
    GroupSize size = function_group_size(function);
    addresses->graph = graph;
    addresses->launch = function_launch(function);
    addresses->accesses = accesses_find(graph);
    g_autoptr(GArray) wanted = wanted_terms(&addresses->accesses, graph);
    addresses->evaluator =
        evaluator_new(&addresses->accesses.terms,
                      (Group){size.most ? size.most : MOST_GROUP_THREADS,
                              function->code.wave64 ? 2 * MASK_BITS : MASK_BITS,
                              {size.required[0], size.required[1], size.required[2]},
                              function->code.is_kernel ? MAX(addresses->launch.dimensions, 1)
                                                       : G_N_ELEMENTS(size.required)},
                      wanted);
    addresses->footprints =
        g_hash_table_new_full(hash_footprint, footprints_are_equal, g_free, NULL);
    addresses->is_size_stated = size.most && addresses->launch.is_described;
    addresses->is_size_checked = size.required[0] || !addresses->launch.lds_bytes;
    addresses->sure_threads = addresses->evaluator.group.threads;
    addresses->first_parted_block = NO_BLOCK;
    for (uint32_t id = graph->block_count; id-- > 0;) {
        Condition condition = addresses->accesses.conditions[id];
        unsigned depends =
            condition.is_exec ? 0 : addresses->evaluator.overall[condition.term].depends;
        addresses->branches_on_shape |= (depends & ON_SHAPE) != 0;
        if (depends & ON_THREAD)
            addresses->first_parted_block = id + 1;
    }
    if (addresses->first_parted_block != NO_BLOCK)
        find_waves(addresses);
    return addresses;
}

void addresses_free(Addresses *addresses) {
    g_hash_table_unref(addresses->footprints);
    evaluator_clear(&addresses->evaluator);
    accesses_clear(&addresses->accesses);
    g_free(addresses);
}

bool addresses_waves_part(const Addresses *addresses, uint32_t block) {
    const uint32_t *successors = addresses->graph->blocks[block].successors;
    TermId condition = addresses->accesses.conditions[block].term;
    return successors[0] != NO_BLOCK && successors[1] != NO_BLOCK &&
           addresses->evaluator.overall[condition].depends & ON_THREAD;
}

bool addresses_reads_launch_data(const Addresses *addresses, Site site) {
    const Value *base =
        &addresses->evaluator.overall[access_at(&addresses->accesses, site)->address];
    return addresses->launch.is_described && !addresses->launch.preloads_arguments &&
           addresses->accesses.terms.list[base->base].operation == TERM_ARGUMENT;
}

static int compare_pieces(const void *first, const void *second) {
    const Piece *a = first, *b = second;
    return a->start.low != b->start.low ? (a->start.low > b->start.low ? 1 : -1)
                                        : a->thread - b->thread;
}

static Footprint *make_footprint(Addresses *addresses, const Access *access) {
    Evaluator *evaluator = &addresses->evaluator;
    evaluator_limit_memory(evaluator);
    Column starts = evaluate_threads(evaluator, access->address);
    Column actives = evaluate_threads(evaluator, access->active);
    Footprint *footprint = g_malloc(sizeof *footprint + evaluator->group.threads * sizeof(Piece));
    *footprint =
        (Footprint){.base = starts.values->base, .depends_on_shape = addresses->branches_on_shape};
    bool is_sorted = true;
    unsigned lane_bits = __builtin_ctz(evaluator->group.wave);
    for (uint32_t thread = 0; thread < evaluator->group.threads; thread++) {
        const Value *address = column_at(starts, thread), *active = column_at(actives, thread);
        unsigned wave = thread >> lane_bits;
        if (!active->range.high || !(access->waves >> wave & 1))
            continue;
        Range start = address->base == footprint->base ? address->range : RANGE_ANY;
        Piece *piece = &footprint->pieces[footprint->count++];
        *piece = (Piece){start, 0, thread, wave,
                         range_is_exact(start) && active->range.low == 1 &&
                             thread < addresses->sure_threads};
        footprint->hulls[wave] =
            footprint->waves >> wave & 1 ? range_join(footprint->hulls[wave], start) : start;
        footprint->waves |= 1U << wave;
        is_sorted &= piece == footprint->pieces || piece[-1].start.low <= start.low;
        footprint->has_sure |= piece->is_sure;
        footprint->depends_on_shape |= ((address->depends | active->depends) & ON_SHAPE) != 0;
    }
    if (!is_sorted)
        qsort(footprint->pieces, footprint->count, sizeof(Piece), compare_pieces);
    for (uint32_t i = 0, reach = 0; i < footprint->count; i++)
        footprint->pieces[i].reach = reach = MAX(reach, footprint->pieces[i].start.high);
    evaluator->work += evaluator->group.threads * sizeof(Piece);
    return footprint;
}

/* Only while no footprint is in use. */
static void limit_memory(Addresses *addresses) {
    if (g_hash_table_size(addresses->footprints) >= MOST_FOOTPRINTS)
        g_hash_table_remove_all(addresses->footprints);
}

static const Footprint *footprint_of(Addresses *addresses, const Access *access) {
    struct FootprintKey key = {access->address, access->active, access->waves};
    Footprint *footprint = g_hash_table_lookup(addresses->footprints, &key);
    if (!footprint) {
        footprint = make_footprint(addresses, access);
        footprint->key = key;
        g_hash_table_add(addresses->footprints, footprint);
    }
    return footprint;
}

/* The first thread whose access surely lies past the kernel's LDS, where earlier ones lie within.
 */
static uint32_t first_thread_outside(Addresses *addresses, const Access *access) {
    uint32_t size = addresses->launch.lds_bytes, offset = access->offsets[0];
    const Value *overall = &addresses->evaluator.overall[access->address];
    if (overall->base || !addresses->evaluator.is_sharper[access->address] ||
        access->active != ONE_TERM || range_add(overall->range, range_exactly(offset)).high < size)
        return UINT32_MAX;
    limit_memory(addresses);
    const Footprint *footprint = footprint_of(addresses, access);
    uint32_t first = UINT32_MAX;
    for (const Piece *piece = footprint->pieces; piece < footprint->pieces + footprint->count;
         piece++)
        if (piece->is_sure && piece->start.low + offset >= size)
            first = MIN(first, piece->thread);
    return first ? first : UINT32_MAX;
}

/* A kernel written for small groups often states no bound, and so gets the largest. A thread that
 * runs off the end of the fixed LDS exists only if the launch adds more, so it proves nothing. */
static void check_group_size(Addresses *addresses) {
    const Graph *graph = addresses->graph;
    uint32_t threads = addresses->sure_threads;
    addresses->is_size_checked = true;
    for (uint32_t id = 0; id < MIN(graph->block_count, addresses->first_parted_block); id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            if (!may_touch_lds(class_at(graph->code, i)) ||
                addresses->evaluator.work > work_limit(graph->code))
                continue;
            const Access *access = access_at(&addresses->accesses, (Site){id, i});
            uint32_t outside = first_thread_outside(addresses, access);
            /* One that leaves in the middle of a wave is more likely to reach a neighbour's slot.
             */
            if (outside % addresses->evaluator.group.wave == 0)
                threads = MIN(threads, outside);
        }
    if (threads < addresses->sure_threads)
        g_hash_table_remove_all(addresses->footprints);
    addresses->sure_threads = threads;
}

static inline Range bytes_from(Range start, uint32_t offset, uint32_t bytes) {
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
        addresses->evaluator.work++;
        if (!(partners >> next->wave & 1))
            continue;
        Range others = bytes_from(next->start, comparison->offsets[1], comparison->bytes[1]);
        if (!ranges_meet(bytes, others))
            continue;
        *overlap = (Overlap){can_prove && next->is_sure ? OVERLAP_PROVED : OVERLAP_POSSIBLE,
                             MAX(bytes.low, others.low),
                             {piece->thread, next->thread}};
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
        addresses->evaluator.work++;
    }
    Certainty most = comparison->can_prove ? OVERLAP_PROVED : OVERLAP_POSSIBLE;
    for (const Piece *piece = first->pieces;
         any && piece < first->pieces + first->count && overlap.certainty < most; piece++) {
        bool is_worth_a_look = partners[piece->wave] && (!overlap.certainty || piece->is_sure);
        if (is_worth_a_look)
            compare_piece(addresses, comparison, piece, partners[piece->wave], &overlap);
        addresses->evaluator.work++;
    }
    return overlap;
}

static bool meet_overall(const Addresses *addresses, const Access *a, unsigned i, const Access *b,
                         unsigned k) {
    const Value *first = &addresses->evaluator.overall[a->address];
    const Value *second = &addresses->evaluator.overall[b->address];
    return first->base != second->base ||
           ranges_meet(bytes_from(first->range, a->offsets[i], a->bytes),
                       bytes_from(second->range, b->offsets[k], b->bytes));
}

static bool may_be_sure(const Addresses *addresses, Site site) {
    const Evaluator *evaluator = &addresses->evaluator;
    TermId address = access_at(&addresses->accesses, site)->address;
    return site.block < addresses->first_parted_block && !evaluator->overall[address].base &&
           (evaluator->is_sharper[address] || range_is_exact(evaluator->overall[address].range));
}

bool addresses_may_prove(const Addresses *addresses, Site first, Site second, Waves waves) {
    return addresses->graph->code->is_kernel && (addresses->is_size_stated || waves == SAME_WAVE) &&
           may_be_sure(addresses, first) && may_be_sure(addresses, second);
}

static bool can_prove(const Footprint *a, const Footprint *b) {
    return a->has_sure && b->has_sure && !a->depends_on_shape && !b->depends_on_shape;
}

Overlap addresses_overlap(Addresses *addresses, Site first, Site second, Waves waves) {
    const Access *a = access_at(&addresses->accesses, first);
    const Access *b = access_at(&addresses->accesses, second);
    const Group *group = &addresses->evaluator.group;
    Overlap overlap = {OVERLAP_NONE, 0, {0}};
    for (unsigned pair = 0; pair < a->offset_count * b->offset_count; pair++) {
        unsigned i = pair % a->offset_count, k = pair / a->offset_count;
        if (!meet_overall(addresses, a, i, b, k))
            continue;
        if (!addresses->is_size_checked)
            check_group_size(addresses);
        if (waves == OTHER_WAVES && group->threads <= group->wave)
            break;
        if (evaluator_is_blind(&addresses->evaluator, a->address) ||
            evaluator_is_blind(&addresses->evaluator, b->address))
            return (Overlap){.certainty = OVERLAP_POSSIBLE};
        limit_memory(addresses);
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
