/* Keeps those of the sweep's hazards that lie on a feasible path. The suspect entries of each block
 * are followed together by value/paths.h, with their scoreboard as the stage of a path.
 *
 *     if c: load v0      The sweep joins the arms, and suspects the use. Here the load's entry is
 *     if c: wait         followed with c known, so it never skips the wait.
 *     use v0
 *
 * The scalar registers, as far as the first suspect, refute most of them. Only what they leave pays
 * for the vector registers and for the rest of the code. */
#include "rules/registers/walk.h"

#include "value/paths.h"

enum { FIRST_PASS_SHARE = 32 };

typedef struct Stage {
    uint32_t count, has_looped;
    ScoreEntry entries[];
} Stage;

/* A hazard, and a path on which it was met. */
typedef struct Meeting {
    Hazard *hazard;
    const Arrival *arrival;
} Meeting;

typedef struct Confirmer {
    RegisterWalk *walk;
    Flow *flow;
    const Cfg *cfg;
    Budget *budget;
    GPtrArray *stages;   /* of GBytes, each a Stage */
    GHashTable *numbers; /* of those stages, from 1 */
    GArray *meetings;
    uint32_t first_maker, makers_end; /* in the block of this run */
} Confirmer;

static uint32_t stage_of(Confirmer *confirmer, const Scoreboard *board, bool has_looped) {
    Stage *stage = g_malloc0(sizeof *stage + board->count * sizeof(ScoreEntry));
    stage->has_looped = has_looped;
    /* A mended entry only adds to a list, so it is the first thing to give up. */
    bool lists_uses = confirmer->budget->spent < confirmer->budget->limit / 4;
    for (const ScoreEntry *entry = board->items; entry < board->items + board->count; entry++) {
        if (!(confirmer->walk->suspects[entry->first] >> entry->queue & 1) ||
            (entry->is_mended && !lists_uses))
            continue;
        ScoreEntry *own = &stage->entries[stage->count++]; /* the bytes between stay 0 */
        own->key = entry->key;
        own->producer = entry->producer;
        own->age = entry->age;
        own->finish_age = entry->finish_age;
    }
    size_t size = sizeof *stage + stage->count * sizeof(ScoreEntry);
    g_autoptr(GBytes) bytes = g_bytes_new_take(stage, size);
    budget_spend(confirmer->budget, size);
    if (!stage->count)
        return NO_STAGE;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(confirmer->numbers, bytes));
    if (number)
        return number - 1;
    g_ptr_array_add(confirmer->stages, g_bytes_ref(bytes));
    g_hash_table_insert(confirmer->numbers, bytes, GUINT_TO_POINTER(confirmer->stages->len));
    return confirmer->stages->len - 1;
}

static bool closes_loop(const Cfg *cfg, uint32_t block) {
    for (Neighbours to = cfg_neighbours(cfg, block, FORWARD); to.first < to.end; to.first++)
        if (*to.first != NO_BLOCK && cfg_retreats(cfg, block, *to.first))
            return true;
    return false;
}

/* The note of an arrival is its path, as a ScoreEntry has it. */
static uint32_t carry(void *context, Arrival *arrival) {
    Confirmer *confirmer = context;
    RegisterWalk *walk = confirmer->walk;
    const Block *block = &confirmer->cfg->blocks[arrival->block];
    Scoreboard *board = flow_restart(confirmer->flow);
    walk->has_looped = false;
    if (arrival->from) {
        const Stage *stage = g_bytes_get_data(confirmer->stages->pdata[arrival->stage], NULL);
        uint32_t branch = confirmer->cfg->blocks[arrival->from->block].end - 1;
        arrival->note = arrival->edge == EDGE_TAKEN
                            ? flow_extend_path(confirmer->flow, branch, arrival->from->note)
                            : arrival->from->note;
        walk->has_looped = stage->has_looped;
        for (uint32_t i = 0; i < stage->count; i++) {
            ScoreEntry entry = stage->entries[i];
            entry.path = arrival->note;
            scoreboard_add(board, &entry);
        }
    } else if (!arrival->block) {
        enter_function(board, walk->code);
    }
    budget_spend(confirmer->budget,
                 4 * (uint64_t)(arrival->from
                                    ? flow_through(confirmer->flow, block->first, 0, block->end)
                                    : flow_through(confirmer->flow, confirmer->first_maker,
                                                   confirmer->makers_end, block->end)));
    for (unsigned i = 0; walk->conditions && i < walk->met->len; i++)
        g_array_append_val(confirmer->meetings, ((Meeting){walk->met->pdata[i], arrival}));
    if (walk->met->len && !walk->conditions)
        confirmer->budget->limit = 0; /* the second pass will look at all of them */
    g_ptr_array_set_size(walk->met, 0);
    return board->count
               ? stage_of(confirmer, board,
                          walk->conditions &&
                              (walk->has_looped || closes_loop(confirmer->cfg, arrival->block)))
               : NO_STAGE;
}

