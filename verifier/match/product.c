#include "match/product.h"

#include "ir/cells.h"
#include "match/addresses.h"
#include "match/position_bounds.h"

enum {
    STATES_AT_LEAST = 1 << 19,
    STATES_PER_PART = 64,
    LAG = 4, /* accesses by which a skipped event may lie outside the position bounds */
    LEAVING_MARGIN = 32,
    SKIPPING_MARGIN = 96, /* by which an event may lie in their holes */
    MOST_MOVED = 32,      /* bytes */
    MOST_MOVED_IN_BULK = 1024
};

typedef struct Explorer {
    const Routine *routine;
    const MachineEvents *events;
    const Constraints *constraints;
    Node *nodes; /* as the constraints have them */
    PositionBounds *bounds;
    Product product;
    uint32_t *slots, slot_mask; /* 1 + the number of a state, by its hash */
    GHashTable *pairings;
    uint32_t from, edge_capacity;
    int32_t most_moved;
    bool is_merged; /* the code has less than the IR */
} Explorer;

static uint32_t *slot_of(const Explorer *explorer, const ProductState *state) {
    uint64_t hash = (uint64_t)state->node << 32 | state->event << 1 | state->is_at_branch;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15U + state->counts[measure];
    for (hash = (hash + state->taken + ((uint64_t)state->mismatched << 8) + state->swapped) *
                    0x9e3779b97f4a7c15U >>
                32;
         ; hash++) {
        uint32_t *slot = &explorer->slots[hash & explorer->slot_mask];
        if (!*slot || !memcmp(&explorer->product.states[*slot - 1], state, sizeof *state))
            return slot;
    }
}

/* Makes room for `capacity` states, a power of two. */
static void reserve_states(Explorer *explorer, uint32_t capacity) {
    Product *product = &explorer->product;
    product->states = g_renew(ProductState, product->states, capacity);
    g_free(explorer->slots);
    explorer->slot_mask = 2 * capacity - 1;
    explorer->slots = g_new0(uint32_t, 2 * (size_t)capacity);
    for (uint32_t i = 0; i < product->state_count; i++)
        *slot_of(explorer, &product->states[i]) = i + 1;
}

static uint32_t number_state(Explorer *explorer, const ProductState *state) {
    Product *product = &explorer->product;
    if (2 * product->state_count > explorer->slot_mask)
        reserve_states(explorer, 4 * product->state_count);
    uint32_t *slot = slot_of(explorer, state);
    if (!*slot) {
        product->states[product->state_count] = *state;
        *slot = ++product->state_count;
    }
    return *slot - 1;
}

