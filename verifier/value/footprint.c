#include "value/footprint.h"

#include "base/lookup.h"
#include "value/concrete.h"

enum { MOST_PIECES = 1 << 20, MOST_RUNS = 512 };

Span span_of(Numbers start, uint32_t length) {
    Range bits = range_add(start.range, range_between(0, length - 1));
    return (Span){start.least, MIN((int64_t)start.most + length - 1, INT32_MAX), bits.zeros,
                  bits.ones};
}

static guint hash_footprint(gconstpointer footprint) {
    const ValueId *values = ((const Footprint *)footprint)->shape.values;
    return (values[SHAPE_BYTES] * 31 + values[SHAPE_ACTIVE]) * 31 + values[SHAPE_ADDRESS];
}

static gboolean footprints_are_equal(gconstpointer first, gconstpointer second) {
    return !memcmp(first, second, sizeof(Shape));
}

static void forget(gpointer key, G_GNUC_UNUSED gpointer value, G_GNUC_UNUSED gpointer context) {
    Footprint *footprint = key;
    g_clear_pointer(&footprint->hulls, g_free);
    g_clear_pointer(&footprint->pieces, g_array_unref);
}

Footprints footprints_new(Evaluator *evaluator) {
    return (Footprints){
        evaluator, g_hash_table_new_full(hash_footprint, footprints_are_equal, g_free, NULL), 0};
}

void footprints_clear(Footprints *footprints) {
    g_hash_table_foreach(footprints->set, forget, NULL);
    g_hash_table_unref(footprints->set);
}

void footprints_limit_memory(Footprints *footprints) {
    if (footprints->piece_count < MOST_PIECES)
        return;
    g_hash_table_foreach(footprints->set, forget, NULL);
    footprints->piece_count = 0;
}

Footprint *footprint_of(Footprints *footprints, const Shape *shape) {
    Footprint *footprint = g_hash_table_lookup(footprints->set, shape);
    if (footprint)
        return footprint;
    footprint = g_new0(Footprint, 1);
    footprint->shape = *shape;
    footprint->number = g_hash_table_size(footprints->set) + 1;
    footprint->base = footprints->evaluator->overall[shape->values[SHAPE_ADDRESS]].base;
    g_hash_table_add(footprints->set, footprint);
    return footprint;
}

/* The most bytes from a tile's first to its last. */
static uint32_t tile_length(Range bytes, Range run, Range gap) {
    uint64_t gaps = (MAX(bytes.high, 1) - 1) / MAX(run.low, 1);
    return CLAMP(bytes.high + gaps * gap.high, 1, INT32_MAX);
}

Span footprint_extent(const Footprints *footprints, const Footprint *footprint) {
    const Estimate *overall = footprints->evaluator->overall;
    const ValueId *values = footprint->shape.values;
    uint32_t length = tile_length(estimate_range(&overall[values[SHAPE_BYTES]]),
                                  estimate_range(&overall[values[SHAPE_RUN]]),
                                  estimate_range(&overall[values[SHAPE_GAP]]));
    return span_of(overall[values[SHAPE_ADDRESS]].numbers,
                   length + footprint->shape.stride * (footprints->evaluator->group.wave - 1));
}

/* One of a shape's values in each thread: as numbers, or else as estimates. */
typedef struct Source {
    uint32_t numbers[MOST_GROUP_THREADS];
    Column column;
} Source;

static void read_source(Evaluator *evaluator, ValueId id, Source *source) {
    const uint32_t *numbers =
        evaluator->knowledge[id].is_per_thread ? evaluate_concretely(evaluator, id) : NULL;
    if (numbers)
        memcpy(source->numbers, numbers, evaluator->group.threads * sizeof *numbers);
    source->column = numbers ? (Column){0} : evaluate_threads(evaluator, id);
    g_assert(numbers || source->column.values);
}

static inline Range range_at(const Source *source, uint32_t thread) {
    return source->column.values ? estimate_range(column_at(source->column, thread))
                                 : range_exactly(source->numbers[thread]);
}

