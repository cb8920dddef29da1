#include "rules/lds/lockstep.h"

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
    lockstep_move(matcher, state, side, EDGE_COUNT);
}

/* A loop with one exit and no barrier leads to the same place however long it runs. */
static bool only_spins(const Matcher *matcher, uint32_t id) {
    const uint32_t *next = matcher->addresses->graph->blocks[id].successors;
    return matcher->stops[next[EDGE_TAKEN]] == id || matcher->stops[next[EDGE_NOT_TAKEN]] == id;
}

static void step(Matcher *matcher, Kept *kept) {
    State start, state;
    lockstep_restore(&start, kept);
    const Position *position = &start.position;
    for (unsigned side = 0; side < SIDES; side++)
        if (position->blocks[side] == NO_BLOCK && (!position->lead || position->leader != side)) {
            matcher->pairing->diverges |= position->lead || position->blocks[!side] != NO_BLOCK;
            return;
        }
    Edge if_set[SIDES] = {EDGE_TAKEN, EDGE_TAKEN};
    ValueId tested[] = {lockstep_tested_by(matcher, &start, 0, &if_set[0]),
                        lockstep_tested_by(matcher, &start, 1, &if_set[1])};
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
        lockstep_reach(matcher, &start);
        return;
    }
    bool agree = tested[0] == tested[1] && tested[0] != UNKNOWN_VALUE;
    /* Where a phi was lost sight of, waves that stand at one uniform branch are taken to agree. */
    if (position->blocks[0] == position->blocks[1] && !position->lead && tested[0] == tested[1])
        agree |=
            is_uniform(matcher->addresses, condition_of(matcher->addresses, position->blocks[0]));
    unsigned lone = lockstep_lone_side(matcher, position, tested);
    bool is_sure = start.is_sure && (agree || only_spins(matcher, position->blocks[lone]));
    for (Edge edge = 0; edge < EDGE_COUNT; edge++) {
        lockstep_restore(&state,
                         &(Kept){*position, is_sure,
                                 .environments = {&start.environments[0], &start.environments[1]}});
        lockstep_move(matcher, &state, lone, edge);
        if (agree)
            lockstep_move(matcher, &state, !lone, edge ^ if_set[0] ^ if_set[1]);
        lockstep_reach(matcher, &state);
    }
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

/* It has a budget of its own, so that the hazards at each single barrier are found anyway. */
static BarrierPairing pair_all(Addresses *addresses, Effect arrival) {
    const Cfg *graph = addresses->graph;
    const Part *parts = addresses->partition.parts;
    BarrierPairing pairing = {g_array_new(FALSE, FALSE, sizeof(Meeting)), false, true};
    Matcher matcher = {addresses,          arrival, NULL, budget_for(graph->code), .step = step,
                       .pairing = &pairing};
    bool parts_waves = lockstep_follow(&matcher);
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

void pairing_clear(BarrierPairing *pairing) {
    g_clear_pointer(&pairing->meetings, g_array_unref);
}
