/* Pairs the operations of the IR with the instructions of a virtual set, and finds between which of
 * them each fence and barrier must lie. */
#include "match/virtual.h"
#include "sequence/obligations.h"

/* How many operations out of place are tried against each other. It keeps the time linear. */
enum { MOST_MISFITS = 256 };

/* PTX's volatile states an ordering. */
static unsigned kind_of(const VirtualLayout *layout, const Intent *intent) {
    if (routine_node(layout->routine, intent->node)->kind == NODE_BARRIER)
        return BARRIERS;
    bool is_ordered = intent->cell.ordering || (!intent->is_reorderable && !intent->callee &&
                                                layout->code->isa->dialect->format == DIALECT_PTX);
    return is_ordered ? cell_effect(&intent->cell) : KINDS;
}

static void find_sites(VirtualLayout *layout, const Cfg *graph) {
    const Code *code = graph->code;
    for (uint32_t k = 0; k < graph->block_count; k++) {
        const Block *block = &graph->blocks[graph->order[k]];
        layout->has_loop |= block->successors[0] <= graph->order[k];
        for (uint32_t i = block->first; i < block->end; i++) {
            Effect effect = class_at(code, i)->effect;
            layout->has_call |= effect == EFFECT_CALL;
            layout->is_certain &= effect != EFFECT_JUMP && effect != EFFECT_BRANCH;
            if (gathers_workgroup(code, i))
                g_array_append_val(layout->sites[BARRIERS], i);
            if (effect > EFFECT_CACHE || layout->prover.roles[i] == ROLE_UNSHARED)
                continue;
            if (strength_ordering(code->instructions[i].bits))
                g_array_append_val(layout->sites[effect], i);
            else
                layout->plain[effect] = MIN(layout->plain[effect], i);
        }
    }
}

/* Counts the instructions that the recommended sequences have. */
static void number_operations(VirtualLayout *layout) {
    for (uint32_t i = 0; i < layout->routine->intents->len; i++) {
        const Intent *intent = routine_intent(layout->routine, i);
        const Cell *cell = intent_cell(intent, layout->prover.profile);
        VirtualPosition *position = &layout->positions[i];
        position->kind = kind_of(layout, intent);
        if (position->kind < KINDS)
            position->ordinal = layout->wanted[position->kind]++;
        if (cell)
            layout->wanted[EFFECT_CACHE] +=
                sequence_of(layout->prover.profile, cell)->step_count - 1;
    }
}

static void find_acquires(VirtualLayout *layout) {
    const Intent *next = NULL;
    for (uint32_t i = layout->routine->intents->len; i--;) {
        const Intent *intent = routine_intent(layout->routine, i);
        layout->positions[i].next_acquire = next;
        if (layout->positions[i].kind == EFFECT_CACHE && cell_acquires(&intent->cell))
            next = intent;
    }
    layout->has_acquire = next;
}

/* `intent` is NULL for a fence that is a step of some access. */
static bool fits(const VirtualLayout *layout, const Intent *intent, uint32_t site) {
    return intent && counts_agree(&layout->asked[intent->node], &layout->found[site]) &&
           (layout_position(layout, intent)->kind != BARRIERS ||
            !barriers_differ(intent->barrier, barrier_operands_at(layout->code, site, intent)));
}

/* The arms of a branch may come in either order. So an operation whose instruction has other
 * accesses around it takes one that has the right ones, from another such operation. */
