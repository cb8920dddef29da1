/* An LDS access or copy that is still outstanding when a conflicting one starts: in another wave
 * after a barrier, or in its own wave in another queue. Each stage is dearer than the one before,
 * and runs only if that one left something open. */
#include "rules/lds/hazard.h"

#include "flow/loops.h"
#include "rules/lds/in_flight.h"
#include "rules/lds/metadata.h"

/* Enough copies of a loop for two, three, four or six buffers. */
enum { COPIES = 12, REFINING_SHARE = 4, MOST_UNROLLED_INSTRUCTIONS = 1 << 16 };

typedef struct Finder {
    Facts *facts;
    bool flat_reaches_lds;
    bool has_arms; /* it branches, and has several barrier instructions */
    const bool *direct_reads;
    Polling polling;
    Budget budget;
    Addresses *addresses; /* NULL while it only asks whether any pair needs them */
    LdsHazard *hazards;   /* by instruction */
} Finder;

/* The wait that ends a barrier's straight run with nothing of LDS after it, or NO_INSTRUCTION. */
static uint32_t draining_wait(const Code *code, uint32_t barrier, unsigned counter) {
    for (uint32_t i = barrier; i-- > 0;) {
        const InstructionClass *class = class_at(code, i);
        if (class->effect == EFFECT_WAIT && !code->instructions[i].counts[counter])
            return i;
        if (may_touch_lds(class) || class->effect == EFFECT_SIGNAL ||
            class->effect == EFFECT_BARRIER)
            break;
    }
    return NO_INSTRUCTION;
}

/* True of nearly all compiled code, and seen without a graph: every arrival at a barrier follows a
 * wait for all of LDS, and no branch lands between the two. */
static bool drains_at_every_barrier(const Facts *facts) {
    const Code *code = facts->code;
    const InstructionClass *classes = code->isa->classes;
    unsigned counter = lds_counter(code->isa);
    Effect arrival = facts_arrival(facts);
    g_autofree uint8_t *marks = g_malloc0(code->count);
    enum { AFTER_WAIT = 1, TARGET = 2 };
    unsigned seen = 0;
    for (Events left = facts->events; left.first < left.end; left.first++) {
        uint32_t i = *left.first;
        Effect effect = classes[code->instructions[i].class_id].effect;
        if (G_LIKELY(effect < EFFECT_SIGNAL || effect > EFFECT_INDIRECT))
            continue;
        if (effect == arrival) {
            uint32_t wait = draining_wait(code, i, counter);
            if (wait == NO_INSTRUCTION)
                return false;
            while (++wait <= i)
                seen = MAX(seen, marks[wait] |= AFTER_WAIT);
        } else if (effect >= EFFECT_JUMP && code->instructions[i].target < code->count) {
            marks[code->instructions[i].target] |= TARGET;
            seen = MAX(seen, marks[code->instructions[i].target]);
        }
    }
    return seen != (AFTER_WAIT | TARGET);
}

static bool touches_lds(const Finder *finder, const InstructionClass *class) {
    return class->copies || class->memories == MEMORY_LOCAL ||
           (class->memories & MEMORY_LOCAL && finder->flat_reaches_lds);
}

/* Two atomics of one kind whose results go unused leave the same value in either order. */
static bool conflict(const Code *code, uint32_t first, uint32_t second) {
    const InstructionClass *class = class_at(code, first);
    if (class->effect == EFFECT_ATOMIC && !class->returns &&
        code->instructions[first].opcode == code->instructions[second].opcode)
        return false;
    return writes_lds(code, first) || writes_lds(code, second);
}

/* The LDS instructions of a wave take effect in order, and so do like copies in an ordered queue.
 */
static bool can_overtake(const Isa *isa, const InstructionClass *a, const InstructionClass *b) {
    return (a->copies || b->copies) &&
           (a != b || a->reorders || !isa->queues[lds_queue_of(isa, a)].ordered);
}

/* A call or a direct read may touch any byte. */
static bool has_no_address(const Finder *finder, uint32_t index) {
    return class_at(finder->facts->code, index)->effect == EFFECT_CALL ||
           (finder->direct_reads && finder->direct_reads[index]);
}

