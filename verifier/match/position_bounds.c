#include "match/position_bounds.h"

/* An arm counts as a sibling from this size on. */
enum { LEAST_SIBLING = 256 };

/* The blocks without their back edges, in one direction: each has edges only to lower numbers. */
typedef struct Dag {
    uint32_t count;
    uint32_t *first; /* by block: 1 + its first edge, or 0 */
    struct Link {
        uint32_t to, next;
    } * edges;
    Amounts *weights, *below;
} Dag;

static void add(Amounts *sum, const Amounts *more) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        sum->of[measure] += more->of[measure];
}

static void add_least(Amounts *sum, const Node *node) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        sum->of[measure] += node->least[measure];
}

static bool is_nothing(const Amounts *amounts) {
    return !memcmp(amounts, &(Amounts){0}, sizeof *amounts);
}

/* Gives how many blocks it marks anew. Those with nothing in them or below them are left out. */
static uint32_t mark_edges(const Dag *dag, uint32_t block, uint32_t *marks, uint32_t mark) {
    uint32_t marked = 0;
    for (uint32_t edge = dag->first[block]; edge; edge = dag->edges[edge - 1].next) {
        uint32_t to = dag->edges[edge - 1].to;
        if (marks[to] == mark || (is_nothing(&dag->weights[to]) && is_nothing(&dag->below[to])))
            continue;
        marks[to] = mark;
        marked++;
    }
    return marked;
}

/* Sums the weights that each block leads to. It walks only to where all paths meet in one block,
 * whose own sum is known. */
static void sum_below(const Dag *dag) {
    g_autofree uint32_t *marks = g_new0(uint32_t, dag->count);
    for (uint32_t block = 1; block < dag->count; block++) {
        uint32_t open = mark_edges(dag, block, marks, block);
        for (uint32_t at = block; open && at--;) {
            if (marks[at] != block)
                continue;
            add(&dag->below[block], &dag->weights[at]);
            if (--open)
                open += mark_edges(dag, at, marks, block);
            else
                add(&dag->below[block], &dag->below[at]);
        }
    }
}

/* Sets one side of each node's bounds: `slack`, and all that leads to it or that it leads to. */
static void bound_side(const Routine *routine, const Node *nodes, Amounts slack, bool is_after,
                       PositionBounds *bounds) {
    uint32_t count = routine->blocks->len, last = count - 1, node_count = routine->nodes->len;
    g_autofree uint32_t *first = g_new0(uint32_t, count);
    g_autofree struct Link *edges = g_new0(struct Link, routine->successors->len);
    g_autofree Amounts *weights = g_new0(Amounts, count), *below = g_new0(Amounts, count);
    for (const Node *node = nodes; node < nodes + node_count; node++)
        add_least(&weights[is_after ? last - node->block : node->block], node);
    for (uint32_t from = 0, edge_count = 0; from < count; from++)
        for (uint32_t k = 0; k < routine_block(routine, from)->successor_count; k++) {
            uint32_t to = routine_successor(routine, routine_block(routine, from), k);
            uint32_t *list = &first[is_after ? last - from : to];
            if (to <= from)
                continue;
            edges[edge_count] = (struct Link){is_after ? last - to : from, *list};
            *list = ++edge_count;
        }
    sum_below(&(Dag){count, first, edges, weights, below});
    for (uint32_t k = 0; k < node_count; k++) {
        uint32_t i = is_after ? node_count - 1 - k : k;
        Amounts *so_far = &below[is_after ? last - nodes[i].block : nodes[i].block];
        Amounts *own = is_after ? &bounds[i].after : &bounds[i].before;
        *own = slack;
        add(own, so_far);
        add_least(so_far, &nodes[i]);
    }
}

