#include "value/footprint.h"

/* Each takes up to 24 KiB. */
enum { MOST_FOOTPRINTS = 1024 };

static guint hash_footprint(gconstpointer footprint) {
    const struct FootprintKey *key = footprint;
    return (key->waves * 31 + key->active) * 31 + key->address;
}

static gboolean footprints_are_equal(gconstpointer first, gconstpointer second) {
    return !memcmp(first, second, sizeof(struct FootprintKey));
}

static int compare_pieces(const void *first, const void *second) {
    const Piece *a = first, *b = second;
    return a->start.low != b->start.low ? (a->start.low > b->start.low ? 1 : -1)
                                        : a->thread - b->thread;
}

static Footprint *make_footprint(Addresses *addresses, const LdsAccess *access) {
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
        const Estimate *address = column_at(starts, thread), *active = column_at(actives, thread);
        unsigned wave = thread >> lane_bits;
        if (!active->numbers.range.high || !(access->waves >> wave & 1))
            continue;
        Range start = address->base == footprint->base ? address->numbers.range : RANGE_ANY;
        Piece *piece = &footprint->pieces[footprint->count++];
        *piece = (Piece){start, 0, thread, wave,
                         range_is_exact(start) && active->numbers.range.low == 1 &&
                             thread < addresses->sure_threads};
        footprint->hulls[wave] =
            footprint->waves >> wave & 1 ? range_join(footprint->hulls[wave], start) : start;
        footprint->waves |= 1U << wave;
        is_sorted &= piece == footprint->pieces || piece[-1].start.low <= start.low;
        footprint->has_sure |= piece->is_sure;
        footprint->depends_on_shape |=
            ((address->depends | active->depends) & SHAPE_DEPENDENT) != 0;
    }
    if (!is_sorted)
        qsort(footprint->pieces, footprint->count, sizeof(Piece), compare_pieces);
    for (uint32_t i = 0, reach = 0; i < footprint->count; i++)
        footprint->pieces[i].reach = reach = MAX(reach, footprint->pieces[i].start.high);
    budget_spend(addresses->budget, evaluator->group.threads * sizeof(Piece));
    return footprint;
}

void footprints_limit_memory(Addresses *addresses) {
    if (addresses->footprints && g_hash_table_size(addresses->footprints) >= MOST_FOOTPRINTS)
        g_hash_table_remove_all(addresses->footprints);
}

const Footprint *footprint_of(Addresses *addresses, const LdsAccess *access) {
    struct FootprintKey key = {access->address, access->active, access->waves};
    if (!addresses->footprints)
        addresses->footprints =
            g_hash_table_new_full(hash_footprint, footprints_are_equal, g_free, NULL);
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
static uint32_t first_thread_outside(Addresses *addresses, const LdsAccess *access) {
    uint32_t size = addresses->launch.lds_bytes, offset = access->offsets[0];
    const Estimate *overall = &addresses->evaluator.overall[access->address];
    if (overall->base || !addresses->evaluator.is_per_thread[access->address] ||
        access->active != ONE_VALUE ||
        range_add(overall->numbers.range, range_exactly(offset)).high < size)
        return UINT32_MAX;
    footprints_limit_memory(addresses);
    const Footprint *footprint = footprint_of(addresses, access);
    uint32_t first = UINT32_MAX;
    for (const Piece *piece = footprint->pieces; piece < footprint->pieces + footprint->count;
         piece++)
        if (piece->is_sure && piece->start.low + offset >= size)
            first = MIN(first, piece->thread);
    return first ? first : UINT32_MAX;
}

void footprints_check_group_size(Addresses *addresses) {
    const Cfg *graph = addresses->graph;
    uint32_t threads = addresses->sure_threads;
    addresses->is_size_checked = true;
    for (uint32_t id = 0; id < MIN(graph->block_count, addresses->first_divergent_block); id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++) {
            if (!may_touch_lds(class_at(graph->code, i)) || !budget_lasts(addresses->budget))
                continue;
            const LdsAccess *access = access_at(addresses, (Site){id, i});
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
