#include "match/reading.h"

#include "ir/cells.h"
#include "match/addresses.h"
#include "match/band.h"

enum {
    STATES_AT_LEAST = 1 << 19,
    STATES_PER_PART = 32,
    LAG = 4,        /* accesses by which a point that is only passed may miss the band */
    MOST_MOVED = 32 /* bytes */
};

typedef struct Explorer {
    const Routine *routine;
    const Points *points;
    const Terms *terms;
    Node *nodes; /* as the terms have them */
    Bounds *band;
    bool is_short[MEASURE_COUNT];
    Reading reading;
    uint32_t *slots, slot_mask; /* 1 + the number of a state, by its hash */
    GHashTable *pairings;
    uint32_t from;
} Explorer;

static uint32_t *slot_of(const Explorer *explorer, const State *state) {
    uint64_t hash = (uint64_t)state->node << 32 | state->point << 1 | state->is_at_branch;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15U + state->counts[measure];
    for (hash = (hash + state->taken + ((uint64_t)state->strangers << 8) + state->swapped) *
                    0x9e3779b97f4a7c15U >>
                32;
         ; hash++) {
        uint32_t *slot = &explorer->slots[hash & explorer->slot_mask];
        if (!*slot || !memcmp(&g_array_index(explorer->reading.states, State, *slot - 1), state,
                              sizeof *state))
            return slot;
    }
}

static uint32_t number_state(Explorer *explorer, const State *state) {
    GArray *states = explorer->reading.states;
    if (2 * states->len >= explorer->slot_mask) {
        g_free(explorer->slots);
        explorer->slot_mask = explorer->slot_mask << 2 | UINT8_MAX;
        explorer->slots = g_new0(uint32_t, explorer->slot_mask + 1);
        for (uint32_t i = 0; i < states->len; i++)
            *slot_of(explorer, &g_array_index(states, State, i)) = i + 1;
    }
    uint32_t *slot = slot_of(explorer, state);
    if (!*slot)
        *slot = g_array_append_vals(states, state, 1)->len;
    return *slot - 1;
}