/* What is said of a hazard must hold on all of its paths. */
static void join_meetings(Confirmer *confirmer, const Conditions *conditions) {
    for (unsigned i = 0; i < confirmer->meetings->len; i++) {
        Meeting meeting = g_array_index(confirmer->meetings, Meeting, i);
        const Relations *own = meeting.arrival->relations;
        Relations both;
        const Relations *known = meeting.hazard->relations ? meeting.hazard->relations : own;
        memcpy(&both, known, relations_size(known));
        relations_join(&conditions->domain, &both, own, false);
        g_free(meeting.hazard->relations);
        meeting.hazard->relations = g_memdup2(&both, relations_size(&both));
    }
    g_array_set_size(confirmer->meetings, 0);
}

static void describe_paths(RegisterWalk *walk, const Conditions *conditions, const Paths *paths) {
    g_autoptr(GPtrArray) hazards = sorted_hazards(&walk->found);
    for (unsigned i = 0; i < hazards->len; i++) {
        Hazard *hazard = hazards->pdata[i];
        uint32_t block = cfg_block_of(conditions->cfg, hazard->consumer);
        if (hazard->relations && paths_usual(paths, block))
            hazard->when =
                conditions_describe(conditions, hazard->relations, paths_usual(paths, block));
    }
}

static bool makes_suspect(RegisterWalk *walk, uint32_t index) {
    unsigned queues = walk_class(walk, index)->claims_in;
    Operands operands;
    if (!queues || !walk_operands(walk, index, &operands))
        return false;
    for (const Operand *operand = operands.list; operand < operands.list + operands.count;
         operand++)
        if (operand->count && walk->suspects[operand->value] & queues &&
            (operand->flags & OPERAND_WRITTEN || queues & walk->code->isa->late_queues))
            return true;
    return false;
}

/* Says whether a block makes a suspect entry. `left` is the events from that block on. */
static bool find_makers(Confirmer *confirmer, const Block *block, Events *left) {
    confirmer->first_maker = block->first || confirmer->walk->code->is_kernel ? NO_INSTRUCTION : 0;
    confirmer->makers_end = 0;
    for (; left->first < left->end && *left->first < block->end; left->first++)
        if (*left->first >= block->first && makes_suspect(confirmer->walk, *left->first)) {
            confirmer->first_maker = MIN(confirmer->first_maker, *left->first);
            confirmer->makers_end = *left->first + 1;
        }
    return confirmer->first_maker != NO_INSTRUCTION;
}

/* Marks the blocks of the instructions in a table, and gives the first of those in the order. */
static uint32_t mark_blocks(const Cfg *cfg, GHashTable *instructions, bool *marks) {
    GHashTableIter all;
    gpointer instruction;
    uint32_t first = cfg->block_count - 1;
    g_hash_table_iter_init(&all, instructions);
    while (g_hash_table_iter_next(&all, &instruction, NULL)) {
        uint32_t block = cfg_block_of(cfg, GPOINTER_TO_UINT(instruction));
        marks[block] = true;
        first = MIN(first, cfg->position[block]);
    }
    return cfg->order[first];
}

/* Puts into the walk's `found` those of its `suspected` that it cannot refute. False if the budget
 * ran out, or the first pass met one. */
