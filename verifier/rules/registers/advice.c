/* Advice: a wait that retires more than the registers need.
 *
 * Any wait may also be part of a fence. So it is called too strong only where, on every path, later
 * waits do all its work before anything can tell the difference. */
#include "rules/registers/walk.h"

#include "flow/search.h"

enum { MOST_STEPS = 256 };

/* Follows what one counter of a wait retires. The path of each entry holds the count that it needs
 * at the wait. */
typedef struct Look {
    RegisterWalk *walk;
    uint32_t wait;
    unsigned steps;
    unsigned highest; /* count that would do; 0 ends the look */
    bool passes_access;
    GPtrArray *boards; /* what is left of that in each block of a path, by its note */
} Look;

/* Stands for the operations that the wait retires, whether or not they hold a register. */
static void add_witnesses(Scoreboard *retired, const Isa *isa, unsigned counter, unsigned count,
                          unsigned used_queues) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (isa->queues[queue].drained_by >> counter & 1 && used_queues >> queue & 1 &&
            (isa->queues[queue].ordered || !count))
            scoreboard_add(retired, &(ScoreEntry){.queue = queue,
                                                  .finish_queue = NO_QUEUE,
                                                  .age = count,
                                                  .path = NO_WAIT});
}

/* A load that joins the queue of the retired operations stays behind them in any case. */
static bool stays_behind(const Isa *isa, const InstructionClass *class, const Scoreboard *retired) {
    for (uint32_t i = 0; i < retired->count; i++) {
        unsigned queue = retired->items[i].queue;
        if (!(class->queues >> queue & 1) || !isa->queues[queue].ordered)
            return false;
    }
    return class->effect == EFFECT_LOAD;
}

static bool look_at_uses(Look *look, const Scoreboard *retired, uint32_t index) {
    const InstructionClass *class = walk_class(look->walk, index);
    Operands operands;
    bool is_user = false;
    if (!walk_operands(look->walk, index, &operands))
        look->highest = 0;
    for (uint32_t i = 0; look->highest && i < retired->count; i++)
        if (entry_conflict(look->walk, &retired->items[i], index, class, &operands)) {
            look->highest = MIN(look->highest, retired->items[i].path);
            is_user = true;
        }
    return is_user;
}

/* A plain access that uses a retired result explains the wait, though it may still be a release. */
static void look_at(Look *look, Scoreboard *retired, uint32_t index) {
    const Code *code = look->walk->code;
    const InstructionClass *class = walk_class(look->walk, index);
    bool is_user = look_at_uses(look, retired, index);
    bool is_plain = class->effect <= EFFECT_STORE && !code->instructions[index].bits;
    bool is_branch = class->effect == EFFECT_JUMP || class->effect == EFFECT_BRANCH;
    if (is_plain && !stays_behind(code->isa, class, retired)) {
        look->passes_access = true;
        look->highest = is_user ? look->highest : 0;
    } else if (!is_plain && !class->only_computes &&
               !(is_branch && code->instructions[index].target != NO_INSTRUCTION)) {
        look->highest = 0;
    }
    scoreboard_pass(retired, code->isa, class);
}

static void board_free(gpointer board) {
    scoreboard_clear(board);
    g_free(board);
}

static Course look_on(void *context, Path *path) {
    Look *look = context;
    const Code *code = look->walk->code;
    uint32_t index = path->site.index;
    Scoreboard *retired = look->boards->pdata[path->note];
    if (index == look->walk->facts->graph.blocks[path->site.block].first) {
        path->note = look->boards->len;
        g_ptr_array_add(look->boards, g_new0(Scoreboard, 1));
        scoreboard_copy(look->boards->pdata[path->note], retired);
        retired = look->boards->pdata[path->note];
    }
    Effect effect = class_at(code, index)->effect;
    if (effect == EFFECT_END)
        return PATH_ENDS;
    if (++look->steps > MOST_STEPS)
        look->highest = 0;
    else if (effect != EFFECT_WAIT)
        look_at(look, retired, index);
    else if (index != look->wait)
        scoreboard_wait(retired, code->isa, code->instructions[index].counts);
    return !look->highest ? SEARCH_ENDS : retired->count ? PATH_GOES_ON : PATH_ENDS;
}

/* Scalar loads lie outside the memory model, and their entries speak for them. */
static unsigned queues_to_witness(RegisterWalk *walk) {
    for (uint32_t i = 0; !walk->slack && i < walk->code->count; i++) {
        const InstructionClass *class = walk_class(walk, i);
        walk->used_queues |= class->scalar && class->effect == EFFECT_LOAD ? 0 : class->queues;
    }
    return walk->used_queues;
}

static Slack *slack_at(RegisterWalk *walk, uint32_t wait) {
    if (!walk->slack)
        walk->slack = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Slack *slack = g_hash_table_lookup(walk->slack, GUINT_TO_POINTER(wait));
    if (!slack) {
        slack = g_new0(Slack, 1);
        memset(slack->counts, NO_WAIT, sizeof slack->counts);
        g_hash_table_insert(walk->slack, GUINT_TO_POINTER(wait), slack);
    }
    return slack;
}

void measure_slack(RegisterWalk *walk, const Scoreboard *board, uint32_t wait) {
    const Isa *isa = walk->code->isa;
    if (wait && walk->code->instructions[wait - 1].bits)
        return; /* the wait of a volatile or an atomic access */
    unsigned used_queues = queues_to_witness(walk);
    Slack *slack = slack_at(walk, wait);
    for (unsigned counter = 0; counter < isa->counter_count; counter++) {
        uint8_t counts[MAX_COUNTERS];
        memset(counts, NO_WAIT, sizeof counts);
        counts[counter] = walk->code->instructions[wait].counts[counter];
        if (counts[counter] == NO_WAIT || !slack->counts[counter])
            continue;
        g_autoptr(GPtrArray) boards = g_ptr_array_new_with_free_func(board_free);
        Scoreboard *retired = g_new0(Scoreboard, 1);
        g_ptr_array_add(boards, retired);
        for (uint32_t i = 0; i < board->count; i++) {
            ScoreEntry entry = board->items[i];
            entry.path =
                entry.finish_queue == NO_QUEUE ? entry.age : MIN(entry.age, entry.finish_age);
            if (entry_is_retired_by(&entry, isa, counts))
                scoreboard_add(retired, &entry);
        }
        if (!retired->count)
            continue;
        add_witnesses(retired, isa, counter, counts[counter], used_queues);
        Look look = {walk, wait, .highest = slack->counts[counter], .boards = boards};
        g_auto(Search) search = {.cfg = facts_cfg(walk->facts)};
        search_run(&search, FORWARD, (Path){.site = {cfg_block_of(search.cfg, wait), wait + 1}},
                   look_on, &look);
        slack->counts[counter] = look.highest;
        slack->passes_access[counter] |= look.passes_access;
    }
}
