#include "flow/cfg.h"

static bool has_target(Effect effect) {
    return effect == EFFECT_JUMP || effect == EFFECT_BRANCH || effect == EFFECT_INDIRECT;
}

static bool ends_block(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return has_target(class->effect) || class->effect == EFFECT_END ||
           class->effect == EFFECT_UNKNOWN || code_aborts(code, index);
}

/* The instructions that start blocks, 64 to a word. */
typedef struct Leaders {
    uint64_t bits;
    uint32_t before; /* how many there are in earlier words */
} Leaders;

static void add_leader(const Code *code, Leaders *leaders, uint32_t index) {
    if (index < code->count)
        leaders[index / SET_BITS].bits |= (uint64_t)1 << index % SET_BITS;
}

/* Gives their number. */
static uint32_t mark_leaders(const Code *code, Leaders *leaders) {
    const Events events = code->events;
    add_leader(code, leaders, 0);
    for (size_t at = 0, end = events.first ? (size_t)(events.end - events.first) : code->count;
         at < end; at++) {
        uint32_t i = events.first ? events.first[at] : at;
        if (class_at(code, i)->effect < EFFECT_JUMP || !ends_block(code, i))
            continue;
        add_leader(code, leaders, i + 1);
        if (has_target(class_at(code, i)->effect))
            add_leader(code, leaders, code->instructions[i].target);
    }
    uint32_t count = 0;
    for (Leaders *word = leaders; word <= leaders + code->count / SET_BITS; word++) {
        word->before = count;
        count += __builtin_popcountll(word->bits);
    }
    return count;
}

static uint32_t block_at(const Leaders *leaders, uint32_t index) {
    const Leaders *word = &leaders[index / SET_BITS];
    return word->before +
           __builtin_popcountll(word->bits & (((uint64_t)1 << index % SET_BITS) - 1));
}

static void link_block(Cfg *cfg, uint32_t id, const Leaders *leaders) {
    const Code *code = cfg->code;
    Block *block = &cfg->blocks[id];
    const Instruction *last = &code->instructions[block->end - 1];
    Effect effect = class_of(code->isa, last)->effect;
    bool falls_through = !ends_block(code, block->end - 1) || effect == EFFECT_BRANCH;
    bool jumps = has_target(effect) && last->target != NO_INSTRUCTION;
    block->successors[EDGE_TAKEN] = jumps ? block_at(leaders, last->target) : NO_BLOCK;
    block->successors[EDGE_NOT_TAKEN] =
        falls_through && block->end < code->count ? id + 1 : NO_BLOCK;
}

/* Depth-first search. Puts the blocks that `root` newly reaches into the order from `placed` on,
 * and gives their end. */
static uint32_t order_from(Cfg *cfg, uint32_t root, uint32_t placed, uint8_t *visits) {
    uint32_t depth = 1, free_slot = cfg->block_count, *stack = cfg->position;
    stack[0] = root;
    visits[root] = 1;
    while (depth) {
        uint32_t id = stack[depth - 1];
        if (visits[id] > EDGE_COUNT) {
            cfg->order[--free_slot] = stack[--depth];
            continue;
        }
        uint32_t next = cfg->blocks[id].successors[visits[id]++ - 1];
        if (next != NO_BLOCK && !visits[next]) {
            visits[next] = 1;
            stack[depth++] = next;
        }
    }
    uint32_t count = cfg->block_count - free_slot;
    memmove(cfg->order + placed, cfg->order + free_slot, count * sizeof *cfg->order);
    return placed + count;
}

static void order_blocks(Cfg *cfg) {
    g_autofree uint8_t *visits = g_new0(uint8_t, cfg->block_count);
    uint32_t placed = cfg->reachable_count = order_from(cfg, 0, 0, visits);
    for (uint32_t id = 1; placed < cfg->block_count; id++)
        if (!visits[id]) {
            cfg->blocks[id].is_side_entry = true;
            placed = order_from(cfg, id, placed, visits);
        }
    for (uint32_t at = 0; at < cfg->block_count; at++)
        cfg->position[cfg->order[at]] = at;
}

/* A jump of a kernel that cannot be followed may land anywhere. */
static bool may_land_anywhere(const Cfg *cfg) {
    for (uint32_t at = 0; cfg->code->is_kernel && at < cfg->reachable_count; at++)
        if (leaves_function(cfg->code, cfg->blocks[cfg->order[at]].end - 1))
            return true;
    return false;
}

/* The order holds each side entry, and then all that it is the first to reach. */
static void mark_dead(Cfg *cfg) {
    bool is_dead = false;
    for (uint32_t at = cfg->reachable_count; at < cfg->block_count; at++) {
        Block *block = &cfg->blocks[cfg->order[at]];
        is_dead = block->is_side_entry ? code_aborts(cfg->code, block->first - 1) : is_dead;
        block->is_dead = is_dead;
    }
    for (Block *block = cfg->blocks; block < cfg->blocks + cfg->block_count; block++)
        for (Edge edge = 0; block->is_dead && edge < EDGE_COUNT; edge++)
            if (block->successors[edge] != NO_BLOCK &&
                !cfg->blocks[block->successors[edge]].is_dead)
                block->successors[edge] = NO_BLOCK;
}

