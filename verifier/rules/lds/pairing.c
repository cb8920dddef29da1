#include "rules/lds/pairing.h"

#include "base/bits.h"
#include "rules/lds/in_flight.h"

/* One side may run so many barriers ahead, in search of the branch at which the other stands. */
enum { SIDES = 2, MOST_LEAD = 4, WORK_PER_STATE = 1024 };

/* In counting: how far one side may run ahead through a loop whose trips are known. */
enum { MOST_KNOWN_LEAD = 64 };

/* How a run of the two sides can end: bit n if side n has arrived more often, or else this. */
enum { ENDS_LEVEL = 1 << SIDES };

/* A node of the product. */
typedef struct Position {
    uint32_t blocks[SIDES]; /* NO_BLOCK once a side has ended */
    uint32_t leader, lead;
    uint32_t unmatched[MOST_LEAD]; /* the leader's arrivals that the other has yet to make */
} Position;

typedef struct State {
    Position position;
    bool is_sure; /* see Meeting */
    Environment environments[SIDES];
} State;

/* A state as it is kept, with only as much of the environments as is used. */
typedef struct Kept {
    Position position;
    bool is_sure, is_queued;
    Environment *environments[SIDES];
    uint8_t endings; /* in counting, as is the next */
    GSList *sources; /* of Kept: the states that lead here */
} Kept;

typedef struct Matcher {
    Addresses *addresses;
    Effect arrival;
    const bool *is_counted; /* by block, or NULL for every arrival */
    Budget budget;
    Phis phis;       /* those that branches test */
    uint32_t *stops; /* by block: where all paths from it first do what matters here, or NO_BLOCK */
    uint32_t waves[SIDES];
    GHashTable *states; /* of Kept */
    GQueue queue;
    BarrierPairing *pairing;
    GArray *surpluses; /* in its place, in counting */
    uint32_t most_lead;
    bool is_lost; /* nothing will be proved of these two classes */
} Matcher;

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

static bool is_uniform(void *context, ValueId id) {
    return !(((const Addresses *)context)->evaluator.overall[id].depends & DIVERGENT);
}