static uint32_t number_pairing(Explorer *explorer, Move move, Measure measure) {
    const ProductState *from = &explorer->product.states[explorer->from];
    gpointer key = GSIZE_TO_POINTER(
        ((uint64_t)from->node * explorer->events->count + from->event) * MOVE_COUNT + move);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(explorer->pairings, key));
    if (!number) {
        NodePairing pairing = {from->node, from->event, move, .measure = measure};
        number = g_array_append_val(explorer->product.pairings, pairing)->len;
        g_hash_table_insert(explorer->pairings, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* Whether every access so far lay in its own segment. */
static bool has_no_moves(const ProductState *state) {
    return !(state->counts[0] | state->counts[1] | state->counts[2] | state->counts[3] |
             state->swapped);
}

static void add_edge(Explorer *explorer, ProductState to, Move move, Measure measure) {
    ProductEdge edge = {explorer->from, number_state(explorer, &to),
                        move == MOVE_ON ? NO_PAIRING : number_pairing(explorer, move, measure)};
    Product *product = &explorer->product;
    if (product->edge_count == explorer->edge_capacity)
        product->edges = g_renew(ProductEdge, product->edges, explorer->edge_capacity *= 4);
    product->edges[product->edge_count++] = edge;
    if (move != MOVE_ON && has_no_moves(&to))
        product_pairing(product, edge.pairing)->is_balanced = true;
}

static bool share_a_test(const Explorer *explorer, const Node *node, const MachineEvent *event) {
    TestSet tests = routine_block(explorer->routine, node->block)->tests;
    return !explorer->constraints->by_test || !tests || !event->tests || tests & event->tests;
}

static bool is_in_bounds(const Explorer *explorer, const ProductState *state, unsigned slack) {
    const MachineEvent *event = &explorer->events->list[state->event];
    const PositionBounds *bounds = &explorer->bounds[state->node];
    slack += constraints_allow_moves(explorer->constraints)
                 ? (unsigned)explorer->most_moved / (4 * WORD)
                 : explorer->constraints->may_lose;
    return (!state->has_lapped || explorer->is_merged) &&
           !bounds_are_ahead(bounds, explorer->events, event, slack) &&
           !bounds_are_behind(bounds, explorer->events, event, slack);
}

/* As a last resort, a barrier that was lost in one place may turn up in another. */
static bool is_displaced(const Explorer *explorer, const MachineEvent *event) {
    return explorer->constraints->may_lose && !explorer->constraints->by_form &&
           event->effect == EFFECT_BARRIER &&
           explorer->events->totals[MEASURE_BARRIERS] ==
               explorer->routine->totals.most[MEASURE_BARRIERS];
}

/* A compiler merges the end of a loop with like code before the loop, which then opens it:
 * `barrier; loop { A; barrier }` becomes `loop { barrier; A }`. It may merge the test alone. */
static bool may_lap(const Explorer *explorer, const ProductState *state) {
    uint32_t number = explorer->nodes[state->node].block;
    const RoutineBlock *block = routine_block(explorer->routine, number);
    for (uint32_t i = 0; !state->has_lapped && i < block->successor_count; i++)
        if (routine_successor(explorer->routine, block, i) <= number)
            return true;
    return false;
}

/* Lets the code move on while the IR stays. */
static void skip_event(Explorer *explorer, ProductState state) {
    const MachineEvent *event = &explorer->events->list[state.event];
    const PositionBounds *bounds = &explorer->bounds[state.node];
    if ((event->effect != EFFECT_OTHER && !event_may_be_left(explorer->constraints, event) &&
         !is_displaced(explorer, event)) ||
        (!bounds->is_in_loop && bounds_are_behind(bounds, explorer->events, event, LAG)))
        return;
    if (explorer->constraints->keeps_to_tests &&
        !share_a_test(explorer, &explorer->nodes[state.node], event))
        return;
    if ((state.has_lapped && !event->opens_loop) ||
        (!bounds->opens_arm && bounds_have_hole(bounds, explorer->events, event, SKIPPING_MARGIN)))
        return;
    uint32_t from = state.event;
    for (unsigned k = 0; k < 2 && event->next[k] != NO_EVENT; k++) {
        state.event = event->next[k];
        if (state.event > from || state.may_loop || !explorer->constraints->by_form) {
            add_edge(explorer, state, MOVE_ON, 0);
        } else if (may_lap(explorer, &state)) {
            ProductState lapped = state;
            lapped.has_lapped = true;
            add_edge(explorer, lapped, MOVE_ON, 0);
        }
    }
}

static bool may_move(const Constraints *constraints, Measure measure) {
    return constraints_allow_moves(constraints) &&
           (!constraints->moves_in_lds || measure >= MEASURE_LOCAL_LOADS);
}

static bool takes_nothing(const Node *segment) {
    return !segment->is_opaque &&
           !(segment->most[0] | segment->most[1] | segment->most[2] | segment->most[3]);
}

bool is_foreign_to(const Node *segment, const MachineEvent *event) {
    return !event->is_optional && !event->may_float &&
           !address_may_be(&segment->addresses[event->measure], &event->address);
}

/* A marked access is an operation's own, unless it starts a loop of compare-exchange. */
static bool has_plain_form(const Explorer *explorer, const Node *segment,
                           const MachineEvent *event) {
    return !event->is_marked || !explorer->constraints->by_form ||
           segment->most[event->measure] == UNBOUNDED ||
           (event->effect == EFFECT_LOAD && !segment->ends_block &&
            segment[1].most[MEASURE_UPDATES]);
}

static void take_in_segment(Explorer *explorer, ProductState state) {
    const Node *segment = &explorer->nodes[state.node];
    const MachineEvent *event = &explorer->events->list[state.event];
    bool is_free = may_move(explorer->constraints, event->measure);
    if (event->effect == EFFECT_OTHER || event->is_exit ||
        (!segment->is_opaque && !(event->is_plain && has_plain_form(explorer, segment, event))) ||
        !is_in_bounds(explorer, &state, 0) || !share_a_test(explorer, segment, event))
        return;
    if (event->is_plain) {
        int32_t *count = &state.counts[event->measure];
        int32_t most = segment->is_opaque ? UNBOUNDED : (int32_t)segment->most[event->measure];
        int32_t enough = segment->least[event->measure] +
                         (event->measure == MEASURE_LOADS ? segment->uniform_bytes : 0);
        if (explorer->constraints->by_address && is_foreign_to(segment, event)) {
            if (state.mismatched && state.mismatched_measure != event->measure)
                return;
            state.mismatched = (int16_t)(state.mismatched + event->bytes);
            state.mismatched_measure = event->measure;
            if (!is_free || state.mismatched > explorer->most_moved)
                return;
        }
        *count += event->amount;
        if (most == UNBOUNDED)
            *count = MIN(*count, enough);
        else if (*count > most + (is_free ? explorer->most_moved : 0))
            return;
        for (Measure other = 0;
             *count > most && explorer->most_moved == MOST_MOVED && other < PLAIN_MEASURES; other++)
            if (other != event->measure && state.counts[other] > (int32_t)segment->most[other])
                return;
    }
    state.event = event->next[0];
    state.may_loop = false;
    add_edge(explorer, state, MOVE_MATCH, 0);
}

/* At the end of a segment. Bytes at foreign addresses may be its surplus, or make up an earlier
 * segment's deficit. Any beyond those took the place of its own bytes, so two accesses have changed
 * segments: in `store a; fence; store b`, the code stores b first, and the counts still agree. */
static void settle_mismatched(ProductState *state) {
    if (state->mismatched > MAX(state->counts[state->mismatched_measure], 0))
        state->swapped ^= 1U << state->mismatched_measure;
    state->mismatched = state->mismatched_measure = 0;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        if (state->counts[measure] < 0) {
            state->mismatched = (int16_t)state->counts[measure];
            state->mismatched_measure = measure;
        }
}

static void end_segment(Explorer *explorer, ProductState state) {
    const Node *segment = &explorer->nodes[state.node];
    bool is_scalar = segment->is_acquired && segment->uniform_bytes &&
                     state.counts[MEASURE_LOADS] <
                         (int32_t)(segment->least[MEASURE_LOADS] + segment->uniform_bytes);
    unsigned owed = 0;
    bool may_drop = false;
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        int32_t *count = &state.counts[measure],
                most = segment->is_opaque ? UNBOUNDED : (int32_t)segment->most[measure];
        *count -= CLAMP(*count, (int32_t)segment->least[measure], most);
        owed += *count != 0;
        may_drop |= *count < 0 && (state.may_drop || -*count <= (int32_t)segment->sinking[measure]);
        if (*count < (may_move(explorer->constraints, measure) ? -explorer->most_moved : 0))
            return;
    }
    state.may_drop = may_drop;
    settle_mismatched(&state);
    if (owed + __builtin_popcount(state.swapped) >
        (explorer->most_moved == MOST_MOVED ? constraints_allow_moves(explorer->constraints) : 2U))
        return;
    state.is_at_branch = segment->ends_block;
    state.node += !segment->ends_block;
    add_edge(explorer, state, is_scalar ? MOVE_SCALAR : MOVE_ON, 0);
}

/* A load that sank into one arm is not owed on the other. */
static void drop_debt(Explorer *explorer, ProductState state) {
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++)
        state.counts[measure] = MAX(state.counts[measure], 0);
    state.may_drop = false;
    state.mismatched = state.mismatched_measure = 0;
    add_edge(explorer, state, MOVE_ON, 0);
}