static void find_unreadable(Cfg *cfg) {
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->block_count; block++) {
        Effect effect = class_at(cfg->code, block->end - 1)->effect;
        bool is_lost = (effect == EFFECT_JUMP || effect == EFFECT_BRANCH) &&
                       block->successors[EDGE_TAKEN] == NO_BLOCK;
        if ((effect == EFFECT_UNKNOWN || is_lost) && !block->is_dead) {
            cfg->unreadable = block->end - 1;
            cfg->why_unreadable = !is_lost ? "an instruction is unknown, or needs the assembler"
                                  : cfg->code->why_lost
                                      ? cfg->code->why_lost
                                      : "a branch leads to no instruction of this function";
            return;
        }
    }
}

/* The cache heads the one allocation that holds the arrays too. */
static Cfg cfg_new(const Code *code, uint32_t block_count) {
    Cfg cfg = {code, .block_count = block_count, .unreadable = NO_INSTRUCTION};
    cfg.cache = g_malloc0(sizeof(CfgCache) + block_count * (sizeof(Block) + 2 * sizeof(uint32_t)));
    cfg.blocks = (Block *)(cfg.cache + 1);
    cfg.order = (uint32_t *)(cfg.blocks + block_count);
    cfg.position = cfg.order + block_count;
    return cfg;
}

Cfg cfg_build(const Code *code) {
    g_autofree Leaders *leaders = g_new0(Leaders, code->count / SET_BITS + 1);
    Cfg cfg = cfg_new(code, mark_leaders(code, leaders));
    for (uint32_t word = 0, id = 0; id < cfg.block_count; word++)
        for (uint64_t bits = leaders[word].bits; bits; bits &= bits - 1)
            cfg.blocks[id++].first = word * SET_BITS + __builtin_ctzll(bits);
    for (uint32_t id = 0; id < cfg.block_count; id++) {
        cfg.blocks[id].end = id + 1 < cfg.block_count ? cfg.blocks[id + 1].first : code->count;
        link_block(&cfg, id, leaders);
    }
    order_blocks(&cfg);
    if (code->has_traps && !may_land_anywhere(&cfg))
        mark_dead(&cfg);
    find_unreadable(&cfg);
    return cfg;
}

Cfg cfg_from_blocks(const Cfg *original, const Block *blocks, uint32_t count) {
    g_auto(Cfg) all = cfg_new(original->code, count);
    memcpy(all.blocks, blocks, count * sizeof *blocks);
    order_blocks(&all);
    Cfg cfg = cfg_new(original->code, all.reachable_count);
    cfg.reachable_count = cfg.block_count;
    cfg.unreadable = original->unreadable;
    cfg.why_unreadable = original->why_unreadable;
    for (uint32_t id = 0; id < cfg.block_count; id++) {
        cfg.order[id] = cfg.position[id] = id;
        cfg.blocks[id] = blocks[all.order[id]];
        for (uint32_t *next = cfg.blocks[id].successors;
             next < cfg.blocks[id].successors + EDGE_COUNT; next++)
            *next = *next == NO_BLOCK ? NO_BLOCK : all.position[*next];
    }
    return cfg;
}

void cfg_clear(Cfg *cfg) {
    if (!cfg->cache)
        return;
    g_free(cfg->cache->predecessors);
    g_free(cfg->cache->dominators);
    g_free(cfg->cache->loops);
    g_free(cfg->cache->mentions);
    g_free(cfg->cache);
}

uint32_t cfg_block_of(const Cfg *cfg, uint32_t instruction) {
    uint32_t low = 0, high = cfg->block_count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (cfg->blocks[middle].end <= instruction)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where each block's list starts and where the last one ends, and then the lists. */
static uint32_t *list_predecessors(const Cfg *cfg) {
    uint32_t count = cfg->block_count, edge_count = EDGE_COUNT * count;
    uint32_t *starts = g_new0(uint32_t, (size_t)count + 1 + edge_count),
             *lists = starts + count + 1;
    for (uint32_t edge = 0; edge < edge_count; edge++)
        if (cfg->blocks[edge / EDGE_COUNT].successors[edge % EDGE_COUNT] != NO_BLOCK)
            starts[cfg->blocks[edge / EDGE_COUNT].successors[edge % EDGE_COUNT]]++;
    for (uint32_t id = 0; id < count; id++)
        starts[id + 1] += starts[id];
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        uint32_t to = cfg->blocks[edge / EDGE_COUNT].successors[edge % EDGE_COUNT];
        if (to != NO_BLOCK)
            lists[--starts[to]] = edge / EDGE_COUNT;
    }
    return starts;
}

Neighbours cfg_predecessors(const Cfg *cfg, uint32_t block) {
    if (!cfg->cache->predecessors)
        cfg->cache->predecessors = list_predecessors(cfg);
    const uint32_t *starts = cfg->cache->predecessors, *lists = starts + cfg->block_count + 1;
    return (Neighbours){lists + starts[block], lists + starts[block + 1]};
}

void cfg_add_ancestors(const Cfg *cfg, bool *is_member) {
    g_autofree uint32_t *stack = g_new(uint32_t, cfg->block_count);
    uint32_t depth = 0;
    for (uint32_t id = 0; id < cfg->block_count; id++)
        if (is_member[id])
            stack[depth++] = id;
    while (depth)
        for (Neighbours from = cfg_predecessors(cfg, stack[--depth]); from.first < from.end;
             from.first++)
            if (!is_member[*from.first])
                is_member[stack[depth++] = *from.first] = true;
}

EdgeCondition cfg_edge_condition(const Cfg *cfg, uint32_t block, Edge edge) {
    EdgeCondition condition = code_branch_condition(cfg->code, cfg->blocks[block].end - 1);
    condition.is_set ^= condition.tested.count && edge != EDGE_TAKEN;
    return condition;
}