static bool arrives(const Matcher *matcher, uint32_t id) {
    return id != NO_BLOCK && matcher->addresses->partition.parts[id].effect == matcher->arrival &&
           (!matcher->is_counted || matcher->is_counted[id]);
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

static uint32_t next_of(const Matcher *matcher, uint32_t id, unsigned side, Edge edge) {
    return matcher->addresses->partition.parts[id].ways[edge] & matcher->waves[side]
               ? matcher->addresses->graph->blocks[id].successors[edge]
               : NO_BLOCK;
}

static bool branches(const Matcher *matcher, uint32_t id, unsigned side) {
    return id != NO_BLOCK && next_of(matcher, id, side, EDGE_TAKEN) != NO_BLOCK &&
           next_of(matcher, id, side, EDGE_NOT_TAKEN) != NO_BLOCK;
}

/* Takes an edge, or for EDGE_COUNT the only one, and goes on to an arrival or a branch. */
static void move(Matcher *matcher, State *state, unsigned side, Edge edge) {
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

static Kept *reach(Matcher *matcher, State *state) {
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

static void restore(State *state, const Kept *kept) {
    state->position = kept->position;
    state->is_sure = kept->is_sure;
    for (unsigned side = 0; side < SIDES; side++)
        memcpy(&state->environments[side], kept->environments[side],
               environment_size(kept->environments[side]));
}

static void meet(Matcher *matcher, const State *state, unsigned side, uint32_t other) {
    const Block *blocks = matcher->addresses->graph->blocks;
    uint32_t own = state->position.blocks[side];
    bool is_one = blocks[own].end == blocks[other].end;
    Meeting both[] = {
        {{own, other}, {matcher->waves[side], matcher->waves[!side]}, is_one || state->is_sure},
        {{other, own}, {matcher->waves[!side], matcher->waves[side]}, is_one || state->is_sure}};
    g_array_append_vals(matcher->pairing->meetings, both, G_N_ELEMENTS(both));
    matcher->pairing->diverges |= !is_one;
    budget_spend(&matcher->budget, sizeof both * 2);
}

static void arrive(Matcher *matcher, State *state, unsigned side) {
    Position *position = &state->position;
    if (position->lead && position->leader != side) {
        meet(matcher, state, side, position->unmatched[0]);
        memmove(position->unmatched, position->unmatched + 1, --position->lead * sizeof(uint32_t));
        position->unmatched[position->lead] = 0;
        position->leader &= position->lead != 0;
    } else {
        position->leader = side;
        position->unmatched[position->lead++] = position->blocks[side];
    }
    move(matcher, state, side, EDGE_COUNT);
}

/* What a side's branch tests, if the other side could be seen to test it too; else UNKNOWN_VALUE.
 * Sets the edge that it takes where that is not 0. */
static ValueId tested_by(Matcher *matcher, const State *state, unsigned side, Edge *if_set) {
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

/* Of two sides of which at least one stands at a branch: which is to go both ways alone. */
static unsigned lone_side(const Matcher *matcher, const Position *position, const ValueId *tested) {
    for (unsigned side = 0; side < SIDES; side++)
        if (!branches(matcher, position->blocks[side], side))
            return !side;
    return position->lead ? !position->leader
           : (tested[0] == UNKNOWN_VALUE) != (tested[1] == UNKNOWN_VALUE)
               ? tested[1] == UNKNOWN_VALUE
               : position->blocks[1] < position->blocks[0];
}

/* A loop with one exit and no barrier leads to the same place however long it runs. */
static bool only_spins(const Matcher *matcher, uint32_t id) {
    const uint32_t *next = matcher->addresses->graph->blocks[id].successors;
    return matcher->stops[next[EDGE_TAKEN]] == id || matcher->stops[next[EDGE_NOT_TAKEN]] == id;
}

static void step(Matcher *matcher, const Kept *kept) {
    State start, state;
    restore(&start, kept);
    const Position *position = &start.position;
    for (unsigned side = 0; side < SIDES; side++)
        if (position->blocks[side] == NO_BLOCK && (!position->lead || position->leader != side)) {
            matcher->pairing->diverges |= position->lead || position->blocks[!side] != NO_BLOCK;
            return;
        }
    Edge if_set[SIDES] = {EDGE_TAKEN, EDGE_TAKEN};
    ValueId tested[] = {tested_by(matcher, &start, 0, &if_set[0]),
                        tested_by(matcher, &start, 1, &if_set[1])};
    for (unsigned side = 0; side < SIDES; side++) {
        bool is_behind = position->lead && position->leader != side;
        bool is_level = !position->lead && arrives(matcher, position->blocks[!side]);
        if (!arrives(matcher, position->blocks[side]) ||
            !(is_behind || is_level ||
              (position->lead < MOST_LEAD && tested[!side] != UNKNOWN_VALUE)))
            continue;
        arrive(matcher, &start, side);
        if (is_level)
            arrive(matcher, &start, !side);
        reach(matcher, &start);
        return;
    }
    bool agree = tested[0] == tested[1] && tested[0] != UNKNOWN_VALUE;
    /* Where a phi was lost sight of, waves that stand at one uniform branch are taken to agree. */
    if (position->blocks[0] == position->blocks[1] && !position->lead && tested[0] == tested[1])
        agree |=
            is_uniform(matcher->addresses, condition_of(matcher->addresses, position->blocks[0]));
    unsigned lone = lone_side(matcher, position, tested);
    bool is_sure = start.is_sure && (agree || only_spins(matcher, position->blocks[lone]));
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        restore(&state, &(Kept){*position, is_sure,
                                .environments = {&start.environments[0], &start.environments[1]}});
        move(matcher, &state, lone, edge);
        if (agree)
            move(matcher, &state, !lone, edge ^ if_set[0] ^ if_set[1]);
        reach(matcher, &state);
    }
}

static void lead_to(Matcher *matcher, Kept *from, State *state) {
    Kept *kept = reach(matcher, state);
    kept->sources = g_slist_prepend(kept->sources, from);
}

static unsigned arriving_side(const Matcher *matcher, const Position *position) {
    return arrives(matcher, position->blocks[0])   ? 0
           : arrives(matcher, position->blocks[1]) ? 1
                                                   : SIDES;
}

/* Once a side has ended behind, it no longer matters by how much. */
static void count_arrival(Position *position, unsigned side) {
    if (position->lead && position->leader != side) {
        position->leader &= --position->lead != 0;
    } else {
        position->leader = side;
        position->lead = position->blocks[!side] == NO_BLOCK ? 1 : position->lead + 1;
    }
}

/* Both sides run on to their next branches, whatever the lead. */
static void step_counting(Matcher *matcher, Kept *kept) {
    State start, state;
    restore(&start, kept);
    Position position = start.position;
    if (position.lead > matcher->most_lead ||
        (position.blocks[0] & position.blocks[1]) == NO_BLOCK) {
        kept->endings = position.lead ? 1 << position.leader : ENDS_LEVEL;
        return;
    }
    unsigned side = arriving_side(matcher, &position);
    if (side < SIDES) {
        count_arrival(&start.position, side);
        move(matcher, &start, side, EDGE_COUNT);
        lead_to(matcher, kept, &start);
        return;
    }
    Edge if_set[SIDES];
    ValueId tested[] = {tested_by(matcher, &start, 0, &if_set[0]),
                        tested_by(matcher, &start, 1, &if_set[1])};
    bool is_known[SIDES];
    for (side = 0; side < SIDES; side++)
        is_known[side] =
            ssa_at(&matcher->addresses->values->ssa, tested[side])->operation == SSA_CONSTANT;
    if (position.lead < (is_known[position.leader] ? MOST_KNOWN_LEAD : MOST_LEAD))
        position.lead = 0;
    side = lone_side(matcher, &position, tested);
    bool agree = tested[0] == tested[1] && tested[0] != UNKNOWN_VALUE &&
                 (!is_known[0] || position.blocks[0] == position.blocks[1]);
    /* Far apart and at different tests, they may yet end level by any path. */
    if (position.lead && !agree && tested[0] != UNKNOWN_VALUE && tested[1] != UNKNOWN_VALUE &&
        !is_known[side]) {
        matcher->is_lost = true;
        g_queue_clear(&matcher->queue);
        return;
    }
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        if (is_known[side] && (edge == if_set[side]) != (tested[side] != ZERO_VALUE))
            continue;
        restore(&state, &(Kept){start.position,
                                .environments = {&start.environments[0], &start.environments[1]}});
        move(matcher, &state, side, edge);
        if (agree)
            move(matcher, &state, !side, edge ^ if_set[0] ^ if_set[1]);
        lead_to(matcher, kept, &state);
    }
}

/* Carries the endings back through the product, and gathers them by the barrier that leads there.
 */
static void find_surpluses(Matcher *matcher) {
    const Cfg *graph = matcher->addresses->graph;
    g_autoptr(GList) all = g_hash_table_get_keys(matcher->states);
    for (GList *work = g_list_copy(all); work;) {
        const Kept *kept = work->data;
        work = g_list_delete_link(work, work);
        for (const GSList *source = kept->sources; source; source = source->next) {
            Kept *earlier = source->data;
            work = kept->endings & ~earlier->endings ? g_list_prepend(work, earlier) : work;
            earlier->endings |= kept->endings;
        }
    }
    g_autofree uint8_t(*endings)[SIDES] = g_malloc0_n(graph->block_count, SIDES);
    /* By instruction, since a single copy of it may be one that never runs. */
    g_autofree uint8_t *may_level = g_malloc0(graph->code->count + 1);
    for (const GList *link = all; link; link = link->next) {
        const Kept *kept = link->data;
        unsigned side = arriving_side(matcher, &kept->position);
        if (side == SIDES)
            continue;
        uint32_t id = kept->position.blocks[side];
        endings[id][side] |= matcher->is_lost ? ENDS_LEVEL | 1 << side : kept->endings;
        may_level[graph->blocks[id].end] |= (endings[id][side] >= ENDS_LEVEL) << side;
    }
    for (unsigned side = 0; side < SIDES; side++)
        for (uint32_t id = 0; id < graph->block_count; id++)
            if (endings[id][side] >> side & 1)
                g_array_append_val(matcher->surpluses,
                                   ((Surplus){id,
                                              {matcher->waves[side], matcher->waves[!side]},
                                              !endings[id][!side],
                                              !(may_level[graph->blocks[id].end] >> side & 1)}));
    budget_spend(&matcher->budget, graph->block_count + graph->code->count / MASK_BITS);
    matcher->is_lost = false;
}

static void follow_classes(Matcher *matcher) {
    State start = {.is_sure = true};
    for (unsigned side = 0; side < SIDES; side++) {
        uint32_t id = start.position.blocks[side] = matcher->stops[0];
        if (id != NO_BLOCK && !arrives(matcher, id) && !branches(matcher, id, side))
            move(matcher, &start, side, EDGE_COUNT);
    }
    reach(matcher, &start);
    for (Kept *kept;
         (kept = g_queue_pop_head(&matcher->queue)) && budget_lasts(&matcher->budget);) {
        kept->is_queued = false;
        if (matcher->surpluses)
            step_counting(matcher, kept);
        else
            step(matcher, kept);
    }
    if (matcher->surpluses && budget_lasts(&matcher->budget))
        find_surpluses(matcher);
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

static int compare_meetings(gconstpointer first, gconstpointer second, gpointer context) {
    const Meeting *a = first, *b = second;
    unsigned side = GPOINTER_TO_UINT(context);
    uint32_t left[] = {a->blocks[0], a->blocks[1], a->is_sure, a->waves[side]};
    uint32_t right[] = {b->blocks[0], b->blocks[1], b->is_sure, b->waves[side]};
    for (unsigned i = 0; i < G_N_ELEMENTS(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

/* Makes one of those that differ only in the waves of the other side. */
static void merge_meetings(GArray *meetings, unsigned side) {
    g_array_sort_with_data(meetings, compare_meetings, GUINT_TO_POINTER(side));
    Meeting *list = (Meeting *)meetings->data;
    unsigned count = 0;
    for (unsigned i = 0; i < meetings->len; i++)
        if (count && !compare_meetings(&list[count - 1], &list[i], GUINT_TO_POINTER(side)))
            list[count - 1].waves[!side] |= list[i].waves[!side];
        else
            list[count++] = list[i];
    g_array_set_size(meetings, count);
}

/* Whether some arrival is made by only one of the two sides. */
static bool sides_differ(Matcher *matcher) {
    const Partition *partition = &matcher->addresses->partition;
    for (uint32_t id = 0; id < partition->graph.block_count && budget_spend(&matcher->budget, 1);
         id++)
        if (arrives(matcher, id) && !(partition->parts[id].waves & matcher->waves[0]) !=
                                        !(partition->parts[id].waves & matcher->waves[1]))
            return true;
    return false;
}

/* Says whether waves can part at all. */
static bool match(Matcher *matcher) {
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
            if (!matcher->surpluses || sides_differ(matcher))
                follow_classes(matcher);
        }
    g_hash_table_unref(matcher->states);
    g_free(matcher->stops);
    phis_clear(&matcher->phis);
    return count;
}

/* It has a budget of its own, so that the hazards at each single barrier are found anyway. */
static BarrierPairing pair_all(Addresses *addresses, Effect arrival) {
    const Cfg *graph = addresses->graph;
    const Part *parts = addresses->partition.parts;
    BarrierPairing pairing = {g_array_new(FALSE, FALSE, sizeof(Meeting)), false, true};
    Matcher matcher = {addresses, arrival, NULL, budget_for(graph->code), .pairing = &pairing};
    bool parts_waves = match(&matcher);
    pairing.is_whole = !parts_waves || budget_lasts(&matcher.budget);
    if (!pairing.is_whole)
        g_array_set_size(pairing.meetings, 0);
    for (unsigned side = 0; side < SIDES; side++)
        merge_meetings(pairing.meetings, side);
    for (uint32_t id = 0; (!parts_waves || !pairing.is_whole) && id < graph->block_count; id++)
        if (arrives(&matcher, id))
            g_array_append_val(pairing.meetings,
                               ((Meeting){{id, id}, {parts[id].waves, parts[id].waves}, true}));
    return pairing;
}

static void pairing_free(gpointer pairing) {
    pairing_clear(pairing);
    g_free(pairing);
}

BarrierPairing pairing_find(Addresses *addresses, Effect arrival) {
    Derived *kept = &addresses->derived[DERIVED_PAIRING];
    if (!kept->data) {
        BarrierPairing found = pair_all(addresses, arrival);
        *kept = (Derived){g_memdup2(&found, sizeof found), pairing_free};
    }
    BarrierPairing pairing = *(BarrierPairing *)kept->data;
    g_array_ref(pairing.meetings);
    return pairing;
}

GArray *pairing_count(Addresses *addresses, Effect arrival, const bool *is_counted) {
    g_autoptr(GArray) surpluses = g_array_new(FALSE, FALSE, sizeof(Surplus));
    Matcher matcher = {addresses,
                       arrival,
                       is_counted,
                       budget_for(addresses->graph->code),
                       .surpluses = surpluses,
                       .most_lead = MOST_KNOWN_LEAD};
    match(&matcher);
    return budget_lasts(&matcher.budget) ? g_steal_pointer(&surpluses) : NULL;
}

void pairing_clear(BarrierPairing *pairing) {
    g_clear_pointer(&pairing->meetings, g_array_unref);
}
