/* Which states of a reading are alive. A state dies when one arm of its branch does, or its last
 * way on, or when all that is left to it is to go round a loop of the code while the IR stands
 * still. */
#include "match/reading.h"

typedef struct Life {
    uint32_t first_out, first_in; /* edges; each list ends where the next state's begins */
    uint32_t ways;                /* edges out that are still open */
    uint32_t cause;
    bool is_dead, is_marked;
} Life;

typedef struct Solver {
    const Reading *reading;
    const State *states;
    const Transition *edges;
    uint32_t count;
    Life *lives;
    uint32_t *incoming; /* numbers of edges, by `to` */
    uint32_t *stack, depth;
} Solver;

static bool is_cut(const Solver *solver, const Transition *edge) {
    return edge->pairing != NO_PAIRING && reading_pairing(solver->reading, edge->pairing)->is_cut;
}

static void link_edges(Solver *solver) {
    uint32_t edge_count = solver->reading->edges->len;
    Life *lives = solver->lives;
    for (uint32_t i = 0; i < edge_count; i++) {
        lives[solver->edges[i].from].ways++;
        lives[solver->edges[i].to].first_in++;
    }
    for (uint32_t i = 0, out = 0, in = 0; i <= solver->count; i++) {
        lives[i].first_out = out;
        out += lives[i].ways;
        lives[i].first_in = in += lives[i].first_in;
        lives[i].cause = NO_PAIRING;
    }
    for (uint32_t i = 0; i < edge_count; i++)
        solver->incoming[--lives[solver->edges[i].to].first_in] = i;
}

static void kill_state(Solver *solver, uint32_t state) {
    solver->lives[state].is_dead = true;
    solver->stack[solver->depth++] = state;
}

/* Of all the causes, the pairing with the fewest faults is the likeliest to be what was meant, and
 * then the one that sound readings get furthest to. */
static bool is_likelier(const Pairing *cause, const Pairing *other) {
    return cause->faults != other->faults ? cause->faults < other->faults
                                          : cause->node >= other->node;
}

static void close_way(Solver *solver, uint32_t state, uint32_t cause) {
    Life *life = &solver->lives[state];
    if (life->is_dead)
        return;
    if (cause != NO_PAIRING &&
        (life->cause == NO_PAIRING || is_likelier(reading_pairing(solver->reading, cause),
                                                  reading_pairing(solver->reading, life->cause))))
        life->cause = cause;
    if (solver->states[state].is_at_branch || !--life->ways)
        kill_state(solver, state);
}

static void spread_deaths(Solver *solver) {
    while (solver->depth) {
        const Life *life = &solver->lives[solver->stack[--solver->depth]];
        for (uint32_t i = life->first_in; i < life[1].first_in; i++) {
            const Transition *edge = &solver->edges[solver->incoming[i]];
            if (!is_cut(solver, edge))
                close_way(solver, edge->from, life->cause);
        }
    }
}

static void mark(Solver *solver, uint32_t state) {
    if (solver->lives[state].is_dead || solver->lives[state].is_marked)
        return;
    solver->lives[state].is_marked = true;
    solver->stack[solver->depth++] = state;
}

/* Kills the states that lead to no end of a block, and says whether there were any. */
static bool kill_idlers(Solver *solver) {
    for (uint32_t i = 0; i < solver->count; i++)
        if (solver->states[i].is_at_branch)
            mark(solver, i);
    while (solver->depth) {
        const Life *life = &solver->lives[solver->stack[--solver->depth]];
        for (uint32_t i = life->first_in; i < life[1].first_in; i++)
            if (!is_cut(solver, &solver->edges[solver->incoming[i]]))
                mark(solver, solver->edges[solver->incoming[i]].from);
    }
    for (uint32_t i = 0; i < solver->count; i++) {
        if (!solver->lives[i].is_dead && !solver->lives[i].is_marked)
            kill_state(solver, i);
        solver->lives[i].is_marked = false;
    }
    return solver->depth;
}

static void mark_pairings(Solver *solver) {
    for (uint32_t i = 0; i < solver->reading->pairings->len; i++)
        reading_pairing(solver->reading, i)->is_alive = false;
    for (mark(solver, 0); solver->depth;) {
        const Life *life = &solver->lives[solver->stack[--solver->depth]];
        for (const Transition *edge = solver->edges + life->first_out;
             edge < solver->edges + life[1].first_out; edge++) {
            if (is_cut(solver, edge) || solver->lives[edge->to].is_dead)
                continue;
            mark(solver, edge->to);
            if (edge->pairing != NO_PAIRING)
                reading_pairing(solver->reading, edge->pairing)->is_alive = true;
        }
    }
}

bool reading_solve(Reading *reading) {
    uint32_t count = reading->states->len;
    g_autofree Life *lives = g_new0(Life, count + 1);
    g_autofree uint32_t *incoming = g_new(uint32_t, reading->edges->len + 1);
    g_autofree uint32_t *stack = g_new(uint32_t, count);
    Solver solver = {reading,
                     (State *)reading->states->data,
                     (Transition *)reading->edges->data,
                     count,
                     lives,
                     incoming,
                     stack,
                     0};
    link_edges(&solver);
    for (uint32_t i = 0; i < count; i++)
        if (!lives[i].ways && !solver.states[i].is_at_branch)
            kill_state(&solver, i);
    for (const Transition *edge = solver.edges; edge < solver.edges + reading->edges->len; edge++)
        if (is_cut(&solver, edge))
            close_way(&solver, edge->from,
                      reading_pairing(reading, edge->pairing)->is_alive ? edge->pairing
                                                                        : NO_PAIRING);
    do
        spread_deaths(&solver);
    while (!lives[0].is_dead && kill_idlers(&solver));
    reading->cause = lives[0].cause;
    if (!lives[0].is_dead)
        mark_pairings(&solver);
    return !lives[0].is_dead;
}
