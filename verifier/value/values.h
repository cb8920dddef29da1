/* The SSA value that each instruction reads, by symbolic execution of the blocks in reverse
 * postorder. A register is first taken to keep its value round a loop; where that proves wrong it
 * gets a loop phi, and the pass is made again (Simpson's optimistic value numbering).
 *
 *     s_mov s0, 0
 *     loop: s_load s1, s[4:5], 8       s1 = argument 8
 *           s_add s0, s0, 4            reads s0 = induction {0, +4, 16 trips}
 *           s_cmp_lt s0, 64
 *           s_cbranch_scc1 loop        condition = less (add s0, 4), 64
 *
 * Where paths join, the second input of a phi comes by the last edge in the order, and the first
 * by all the others: it is the next phi of that block, or else the one value that they share. In
 * DETAIL_MEMORY a loop with several latches has such a chain for the second input of each loop phi,
 * with a link for every latch, and ONE_VALUE for their third inputs.
 *
 * A write to a vector register is `select(active, new, old)`. A scalar load of a kernel, at a
 * constant offset from a pointer that it was started with, gives SSA_ARGUMENT, whose input is that
 * pointer: the kernel's arguments or its dispatch packet, which never change.
 * value/estimates.h says what numbers a value can be. */
#ifndef FENCELINE_VALUE_VALUES_H
#define FENCELINE_VALUE_VALUES_H

#include "flow/cfg.h"
#include "target/function.h"
#include "value/slice.h"
#include "value/ssa.h"

/* Pseudo-registers, in places among the scalars that no register has. */
enum {
    REGISTER_INDEXING = REGISTER_VECTOR - 4, /* not 0 after ALU_INDEXING_ON */
    REGISTER_BANKS,                          /* see ALU_SET_WINDOWS; 0 at every entry */
    /* 1 << the Switch of FEATURE_MULTI_GROUP, or MODE_AS_ENTERED before any write. */
    REGISTER_MODE,
    REGISTER_ACTIVE /* 1 where exec has this lane's bit */
};
enum { MODE_AS_ENTERED = 2 << SWITCH_EITHER };

typedef enum Detail {
    DETAIL_STATE,  /* only REGISTER_BANKS and REGISTER_MODE, but past side entries too */
    DETAIL_MEMORY, /* what some accesses read, and the branches that lead to them */
    /* The reads of every instruction. A vector result that no table describes has its inputs, and
     * each unknown is a node of its own, so one ValueId is one value. */
    DETAIL_ALL,
    /* For values_before. One ValueId is one value there too, but only scalar loads have the reads
     * of their operands, and exec starts as it does in a wave that may not be full. */
    DETAIL_PATHS,
    DETAIL_SCALARS /* the same, but no reads, and whatever a vector instruction gives is unknown */
} Detail;

enum { NO_OPERAND = UINT8_MAX };

/* One register that an instruction reads. */
typedef struct Read {
    ValueId value;   /* as an active lane has it */
    uint16_t number; /* as the instruction names it */
    uint8_t operand; /* its place in Operands.list, or NO_OPERAND for m0 and pseudo-registers */
    uint8_t flags;   /* that operand's */
} Read;

typedef struct Reads {
    const Read *first, *end;
} Reads;

enum { SCALAR_COUNT = REGISTER_SPECIAL + 16 }; /* with the trap temporaries */

/* The scalar registers at both ends of a block, which show what each edge brings to a phi. */
typedef struct Boundary {
    ValueId entering[SCALAR_COUNT], leaving[SCALAR_COUNT];
    ValueId first_value; /* the first that it made, after its phis of forward edges */
} Boundary;

typedef struct Values {
    const Function *function;
    const Cfg *cfg;
    Ssa ssa;
    /* By block: what its branch tests, which is 0 only if the whole operand is; cfg_edge_condition
     * says which way that leads. ZERO_VALUE without a branch. */
    ValueId *conditions;
    bool *is_reached;      /* by block */
    Boundary **boundaries; /* by reached block, and only from values_before */
    CodeSlice slice;       /* not in DETAIL_STATE or DETAIL_ALL */
    ValueId *actives;      /* by site: REGISTER_ACTIVE. Only in DETAIL_PATHS */
    uint32_t site_count;

    Read *reads;
    uint32_t *first_read; /* by site, and one more */
    uint32_t *site_base;  /* by block: added to an instruction's index, it numbers the site */
} Values;

/* A number to assume for one word of the arguments. */
typedef struct Binding {
    Operator operation; /* SSA_ARGUMENT or SSA_ENTRY */
    uint32_t place;     /* the `number` of such a value: an offset in bytes, or a register */
    uint32_t number;
} Binding;

Values *values_new(const Function *function, const Cfg *cfg, Detail detail);

/* In DETAIL_MEMORY, for some criteria of value/slice.h. */
Values *values_for_accesses(const Function *function, const Cfg *cfg, unsigned criteria);

/* Conditional constant propagation, in DETAIL_ALL: every lane has these arguments, and an edge
 * whose condition folds against it is not taken. An access cannot run where its block is not
 * reached, or REGISTER_ACTIVE is ZERO_VALUE. */
Values *values_given(const Function *function, const Cfg *cfg, const Binding *bindings,
                     unsigned count);

/* DETAIL_ALL, but whatever an access returns is an SSA_LOAD with no inputs, whose `number` is that
 * instruction. Every loop phi stays one. It is for following dependences, and not for estimates. */
Values *values_with_loads(const Function *function, const Cfg *cfg);

/* virtual.c: the same for PTX or SPIR-V. It has the reads of addresses, and no inductions. */
Values *values_of_virtual(const Function *function, const Cfg *cfg);

/* Follows only the blocks that `is_wanted`, which must include all that lead to them. */
Values *values_before(const Function *function, const Cfg *cfg, Detail detail,
                      const bool *is_wanted);

void values_free(Values *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Values, values_free)

/* The edges into a block that retreat, or those that do not, from blocks at or after a position in
 * the order. Gives 0 where there are too many to count. */
unsigned count_ways_in(const Cfg *cfg, uint32_t block, bool retreating, uint32_t first_position);

/* Sites are numbered from 0, up to `site_count`. */
static inline uint32_t values_site(const Values *values, Site site) {
    return values->site_base[site.block] + site.index;
}

/* The registers of its operands, in order, and then m0 and REGISTER_ACTIVE. None where the detail
 * leaves the instruction out, or it is not reached. */
static inline Reads values_reads(const Values *values, Site site) {
    const uint32_t *first = &values->first_read[values_site(values, site)];
    return (Reads){values->reads + first[0], values->reads + first[1]};
}

/* One of those, or else UNKNOWN_VALUE. */
ValueId values_register(const Values *values, Site site, unsigned number);

/* Whether it is a scalar load whose results are SSA_ARGUMENT, or would be at a known offset. */
bool values_loads_arguments(const Values *values, Site site);

typedef struct KnownBits {
    uint8_t zeros, ones;
} KnownBits;

/* A new array: by instruction, what REGISTER_BANKS or REGISTER_MODE holds as it starts. */
KnownBits *state_bits(const Function *function, const Cfg *cfg, unsigned number);

static inline bool may_touch_lds(const InstructionClass *class) {
    return class->copies || class->memories & MEMORY_LOCAL;
}

#endif
