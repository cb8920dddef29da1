/* An LDS access or copy that is still outstanding when a conflicting one starts: in another wave
 * after a barrier, or in its own wave in another queue. Each stage is dearer than the one before,
 * and runs only if that one left something open. */
#include "rules/lds/hazard.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "rules/lds/feasibility.h"
#include "rules/lds/in_flight.h"
#include "rules/lds/liveness.h"
#include "rules/lds/metadata.h"
#include "rules/lds/pairing.h"

typedef struct Finder {
    Facts *facts;
    bool has_flat; /* see touches_lds */
    bool is_open;  /* of the second stage: some access can be in flight at a barrier */
    bool has_results, is_whole;
    Polling polling;
    Addresses *addresses;
    Lists lists;
    Feasibility *feasibility;
    Feasibility likelihood; /* it assumes counts, or else is not used */
    Search liveness;
    GHashTable *unused; /* what result_is_dead has said, by block, read and place */
    GArray *hazards;
    const LdsAccess *later; /* of the last of those */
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

static void look_for_pending(void *context, void *state, const Block *block,
                             G_GNUC_UNUSED bool settled) {
    Finder *finder = context;
    const Code *code = finder->facts->code;
    InFlight *pending = state;
    for (Events events = events_between(finder->facts->events, block->first, block->end);
         events.first < events.end && !finder->is_open; events.first++) {
        const InstructionClass *class = class_at(code, *events.first);
        bool is_tracked = touches_lds(class, finder->has_flat);
        finder->is_open = pending->queues && class->effect == facts_arrival(finder->facts);
        uint16_t others = is_tracked && class->memories != MEMORY_LOCAL
                              ? class->queues & ~(1U << lds_queue_of(code->isa, class))
                              : 0;
        in_flight_step(pending, code, *events.first, is_tracked);
        pending->queues &= ~others;
    }
}

/* The same question along every path. */
static bool can_be_pending_at_barrier(Finder *finder) {
    solve(facts_cfg(finder->facts),
          &(Analysis){sizeof(InFlight), look_for_pending, .join = in_flight_merge_states},
          &(InFlight){0}, NULL, finder);
    return finder->is_open;
}

/* Two atomics of one kind whose results go unused leave the same value in either order. */
static bool commute(const Code *code, const LdsAccess *a, const LdsAccess *b) {
    return a->class->effect == EFFECT_ATOMIC && !a->class->returns && !a->is_summary &&
           !b->is_summary &&
           code->instructions[a->site.index].opcode == code->instructions[b->site.index].opcode;
}

static bool is_unused(Finder *finder, const LdsAccess *access, uint32_t place) {
    if (access->writes || !finder->has_results || finder->lists.merges_alike)
        return false;
    gpointer key = GSIZE_TO_POINTER(
        (size_t)(access - finder->addresses->accesses) * finder->facts->code->count + place);
    gpointer answer;
    if (!g_hash_table_lookup_extended(finder->unused, key, NULL, &answer)) {
        answer = GINT_TO_POINTER(result_is_dead(&finder->liveness, access->site, place));
        g_hash_table_insert(finder->unused, key, answer);
    }
    return answer;
}

static Excuse excuse_for(Finder *finder, const LdsHazard *hazard, const LdsAccess *source,
                         const LdsAccess *later) {
    if (is_unused(finder, source, hazard->place) || is_unused(finder, later, hazard->later))
        return EXCUSE_UNUSED;
    if (hazard->is_signalled && hazard->later > finder->polling.end)
        return EXCUSE_POLLED;
    bool is_batch =
        hazard->place == hazard->later && source->class->reorders && source->class == later->class;
    return is_batch && !hazard->overlap.is_exact ? EXCUSE_BATCH : EXCUSE_NONE;
}

/* Each wave must come by a feasible path. Where all take the same branches, that is one path. */
static Certainty judge_paths(const Finder *finder, Feasibility *feasibility, const Listed *source,
                             const LdsAccess *later, Site place, const Meeting *meeting,
                             uint8_t *age) {
    if (finder->lists.merges_alike)
        return OVERLAP_PROVED;
    Certainty certainty = can_be_in_flight(feasibility, source, place, age), other = certainty;
    if (certainty && meeting)
        other = can_follow(feasibility, meeting->blocks[1], later->site.block, true);
    if (other && meeting && !finder->addresses->partition.splits_waves &&
        !can_follow_pending(feasibility, source, later->site.block))
        return OVERLAP_NONE;
    return MIN(certainty, other);
}

/* With no meeting, both accesses are made by one wave. Sources come from the youngest, so an older
 * one is of interest only if it is worse. */
static void compare(Finder *finder, const Listed *source, const Listed *later,
                    const Meeting *meeting) {
    const Code *code = finder->facts->code;
    const LdsAccess *a = source->access, *b = later->access;
    Site place = meeting ? (Site){meeting->blocks[0],
                                  finder->addresses->graph->blocks[meeting->blocks[0]].end - 1}
                         : b->site;
    GArray *hazards = finder->hazards;
    const LdsHazard *last =
        finder->later == b ? &g_array_index(hazards, LdsHazard, hazards->len - 1) : NULL;
    if (last &&
        (last->place != place.index || last->queue != source->queue || last->age > source->age))
        last = NULL;
    Certainty known = last && !last->excuse ? last->overlap.certainty : OVERLAP_NONE;
    if (known == OVERLAP_PROVED || commute(code, a, b) ||
        !facts_runs(finder->facts, meeting ? RULE_LDS_PENDING_AT_BARRIER : RULE_LDS_COPY_RACE))
        return;
    WavePairs pairs = {{source->waves, later->waves}, !meeting};
    for (unsigned side = 0; meeting && side < 2; side++)
        pairs.waves[side] &= meeting->waves[side];
    LdsHazard found = {addresses_overlap(finder->addresses, a, b, pairs),
                       a->site.index,
                       b->site.index,
                       place.index,
                       source->queue,
                       source->age,
                       .is_elsewhere = meeting && !meeting->is_sure};
    if (found.overlap.certainty <= known)
        return;
    if (a->is_summary || b->is_summary) {
        finder->is_whole &= known != OVERLAP_NONE;
        return;
    }
    found.lacks_address = b->lacks_address;
    found.is_signalled =
        a->signals || finder->polling.counters >> code->isa->queues[source->queue].counter & 1;
    if (found.is_elsewhere || found.is_signalled)
        found.overlap.certainty = OVERLAP_POSSIBLE;
    found.excuse = excuse_for(finder, &found, a, b);
    if (found.overlap.certainty <= known || (found.excuse && (last || !finder->facts->advice)))
        return;
    Certainty paths =
        judge_paths(finder, finder->feasibility, source, b, place, meeting, &found.age);
    if (paths <= known)
        return;
    if (!found.excuse && finder->likelihood.assumes_counts &&
        !judge_paths(finder, &finder->likelihood, source, b, place, meeting, &(uint8_t){0}))
        found.excuse = EXCUSE_NEGATIVE;
    if (found.excuse && (last || !finder->facts->advice))
        return;
    if (paths < found.overlap.certainty)
        found.overlap = (Overlap){paths, DOUBT_BRANCH, .is_exact = true};
    g_array_append_val(hazards, found);
    finder->later = b;
    budget_spend(finder->addresses->budget, 2 * sizeof found);
}

static void compare_in_wave(void *context, const Listed *source, const Listed *later) {
    compare(context, source, later, NULL);
}

static void compare_across(Finder *finder, const Meeting *meeting, const AccessList *pending,
                           const AccessList *following) {
    FOR_EACH_LISTED(later, pending ? following : NULL) {
        if (!budget_spend(finder->addresses->budget, pending->count))
            return;
        FOR_EACH_LISTED(source, later->waves & meeting->waves[1] ? pending : NULL) {
            if ((source->access->writes || later->access->writes) &&
                extents_meet(source->access, later->access))
                compare(finder, source, later, meeting);
        }
    }
}

static void compare_at_barriers(Finder *finder, const AccessList **in_flight) {
    const Cfg *graph = finder->addresses->graph;
    Effect arrival = facts_arrival(finder->facts);
    bool has_pending = false;
    for (uint32_t id = 0; id < graph->block_count; id++)
        has_pending |= in_flight[id] && finder->addresses->partition.parts[id].effect == arrival;
    if (!has_pending)
        return;
    g_auto(BarrierPairing) pairing = pairing_find(finder->addresses, arrival);
    g_autofree const AccessList **following = find_following(&finder->lists, arrival, NULL);
    finder->is_whole &= pairing.is_whole;
    for (unsigned i = 0; i < pairing.meetings->len; i++) {
        const Meeting *meeting = &g_array_index(pairing.meetings, Meeting, i);
        compare_across(finder, meeting, in_flight[meeting->blocks[0]],
                       following[meeting->blocks[1]]);
    }
}

DEFINE_COMPARISON(compare_added, AddedWait, place)

/* A wait that is missing before a barrier also lets the wave's own accesses overtake. So the races,
 * which come first among the hazards, are sought again with those waits in place. One that has
 * gone is moved to the error of such a barrier, where it has no overlap and is only listed. */
static void blame_barriers(Finder *finder, unsigned race_count) {
    GArray *hazards = finder->hazards;
    unsigned count = hazards->len;
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(AddedWait));
    g_autofree uint32_t *errors =
        g_new0(uint32_t, finder->facts->code->count); /* by either access */
    for (unsigned i = race_count; i < count; i++) {
        const LdsHazard *hazard = &g_array_index(hazards, LdsHazard, i);
        if (hazard->excuse || hazard->overlap.certainty != OVERLAP_PROVED)
            continue;
        g_array_append_val(added, ((AddedWait){hazard->place, hazard->queue, hazard->age}));
        errors[hazard->source] = errors[hazard->later] = i;
    }
    if (!added->len)
        return;
    g_array_sort(added, compare_added);
    finder->later = NULL;
    g_free(find_in_flight(&finder->lists, finder->facts, added, compare_in_wave, finder));
    LdsHazard *list = (LdsHazard *)hazards->data;
    g_autofree uint16_t *remaining = g_new0(uint16_t, finder->facts->code->count); /* queues */
    for (unsigned i = count; i < hazards->len; i++)
        remaining[list[i].later] |= !list[i].excuse << list[i].queue;
    for (LdsHazard *race = list; race < list + race_count; race++) {
        uint32_t error = errors[race->source] ? errors[race->source] : errors[race->later];
        if (error && list[error].queue == race->queue && !race->excuse &&
            !(remaining[race->later] >> race->queue & 1))
            *race = (LdsHazard){
                .later = race->later, list[error].place, race->queue, .age = list[error].age};
    }
    g_array_set_size(hazards, count);
}

