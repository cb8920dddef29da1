/* An optimistic dataflow analysis of which barriers are needed. It carries forward the accesses
 * that no barrier has ordered yet, and takes each barrier to be gone until one of them conflicts
 * with what lies between that barrier and the next.
 *
 *     write A; barrier     Nothing that follows at once conflicts, so the write goes on
 *     read B; barrier      to here, and this one is needed.
 *     read A
 */
#include "rules/barriers/adviser.h"

#include "flow/solver.h"
#include "value/overlap.h"

/* Any two lists are compared in full, so they are kept short. */
enum { MOST_UNORDERED = 1024 };

typedef struct Unordered {
    const AccessList *lds;
    uint8_t global_uses;
    uint8_t late_uses[MAX_COUNTERS]; /* outstanding at the last barrier, and not awaited since */
} Unordered;

typedef struct Judge {
    const Adviser *adviser;
    Lists lists;
    const AccessList **in_flight, **following;
} Judge;

/* Once the budget is spent, they do. */
static bool lds_conflicts(Judge *judge, BarrierSite *barrier, const AccessList *before,
                          const AccessList *after) {
    Addresses *addresses = judge->adviser->addresses;
    FOR_EACH_LISTED(first, after ? before : NULL) {
        if (!budget_spend(addresses->budget, after->count))
            return true;
        FOR_EACH_LISTED(second, after) {
            const LdsAccess *a = first->access, *b = second->access;
            if (!(a->writes || b->writes) || !extents_meet(a, b) ||
                !addresses_overlap(addresses, a, b,
                                   (WavePairs){{first->waves, second->waves}, false})
                     .certainty)
                continue;
            barrier->is_in_doubt = a->is_summary || b->is_summary;
            if (!barrier->is_in_doubt)
                return true;
        }
    }
    return barrier->is_in_doubt;
}

/* What lies between the two halves of a barrier is on both its sides. An earlier barrier does not
 * order what is outstanding there. */
static void pass_barrier(Judge *judge, Unordered *state, uint32_t id, unsigned block_uses) {
    BarrierSite *barrier = &judge->adviser->barriers[id];
    bool is_split = barrier->arrival_block != id;
    unsigned between = is_split ? block_uses : 0, after = barrier->next_uses | between;
    if (barrier->is_relied_on && barrier->invalidates && state->global_uses & WRITES)
        after |= barrier->later_uses;
    const AccessList *following = judge->following[barrier->arrival_block];
    barrier->is_needed =
        barrier->is_needed || uses_conflict(state->global_uses, after) ||
        lds_conflicts(judge, barrier, state->lds,
                      is_split ? lists_prepend(&judge->lists, id, following) : following);
    if (!barrier->is_needed)
        return;
    state->lds = lists_prepend(&judge->lists, is_split ? id : NO_BLOCK,
                               judge->in_flight[barrier->arrival_block]);
    state->global_uses = between;
    memcpy(state->late_uses, barrier->pending_uses, sizeof state->late_uses);
    for (uint32_t i = barrier->arrival; i < barrier->wait; i++)
        FOR_EACH_BIT(counter, awaited_counters(judge->adviser->facts->code, i)) {
            state->global_uses |= state->late_uses[counter];
        }
}

static void carry(void *context, void *opaque, const Block *block, G_GNUC_UNUSED bool settled) {
    Judge *judge = context;
    const Adviser *adviser = judge->adviser;
    const Code *code = adviser->facts->code;
    Unordered *state = opaque;
    uint32_t id = block - adviser->addresses->graph->blocks;
    unsigned uses = 0, counters = 0;
    for (Events events = events_between(adviser->facts->events, block->first, block->end);
         events.first < events.end; events.first++) {
        uses |= adviser->global_uses[*events.first];
        counters |= awaited_counters(code, *events.first) |
                    counters_of(code->isa, class_at(code, *events.first));
    }
    state->global_uses |= uses;
    FOR_EACH_BIT(counter, counters) {
        state->global_uses |= state->late_uses[counter];
    }
    state->lds = lists_prepend(&judge->lists, id, state->lds);
    if (adviser->barriers[id].arrival_block != NO_BLOCK)
        pass_barrier(judge, state, id, uses);
}

static bool join(void *context, void *opaque, const void *other) {
    Unordered *state = opaque;
    const Unordered *incoming = other;
    unsigned gained = incoming->global_uses & ~state->global_uses;
    state->global_uses |= incoming->global_uses;
    for (unsigned counter = 0; counter < MAX_COUNTERS; counter++) {
        gained |= incoming->late_uses[counter] & ~state->late_uses[counter];
        state->late_uses[counter] |= incoming->late_uses[counter];
    }
    return lists_join(&((Judge *)context)->lists, &state->lds, incoming->lds) || gained;
}

bool find_needed_barriers(const Adviser *adviser) {
    static const Analysis analysis = {sizeof(Unordered), carry, .join = join};
    Judge judge = {adviser, .lists = lists_new(adviser->addresses, true)};
    judge.lists.most = MIN(judge.lists.most, MOST_UNORDERED);
    judge.in_flight = find_in_flight(&judge.lists, adviser->facts, NULL, NULL, NULL);
    judge.following = find_following(&judge.lists, facts_arrival(adviser->facts), NULL);
    g_autoptr(Solver) solver = solver_new(adviser->addresses->graph, &analysis, &judge);
    solver_seed(solver, 0,
                &(Unordered){.global_uses = adviser->facts->code->is_kernel ? 0 : ANYTHING});
    bool is_whole = solver_run(solver, adviser->addresses->budget);
    g_free(judge.in_flight);
    g_free(judge.following);
    lists_clear(&judge.lists);
    return is_whole;
}