static void exchange_misfits(const VirtualLayout *layout, unsigned kind) {
    uint32_t *sites = (uint32_t *)layout->sites[kind]->data, misfits[MOST_MISFITS], count = 0;
    g_autofree const Intent **owners = g_new0(const Intent *, layout->wanted[kind]);
    for (uint32_t i = 0; i < layout->routine->intents->len; i++)
        if (layout->positions[i].kind == kind)
            owners[layout->positions[i].ordinal] = routine_intent(layout->routine, i);
    for (uint32_t i = 0; i < layout->wanted[kind] && count < MOST_MISFITS; i++)
        if (!fits(layout, owners[i], sites[i]))
            misfits[count++] = i;
    for (const uint32_t *own = misfits; own < misfits + count; own++)
        for (const uint32_t *other = misfits; other < misfits + count; other++) {
            uint32_t site = sites[*other];
            if (!fits(layout, owners[*own], sites[*own]) && fits(layout, owners[*own], site) &&
                !fits(layout, owners[*other], site)) {
                sites[*other] = sites[*own];
                sites[*own] = site;
            }
        }
}

/* Sets one side of each placement, within its block. An acquire stays below earlier reads and above
 * everything later; a release stays above later writes and below everything earlier. */
static void bound_placements(const VirtualLayout *layout, bool sets_end) {
    uint32_t length = layout->routine->intents->len, open = sets_end ? NO_INSTRUCTION : 0;
    uint32_t any = open, some = open, block = 0;
    for (uint32_t k = 0; k < length; k++) {
        uint32_t i = sets_end ? length - 1 - k : k;
        const Intent *intent = routine_intent(layout->routine, i);
        VirtualPosition *position = &layout->positions[i];
        if (routine_node(layout->routine, intent->node)->block != block)
            any = some = open;
        block = routine_node(layout->routine, intent->node)->block;
        bool orders_all = position->kind == BARRIERS ||
                          (sets_end ? cell_acquires(&intent->cell) : cell_releases(&intent->cell));
        *(sets_end ? &position->placement.end : &position->placement.first) =
            orders_all ? any : some;
        if (position->kind == KINDS || position->kind == EFFECT_CACHE || intent->is_reorderable)
            continue;
        any = g_array_index(layout->sites[position->kind], uint32_t, position->ordinal) + !sets_end;
        some = position->kind == (sets_end ? EFFECT_LOAD : EFFECT_STORE) ? some : any;
    }
}

static bool can_be_foreseen(const VirtualLayout *layout) {
    const Routine *routine = layout->routine;
    /* One that may move, or change its kind, could upset the pairing. */
    for (uint32_t i = 0; layout->is_placed && i < routine->intents->len; i++) {
        const Intent *intent = routine_intent(routine, i);
        if (layout->positions[i].kind < KINDS && (intent->is_reorderable || intent_is_wide(intent)))
            return false;
    }
    return !routine->totals.is_opaque && !routine->calls_defined;
}

VirtualLayout layout_build(const Cfg *graph, const Routine *routine, const Profile *profile) {
    VirtualLayout layout = {graph->code,
                            routine,
                            {graph->code, graph, roles_new(graph->code), .profile = profile},
                            .is_placed = true,
                            .is_certain = routine->blocks->len == 1,
                            .positions = g_new0(VirtualPosition, routine->intents->len),
                            .asked = counts_of_routine(routine)};
    layout.found = counts_of_code(graph, layout.prover.roles);
    for (unsigned kind = 0; kind < KINDS; kind++) {
        layout.sites[kind] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        layout.plain[kind] = NO_INSTRUCTION;
    }
    find_sites(&layout, graph);
    number_operations(&layout);
    find_acquires(&layout);
    for (unsigned kind = 0; kind < KINDS; kind++) {
        layout.is_placed &= kind == EFFECT_CACHE || layout_pairs(&layout, kind);
        if (routine->fork_count && layout_pairs(&layout, kind))
            exchange_misfits(&layout, kind);
    }
    layout.is_certain &= can_be_foreseen(&layout);
    if (layout.is_placed) {
        bound_placements(&layout, false);
        bound_placements(&layout, true);
    }
    return layout;
}

void layout_clear(VirtualLayout *layout) {
    for (unsigned kind = 0; kind < KINDS; kind++)
        g_array_unref(layout->sites[kind]);
    g_free(layout->prover.roles);
    g_free(layout->positions);
    g_free(layout->asked);
    g_free(layout->found);
}
