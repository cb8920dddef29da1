/* Iterative relaxation: builds the product graph under ever looser constraints, until an alignment
 * is left. If the IR has 8 bytes of loads before a fence and the code 4, exact counts leave none,
 * and the next level finds one in which a load has sunk to its use. */
#include "match/match.h"

#include "ir/cells.h"

enum { MOST_PRUNING_ROUNDS = 8, NO_OWNER = -1, MANY_OWNERS = -2 };

/* Of a node, an event; of an event, a node. */
typedef struct Partners {
    int64_t only, forced; /* that it can have; that can have no other */
} Partners;

static void note_owner(int64_t *owner, uint32_t candidate) {
    *owner = *owner == NO_OWNER || *owner == candidate ? (int64_t)candidate : MANY_OWNERS;
}

static bool is_one_to_one(const Match *match, const NodePairing *pairing) {
    const MachineEvent *event = &match->events.list[pairing->event];
    const Node *node = pairing_node(match, pairing);
    return node->kind != NODE_SEGMENT && node->least[event->measure] &&
           node->most[event->measure] == event->amount &&
           !is_short_of(match->routine, &match->events, event->measure) &&
           match->events.totals[event->measure] <= match->routine->totals.most[event->measure];
}

/* Constraint propagation, as in a bipartite matching. Where the totals agree, nothing was merged or
 * repeated. Then an instruction that is an operation's only choice is nobody else's, and an
 * operation that is an instruction's only choice has no other. Says whether that cuts any. */
static bool cut_rivals(Match *match) {
    uint32_t node_count = match->routine->nodes->len, count = node_count + match->events.count;
    g_autofree Partners *all = memset(g_new(Partners, count), NO_OWNER, count * sizeof *all);
    bool has_cut = false;
    for (unsigned pass = 0; pass < 3; pass++)
        FOR_EACH(NodePairing, pairing, match->product.pairings) {
            if (!pairing->is_alive || !pairing_takes_event(match, pairing))
                continue;
            Partners *of_node = &all[pairing->node], *of_event = &all[node_count + pairing->event];
            if (pass == 0) {
                note_owner(&of_node->only, pairing->event);
                note_owner(&of_event->only, pairing->node);
            } else if (pass == 1 && is_one_to_one(match, pairing)) {
                if (of_node->only >= 0)
                    note_owner(&of_event->forced, pairing->node);
                if (of_event->only >= 0 && !match->events.list[pairing->event].is_optional)
                    note_owner(&of_node->forced, pairing->event);
            } else if (pass == 2 && ((of_event->forced >= 0 && of_event->forced != pairing->node) ||
                                     (of_node->forced >= 0 && of_node->forced != pairing->event))) {
                has_cut = pairing->is_cut = true;
            }
        }
    return has_cut;
}

/* A cut that leaves no alignment changes nothing, as the pairings then stay alive. */
static void prune(Match *match) {
    for (unsigned round = 0; round < MOST_PRUNING_ROUNDS; round++)
        if (!cut_rivals(match) || !product_simulate(&match->product))
            return;
}

/* The position bounds only save time and doubt, and a repeated block can fall outside them. */
static bool try_constraints(Match *match, Relaxation relaxation, bool may_lose) {
    match->constraints.relaxation = relaxation;
    match->constraints.may_lose = may_lose;
    unsigned attempts = match->constraints.keeps_to_tests || relaxation == RELAX_BULK ? 1 : 2;
    for (unsigned attempt = 0; attempt < attempts && !match->product.is_too_large; attempt++) {
        match->constraints.by_position = !attempt;
        product_clear(&match->product);
        match->product = product_build(match->routine, &match->events, &match->constraints);
        if (!match->product.is_too_large && product_simulate(&match->product))
            return true;
    }
    /* Moves, and the lack of bounds, multiply the states; other constraints may still leave few. */
    match->product.is_too_large &=
        match->constraints.by_position && !constraints_allow_moves(&match->constraints);
    return false;
}

static bool try_levels(Match *match, Relaxation first, Relaxation last, bool may_lose) {
    /* A merged instruction bears the line of only one of its operations. */
    for (; first <= last && !(may_lose && match->constraints.by_line); first++)
        if (try_constraints(match, first, may_lose))
            return true;
    return false;
}

static bool try_moves(Match *match, Relaxation first, Relaxation last) {
    match->constraints.by_address = match->events.has_addresses;
    if (match->constraints.by_address && try_levels(match, first, last, false))
        return true;
    match->constraints.by_address = false;
    return try_levels(match, first, last, false);
}