static void expand_segment(Explorer *explorer, ProductState state) {
    const Node *segment = &explorer->nodes[state.node];
    if (state.may_drop && segment[-1].ends_block)
        drop_debt(explorer, state);
    /* The IR may not leave a block while the code is far short of it. Else code that skips an arm
     * would stay at one event, and be paired with every later node in quadratic time. */
    const PositionBounds *bounds = &explorer->bounds[state.node];
    const MachineEvent *event = &explorer->events->list[state.event];
    bool lags = (segment->ends_block && bounds_are_ahead(bounds, explorer->events, event, LAG)) ||
                bounds_have_hole(bounds, explorer->events, event, LEAVING_MARGIN);
    if (!lags)
        end_segment(explorer, state);
    if (!lags && !bounds->opens_arm && takes_nothing(segment) && !segment->floating_most &&
        !constraints_allow_moves(explorer->constraints))
        return;
    take_in_segment(explorer, state);
    skip_event(explorer, state);
}

/* Moves the IR past a node, noting an access that has crossed it in a direction that it forbids. */
static void finish_node(Explorer *explorer, ProductState state) {
    const Cell *cell =
        node_ordering(explorer->routine, &explorer->nodes[state.node++], explorer->events);
    state.taken = 0;
    for (Measure measure = 0; cell && measure < PLAIN_MEASURES; measure++) {
        int32_t count = state.counts[measure];
        bool is_swapped = state.swapped >> measure & 1;
        bool sank = (count < 0 || is_swapped) && cell_releases(cell);
        bool rose = (count > 0 || is_swapped) && cell_acquires(cell);
        if ((sank || rose) && cell_ordered_measures(cell) >> measure & 1)
            return add_edge(explorer, state, sank ? MOVE_SINK : MOVE_HOIST, measure);
    }
    add_edge(explorer, state, MOVE_MATCH, 0);
}

