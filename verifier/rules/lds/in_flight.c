#include "rules/lds/in_flight.h"

#include "flow/counters.h"
#include "flow/solver.h"
#include "value/overlap.h"

/* One queue within a block, from the oldest. An age is how many were issued since. */
typedef struct Line {
    struct Issued {
        LdsAccess *access;
        uint32_t waves, turn;
    } * list;
    uint32_t first, end, capacity, turn;
} Line;

typedef struct Tracker {
    Lists *lists;
    const Facts *facts;
    const GArray *added;
    RaceVisitor *visit;
    void *context;
    const AccessList **at_end;
    unsigned busy; /* the queues that hold any */
    Line lines[MAX_QUEUES];
    uint8_t queues[UINT8_MAX + 1]; /* by class; that of the unknown one is lds_queue */
} Tracker;

unsigned lds_queue(const Isa *isa) {
    const InstructionClass *class = isa->classes;
    while (class + 1 < isa->classes + isa->class_count && class->memories != MEMORY_LOCAL)
        class ++;
    return class->queues ? __builtin_ctz(class->queues) : 0;
}

unsigned lds_queue_of(const Isa *isa, const InstructionClass *class) {
    unsigned counter = lds_counter(isa);
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (class->queues >> queue & 1 && (class->copies || isa->queues[queue].counter == counter))
            return queue;
    return lds_queue(isa);
}

static inline void push(Tracker *tracker, const Listed *member) {
    Line *line = &tracker->lines[member->queue];
    if (line->end == line->capacity)
        line->list = g_renew(struct Issued, line->list, line->capacity = 2 * line->end + MASK_BITS);
    line->list[line->end++] =
        (struct Issued){member->access, member->waves, line->turn - member->age};
    tracker->busy |= 1U << member->queue;
}

static inline Listed listed_at(const Tracker *tracker, unsigned queue, uint32_t place) {
    const Line *line = &tracker->lines[queue];
    return (Listed){line->list[place].access, line->list[place].waves, queue,
                    line->turn - line->list[place].turn};
}

static inline void pass(Tracker *tracker, uint32_t index) {
    const Code *code = tracker->facts->code;
    const InstructionClass *class = class_at(code, index);
    bool may_retire = class->effect == EFFECT_WAIT || class->effect == EFFECT_CALL;
    FOR_EACH_BIT(queue, tracker->busy & (may_retire ? ~0U : class->queues)) {
        Line *line = &tracker->lines[queue];
        for (; line->first < line->end; line->first++) {
            uint8_t age = line->turn - line->list[line->first].turn, older = age;
            if (in_flight_outlasts(code, index, queue, &older)) {
                line->turn += older - age;
                break;
            }
        }
        tracker->busy &= ~((unsigned)(line->first == line->end) << queue);
    }
}

/* The LDS instructions of a wave take effect in order, and so do like copies in an ordered queue.
 */
static void find_races(Tracker *tracker, const Listed *next) {
    const LdsAccess *later = next->access;
    const Isa *isa = tracker->facts->code->isa;
    FOR_EACH_BIT(queue, later->class->effect == EFFECT_CALL ? 0 : tracker->busy) {
        const Line *line = &tracker->lines[queue];
        if (!later->class->copies &&
            isa->queues[queue].counter == isa->queues[tracker->queues[0]].counter)
            continue;
        budget_spend(tracker->lists->addresses->budget, line->end - line->first);
        for (uint32_t place = line->end; place-- > line->first;) {
            const LdsAccess *source = line->list[place].access;
            if (!extents_meet(source, later) || !(source->writes || later->writes) ||
                !(source->class->copies || later->class->copies) ||
                (source->class == later->class && !later->class->reorders &&
                 isa->queues[queue].ordered))
                continue;
            Listed member = listed_at(tracker, queue, place);
            tracker->visit(tracker->context, &member, next);
        }
    }
}

static void pass_added(Tracker *tracker, uint32_t place) {
    const AddedWait *wait = (const AddedWait *)tracker->added->data,
                    *end = wait + tracker->added->len;
    for (wait += PARTITION_POINT(i, end - wait, wait[i].place < place);
         wait < end && wait->place == place; wait++) {
        Line *line = &tracker->lines[wait->queue];
        while (line->first < line->end && line->turn - line->list[line->first].turn >= wait->count)
            line->first++;
    }
}

static void carry_forward(void *context, void *state, const Block *block, bool settled) {
    Tracker *tracker = context;
    const Addresses *addresses = tracker->lists->addresses;
    const AccessList **list = state;
    uint32_t id = block - addresses->graph->blocks;
    LdsAccess *access = addresses->accesses + addresses->first_access[id];
    const LdsAccess *last = addresses->accesses + addresses->first_access[id + 1];
    Events events = events_between(tracker->facts->events, block->first, block->end);
    if (access == last &&
        (!*list || events.first == events.end ||
         class_at(addresses->graph->code, *events.first)->effect == EFFECT_BRANCH)) {
        tracker->at_end[id] = *list;
        return;
    }
    for (size_t i = *list ? (*list)->count : 0; i-- > 0;)
        push(tracker, &(*list)->members[i]);
    for (;; access++) {
        uint32_t index = access < last ? access->site.index : block->end;
        while (events.first < events.end && *events.first < index)
            pass(tracker, *events.first++);
        if (access == last)
            break;
        Listed next = {access, addresses->partition.parts[id].waves,
                       tracker->queues[addresses->graph->code->instructions[index].class_id], 0};
        if (settled && budget_lasts(addresses->budget))
            find_races(tracker, &next);
        if (access->lacks_address)
            continue;
        pass(tracker, *events.first++);
        push(tracker, &next);
    }
    if (tracker->added)
        pass_added(tracker, block->end - 1);
    FOR_EACH_BIT(queue, tracker->busy) {
        Line *line = &tracker->lines[queue];
        for (Listed *next = lists_extend(tracker->lists, line->end - line->first);
             line->end > line->first;)
            *next++ = listed_at(tracker, queue, --line->end);
    }
    for (unsigned queue = 0; queue < addresses->graph->code->isa->queue_count; queue++)
        tracker->lines[queue].first = tracker->lines[queue].end = 0;
    tracker->busy = 0;
    tracker->at_end[id] = *list =
        lists_finish(tracker->lists, tracker->at_end[id] ? tracker->at_end[id] : *list);
}