static inline Span exact_span(uint32_t first, uint32_t bytes) {
    Range bits = range_between(first, first + bytes - 1);
    return (Span){first, MIN((int64_t)(int32_t)first + bytes - 1, INT32_MAX), bits.zeros,
                  bits.ones};
}

/* The pieces of one wave, or some of them. */
typedef struct Draft {
    Footprint *footprint;
    unsigned count;
    Piece list[2 * MASK_BITS];
} Draft;

static void flush(Draft *draft) {
    if (!draft->count)
        return;
    Footprint *footprint = draft->footprint;
    unsigned wave = draft->list[0].wave;
    Span hull = footprint->waves >> wave & 1 ? footprint->hulls[wave] : NO_BYTES;
    for (unsigned i = 0; i < draft->count; i++)
        hull = span_join(hull, draft->list[i].bytes);
    footprint->hulls[wave] = hull;
    footprint->hull = span_join(footprint->hull, hull);
    footprint->waves |= 1U << wave;
    g_array_append_vals(footprint->pieces, draft->list, draft->count);
    draft->count = 0;
}

static inline void add_piece(Draft *draft, Piece piece) {
    Piece *last = draft->count ? &draft->list[draft->count - 1] : NULL;
    if (last && last->is_exact == piece.is_exact && last->is_sure == piece.is_sure) {
        if (!memcmp(&last->bytes, &piece.bytes, sizeof piece.bytes))
            return;
        if (piece.is_exact && piece.each && (int64_t)last->bytes.most + 1 == piece.bytes.least &&
            (int64_t)piece.bytes.least - last->bytes.least ==
                (piece.thread - last->thread) * piece.each) {
            last->bytes = span_join(last->bytes, piece.bytes);
            return;
        }
    }
    if (draft->count == G_N_ELEMENTS(draft->list))
        flush(draft);
    draft->list[draft->count++] = piece;
}

static void add_tile(Draft *draft, Piece piece, Numbers start, const Source *sources) {
    Range bytes = range_at(&sources[SHAPE_BYTES], piece.thread);
    Range run = range_at(&sources[SHAPE_RUN], piece.thread),
          gap = range_at(&sources[SHAPE_GAP], piece.thread);
    uint32_t each = gap.high ? run.low : bytes.low;
    if (piece.is_exact && range_is_exact(bytes) && range_is_exact(gap) &&
        (!gap.high || range_is_exact(run)) && bytes.low <= (uint64_t)each * MOST_RUNS) {
        for (uint64_t done = 0, at = start.range.low; done < bytes.low;
             done += each, at += each + gap.low) {
            piece.bytes = exact_span(at, MIN(each, bytes.low - done));
            add_piece(draft, piece);
        }
        return;
    }
    piece.bytes = span_of(start, tile_length(bytes, run, gap));
    piece.is_exact = piece.is_sure = false;
    add_piece(draft, piece);
}

/* For any shape. Gives what the estimates of those threads depend on. */
static unsigned add_wave(Draft *draft, const Source *sources, Piece first, uint32_t count) {
    const Footprint *footprint = draft->footprint;
    const Source *addresses = &sources[SHAPE_ADDRESS], *actives = &sources[SHAPE_ACTIVE];
    bool is_tile = footprint->shape.values[SHAPE_RUN] != ZERO_VALUE;
    uint32_t bytes = range_at(&sources[SHAPE_BYTES], 0).high;
    unsigned depends = 0;
    for (uint32_t lane = 0; lane < (is_tile ? 1 : count); lane++) {
        uint32_t thread = first.thread + lane;
        Range active = range_at(actives, thread);
        if (!active.high)
            continue;
        Numbers start =
            numbers_of(range_exactly(addresses->column.values ? 0 : addresses->numbers[thread]));
        if (addresses->column.values) {
            const Estimate *address = column_at(addresses->column, thread);
            start = address->base == footprint->base ? address->numbers : numbers_of(RANGE_ANY);
            depends |= address->depends;
        }
        depends |= actives->column.values ? column_at(actives->column, thread)->depends : 0;
        uint32_t lane_offset = lane * footprint->shape.stride;
        bool is_exact = range_is_exact(start.range);
        Piece piece = {
            .thread = thread, first.wave, is_tile ? 0 : bytes, is_exact, is_exact && active.low};
        if (is_tile) {
            add_tile(draft, piece, start, sources);
            continue;
        }
        piece.bytes = is_exact ? exact_span(start.range.low + lane_offset, bytes)
                               : span_move(span_of(start, bytes), lane_offset);
        add_piece(draft, piece);
    }
    return depends;
}

