/* The bytes of LDS that each thread of a group touches in one access, before its offsets. Accesses
 * that differ only in their offsets share one footprint, which is worked out when first compared.
 *
 *     4 bytes at 4 * id      wave 0: 0..255, in one piece; wave 1: 256..511; and so on
 */
#ifndef FENCELINE_VALUE_FOOTPRINT_H
#define FENCELINE_VALUE_FOOTPRINT_H

#include "value/estimates.h"

enum { MOST_WAVES = MOST_GROUP_THREADS / MASK_BITS };

/* Some bytes: their bounds, with signs since an offset may bring them back, and the bits that all
 * their addresses share. */
typedef struct Span {
    int32_t least, most;
    uint32_t zeros, ones;
} Span;

#define NO_BYTES ((Span){INT32_MAX, INT32_MIN, UINT32_MAX, UINT32_MAX})

/* Covers up to `length` bytes from any of the starts. */
Span span_of(Numbers start, uint32_t length);

static inline Span span_join(Span a, Span b) {
    return (Span){MIN(a.least, b.least), MAX(a.most, b.most), a.zeros & b.zeros, a.ones & b.ones};
}

static inline Span span_move(Span span, int64_t by) {
    Range bits = range_add(range_with_bits(span.zeros, span.ones), range_exactly(by));
    return (Span){CLAMP(span.least + by, INT32_MIN, INT32_MAX),
                  CLAMP(span.most + by, INT32_MIN, INT32_MAX), bits.zeros, bits.ones};
}

static inline bool spans_meet(Span a, Span b) {
    return a.least <= b.most && b.least <= a.most && !(a.zeros & b.ones) && !(a.ones & b.zeros);
}

/* The values that decide a footprint. */
enum {
    SHAPE_ADDRESS,
    SHAPE_ACTIVE,
    SHAPE_BYTES,
    /* A tile is copied once for each wave. After each run of so many bytes it leaves a gap. */
    SHAPE_RUN,
    SHAPE_GAP,
    SHAPE_VALUES
};

typedef struct Shape {
    ValueId values[SHAPE_VALUES]; /* the run is ZERO_VALUE unless it is a tile */
    uint32_t stride;              /* that times the lane is added to the address */
} Shape;

/* The bytes of one thread, or of neighbours in a wave that follow on from each other. */
typedef struct Piece {
    Span bytes;
    int32_t reach; /* once they are sorted, the highest byte of this piece and those before it */
    uint16_t thread;
    uint8_t wave;
    uint8_t each; /* how many bytes each thread has, or 0 */
    bool is_exact;
    bool is_sure; /* it is exact, and its threads are known to be active */
} Piece;

typedef struct Footprint {
    Shape shape;
    uint32_t number; /* from 1, in the order in which they were made */
    ValueId base;    /* see Estimate */
    bool depends_on_shape, is_sorted;
    uint32_t waves; /* those that touch any byte */
    Span hull;      /* of them all */
    Span *hulls;    /* for each wave; NULL until it is worked out */
    GArray *pieces; /* NULL if it has only hulls */
} Footprint;

typedef struct Footprints {
    Evaluator *evaluator;
    GHashTable *set;
    size_t piece_count;
} Footprints;

Footprints footprints_new(Evaluator *evaluator);
void footprints_clear(Footprints *footprints);

/* Its values must have overall estimates. */
Footprint *footprint_of(Footprints *footprints, const Shape *shape);

/* Covers every thread, from those estimates alone. */
Span footprint_extent(const Footprints *footprints, const Footprint *footprint);

/* Its hulls and pieces last until footprints_limit_memory. */
void footprint_work_out(Footprints *footprints, Footprint *footprint);
void footprints_limit_memory(Footprints *footprints);

/* Puts its pieces in the order of their lowest bytes. */
void footprint_sort(Footprint *footprint);

#endif
