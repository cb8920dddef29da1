#include "flow/dominators.h"

/* By block. Those that it dominates are numbered from `first`, and there are `count` of them. */
typedef struct Dominators {
    uint32_t parent, first, count;
} Dominators;

/* By preorder number, from 1. Every field but `block` holds such a number, or 0. */
typedef struct Vertex {
    uint32_t block, parent, semi, dominator;
    uint32_t ancestor, best; /* in the forest of those already passed */
    uint32_t bucket, next_in_bucket;
    Edge next_edge;
} Vertex;

static void number_in_preorder(const Cfg *cfg, Vertex *vertices, uint32_t *number_of) {
    uint32_t count = number_of[0] = 1;
    vertices[1] = (Vertex){.semi = 1, .best = 1};
    for (uint32_t at = 1; at;) {
        Vertex *vertex = &vertices[at];
        if (vertex->next_edge == EDGE_COUNT) {
            at = vertex->parent;
            continue;
        }
        uint32_t next = cfg->blocks[vertex->block].successors[vertex->next_edge++];
        if (next == NO_BLOCK || number_of[next])
            continue;
        number_of[next] = ++count;
        vertices[count] = (Vertex){next, at, .semi = count, .best = count};
        at = count;
    }
}

/* The vertex with the least semidominator on the way up from this one. */
static uint32_t evaluate(Vertex *vertices, uint32_t start, uint32_t *stack) {
    uint32_t depth = 0;
    for (uint32_t at = start; vertices[vertices[at].ancestor].ancestor; at = vertices[at].ancestor)
        stack[depth++] = at;
    while (depth--) {
        Vertex *vertex = &vertices[stack[depth]], *above = &vertices[vertex->ancestor];
        if (vertices[above->best].semi < vertices[vertex->best].semi)
            vertex->best = above->best;
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].best;
}

static void find_immediate(const Cfg *cfg, Vertex *vertices, const uint32_t *number_of) {
    g_autofree uint32_t *stack = g_new(uint32_t, cfg->reachable_count);
    for (uint32_t at = cfg->reachable_count; at > 1; at--) {
        Vertex *vertex = &vertices[at], *parent = &vertices[vertex->parent];
        for (Neighbours from = cfg_predecessors(cfg, vertex->block); from.first < from.end;
             from.first++)
            if (number_of[*from.first]) {
                uint32_t best = evaluate(vertices, number_of[*from.first], stack);
                vertex->semi = MIN(vertex->semi, vertices[best].semi);
            }
        vertex->next_in_bucket = vertices[vertex->semi].bucket;
        vertices[vertex->semi].bucket = at;
        vertex->ancestor = vertex->parent;
        for (; parent->bucket; parent->bucket = vertices[parent->bucket].next_in_bucket) {
            uint32_t best = evaluate(vertices, parent->bucket, stack);
            vertices[parent->bucket].dominator =
                vertices[best].semi < vertices[parent->bucket].semi ? best : vertex->parent;
        }
    }
    for (uint32_t at = 2; at <= cfg->reachable_count; at++)
        if (vertices[at].dominator != vertices[at].semi)
            vertices[at].dominator = vertices[vertices[at].dominator].dominator;
}

/* A dominator comes before those that it dominates in the order. */
static void number_tree(const Cfg *cfg, Dominators *tree) {
    for (uint32_t at = cfg->reachable_count; at-- > 0;) {
        Dominators *node = &tree[cfg->order[at]];
        node->count++;
        if (at) {
            node->first = tree[node->parent].count + 1;
            tree[node->parent].count += node->count;
        }
    }
    for (uint32_t at = 1; at < cfg->reachable_count; at++)
        tree[cfg->order[at]].first += tree[tree[cfg->order[at]].parent].first;
}

static const Dominators *dominators_of(const Cfg *cfg) {
    if (cfg->cache->dominators)
        return cfg->cache->dominators;
    g_autofree Vertex *vertices = g_new0(Vertex, cfg->reachable_count + 1);
    g_autofree uint32_t *number_of = g_new0(uint32_t, cfg->block_count);
    Dominators *tree = cfg->cache->dominators = g_new0(Dominators, cfg->block_count);
    number_in_preorder(cfg, vertices, number_of);
    find_immediate(cfg, vertices, number_of);
    for (uint32_t id = 0; id < cfg->block_count; id++)
        tree[id].parent =
            number_of[id] > 1 ? vertices[vertices[number_of[id]].dominator].block : NO_BLOCK;
    number_tree(cfg, tree);
    return tree;
}

uint32_t cfg_immediate_dominator(const Cfg *cfg, uint32_t block) {
    return dominators_of(cfg)[block].parent;
}

bool cfg_dominates(const Cfg *cfg, uint32_t dominator, uint32_t block) {
    const Dominators *tree = dominators_of(cfg);
    return tree[block].count && tree[block].first - tree[dominator].first < tree[dominator].count;
}