static void take_event(Explorer *explorer, ProductState state) {
    const Node *node = &explorer->nodes[state.node];
    const MachineEvent *event = &explorer->events->list[state.event];
    const Intent *intent =
        node->kind == NODE_ACCESS ? routine_intent(explorer->routine, node->intent) : NULL;
    state.may_loop = false;
    /* A tail call is the return too. */
    state.event = event->effect == EFFECT_INDIRECT ? state.event : event->next[0];
    bool has_more = intent && intent->cell.is_volatile &&
                    state.taken + event->bytes < MIN(intent->bytes, UINT8_MAX);
    if (!has_more || intent->has_loose_width || !explorer->constraints->by_form)
        finish_node(explorer, state);
    state.taken += event->bytes;
    if (has_more)
        add_edge(explorer, state, MOVE_MATCH, 0);
}

/* How many operations like this one the code is short of, at least. */
static int64_t shortage_of(const Explorer *explorer, const Node *node) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (node->most[measure] && is_short_of(explorer->routine, explorer->events, measure))
            return measure < PLAIN_MEASURES ? 1
                                            : explorer->routine->totals.least[measure] -
                                                  explorer->events->totals[measure];
    return node->kind == NODE_FENCE ? UNBOUNDED : !explorer->constraints->by_form;
}