static bool join_lists(void *context, void *state, const void *incoming) {
    return lists_join(((Tracker *)context)->lists, state, *(const AccessList *const *)incoming);
}

static bool filter_list(void *context, void *state, uint32_t from, Edge edge) {
    const AccessList **list = state;
    *list = lists_along(((Tracker *)context)->lists, *list, from, edge);
    return true;
}

const AccessList **find_in_flight(Lists *lists, const Facts *facts, const GArray *added,
                                  RaceVisitor *visit, void *context) {
    static const Analysis analysis = {sizeof(AccessList *), carry_forward, join_lists,
                                      .edge_transfer = filter_list};
    const Cfg *graph = lists->addresses->graph;
    const Isa *isa = graph->code->isa;
    Tracker tracker = {lists, facts,   added,
                       visit, context, .at_end = g_new0(const AccessList *, graph->block_count)};
    for (unsigned i = 0; i < isa->class_count; i++)
        if (!i || may_touch_lds(&isa->classes[i]))
            tracker.queues[i] = lds_queue_of(isa, &isa->classes[i]);
    g_autoptr(Solver) solver = solver_new(graph, &analysis, &tracker);
    solver_seed(solver, 0, &(const AccessList *){NULL});
    solver_run(solver, lists->addresses->budget);
    if (visit && facts->copies)
        solver_settle(solver);
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        g_free(tracker.lines[queue].list);
    return tracker.at_end;
}

/* Where a barrier is split, a wave goes on between its signal and its wait. */
enum { OPEN, SIGNALLED, AFTER_WAIT, STAGES };

/* By stage, what can follow: up to a signal and its wait; up to a wait; from the next wait on. */
typedef struct Following {
    const AccessList *lists[STAGES];
} Following;

typedef struct Gatherer {
    Lists *lists;
    bool is_split;
    const AccessList **following;
    Leading *leading;
} Gatherer;

static void carry_back(void *context, void *state, const Block *block, G_GNUC_UNUSED bool settled) {
    const Gatherer *gatherer = context;
    const Addresses *addresses = gatherer->lists->addresses;
    const AccessList **lists = ((Following *)state)->lists;
    uint32_t id = block - addresses->graph->blocks;
    Effect effect = addresses->partition.parts[id].effect;
    if (effect == EFFECT_BARRIER) {
        lists[AFTER_WAIT] = lists[OPEN];
        lists[gatherer->is_split ? SIGNALLED : OPEN] = NULL;
    } else if (effect == EFFECT_SIGNAL) {
        lists[OPEN] = lists[SIGNALLED];
        if (gatherer->leading)
            gatherer->leading->gaps[id] = lists[SIGNALLED];
    }
    gatherer->following[id] = lists[AFTER_WAIT];
    lists[AFTER_WAIT] = gatherer->is_split ? lists[AFTER_WAIT] : NULL;
    for (unsigned stage = OPEN; stage <= gatherer->is_split * SIGNALLED; stage++)
        lists[stage] = lists_prepend(gatherer->lists, id, lists[stage]);
    if (gatherer->leading && !id)
        gatherer->leading->first = lists[OPEN];
}

static bool join_following(void *context, void *state, const void *incoming) {
    bool changed = false;
    for (unsigned stage = 0; stage < STAGES; stage++)
        changed |= lists_join(((Gatherer *)context)->lists, &((Following *)state)->lists[stage],
                              ((const Following *)incoming)->lists[stage]);
    return changed;
}

static bool filter_following(void *context, void *state, uint32_t from, Edge edge) {
    const AccessList **lists = ((Following *)state)->lists;
    for (unsigned stage = 0; stage < STAGES; stage++)
        lists[stage] = lists_along(((Gatherer *)context)->lists, lists[stage], from, edge);
    return true;
}

const AccessList **find_following(Lists *lists, Effect arrival, Leading *leading) {
    static const Analysis analysis = {sizeof(Following), carry_back, join_following,
                                      filter_following, .direction = BACKWARD};
    const Cfg *graph = lists->addresses->graph;
    Gatherer gatherer = {lists, arrival == EFFECT_SIGNAL,
                         g_new0(const AccessList *, graph->block_count), leading};
    g_autoptr(Solver) solver = solver_new(graph, &analysis, &gatherer);
    for (uint32_t id = 0; id < graph->block_count; id++)
        solver_seed(solver, id, &(Following){0});
    solver_run(solver, lists->addresses->budget);
    return gatherer.following;
}
