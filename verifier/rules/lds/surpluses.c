/* Which waves can arrive at barriers more often than others. */
#include "rules/lds/lockstep.h"

/* How far one side may run ahead through a loop whose trips are known. */
enum { MOST_KNOWN_LEAD = 64 };

/* How a run of the two sides can end: bit n if side n has arrived more often, or else this. */
enum { ENDS_LEVEL = 1 << SIDES };

static void lead_to(Matcher *matcher, Kept *from, State *state) {
    Kept *kept = lockstep_reach(matcher, state);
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
    lockstep_restore(&start, kept);
    Position position = start.position;
    if (position.lead > matcher->most_lead ||
        (position.blocks[0] & position.blocks[1]) == NO_BLOCK) {
        kept->endings = position.lead ? 1 << position.leader : ENDS_LEVEL;
        return;
    }
    unsigned side = arriving_side(matcher, &position);
    if (side < SIDES) {
        count_arrival(&start.position, side);
        lockstep_move(matcher, &start, side, EDGE_COUNT);
        lead_to(matcher, kept, &start);
        return;
    }
    Edge if_set[SIDES];
    ValueId tested[] = {lockstep_tested_by(matcher, &start, 0, &if_set[0]),
                        lockstep_tested_by(matcher, &start, 1, &if_set[1])};
    bool is_known[SIDES];
    for (side = 0; side < SIDES; side++)
        is_known[side] =
            ssa_at(&matcher->addresses->values->ssa, tested[side])->operation == SSA_CONSTANT;
    if (position.lead < (is_known[position.leader] ? MOST_KNOWN_LEAD : MOST_LEAD))
        position.lead = 0;
    side = lockstep_lone_side(matcher, &position, tested);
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
        lockstep_restore(&state, &(Kept){start.position, .environments = {&start.environments[0],
                                                                          &start.environments[1]}});
        lockstep_move(matcher, &state, side, edge);
        if (agree)
            lockstep_move(matcher, &state, !side, edge ^ if_set[0] ^ if_set[1]);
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

GArray *pairing_count(Addresses *addresses, Effect arrival, const bool *is_counted) {
    g_autoptr(GArray) surpluses = g_array_new(FALSE, FALSE, sizeof(Surplus));
    Matcher matcher = {addresses,
                       arrival,
                       is_counted,
                       budget_for(addresses->graph->code),
                       .step = step_counting,
                       .is_wanted = sides_differ,
                       .conclude = find_surpluses,
                       .surpluses = surpluses,
                       .most_lead = MOST_KNOWN_LEAD};
    lockstep_follow(&matcher);
    return budget_lasts(&matcher.budget) ? g_steal_pointer(&surpluses) : NULL;
}