/* By how much merged or repeated blocks have changed each total, as a negative number. */
static Amounts find_slack(const Routine *routine, const Node *nodes, const MachineEvents *events) {
    NodeTotals totals = {0};
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        totals_add(&totals, &nodes[i]);
    Amounts slack;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        int64_t total = events->totals[measure];
        slack.of[measure] =
            MIN(MIN(total - totals.least[measure], totals.most[measure] - total), 0);
    }
    return slack;
}

static int64_t size_of(const Node *node) {
    int64_t size = 0;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        size += node->least[measure];
    return size;
}

/* How much of the code is neither sure to lie before a node, nor after it. */
static int64_t width_of(const PositionBounds *bounds, const MachineEvents *events) {
    int64_t width = 0;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        width += events->totals[measure] - bounds->before.of[measure] - bounds->after.of[measure];
    return width;
}

/* A sibling shows as a sudden widening from one block to the next, and its end as a narrowing. */
static void find_siblings(const Routine *routine, const Node *nodes, const MachineEvents *events,
                          PositionBounds *bounds) {
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        for (uint32_t k = 0, next; (next = node_successor(routine, i, k)) != NO_NODE; k++) {
            if (next <= i)
                continue;
            int64_t *siblings =
                memcpy(bounds[next].siblings, bounds[i].siblings, sizeof bounds->siblings);
            int64_t growth = width_of(&bounds[next], events) - width_of(&bounds[i], events) +
                             size_of(&nodes[i]) - size_of(&nodes[next]);
            unsigned count = 0;
            while (count < MOST_SIBLINGS && siblings[count])
                count++;
            bounds[next].opens_arm = growth >= LEAST_SIBLING && count < MOST_SIBLINGS;
            if (bounds[next].opens_arm)
                siblings[count] = growth;
            while (count-- && (growth += siblings[count]) <= 0)
                siblings[count] = 0;
        }
}

PositionBounds *position_bounds_new(const Routine *routine, const Node *nodes,
                                    const MachineEvents *events) {
    PositionBounds *bounds = g_new0(PositionBounds, routine->nodes->len);
    Amounts slack = find_slack(routine, nodes, events);
    bound_side(routine, nodes, slack, false, bounds);
    bound_side(routine, nodes, slack, true, bounds);
    for (uint32_t i = routine->nodes->len, header = NO_NODE; i--;) {
        for (uint32_t k = 0, next; (next = node_successor(routine, i, k)) != NO_NODE; k++)
            header = MIN(header, next);
        bounds[i].is_in_loop = header <= i;
    }
    find_siblings(routine, nodes, events, bounds);
    return bounds;
}

static int64_t amount_of(const MachineEvents *events, unsigned accesses, Measure measure) {
    return (int64_t)accesses * MAX(events->widest[measure], measure < PLAIN_MEASURES ? WORD : 1);
}

bool bounds_are_ahead(const PositionBounds *bounds, const MachineEvents *events,
                      const MachineEvent *event, unsigned slack) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (event->before[measure] + amount_of(events, slack, measure) < bounds->before.of[measure])
            return true;
    return false;
}

bool bounds_are_behind(const PositionBounds *bounds, const MachineEvents *events,
                       const MachineEvent *event, unsigned slack) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (events->totals[measure] - event->before[measure] + amount_of(events, slack, measure) <
            bounds->after.of[measure])
            return true;
    return false;
}

bool bounds_have_hole(const PositionBounds *bounds, const MachineEvents *events,
                      const MachineEvent *event, int64_t margin) {
    if (!bounds->siblings[0])
        return false;
    int64_t offset = 0, width = width_of(bounds, events);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        offset += event->before[measure] - bounds->before.of[measure];
    for (unsigned subset = 0; subset < 1U << MOST_SIBLINGS; subset++) {
        int64_t before = 0, after = 0;
        for (unsigned i = 0; i < MOST_SIBLINGS; i++)
            *(subset >> i & 1 ? &before : &after) += bounds->siblings[i];
        if (offset >= before - margin && offset <= width - after + margin)
            return false;
    }
    return true;
}