static bool has_counter(const Finder *finder, uint32_t index, unsigned counters) {
    const Code *code = finder->facts->code;
    unsigned queue = lds_queue_of(code->isa, class_at(code, index));
    return counters >> code->isa->queues[queue].counter & 1;
}

static Excuse excuse_for(const Finder *finder, const LdsHazard *hazard, Waves waves) {
    const InstructionClass *class = class_at(finder->facts->code, hazard->source);
    if (hazard->is_signalled && hazard->later > finder->polling.end)
        return EXCUSE_POLLED;
    bool is_batch = waves == SAME_WAVE && class->reorders &&
                    class == class_at(finder->facts->code, hazard->later);
    return is_batch && !hazard->overlap.is_exact ? EXCUSE_BATCH : EXCUSE_NONE;
}

static bool is_warning(const LdsHazard *hazard) {
    return hazard->overlap.certainty && !hazard->excuse;
}

static void compare(Finder *finder, Site source, Site later, Waves waves, AccessState state) {
    LdsHazard *hazard = &finder->hazards[waves == SAME_WAVE ? later.index : state.barrier];
    bool lacks_address = has_no_address(finder, later.index);
    if (hazard->overlap.certainty == OVERLAP_PROVED ||
        (is_warning(hazard) && (lacks_address || state.is_elsewhere ||
                                !addresses_may_prove(finder->addresses, source, later, waves))))
        return;
    Overlap overlap = lacks_address ? (Overlap){.certainty = OVERLAP_POSSIBLE}
                                    : addresses_overlap(finder->addresses, source, later, waves);
    if (!overlap.certainty)
        return;
    LdsHazard found = {
        overlap,       source.index,
        later.index,   state.is_elsewhere,
        lacks_address, .is_signalled = has_counter(finder, source.index, finder->polling.counters)};
    found.excuse = excuse_for(finder, &found, waves);
    if (found.is_elsewhere || found.is_signalled)
        found.overlap.certainty = OVERLAP_POSSIBLE;
    if (found.overlap.certainty <= hazard->overlap.certainty &&
        (found.excuse || is_warning(hazard)))
        return;
    if (!lacks_address)
        found.doubt = addresses_doubt(finder->addresses, source, later, waves);
    *hazard = found;
}

static bool visit(Site source, Site later, AccessState state, void *context) {
    Finder *finder = context;
    const Code *code = finder->facts->code;
    const InstructionClass *class = class_at(code, later.index);
    bool is_call = class->effect == EFFECT_CALL;
    if (!finder->addresses && finder->has_arms && state.is_in_flight &&
        class->effect == facts_arrival(finder->facts))
        return false;
    if ((has_no_address(finder, later.index) || touches_lds(finder, class)) &&
        conflict(code, source.index, later.index)) {
        bool races = state.is_in_flight && !is_call &&
                     can_overtake(code->isa, class_at(code, source.index), class);
        if (!finder->addresses && (races || state.is_exposed))
            return false;
        if (races)
            compare(finder, source, later, SAME_WAVE, state);
        if (state.is_exposed)
            compare(finder, source, later, OTHER_WAVES, state);
    }
    return budget_lasts(&finder->budget);
}

/* Says whether every access was followed to its end. */
static bool follow_all(Finder *finder, const Cfg *graph) {
    const Code *code = graph->code;
    g_auto(InFlightSearch) walker = in_flight_search_new(
        graph, &finder->budget, facts_arrival(finder->facts), finder->direct_reads, visit, finder);
    g_auto(BarrierPairing) pairing = {.is_whole = true};
    if (finder->addresses && finder->has_arms) {
        pairing = pairing_find(finder->addresses, walker.arrival);
        walker.pairing = &pairing;
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; i < graph->blocks[id].end; i++)
            if (touches_lds(finder, class_at(code, i)) &&
                !follow_in_flight(&walker, (Site){id, i},
                                  lds_queue_of(code->isa, class_at(code, i))))
                return false;
    return pairing.is_whole;
}

static bool hands_over_buffers(const Code *code, const Block *block) {
    for (uint32_t i = block->first; i < block->end; i++)
        if (class_at(code, i)->copies || class_at(code, i)->effect == EFFECT_BARRIER)
            return true;
    return false;
}