static bool confirm(RegisterWalk *walk, Flow *flow, Detail detail) {
    const Cfg *cfg = facts_cfg(walk->facts);
    Budget budget = budget_for(walk->code);
    budget.limit /= detail == DETAIL_SCALARS ? FIRST_PASS_SHARE : 1;
    g_autofree bool *is_followed = g_new0(bool, cfg->block_count);
    g_autofree bool *is_early = g_new0(bool, cfg->block_count);
    is_early[mark_blocks(cfg, walk->suspected.hazards, is_followed)] = true;
    mark_blocks(cfg, walk->suspected.menders, is_followed);
    cfg_add_ancestors(cfg, is_followed);
    cfg_add_ancestors(cfg, is_early);
    g_autoptr(Conditions) conditions =
        conditions_new(walk->facts->function, cfg, detail,
                       detail == DETAIL_SCALARS ? is_early : is_followed, &budget);
    g_autoptr(Paths) paths = paths_new(conditions, is_followed);
    g_autoptr(GPtrArray) stages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GArray) meetings = g_array_new(FALSE, FALSE, sizeof(Meeting));
    Confirmer confirmer = {walk, flow, cfg, &budget, stages, numbers, meetings, 0, 0};
    Events left = walk->facts->events;
    walk->conditions = detail == DETAIL_PATHS ? conditions : NULL;
    for (uint32_t id = 0; id < cfg->block_count && budget_lasts(&budget); id++)
        if (is_followed[id] && find_makers(&confirmer, &cfg->blocks[id], &left) &&
            paths_run(paths, id, SEED_STAGE, carry, &confirmer)) {
            join_meetings(&confirmer, conditions);
            g_hash_table_remove_all(numbers);
            g_ptr_array_set_size(stages, 0);
        }
    walk->conditions = NULL;
    bool is_done = budget_lasts(&budget);
    if (is_done && walk->found.hazards)
        describe_paths(walk, conditions, paths);
    return is_done;
}

static bool is_confirmed(const Hazards *found, const Hazard *suspect) {
    const Hazard *hazard = g_hash_table_lookup(found->hazards, GUINT_TO_POINTER(suspect->consumer));
    return hazard && !memcmp(hazard->counts, suspect->counts, sizeof hazard->counts);
}

/* Each block's entries went alone, and so did not see the waits that others were given. The sweep
 * did, and is right about them where all its waits stand. */
static void restore_menders(Hazards *found, const Hazards *swept) {
    g_autoptr(GPtrArray) suspects = sorted_hazards(swept), hazards = sorted_hazards(found);
    for (unsigned i = 0; i < suspects->len; i++)
        if (!is_confirmed(found, suspects->pdata[i]))
            return;
    for (unsigned i = 0; i < hazards->len; i++) {
        gpointer consumer = GUINT_TO_POINTER(((Hazard *)hazards->pdata[i])->consumer);
        if (!g_hash_table_contains(swept->hazards, consumer)) {
            g_hash_table_insert(found->menders, consumer, NULL);
            g_hash_table_remove(found->hazards, consumer);
        }
    }
    GHashTableIter uses;
    gpointer use, mender;
    g_hash_table_iter_init(&uses, found->menders);
    while (g_hash_table_iter_next(&uses, &use, NULL))
        if (g_hash_table_lookup_extended(swept->menders, use, NULL, &mender))
            g_hash_table_iter_replace(&uses, mender);
}

/* No condition comes between the two, so the first pass would seldom be of use. */
static gboolean is_within_block(gpointer consumer, gpointer value, gpointer cfg) {
    const ScoreEntry *entry = &((const Hazard *)value)->entry;
    return !entry->path && entry->producer != NO_INSTRUCTION &&
           cfg_block_of(cfg, entry->producer) == cfg_block_of(cfg, GPOINTER_TO_UINT(consumer));
}

void confirm_hazards(RegisterWalk *walk, Flow *flow) {
    walk->met = g_ptr_array_new();
    walk->suspected = walk->found;
    walk->found = (Hazards){0};
    bool is_done = !g_hash_table_find(walk->suspected.hazards, is_within_block,
                                      (gpointer)facts_cfg(walk->facts)) &&
                   confirm(walk, flow, DETAIL_SCALARS);
    if (!is_done) {
        hazards_clear(&walk->found);
        is_done = confirm(walk, flow, DETAIL_PATHS);
    }
    if (is_done && walk->found.hazards)
        restore_menders(&walk->found, &walk->suspected);
    hazards_clear(is_done ? &walk->suspected : &walk->found);
    walk->found = is_done ? walk->found : walk->suspected;
    walk->suspected = (Hazards){0};
    g_clear_pointer(&walk->met, g_ptr_array_unref);
}
