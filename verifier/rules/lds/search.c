/* An LDS access or copy that is still outstanding when a conflicting one starts: in another wave
 * after a barrier, or in its own wave in another queue. Each stage is dearer than the one before,
 * and runs only if that one left something open. */
#include "rules/lds/hazard.h"

#include "rules/lds/metadata.h"
#include "rules/lds/window.h"
#include "value/phases.h"

/* Enough turns of a loop for two, three, four or six buffers. */
enum { PHASES = 12, REFINING_SHARE = 4, MOST_UNROLLED_INSTRUCTIONS = 1 << 16 };

typedef struct Search {
    Facts *facts;
    bool flat_reaches_lds;
    bool has_arms; /* it branches, and has several barrier instructions */
    const bool *direct_reads;
    Polling polling;
    uint64_t most_work;
    Walker *walker;
    Addresses *addresses; /* NULL while it only asks whether any pair needs them */
    Hazard *hazards;      /* by instruction */
} Search;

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
    Effect arrival = facts_has(facts, EFFECT_SIGNAL) ? EFFECT_SIGNAL : EFFECT_BARRIER;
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

static bool touches_lds(const Search *search, const InstructionClass *class) {
    return class->copies || class->memories == MEMORY_LOCAL ||
           (class->memories & MEMORY_LOCAL && search->flat_reaches_lds);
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
static bool has_no_address(const Search *search, uint32_t index) {
    return class_at(search->facts->code, index)->effect == EFFECT_CALL ||
           (search->direct_reads && search->direct_reads[index]);
}

static bool has_counter(const Search *search, uint32_t index, unsigned counters) {
    const Code *code = search->facts->code;
    unsigned queue = lds_queue_of(code->isa, class_at(code, index));
    return counters >> code->isa->queues[queue].counter & 1;
}

static Excuse excuse_for(const Search *search, const Hazard *hazard, Waves waves) {
    const InstructionClass *class = class_at(search->facts->code, hazard->source);
    if (hazard->is_signalled && hazard->later > search->polling.end)
        return EXCUSE_POLLED;
    bool is_batch = waves == SAME_WAVE && class->reorders &&
                    class == class_at(search->facts->code, hazard->later);
    return is_batch && !hazard->overlap.is_exact ? EXCUSE_BATCH : EXCUSE_NONE;
}

static bool is_warning(const Hazard *hazard) {
    return hazard->overlap.certainty && !hazard->excuse;
}

static void compare(Search *search, Site source, Site later, Waves waves, Standing standing) {
    Hazard *hazard = &search->hazards[waves == SAME_WAVE ? later.index : standing.barrier];
    bool is_blind = has_no_address(search, later.index);
    if (hazard->overlap.certainty == OVERLAP_PROVED ||
        (is_warning(hazard) && (is_blind || standing.is_elsewhere ||
                                !addresses_may_prove(search->addresses, source, later, waves))))
        return;
    Overlap overlap = is_blind ? (Overlap){.certainty = OVERLAP_POSSIBLE}
                               : addresses_overlap(search->addresses, source, later, waves);
    if (!overlap.certainty)
        return;
    Hazard found = {
        overlap,     source.index,
        later.index, standing.is_elsewhere,
        is_blind,    .is_signalled = has_counter(search, source.index, search->polling.counters)};
    found.excuse = excuse_for(search, &found, waves);
    if (found.is_elsewhere || found.is_signalled)
        found.overlap.certainty = OVERLAP_POSSIBLE;
    if (found.overlap.certainty <= hazard->overlap.certainty &&
        (found.excuse || is_warning(hazard)))
        return;
    if (!is_blind)
        found.doubt = addresses_doubt(search->addresses, source, later, waves);
    *hazard = found;
}

static bool visit(Site source, Site later, Standing standing, void *context) {
    Search *search = context;
    const Code *code = search->facts->code;
    const InstructionClass *class = class_at(code, later.index);
    bool is_call = class->effect == EFFECT_CALL;
    if (!search->addresses && search->has_arms && standing.is_pending &&
        class->effect == search->walker->arrival)
        return false;
    if ((has_no_address(search, later.index) || touches_lds(search, class)) &&
        conflict(code, source.index, later.index)) {
        bool races = standing.is_pending && !is_call &&
                     can_overtake(code->isa, class_at(code, source.index), class);
        if (!search->addresses && (races || standing.is_exposed))
            return false;
        if (races)
            compare(search, source, later, SAME_WAVE, standing);
        if (standing.is_exposed)
            compare(search, source, later, OTHER_WAVES, standing);
    }
    return search->walker->work + (search->addresses ? search->addresses->evaluator.work : 0) <
           search->most_work;
}

/* Says whether every window was walked to its end. */
static bool walk_all(Search *search, const Cfg *graph) {
    const Code *code = graph->code;
    g_auto(Walker) walker = walker_new(graph, search->direct_reads);
    bool is_whole = true;
    g_auto(Pairing) pairing = {0};
    if (search->addresses && search->has_arms) {
        pairing = pairing_find(search->addresses, walker.arrival);
        walker.pairing = &pairing;
    }
    search->walker = &walker;
    for (uint32_t id = 0; id < graph->block_count; id++)
        for (uint32_t i = graph->blocks[id].first; is_whole && i < graph->blocks[id].end; i++)
            if (touches_lds(search, class_at(code, i)))
                is_whole = walk_window(&walker, (Site){id, i},
                                       lds_queue_of(code->isa, class_at(code, i)), visit, search);
    search->walker = NULL;
    return is_whole && (!walker.pairing || pairing.is_whole);
}

static bool find_hazards(Search *search, unsigned phases) {
    g_auto(Cfg) graph = graph_in_phases(facts_cfg(search->facts), phases);
    if (phases > 1 && graph.block_count <= search->facts->graph.reachable_count)
        return false; /* no loop was unrolled */
    g_autoptr(Addresses) addresses = addresses_new(search->facts->function, &graph);
    search->addresses = addresses;
    bool is_whole = walk_all(search, &graph);
    search->addresses = NULL;
    return is_whole;
}

/* Unrolls the loops to settle the hazards that were only possible. */
static void refine(Search *search) {
    bool has_doubt = false;
    for (uint32_t i = 0; i < search->facts->code->count; i++)
        has_doubt |= search->hazards[i].overlap.certainty == OVERLAP_POSSIBLE;
    if (!has_doubt)
        return;
    Search unrolled = *search;
    unrolled.most_work /= REFINING_SHARE;
    unrolled.hazards = g_new0(Hazard, search->facts->code->count);
    for (uint32_t i = 0; i < search->facts->code->count; i++)
        if (search->hazards[i].overlap.certainty != OVERLAP_POSSIBLE)
            unrolled.hazards[i].overlap.certainty = OVERLAP_PROVED; /* so it is passed over */
    bool is_whole = find_hazards(&unrolled, PHASES);
    for (uint32_t i = 0; is_whole && i < search->facts->code->count; i++)
        if (search->hazards[i].overlap.certainty == OVERLAP_POSSIBLE)
            search->hazards[i] = unrolled.hazards[i];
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
    Search search = {facts, .direct_reads = direct_reads, .most_work = work_limit(code),
                     .flat_reaches_lds =
                         !code->isa->flat_for_global && function_can_have_lds(facts->function),
                     .has_arms = has_arms(facts)};
    if (walk_all(&search, facts_cfg(facts)))
        return;
    report_unreadable_metadata(facts);
    search.polling = polling_find(facts);
    search.hazards = g_new0(Hazard, code->count);
    bool is_whole = find_hazards(&search, 1);
    if (is_whole && code->count <= MOST_UNROLLED_INSTRUCTIONS)
        refine(&search);
    report_lds_hazards(facts, search.hazards);
    if (!is_whole)
        facts_report(facts, 0,
                     finding_new(RULE_LDS_NOT_ANALYSED,
                                 "too many LDS accesses are outstanding to compare them all"));
    g_free(search.hazards);
}