static uint32_t number_pairing(Explorer *explorer, Move move, Measure measure) {
    const State *from = &g_array_index(explorer->reading.states, State, explorer->from);
    gpointer key = GSIZE_TO_POINTER(
        ((uint64_t)from->node * explorer->points->count + from->point) * MOVE_COUNT + move);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(explorer->pairings, key));
    if (!number) {
        Pairing pairing = {from->node, from->point, move, .measure = measure};
        number = g_array_append_val(explorer->reading.pairings, pairing)->len;
        g_hash_table_insert(explorer->pairings, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* Whether no access is owed to another run, or has come from one. */
static bool is_even(const State *state) {
    return !(state->counts[0] | state->counts[1] | state->counts[2] | state->counts[3] |
             state->swapped);
}

static void add_edge(Explorer *explorer, State to, Move move, Measure measure) {
    Transition edge = {explorer->from, number_state(explorer, &to),
                       move == MOVE_ON ? NO_PAIRING : number_pairing(explorer, move, measure)};
    g_array_append_val(explorer->reading.edges, edge);
    if (move != MOVE_ON && is_even(&to))
        reading_pairing(&explorer->reading, edge.pairing)->is_still = true;
}

static bool share_a_trial(const Explorer *explorer, const Node *node, const Point *point) {
    TrialSet trials = routine_block(explorer->routine, node->block)->trials;
    return !explorer->terms->by_trial || !trials || !point->trials || trials & point->trials;
}

static bool is_in_band(const Explorer *explorer, const State *state, unsigned leeway) {
    const Point *point = &explorer->points->list[state->point];
    const Bounds *bounds = explorer->band ? &explorer->band[state->node] : NULL;
    leeway += terms_allow_moves(explorer->terms) ? 2 : explorer->terms->may_lose;
    return !bounds || !(bounds_are_ahead(bounds, point, leeway) ||
                        bounds_are_behind(bounds, explorer->points, point, leeway));
}

/* Lets the code move on while the IR stays. */
static void pass_point(Explorer *explorer, State state) {
    const Point *point = &explorer->points->list[state.point];
    const Bounds *bounds = explorer->band ? &explorer->band[state.node] : NULL;
    if ((point->kind != POINT_PASS && !point->is_optional) ||
        (bounds && !bounds->is_in_loop && bounds_are_behind(bounds, explorer->points, point, LAG)))
        return;
    if (explorer->terms->keeps_to_trials &&
        !share_a_trial(explorer, &explorer->nodes[state.node], point))
        return;
    uint32_t from = state.point;
    for (unsigned k = 0; k < 2 && point->next[k] != NO_POINT; k++) {
        state.point = point->next[k];
        if (state.point > from || state.may_loop || !explorer->terms->by_form)
            add_edge(explorer, state, MOVE_ON, 0);
    }
}

static bool takes_nothing(const Node *run) {
    return !run->is_opaque && !(run->most[0] | run->most[1] | run->most[2] | run->most[3]);
}

static bool is_stranger(const Explorer *explorer, const Node *run, const Point *point) {
    return explorer->terms->by_address && !point->is_optional &&
           !address_may_be(&run->addresses[measures_stores(point->measure)], &point->address);
}

static void take_in_run(Explorer *explorer, State state) {
    const Node *run = &explorer->nodes[state.node];
    const Point *point = &explorer->points->list[state.point];
    bool is_plain = point->kind == POINT_PLAIN, may_move = terms_allow_moves(explorer->terms);
    if (point->kind == POINT_PASS || point->kind >= POINT_LEAVE || (!is_plain && !run->is_opaque) ||
        !is_in_band(explorer, &state, 0) || !share_a_trial(explorer, run, point))
        return;
    if (is_plain) {
        int32_t *count = &state.counts[point->measure];
        int32_t most = run->is_opaque ? UNBOUNDED : (int32_t)run->most[point->measure];
        int32_t enough =
            run->least[point->measure] + (point->measure == MEASURE_LOADS ? run->uniform_bytes : 0);
        if (is_stranger(explorer, run, point)) {
            if (state.strangers && state.stranger_measure != point->measure)
                return;
            state.strangers = (int16_t)(state.strangers + point->bytes);
            state.stranger_measure = point->measure;
            if (!may_move || state.strangers > MOST_MOVED)
                return;
        }
        *count += point->bytes;
        if (most == UNBOUNDED)
            *count = MIN(*count, enough);
        else if (*count > most + (may_move ? MOST_MOVED : 0))
            return;
        for (Measure other = 0; *count > most && other < PLAIN_MEASURES; other++)
            if (other != point->measure && state.counts[other] > (int32_t)run->most[other])
                return;
    }
    state.point = point->next[0];
    state.may_loop = false;
    add_edge(explorer, state, MOVE_MATCH, 0);
}

/* Strangers that are neither a surplus nor the payment of a debt stand in for the run's own
 * accesses, which are then in another run. */
static void settle_strangers(State *state) {
    if (state->strangers > MAX(state->counts[state->stranger_measure], 0))
        state->swapped ^= 1U << state->stranger_measure;
    state->strangers = state->stranger_measure = 0;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        if (state->counts[measure] < 0) {
            state->strangers = (int16_t)state->counts[measure];
            state->stranger_measure = measure;
        }
}

static void end_run(Explorer *explorer, State state) {
    const Node *run = &explorer->nodes[state.node];
    bool is_scalar =
        run->is_acquired && run->uniform_bytes &&
        state.counts[MEASURE_LOADS] < (int32_t)(run->least[MEASURE_LOADS] + run->uniform_bytes);
    unsigned owed = 0;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        int32_t *count = &state.counts[measure],
                most = run->is_opaque ? UNBOUNDED : (int32_t)run->most[measure];
        *count -= CLAMP(*count, (int32_t)run->least[measure], most);
        owed += *count != 0;
        if (*count < -MOST_MOVED)
            return;
    }
    settle_strangers(&state);
    if (owed + __builtin_popcount(state.swapped) > terms_allow_moves(explorer->terms))
        return;
    state.is_at_branch = run->ends_block;
    state.node += !run->ends_block;
    add_edge(explorer, state, is_scalar ? MOVE_SCALAR : MOVE_ON, 0);
}

static void expand_run(Explorer *explorer, State state) {
    const Node *run = &explorer->nodes[state.node];
    /* Left behind by every arm that it did not take, the code would pair with every later node. */
    bool lags =
        run->ends_block && explorer->band &&
        bounds_are_ahead(&explorer->band[state.node], &explorer->points->list[state.point], LAG);
    if (!lags)
        end_run(explorer, state);
    if (!lags && takes_nothing(run) && !terms_allow_moves(explorer->terms))
        return;
    take_in_run(explorer, state);
    pass_point(explorer, state);
}

/* Moves the IR past a node, noting an access that has crossed it in a direction that it forbids. */
static void finish_node(Explorer *explorer, State state) {
    const Node *node = &explorer->nodes[state.node++];
    const Cell *cell =
        node->intent == NO_INTENT ? NULL : &routine_intent(explorer->routine, node->intent)->cell;
    state.taken = 0;
    for (Measure measure = 0; cell && measure < PLAIN_MEASURES; measure++) {
        int32_t count = state.counts[measure];
        bool is_swapped = state.swapped >> measure & 1;
        bool sank = (count < 0 || is_swapped) && cell_releases(cell);
        bool rose = (count > 0 || is_swapped) && cell_acquires(cell);
        if ((sank || rose) && cell_ordered_measures(cell) >> measure & 1 &&
            !(measure == MEASURE_LOADS && explorer->routine->floating_bytes))
            return add_edge(explorer, state, sank ? MOVE_SINK : MOVE_HOIST, measure);
    }
    add_edge(explorer, state, MOVE_MATCH, 0);
}

static void take_point(Explorer *explorer, State state) {
    const Node *node = &explorer->nodes[state.node];
    const Point *point = &explorer->points->list[state.point];
    const Intent *intent =
        node->kind == NODE_ACCESS ? routine_intent(explorer->routine, node->intent) : NULL;
    state.may_loop = false;
    /* A tail call is the return too. */
    state.point = point->kind == POINT_LEAVE ? state.point : point->next[0];
    bool has_more = intent && intent->cell.is_volatile &&
                    state.taken + point->bytes < MIN(intent->bytes, UINT8_MAX);
    if (!has_more || intent->has_loose_width || !explorer->terms->by_form)
        finish_node(explorer, state);
    state.taken += point->bytes;
    if (has_more)
        add_edge(explorer, state, MOVE_MATCH, 0);
}

static bool may_be_lost(const Explorer *explorer, const Node *node) {
    bool is_short = !explorer->terms->by_form;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        is_short |= node->most[measure] && explorer->is_short[measure];
    return explorer->terms->may_lose && node->intent != NO_INTENT && is_short;
}

static void expand_operation(Explorer *explorer, State state) {
    const Node *node = &explorer->nodes[state.node];
    const Point *point = &explorer->points->list[state.point];
    bool is_fence = node->kind == NODE_FENCE;
    if ((is_fence ||
         node_can_take(explorer->routine, explorer->points, explorer->terms, node, point)) &&
        share_a_trial(explorer, node, point) && is_in_band(explorer, &state, is_fence ? LAG : 0))
        (is_fence ? finish_node : take_point)(explorer, state);
    pass_point(explorer, state);
    if (state.taken || is_fence)
        return;
    state.node++;
    if (node->is_optional)
        add_edge(explorer, state, MOVE_ON, 0);
    if (!node->is_optional && !state.has_lost && may_be_lost(explorer, node)) {
        state.has_lost = !node->is_implied; /* its wait may be lost with it */
        add_edge(explorer, state, MOVE_LOSE, 0);
    }
}

/* A loop of plain accesses alone is read once, since they may have been moved out of it. */
static void expand_branch(Explorer *explorer, State state) {
    const Routine *routine = explorer->routine;
    uint32_t last = state.node, from = explorer->nodes[last].block;
    const RoutineBlock *block = routine_block(routine, from);
    bool may_loop = state.may_loop, has_lost = state.has_lost;
    state.is_at_branch = false;
    for (uint32_t i = 0; i < block->successor_count; i++) {
        uint32_t to = routine_successor(routine, block, i);
        state.node = routine_block(routine, to)->first_node;
        state.may_loop = may_loop || to <= from;
        state.has_lost = has_lost && to > from;
        if (to > from ||
            (last - state.node > from - to && explorer->terms->leeway != LEEWAY_UNLOOPED))
            add_edge(explorer, state, MOVE_ON, 0);
    }
}

static void expand(Explorer *explorer, State state) {
    const Node *node = &explorer->nodes[state.node];
    if (state.is_at_branch) {
        expand_branch(explorer, state);
    } else if (node->kind == NODE_RUN) {
        expand_run(explorer, state);
    } else if (node->kind != NODE_RETURN) {
        expand_operation(explorer, state);
    } else if (explorer->points->list[state.point].kind < POINT_LEAVE) {
        pass_point(explorer, state);
    } else if (is_even(&state)) {
        state.is_at_branch = true; /* with no arm to read */
        add_edge(explorer, state, MOVE_ON, 0);
    }
}

Reading reading_explore(const Routine *routine, const Points *points, const Terms *terms) {
    g_autofree Node *nodes = nodes_on_terms(routine, terms);
    g_autofree Bounds *band = terms->by_band ? band_new(routine, nodes, points) : NULL;
    g_autoptr(GHashTable) pairings = g_hash_table_new(NULL, NULL);
    Explorer explorer = {routine,
                         points,
                         terms,
                         nodes,
                         band,
                         .pairings = pairings,
                         .reading = {g_array_new(FALSE, FALSE, sizeof(State)),
                                     g_array_new(FALSE, FALSE, sizeof(Transition)),
                                     .pairings = g_array_new(FALSE, FALSE, sizeof(Pairing))}};
    GArray *states = explorer.reading.states;
    uint64_t most =
        STATES_AT_LEAST + (uint64_t)STATES_PER_PART * (routine->nodes->len + points->count);
    for (Measure measure = 0; terms->may_lose && measure < MEASURE_COUNT; measure++)
        explorer.is_short[measure] = is_short_of(routine, points, measure);
    number_state(&explorer, &(State){0});
    for (; explorer.from < states->len && states->len <= most; explorer.from++)
        expand(&explorer, g_array_index(states, State, explorer.from));
    explorer.reading.is_too_large = states->len > most;
    g_free(explorer.slots);
    return explorer.reading;
}

void reading_clear(Reading *reading) {
    g_clear_pointer(&reading->states, g_array_unref);
    g_clear_pointer(&reading->edges, g_array_unref);
    g_clear_pointer(&reading->pairings, g_array_unref);
}