/* Only in a virtual set is a fence an instruction. */
static bool is_short_of_fences(const Match *match) {
    if (!match->events.is_virtual)
        return false;
    int64_t balance = 0;
    for (uint32_t i = 0; i < match->events.count; i++)
        balance += match->events.list[i].effect == EFFECT_CACHE;
    FOR_EACH(const Node, node, match->routine->nodes)
        balance -= node->kind == NODE_FENCE;
    return balance < 0;
}

/* Where the code is short of barriers or updates, a lost one is likelier than any loose count. */
static bool try_each_relaxation(Match *match) {
    bool is_short =
        is_short_from(match->routine, &match->events, PLAIN_MEASURES) || is_short_of_fences(match);
    return try_moves(match, RELAX_NONE, RELAX_UNLOOPED) ||
           (is_short && try_levels(match, RELAX_NONE, RELAX_SUNK, true)) ||
           try_moves(match, RELAX_BULK, RELAX_BULK) ||
           try_levels(match, RELAX_LOADS, RELAX_STORES, false) ||
           (!is_short && try_levels(match, RELAX_NONE, RELAX_SUNK, true)) ||
           try_levels(match, RELAX_ANY, RELAX_ANY, false) ||
           try_levels(match, RELAX_ANY, RELAX_ANY, true);
}

bool match_allow_move(Match *match) {
    Constraints *constraints = &match->constraints;
    bool was_confined = constraints->relaxation == RELAX_SUNK || constraints->moves_in_lds;
    constraints->floats_freely =
        match->routine->floating_bytes && !match->events.has_floating_apart;
    constraints->moves_in_lds = false;
    if (constraints->may_lose ||
        !(constraints->floats_freely ? try_moves(match, RELAX_NONE, RELAX_UNLOOPED)
          : match->kept_to_tests
              ? try_constraints(match, RELAX_NONE, false)
              : was_confined &&
                    try_constraints(match, MAX(constraints->relaxation, RELAX_MOVED), false)))
        return false;
    prune(match);
    return true;
}

/* Where moves within LDS explain the code, the global accesses are held to their segments. */
static void confine_moves(Match *match) {
    Match confined = *match;
    confined.product = (Product){0};
    confined.constraints.moves_in_lds = true;
    if (try_constraints(&confined, match->constraints.relaxation, false)) {
        product_clear(&match->product);
        *match = confined;
    } else {
        product_clear(&confined.product);
    }
}

const char *match_find(Match *match) {
    Constraints *constraints = &match->constraints;
    constraints->by_address = match->events.has_addresses;
    constraints->by_line = match->events.has_lines;
    constraints->by_test = match->events.has_tests;
    constraints->by_form = true;
    /* A quick first try. It could miss the place of a fence, which no instruction pins down. */
    constraints->keeps_to_tests = constraints->by_test && !match->routine->totals.has_fence;
    bool is_found = constraints->keeps_to_tests && try_constraints(match, RELAX_NONE, false);
    constraints->keeps_to_tests = false;
    match->kept_to_tests = is_found;
    while (!is_found && !try_each_relaxation(match)) {
        if (match->product.is_too_large)
            return "the code can be read as the IR in too many ways";
        if (!constraints->by_form)
            return "the code of its function does not follow the IR";
        if (constraints->by_line)
            constraints->by_line = false;
        else if (constraints->by_test)
            constraints->by_test = false;
        else
            constraints->by_form = false;
    }
    if (constraints_allow_moves(constraints))
        confine_moves(match);
    prune(match);
    return NULL;
}

bool match_add_obligation(const Match *match, const Intent *intent, uint32_t site,
                          GArray *obligations) {
    bool is_fence = intent->cell.operation == OPERATION_FENCE;
    const InstructionClass *class = is_fence ? NULL : class_at(&match->code, site);
    const Cell *cell = cell_at(&intent->cell, class, match->constraints.is_one_wave);
    /* A fence acquires through the atomic reads before it, and a reduction does not count as one.
     */
    if (cell && class && match->events.is_virtual && is_reduction(&match->code, site) &&
        !intent->states && routine_node(match->routine, intent->node)->precedes_acquire) {
        Cell returning = *cell;
        returning.returns = true;
        cell = cell_at(&returning, NULL, false);
    }
    if (intent->problem || !cell || !sequence_of(match->prover.profile, cell) ||
        (class && class->effect == EFFECT_ATOMIC && cell->operation < OPERATION_ATOMICRMW))
        return false;
    Obligation obligation = {cell, site, AWAITS_ALL,
                             .guards_local = cell_acquires(cell) && !cell->one_as};
    if (is_fence && cell->ordering == ORDERING_ACQUIRE)
        obligation.awaited = AWAITS_ATOMIC_READS;
    else if (cell->operation == OPERATION_LOAD && cell->ordering == ORDERING_SEQ_CST)
        obligation.awaited = AWAITS_SEQ_CST;
    g_array_append_val(obligations, obligation);
    return true;
}
