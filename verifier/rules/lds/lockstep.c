#include "rules/lds/lockstep.h"

#include "base/bits.h"
#include "rules/lds/in_flight.h"

enum { WORK_PER_STATE = 1024 };

static guint hash_position(gconstpointer key) {
    const Position *position = key;
    return (position->blocks[0] * 65599 + position->blocks[1]) * 31 + position->unmatched[0] +
           position->lead * 8191;
}

static gboolean positions_are_equal(gconstpointer first, gconstpointer second) {
    return !memcmp(first, second, sizeof(Position));
}

static void kept_free(gpointer kept) {
    for (unsigned side = 0; side < SIDES; side++)
        g_free(((Kept *)kept)->environments[side]);
    g_slist_free(((Kept *)kept)->sources);
    g_free(kept);
}

/* Most branches join again before any barrier and any phi that is tested, and are passed over. Says
 * whether waves can part at one of the others. */
static bool find_stops(Matcher *matcher) {
    const Partition *partition = &matcher->addresses->partition;
    bool parts = false;
    for (uint32_t id = partition->graph.block_count; id-- > 0;) {
        const uint32_t *successors = partition->graph.blocks[id].successors;
        uint32_t ways[EDGE_COUNT];
        bool sets_phis = false;
        for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
            uint32_t next = successors[successors[edge] == NO_BLOCK ? !edge : edge];
            ways[edge] = next > id && next != NO_BLOCK ? matcher->stops[next] : next;
            sets_phis |= next != NO_BLOCK &&
                         (next <= id || (ends_origin(partition, id) &&
                                         matcher->phis.first[partition->parts[next].origin]));
        }
        bool stops = sets_phis || ways[0] != ways[1] || arrives(matcher, id);
        matcher->stops[id] = stops ? id : ways[0];
        parts |= stops && part_splits_waves(&partition->parts[id]);
    }
    return parts;
}

void lockstep_move(Matcher *matcher, State *state, unsigned side, Edge edge) {
    const Partition *partition = &matcher->addresses->partition;
    uint32_t *id = &state->position.blocks[side], steps = 0;
    do {
        if (edge == EDGE_COUNT)
            edge =
                next_of(matcher, *id, side, EDGE_TAKEN) != NO_BLOCK ? EDGE_TAKEN : EDGE_NOT_TAKEN;
        uint32_t next = next_of(matcher, *id, side, edge);
        if (next != NO_BLOCK && ends_origin(partition, *id))
            phis_cross(&matcher->phis, &state->environments[side], partition->parts[*id].origin,
                       edge);
        bool is_endless =
            ++steps > partition->graph.block_count || !budget_spend(&matcher->budget, 1);
        *id = next == NO_BLOCK || is_endless ? NO_BLOCK : matcher->stops[next];
        edge = EDGE_COUNT;
    } while (*id != NO_BLOCK && !arrives(matcher, *id) && !branches(matcher, *id, side));
}

/* A phi's value before and after a join, each as a base and a constant. */
typedef struct Change {
    ValueId bases[2];
    uint32_t distance, offset;
    ValueId symbol;
} Change;

static ValueId base_of(const Ssa *ssa, ValueId id, uint32_t *offset) {
    ValueId base = ssa_base(ssa, id, offset);
    bool is_constant = ssa_at(ssa, base)->operation == SSA_CONSTANT;
    *offset += is_constant ? ssa_at(ssa, base)->number : 0;
    return is_constant ? ZERO_VALUE : base;
}

/* Anti-unification: phis that changed alike get one symbol, so they stay a known distance apart.
 *
 *     {i = 0, j = 4} joined with {i = 1, j = 5}      {i = x, j = x + 4}
 */
static ValueId generalise(Matcher *matcher, Change *changes, unsigned *count, ValueId old,
                          ValueId fresh) {
    Ssa *ssa = &matcher->addresses->values->ssa;
    Change change = {0};
    change.bases[0] = base_of(ssa, old, &change.offset);
    change.bases[1] = base_of(ssa, fresh, &change.distance);
    change.distance -= change.offset;
    if (old == fresh && change.bases[0] < matcher->phis.count) /* so it holds no symbol */
        return old;
    const Change *like = changes;
    while (like < changes + *count && memcmp(like, &change, offsetof(Change, offset)) != 0)
        like++;
    if (like == changes + *count) {
        change.symbol =
            ssa_value(ssa, SSA_ENTRY, REGISTER_COUNT + *count, ZERO_VALUE, ZERO_VALUE, ZERO_VALUE);
        changes[(*count)++] = change;
    }
    return ssa_binary(ssa, SSA_ADD, like->symbol, ssa_constant(ssa, change.offset - like->offset));
}

/* Says whether `kept` changed. */
static bool join(Matcher *matcher, Kept *kept, const State *state) {
    Change changes[SIDES * MOST_LIVE_PHIS];
    unsigned change_count = 0;
    bool changed = state->is_sure && !kept->is_sure;
    kept->is_sure |= state->is_sure;
    for (unsigned side = 0; side < SIDES; side++) {
        Environment *old = kept->environments[side];
        uint32_t count = 0;
        phis_assume(&matcher->phis, &state->environments[side]);
        for (uint32_t i = 0; i < old->count; i++) {
            PhiValue known = old->list[i];
            ValueId fresh = phis_substitute(&matcher->phis, known.phi);
            ValueId both = fresh == UNKNOWN_VALUE
                               ? fresh
                               : generalise(matcher, changes, &change_count, known.value, fresh);
            changed |= both != known.value;
            if (both != UNKNOWN_VALUE)
                old->list[count++] = (PhiValue){known.phi, both};
        }
        budget_spend(&matcher->budget, (uint64_t)(old->count + 1) * MASK_BITS);
        old->count = count;
    }
    return changed;
}

