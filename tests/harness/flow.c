/* Holds dominators, loops, the solver and the search to their definitions on seeded random graphs.
 * Prints, for each, how many cases were compared and how many differed. */
#include "flow/dominators.h"
#include "flow/loops.h"
#include "flow/search.h"
#include "flow/solver.h"

#include <stdio.h>

enum { GRAPHS = 1500, MOST_BLOCKS = 14, HORIZON = 4, FAR = 200 };

typedef struct Count {
    const char *name;
    unsigned compared, differed;
} Count;

static Count dominators = {.name = "dominators"}, loops = {.name = "loops"},
             distances = {.name = "distances"}, searches = {.name = "searches"};

static void compare(Count *count, bool agrees) {
    count->compared++;
    count->differed += !agrees;
}

/* One instruction a block, so that a graph needs only their classes and targets. */
static Cfg random_graph(GRand *random, Code *code) {
    static const Effect effects[] = {EFFECT_BRANCH, EFFECT_BRANCH, EFFECT_BRANCH, EFFECT_JUMP,
                                     EFFECT_END};
    code->count = g_rand_int_range(random, 1, MOST_BLOCKS + 1);
    for (Instruction *next = code->instructions; next < code->instructions + code->count; next++) {
        Effect effect = effects[g_rand_int_range(random, 0, G_N_ELEMENTS(effects))];
        *next = (Instruction){.target = g_rand_int_range(random, 0, (int)code->count)};
        while (class_of(code->isa, next)->effect != effect)
            next->class_id++;
    }
    return cfg_build(code);
}

/* The fewest edges from one block to another, never entering `avoided`; FAR if there is no path. */
static unsigned distance(const Cfg *cfg, uint32_t from, uint32_t to, uint32_t avoided) {
    unsigned known[MOST_BLOCKS];
    for (uint32_t id = 0; id < cfg->block_count; id++)
        known[id] = id == from && id != avoided ? 0 : FAR;
    for (uint32_t step = 0; step < EDGE_COUNT * cfg->block_count * cfg->block_count; step++) {
        uint32_t id = step / EDGE_COUNT % cfg->block_count;
        uint32_t next = cfg->blocks[id].successors[step % EDGE_COUNT];
        if (next != NO_BLOCK && next != avoided)
            known[next] = MIN(known[next], known[id] + 1);
    }
    return known[to];
}

static bool dominates(const Cfg *cfg, uint32_t dominator, uint32_t block) {
    return distance(cfg, 0, block, NO_BLOCK) < FAR && distance(cfg, 0, block, dominator) == FAR;
}

static bool is_in_loop(const Cfg *cfg, uint32_t header, uint32_t block) {
    for (uint32_t latch = 0; latch < cfg->block_count; latch++) {
        const uint32_t *next = cfg->blocks[latch].successors;
        if ((next[0] == header || next[1] == header) && dominates(cfg, header, latch) &&
            dominates(cfg, header, block) &&
            (block == header || distance(cfg, block, latch, header) < FAR))
            return true;
    }
    return false;
}

static void check_structure(const Cfg *cfg, uint32_t a, uint32_t b) {
    uint32_t parent = cfg_immediate_dominator(cfg, b), loop = cfg_loop_of(cfg, b);
    compare(&dominators, cfg_dominates(cfg, a, b) == dominates(cfg, a, b));
    compare(&dominators,
            (parent != NO_BLOCK && dominates(cfg, a, parent)) == (a != b && dominates(cfg, a, b)));
    compare(&loops, (cfg_is_header(cfg, a) && cfg_loop_holds(cfg, a, b)) == is_in_loop(cfg, a, b));
    compare(&loops, (loop != NO_BLOCK && is_in_loop(cfg, a, loop)) == is_in_loop(cfg, a, b));
}

static void keep(void *context, void *state, const Block *block, bool settled) {
    (void)context, (void)state, (void)block, (void)settled;
}

static bool take_least(void *context, void *state, const void *incoming) {
    unsigned *known = state, before = *known;
    (void)context;
    return (*known = MIN(*known, *(const unsigned *)incoming)) < before;
}

static bool count_edge(void *context, void *state, uint32_t from, Edge edge) {
    (void)context, (void)from, (void)edge;
    return ++*(unsigned *)state <= HORIZON;
}

static Course note_age(void *ages, Path *path) {
    unsigned *age = (unsigned *)ages + path->site.block;
    *age = MIN(*age, path->age);
    path->age++;
    return PATH_GOES_ON;
}

/* Shortest paths, by the solver and by the search, each used again for every start. */
static void check_distances(const Cfg *cfg, Direction direction) {
    Analysis analysis = {sizeof(unsigned), keep, take_least, count_edge, take_least, direction};
    g_autoptr(Solver) solver = solver_new(cfg, &analysis, NULL);
    g_auto(Search) search = {cfg, .stages = 1};
    for (uint32_t start = 0; start < cfg->block_count; start++) {
        unsigned ages[MOST_BLOCKS];
        for (uint32_t id = 0; id < MOST_BLOCKS; id++)
            ages[id] = FAR;
        solver_reset(solver);
        solver_seed(solver, start, &(unsigned){0});
        solver_run(solver, NULL);
        search_run(&search, direction, (Path){.site = {start, start}}, note_age, ages);
        for (uint32_t id = 0; id < cfg->block_count; id++) {
            const unsigned *state = solver_state(solver, id);
            unsigned due = direction == FORWARD ? distance(cfg, start, id, NO_BLOCK)
                                                : distance(cfg, id, start, NO_BLOCK);
            compare(&distances, (state ? *state : FAR) == (due > HORIZON ? FAR : due));
            compare(&searches, ages[id] == due);
        }
    }
}

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Instruction instructions[MOST_BLOCKS];
    Code code = {.isa = processors->isa, .instructions = instructions};
    for (unsigned i = 0; i < GRAPHS; i++) {
        g_auto(Cfg) cfg = random_graph(random, &code);
        for (uint32_t a = 0; a < cfg.block_count; a++)
            for (uint32_t b = 0; b < cfg.block_count; b++)
                check_structure(&cfg, a, b);
        check_distances(&cfg, FORWARD);
        check_distances(&cfg, BACKWARD);
    }
    const Count counts[] = {dominators, loops, distances, searches};
    for (unsigned i = 0; i < G_N_ELEMENTS(counts); i++)
        printf("%s %u %u\n", counts[i].name, counts[i].compared, counts[i].differed);
    return 0;
}
