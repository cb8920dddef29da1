#include "match/position_bounds.h"

enum { WIDEST_ACCESS = 16 };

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

PositionBounds *position_bounds_new(const Routine *routine, const Node *nodes,
                                    const MachineEvents *events) {
    PositionBounds *bounds = g_new(PositionBounds, routine->nodes->len);
    Amounts slack = find_slack(routine, nodes, events);
    bound_side(routine, nodes, slack, false, bounds);
    bound_side(routine, nodes, slack, true, bounds);
    for (uint32_t i = routine->nodes->len, header = NO_NODE; i--;) {
        for (uint32_t k = 0, next; (next = node_successor(routine, i, k)) != NO_NODE; k++)
            header = MIN(header, next);
        bounds[i].is_in_loop = header <= i;
    }
    return bounds;
}

static int64_t amount_of(unsigned accesses, Measure measure) {
    return measure < PLAIN_MEASURES ? accesses * WIDEST_ACCESS : accesses;
}

bool bounds_are_ahead(const PositionBounds *bounds, const MachineEvent *event, unsigned slack) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (event->before[measure] + amount_of(slack, measure) < bounds->before.of[measure])
            return true;
    return false;
}

bool bounds_are_behind(const PositionBounds *bounds, const MachineEvents *events,
                       const MachineEvent *event, unsigned slack) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (events->totals[measure] - event->before[measure] + amount_of(slack, measure) <
            bounds->after.of[measure])
            return true;
    return false;
}