/* Unrolls each innermost loop that holds a barrier or a copy, so that buffers that take turns stay
 * apart. */
static Cfg unroll_buffer_loops(const Cfg *graph) {
    g_autofree bool *is_unrolled = g_new0(bool, graph->block_count);
    g_autofree bool *has_inner = g_new0(bool, graph->block_count);
    for (uint32_t at = graph->reachable_count; at-- > 0;) {
        uint32_t id = graph->order[at], loop = cfg_loop_of(graph, id),
                 outer = cfg_parent_loop(graph, id);
        if (loop != NO_BLOCK && hands_over_buffers(graph->code, &graph->blocks[id]))
            is_unrolled[loop] = true;
        if (loop == id && outer != NO_BLOCK)
            has_inner[outer] |= is_unrolled[id] || has_inner[id];
        is_unrolled[id] &= !has_inner[id];
    }
    return cfg_unroll(graph, is_unrolled, COPIES);
}

/* Unrolls the loops to settle the hazards that were only possible. */
static void refine(Finder *finder) {
    bool has_doubt = false;
    for (uint32_t i = 0; i < finder->facts->code->count; i++)
        has_doubt |= finder->hazards[i].overlap.certainty == OVERLAP_POSSIBLE;
    if (!has_doubt)
        return;
    g_auto(Cfg) graph = unroll_buffer_loops(facts_cfg(finder->facts));
    if (graph.block_count <= finder->facts->graph.reachable_count)
        return;
    Finder unrolled = *finder;
    unrolled.budget = (Budget){0, finder->budget.limit / REFINING_SHARE};
    g_autoptr(Addresses) addresses =
        addresses_new(finder->facts->function, &graph, &unrolled.budget);
    unrolled.addresses = addresses;
    unrolled.hazards = g_new0(LdsHazard, finder->facts->code->count);
    for (uint32_t i = 0; i < finder->facts->code->count; i++)
        if (finder->hazards[i].overlap.certainty != OVERLAP_POSSIBLE)
            unrolled.hazards[i].overlap.certainty = OVERLAP_PROVED; /* so it is passed over */
    bool is_whole = follow_all(&unrolled, &graph);
    for (uint32_t i = 0; is_whole && i < finder->facts->code->count; i++)
        if (finder->hazards[i].overlap.certainty == OVERLAP_POSSIBLE)
            finder->hazards[i] = unrolled.hazards[i];
    g_free(unrolled.hazards);
}

static bool has_arms(const Facts *facts) {
    unsigned barriers = 0;
    for (Events left = facts->events; left.first < left.end; left.first++)
        barriers += class_at(facts->code, *left.first)->effect == EFFECT_BARRIER;
    return barriers > 1 && facts_has(facts, EFFECT_BRANCH);
}

void check_lds_hazards(Facts *facts) {
    const Code *code = facts->code;
    if (!facts->copies && drains_at_every_barrier(facts))
        return;
    g_autofree bool *direct_reads = find_direct_reads(code);
    Finder finder = {facts, .direct_reads = direct_reads, .budget = budget_for(code),
                     .flat_reaches_lds =
                         !code->isa->flat_for_global && function_can_have_lds(facts->function),
                     .has_arms = has_arms(facts)};
    if (follow_all(&finder, facts_cfg(facts)))
        return;
    report_unreadable_metadata(facts);
    finder.polling = polling_find(facts);
    finder.hazards = g_new0(LdsHazard, code->count);
    g_auto(Cfg) graph =
        cfg_from_blocks(&facts->graph, facts->graph.blocks, facts->graph.block_count);
    finder.budget = budget_for(code);
    g_autoptr(Addresses) addresses = addresses_new(facts->function, &graph, &finder.budget);
    finder.addresses = addresses;
    bool is_whole = follow_all(&finder, &graph);
    if (is_whole && addresses->depends_on_loop && code->count <= MOST_UNROLLED_INSTRUCTIONS)
        refine(&finder);
    report_lds_hazards(facts, finder.hazards);
    if (!is_whole)
        facts_report(facts, 0,
                     finding_new(RULE_LDS_NOT_ANALYSED,
                                 "too many LDS accesses are outstanding to compare them all"));
    g_free(finder.hazards);
}
