#include "value/lanes.h"

enum { MOST_LEAVES = 6, MOST_OPENINGS = 12 };

/* The values that are taken as free. Each has a column of a table of 64 rows. */
typedef struct Leaves {
    ValueId list[MOST_LEAVES + 1];
    unsigned count;
} Leaves;

static bool is_bitwise(const SsaValue *node) {
    return node->operation == SSA_AND || node->operation == SSA_OR || node->operation == SSA_XOR;
}

static void add_leaf(const Ssa *ssa, Leaves *leaves, ValueId id) {
    for (unsigned i = 0; i < leaves->count; i++)
        if (leaves->list[i] == id)
            return;
    if (ssa_at(ssa, id)->operation != SSA_CONSTANT)
        leaves->list[leaves->count++] = id;
}

static uint64_t column_of(const Ssa *ssa, const Leaves *leaves, ValueId id, unsigned lane) {
    static const uint64_t columns[MOST_LEAVES] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                                  0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                  0xffff0000ffff0000, 0xffffffff00000000};
    for (unsigned i = 0; i < leaves->count; i++)
        if (leaves->list[i] == id)
            return columns[i];
    const SsaValue *node = ssa_at(ssa, id);
    if (node->operation == SSA_CONSTANT)
        return -(uint64_t)(node->number >> lane & 1);
    uint64_t a = column_of(ssa, leaves, node->inputs[0], lane);
    uint64_t b = column_of(ssa, leaves, node->inputs[1], lane);
    return node->operation == SSA_AND ? a & b : node->operation == SSA_OR ? a | b : a ^ b;
}

/* Puts the inputs of the latest bitwise step in its place. Says whether that could be done. */
static bool open_leaf(const Ssa *ssa, Leaves *leaves) {
    ValueId *latest = NULL;
    for (ValueId *leaf = leaves->list; leaf < leaves->list + leaves->count; leaf++)
        latest = is_bitwise(ssa_at(ssa, *leaf)) && (!latest || *leaf > *latest) ? leaf : latest;
    if (!latest)
        return false;
    const SsaValue *node = ssa_at(ssa, *latest);
    *latest = leaves->list[--leaves->count];
    add_leaf(ssa, leaves, node->inputs[0]);
    add_leaf(ssa, leaves, node->inputs[1]);
    return leaves->count <= MOST_LEAVES;
}

static bool masks_are_disjoint(const Ssa *ssa, ValueId a, ValueId b) {
    Leaves leaves = {.count = 0};
    add_leaf(ssa, &leaves, a);
    add_leaf(ssa, &leaves, b);
    for (unsigned openings = 0; openings < MOST_OPENINGS; openings++) {
        unsigned lane = 0;
        while (lane < MASK_BITS &&
               !(column_of(ssa, &leaves, a, lane) & column_of(ssa, &leaves, b, lane)))
            lane++;
        if (lane == MASK_BITS || !open_leaf(ssa, &leaves))
            return lane == MASK_BITS;
    }
    return false;
}

bool lanes_are_disjoint(const Ssa *ssa, ValueId first, ValueId second) {
    const SsaValue *a = ssa_at(ssa, first), *b = ssa_at(ssa, second);
    if (first == ZERO_VALUE || second == ZERO_VALUE)
        return true;
    return a->operation == SSA_LANE_BIT && b->operation == SSA_LANE_BIT &&
           masks_are_disjoint(ssa, a->inputs[0], b->inputs[0]) &&
           masks_are_disjoint(ssa, a->inputs[1], b->inputs[1]);
}
