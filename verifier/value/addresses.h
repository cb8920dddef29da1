/* The LDS accesses of a function, each with its footprint, in a graph that value/partition.h has
 * unfolded so that each has one address where that can be.
 *
 *     s_add m0, s8, 0x100                the footprint of 4 bytes at s8 + 4 * lane,
 *     buffer_load_dword ... offset:4     with the offset 0x104
 */
#ifndef FENCELINE_VALUE_ADDRESSES_H
#define FENCELINE_VALUE_ADDRESSES_H

#include "value/footprint.h"
#include "value/partition.h"

typedef struct LdsAccess {
    Span extent; /* covers all its bytes, past the base of its footprint */
    ValueId base;
    bool writes;
    bool lacks_address; /* a call or an operand straight from LDS, which may touch any byte */
    bool is_summary;    /* it stands for several, and has only the hulls of their footprints */
    bool signals;       /* a tensor copy that arrives at a barrier object once it is complete */
    bool is_argument_judged, has_free_argument; /* for value/overlap.h */
    uint8_t offset_count;
    int32_t offsets[2];
    Footprint *footprint;
    const InstructionClass *class;
    Site site;
    struct LdsAccess *alike; /* itself, until addresses_find_alike */
    uint32_t mark, marked;   /* for whoever goes through a list of them */
    ValueId pointer;         /* 0, unless this stands for a global access through that argument */
} LdsAccess;

typedef struct Comparisons {
    struct Comparison *list;
    uint32_t size, misses;
} Comparisons;

/* What one rule has worked out from the addresses, and the next may ask for too. */
typedef struct Derived {
    void *data; /* or NULL */
    GDestroyNotify free;
} Derived;

enum { DERIVED_PAIRING, DERIVED_FEASIBILITY, DERIVED_COUNT };

typedef struct Addresses {
    const Cfg *graph; /* that of the partition */
    Budget *budget;
    Launch launch;
    Values *values;
    Evaluator evaluator;
    Partition partition;
    Footprints footprints;
    LdsAccess *accesses;
    uint32_t *first_access; /* by block, and one more */
    bool is_size_stated;
    Derived derived[DERIVED_COUNT];
    /* For value/overlap.h, which fills them in. */
    uint32_t sure_waves;
    Comparisons comparisons;
} Addresses;

/* With UNFOLD_NOTHING, no instruction is in two blocks of the graph. Every question about the
 * addresses spends from `budget`. */
Addresses *addresses_new(const Function *function, const Cfg *original, Unfolding unfolding,
                         Budget *budget);

/* The same from values in DETAIL_MEMORY, which it takes. */
Addresses *addresses_from(Values *values, Unfolding unfolding, Budget *budget);
void addresses_free(Addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, addresses_free)

/* What the branch at the end of a block's origin tests. */
static inline ValueId condition_of(const Addresses *addresses, uint32_t block) {
    return addresses->values->conditions[addresses->partition.parts[block].origin];
}

/* Sets each `alike` to the first access that no comparison can tell from that one. */
void addresses_find_alike(Addresses *addresses);

/* Whether an instruction is an access to LDS or a copy. A flat access is one only where the
 * function can have LDS, which `has_flat` says. */
static inline bool touches_lds(const InstructionClass *class, bool has_flat) {
    return class->copies || class->memories == MEMORY_LOCAL ||
           (class->memories & MEMORY_LOCAL && has_flat);
}

bool flat_reaches_lds(const Function *function);

bool writes_lds(const Code *code, uint32_t index);

#endif