void check_lds_hazards(Facts *facts) {
    if (!facts->copies && drains_at_every_barrier(facts))
        return;
    Finder finder = {facts, flat_reaches_lds(facts->function), .is_whole = true};
    if (!facts->copies && !can_be_pending_at_barrier(&finder))
        return;
    report_unreadable_metadata(facts);
    Budget liveness_budget = budget_for(facts->code);
    Addresses *addresses = finder.addresses = facts_addresses(facts);
    g_autoptr(GArray) hazards = finder.hazards = g_array_new(FALSE, FALSE, sizeof(LdsHazard));
    finder.unused = g_hash_table_new(NULL, NULL);
    finder.has_results = has_results(facts);
    finder.polling = polling_find(facts);
    finder.lists = lists_new(addresses, false);
    finder.feasibility = feasibility_of(addresses, facts, budget_for(facts->code));
    finder.likelihood = (Feasibility){addresses, facts, .assumes_counts = tests_parity(addresses)};
    finder.liveness = liveness_search_new(addresses->graph, &liveness_budget);
    g_autofree const AccessList **in_flight =
        find_in_flight(&finder.lists, facts, NULL, compare_in_wave, &finder);
    unsigned race_count = hazards->len;
    compare_at_barriers(&finder, in_flight);
    if (race_count && hazards->len > race_count)
        blame_barriers(&finder, race_count);
    report_lds_hazards(facts, hazards);
    facts->lds_hazards = g_array_ref(hazards);
    if (!finder.is_whole || !budget_lasts(addresses->budget))
        facts_report(facts, 0,
                     finding_new(RULE_LDS_NOT_ANALYSED,
                                 "too many LDS accesses are outstanding to compare them all"));
    g_hash_table_unref(finder.unused);
    search_clear(&finder.liveness);
    feasibility_clear(&finder.likelihood);
    lists_clear(&finder.lists);
}