/* A fence takes no event. On AMDGPU it can stand anywhere, and else at an instruction for it. */
static void expand_operation(Explorer *explorer, ProductState state) {
    const Node *node = &explorer->nodes[state.node];
    const MachineEvent *event = &explorer->events->list[state.event];
    bool is_fence = node->kind == NODE_FENCE,
         is_anywhere = is_fence && !explorer->events->is_virtual;
    if ((is_fence ? is_anywhere || event->effect == EFFECT_CACHE
                  : node_can_take(explorer->routine, explorer->events, explorer->constraints, node,
                                  event)) &&
        share_a_test(explorer, node, event) && is_in_bounds(explorer, &state, is_fence ? LAG : 0))
        (is_fence ? finish_node : take_event)(explorer, state);
    skip_event(explorer, state);
    if (state.taken || is_anywhere)
        return;
    state.node++;
    if (node->is_optional)
        return add_edge(explorer, state, MOVE_ON, 0);
    if (!explorer->constraints->may_lose || node->intent == NO_INTENT)
        return;
    int64_t shortage = shortage_of(explorer, node);
    if (shortage > state.has_lost) {
        state.has_lost |= shortage == 1 && !node->is_implied; /* its wait may be lost with it */
        add_edge(explorer, state, MOVE_LOSE, 0);
    }
}

/* A loop of plain accesses alone is followed once, since they may have been moved out of it. */
static void expand_branch(Explorer *explorer, ProductState state) {
    const Routine *routine = explorer->routine;
    uint32_t last = state.node, from = explorer->nodes[last].block;
    const RoutineBlock *block = routine_block(routine, from);
    bool may_loop = state.may_loop, has_lost = state.has_lost, has_lapped = state.has_lapped;
    state.is_at_branch = state.has_lapped = false;
    for (uint32_t i = 0; i < block->successor_count; i++) {
        uint32_t to = routine_successor(routine, block, i);
        state.node = routine_block(routine, to)->first_node;
        state.may_loop = may_loop || (to <= from && !has_lapped);
        state.has_lost = has_lost && to > from;
        if (to > from ||
            (last - state.node > from - to && explorer->constraints->relaxation != RELAX_UNLOOPED))
            add_edge(explorer, state, MOVE_ON, 0);
    }
}

static void expand(Explorer *explorer, ProductState state) {
    const Node *node = &explorer->nodes[state.node];
    if (state.is_at_branch) {
        expand_branch(explorer, state);
    } else if (node->kind == NODE_SEGMENT) {
        expand_segment(explorer, state);
    } else if (node->kind != NODE_RETURN) {
        expand_operation(explorer, state);
    } else if (!explorer->events->list[state.event].is_exit) {
        skip_event(explorer, state);
    } else if (has_no_moves(&state)) {
        state.is_at_branch = true; /* with no arm to follow, so it is alive */
        add_edge(explorer, state, MOVE_ON, 0);
    }
}

Product product_build(const Routine *routine, const MachineEvents *events,
                      const Constraints *constraints) {
    g_autofree Node *nodes = constrained_nodes(routine, events, constraints);
    g_autofree PositionBounds *bounds = constraints->by_position
                                            ? position_bounds_new(routine, nodes, events)
                                            : g_new0(PositionBounds, routine->nodes->len);
    g_autoptr(GHashTable) pairings = g_hash_table_new(NULL, NULL);
    uint32_t capacity = 2U << g_bit_storage(routine->nodes->len + events->count);
    Explorer explorer = {routine, events, constraints, nodes, bounds, .pairings = pairings};
    Product *product = &explorer.product;
    explorer.most_moved = constraints->relaxation == RELAX_BULK ? MOST_MOVED_IN_BULK : MOST_MOVED;
    explorer.is_merged = is_short_from(routine, events, 0);
    product->edges = g_new(ProductEdge, explorer.edge_capacity = capacity);
    product->pairings = g_array_new(FALSE, FALSE, sizeof(NodePairing));
    reserve_states(&explorer, capacity);
    uint64_t most =
        STATES_AT_LEAST + (uint64_t)STATES_PER_PART * (routine->nodes->len + events->count);
    number_state(&explorer, &(ProductState){0});
    for (; explorer.from < product->state_count && product->state_count <= most; explorer.from++)
        expand(&explorer, product->states[explorer.from]);
    product->is_too_large = product->state_count > most;
    g_free(explorer.slots);
    return explorer.product;
}

void product_clear(Product *product) {
    g_clear_pointer(&product->states, g_free);
    g_clear_pointer(&product->edges, g_free);
    g_clear_pointer(&product->pairings, g_array_unref);
}