Kept *lockstep_reach(Matcher *matcher, State *state) {
    const Position *position = &state->position;
    state->is_sure |= position->blocks[0] == position->blocks[1] && !position->lead;
    Kept *kept = g_hash_table_lookup(matcher->states, position);
    if (!kept) {
        kept = g_memdup2(&(Kept){*position, .is_sure = state->is_sure}, sizeof *kept);
        for (unsigned side = 0; side < SIDES; side++) {
            size_t size = environment_size(&state->environments[side]);
            kept->environments[side] = g_memdup2(&state->environments[side], size);
            budget_spend(&matcher->budget, WORK_PER_STATE + size);
        }
        g_hash_table_add(matcher->states, kept);
    } else if (!join(matcher, kept, state) || kept->is_queued) {
        return kept;
    }
    kept->is_queued = true;
    g_queue_push_tail(&matcher->queue, kept);
    return kept;
}

void lockstep_restore(State *state, const Kept *kept) {
    state->position = kept->position;
    state->is_sure = kept->is_sure;
    for (unsigned side = 0; side < SIDES; side++)
        memcpy(&state->environments[side], kept->environments[side],
               environment_size(kept->environments[side]));
}

ValueId lockstep_tested_by(Matcher *matcher, const State *state, unsigned side, Edge *if_set) {
    Addresses *addresses = matcher->addresses;
    const Ssa *ssa = &addresses->values->ssa;
    uint32_t id = state->position.blocks[side];
    if (!branches(matcher, id, side))
        return UNKNOWN_VALUE;
    ValueId tested = condition_of(addresses, id);
    EdgeCondition taken = cfg_edge_condition(addresses->graph, id, EDGE_TAKEN);
    if (!taken.tested.count || !is_uniform(addresses, tested))
        return UNKNOWN_VALUE;
    phis_assume(&matcher->phis, &state->environments[side]);
    tested = phis_substitute(&matcher->phis, tested);
    const SsaValue *node = ssa_at(ssa, tested);
    bool is_negated = node->operation == SSA_XOR && node->inputs[1] == ONE_VALUE &&
                      ssa_at(ssa, node->inputs[0])->operation >= SSA_EQUAL;
    *if_set = taken.is_set != is_negated ? EDGE_TAKEN : EDGE_NOT_TAKEN;
    return is_negated ? node->inputs[0] : tested;
}

unsigned lockstep_lone_side(const Matcher *matcher, const Position *position,
                            const ValueId *tested) {
    for (unsigned side = 0; side < SIDES; side++)
        if (!branches(matcher, position->blocks[side], side))
            return !side;
    return position->lead ? !position->leader
           : (tested[0] == UNKNOWN_VALUE) != (tested[1] == UNKNOWN_VALUE)
               ? tested[1] == UNKNOWN_VALUE
               : position->blocks[1] < position->blocks[0];
}

static void follow_classes(Matcher *matcher) {
    State start = {.is_sure = true};
    for (unsigned side = 0; side < SIDES; side++) {
        uint32_t id = start.position.blocks[side] = matcher->stops[0];
        if (id != NO_BLOCK && !arrives(matcher, id) && !branches(matcher, id, side))
            lockstep_move(matcher, &start, side, EDGE_COUNT);
    }
    lockstep_reach(matcher, &start);
    for (Kept *kept;
         (kept = g_queue_pop_head(&matcher->queue)) && budget_lasts(&matcher->budget);) {
        kept->is_queued = false;
        matcher->step(matcher, kept);
    }
    if (matcher->conclude && budget_lasts(&matcher->budget))
        matcher->conclude(matcher);
    g_queue_clear(&matcher->queue);
    g_hash_table_remove_all(matcher->states);
}

static unsigned find_classes(const Matcher *matcher, uint32_t *classes) {
    const Partition *partition = &matcher->addresses->partition;
    unsigned count = 1;
    classes[0] = partition->parts[0].waves;
    for (uint32_t id = 0; id < partition->graph.block_count; id++)
        for (unsigned i = matcher->stops[id] == id ? count : 0; i-- > 0;) {
            uint32_t taking = classes[i] & partition->parts[id].ways[EDGE_TAKEN];
            if (taking && taking != classes[i]) {
                classes[count++] = taking;
                classes[i] &= ~taking;
            }
        }
    return count;
}

bool lockstep_follow(Matcher *matcher) {
    Addresses *addresses = matcher->addresses;
    const Part *parts = addresses->partition.parts;
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    for (uint32_t id = 0; id < addresses->graph->block_count; id++) {
        g_array_append_val(uses, ((Use){condition_of(addresses, id), parts[id].origin}));
        matcher->most_lead += arrives(matcher, id);
    }
    matcher->stops = g_new(uint32_t, addresses->graph->block_count);
    matcher->states = g_hash_table_new_full(hash_position, positions_are_equal, kept_free, NULL);
    matcher->phis = phis_new(addresses->values, uses, NULL, &matcher->budget);
    matcher->phis.is_strict = true;
    phis_choose(&matcher->phis, is_uniform, addresses);
    uint32_t classes[MOST_WAVES];
    unsigned count = find_stops(matcher) ? find_classes(matcher, classes) : 0;
    for (unsigned first = 0; first < count; first++)
        for (unsigned second = first + (__builtin_popcount(classes[first]) == 1); second < count;
             second++) {
            matcher->waves[0] = classes[first];
            matcher->waves[1] = classes[second];
            if (!matcher->is_wanted || matcher->is_wanted(matcher))
                follow_classes(matcher);
        }
    g_hash_table_unref(matcher->states);
    g_free(matcher->stops);
    phis_clear(&matcher->phis);
    return count;
}