/* The same for the usual access, whose lanes have known addresses, taking neighbours together.
 * With no `actives`, all are. */
static void add_known_wave(Draft *draft, const uint32_t *starts, const uint32_t *actives,
                           Piece piece, uint32_t count) {
    for (uint32_t thread = piece.thread, end = thread + count, next; thread < end; thread = next) {
        next = thread + 1;
        if (actives && !actives[thread])
            continue;
        while (next < end && starts[next] == starts[next - 1] + piece.each &&
               (int32_t)starts[next] > (int32_t)starts[thread] && (!actives || actives[next]))
            next++;
        piece.thread = thread;
        piece.bytes = exact_span(starts[thread], (next - thread) * piece.each);
        if (!draft->count ||
            memcmp(&draft->list[draft->count - 1].bytes, &piece.bytes, sizeof piece.bytes) != 0)
            draft->list[draft->count++] = piece;
    }
}

void footprint_work_out(Footprints *footprints, Footprint *footprint) {
    if (footprint->hulls)
        return;
    Evaluator *evaluator = footprints->evaluator;
    const WorkGroup *group = &evaluator->group;
    const Shape *shape = &footprint->shape;
    bool is_tile = shape->values[SHAPE_RUN] != ZERO_VALUE;
    Source sources[SHAPE_VALUES];
    evaluator_limit_memory(evaluator);
    for (unsigned i = 0; i < SHAPE_VALUES; i++)
        read_source(evaluator, shape->values[i], &sources[i]);
    const Source *actives = &sources[SHAPE_ACTIVE];
    *footprint = (Footprint){*shape, footprint->number, footprint->base, .hull = NO_BYTES};
    footprint->hulls = g_new(Span, group_waves(group));
    footprint->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    bool is_known =
        !is_tile && !shape->stride && !sources[SHAPE_ADDRESS].column.values &&
        (!actives->column.values || (!actives->column.mask && range_at(actives, 0).low));
    unsigned depends = 0;
    Draft draft;
    draft.footprint = footprint;
    draft.count = 0;
    for (unsigned wave = 0; wave < group_waves(group); wave++) {
        Piece first = {.thread = wave * group->wave,
                       wave,
                       range_at(&sources[SHAPE_BYTES], 0).high,
                       true,
                       true};
        uint32_t count = MIN(group->wave, group->threads - first.thread);
        if (is_known)
            add_known_wave(&draft, sources[SHAPE_ADDRESS].numbers,
                           actives->column.values ? NULL : actives->numbers, first, count);
        else
            depends |= add_wave(&draft, sources, first, count);
        flush(&draft);
    }
    footprint->depends_on_shape = depends & SHAPE_DEPENDENT;
    footprints->piece_count += footprint->pieces->len + MOST_WAVES;
    budget_spend(evaluator->budget, (group->threads + footprint->pieces->len) * sizeof(uint64_t));
}

DEFINE_COMPARISON(compare_pieces, Piece, bytes.least)

void footprint_sort(Footprint *footprint) {
    if (footprint->is_sorted)
        return;
    Piece *pieces = (Piece *)footprint->pieces->data;
    unsigned sorted = 1;
    while (sorted < footprint->pieces->len &&
           compare_pieces(&pieces[sorted - 1], &pieces[sorted]) <= 0)
        sorted++;
    if (sorted < footprint->pieces->len)
        g_array_sort(footprint->pieces, compare_pieces);
    for (unsigned i = 0; i < footprint->pieces->len; i++)
        pieces[i].reach = MAX(pieces[i].bytes.most, i ? pieces[i - 1].reach : INT32_MIN);
    footprint->is_sorted = true;
}
