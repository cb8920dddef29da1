/* The greatest fixed point of the simulation, by counting down each state's open edges, as in
 * solving a safety game. A state dies when one arm of its branch does, or its last way on.
 *
 *     0 -> 1 -> 3 (return)     2 has no edge, and dies. 0 still has 1, so it lives,
 *     0 -> 2                   unless 0 is a branch of the IR, which needs both.
 *
 * A state also dies if it can only stutter: go round a loop of the code while the IR stays. */
#include "match/product.h"

typedef struct StateInfo {
    uint32_t first_out, first_in; /* edges; each list ends where the next state's begins */
    uint32_t ways;                /* edges out that are still open */
    const NodePairing *cause;     /* or NULL */
    bool is_dead, is_marked;
} StateInfo;

typedef struct Simulation {
    const Product *product;
    const ProductEdge *edges;
    StateInfo *infos;
    uint32_t *incoming; /* numbers of edges, by `to` */
    uint32_t *stack, depth;
} Simulation;

static bool is_cut(const Simulation *simulation, const ProductEdge *edge) {
    return edge->pairing != NO_PAIRING &&
           product_pairing(simulation->product, edge->pairing)->is_cut;
}

static void link_edges(Simulation *simulation) {
    uint32_t edge_count = simulation->product->edge_count;
    StateInfo *infos = simulation->infos;
    for (uint32_t i = 0; i < edge_count; i++) {
        infos[simulation->edges[i].from].ways++;
        infos[simulation->edges[i].to].first_in++;
    }
    for (uint32_t i = 0, out = 0, in = 0; i <= simulation->product->state_count; i++) {
        infos[i].first_out = out;
        out += infos[i].ways;
        infos[i].first_in = in += infos[i].first_in;
    }
    for (uint32_t i = 0; i < edge_count; i++)
        simulation->incoming[--infos[simulation->edges[i].to].first_in] = i;
}

static void kill_state(Simulation *simulation, uint32_t state) {
    simulation->infos[state].is_dead = true;
    simulation->stack[simulation->depth++] = state;
}

/* A dead state remembers the cut pairing to blame. The one with the fewest faults is the likeliest
 * to be what the compiler meant, and then the latest in the IR. */
static bool is_likelier(const NodePairing *cause, const NodePairing *other) {
    return cause->faults != other->faults ? cause->faults < other->faults
                                          : cause->node >= other->node;
}

static void close_way(Simulation *simulation, uint32_t state, const NodePairing *cause) {
    StateInfo *info = &simulation->infos[state];
    if (info->is_dead)
        return;
    if (cause && (!info->cause || is_likelier(cause, info->cause)))
        info->cause = cause;
    if (simulation->product->states[state].is_at_branch || !--info->ways)
        kill_state(simulation, state);
}

static void spread_deaths(Simulation *simulation) {
    while (simulation->depth) {
        const StateInfo *info = &simulation->infos[simulation->stack[--simulation->depth]];
        for (uint32_t i = info->first_in; i < info[1].first_in; i++) {
            const ProductEdge *edge = &simulation->edges[simulation->incoming[i]];
            if (!is_cut(simulation, edge))
                close_way(simulation, edge->from, info->cause);
        }
    }
}

static void mark(Simulation *simulation, uint32_t state) {
    if (simulation->infos[state].is_dead || simulation->infos[state].is_marked)
        return;
    simulation->infos[state].is_marked = true;
    simulation->stack[simulation->depth++] = state;
}

/* Kills the states that lead to no end of a block, and says whether there were any. */
static bool kill_stuttering(Simulation *simulation) {
    for (uint32_t i = 0; i < simulation->product->state_count; i++)
        if (simulation->product->states[i].is_at_branch)
            mark(simulation, i);
    while (simulation->depth) {
        const StateInfo *info = &simulation->infos[simulation->stack[--simulation->depth]];
        for (uint32_t i = info->first_in; i < info[1].first_in; i++)
            if (!is_cut(simulation, &simulation->edges[simulation->incoming[i]]))
                mark(simulation, simulation->edges[simulation->incoming[i]].from);
    }
    for (uint32_t i = 0; i < simulation->product->state_count; i++) {
        if (!simulation->infos[i].is_dead && !simulation->infos[i].is_marked)
            kill_state(simulation, i);
        simulation->infos[i].is_marked = false;
    }
    return simulation->depth;
}

static void mark_pairings(Simulation *simulation) {
    for (uint32_t i = 0; i < simulation->product->pairings->len; i++)
        product_pairing(simulation->product, i)->is_alive = false;
    for (mark(simulation, 0); simulation->depth;) {
        const StateInfo *info = &simulation->infos[simulation->stack[--simulation->depth]];
        for (const ProductEdge *edge = simulation->edges + info->first_out;
             edge < simulation->edges + info[1].first_out; edge++) {
            if (is_cut(simulation, edge) || simulation->infos[edge->to].is_dead)
                continue;
            mark(simulation, edge->to);
            if (edge->pairing != NO_PAIRING)
                product_pairing(simulation->product, edge->pairing)->is_alive = true;
        }
    }
}

bool product_simulate(Product *product) {
    uint32_t count = product->state_count;
    g_autofree StateInfo *infos = g_new0(StateInfo, count + 1);
    g_autofree uint32_t *incoming = g_new(uint32_t, product->edge_count + 1);
    g_autofree uint32_t *stack = g_new(uint32_t, count);
    Simulation simulation = {product, product->edges, infos, incoming, stack, 0};
    link_edges(&simulation);
    for (uint32_t i = 0; i < count; i++)
        if (!infos[i].ways && !product->states[i].is_at_branch)
            kill_state(&simulation, i);
    for (const ProductEdge *edge = product->edges; edge < product->edges + product->edge_count;
         edge++)
        if (is_cut(&simulation, edge)) {
            const NodePairing *cut = product_pairing(product, edge->pairing);
            close_way(&simulation, edge->from, cut->is_alive ? cut : NULL);
        }
    do
        spread_deaths(&simulation);
    while (!infos[0].is_dead && kill_stuttering(&simulation));
    product->cause = infos[0].cause;
    if (!infos[0].is_dead)
        mark_pairings(&simulation);
    return !infos[0].is_dead;
}
