/* What each node may take under the constraints of a match. */
#include "ir/cells.h"
#include "ir/names.h"
#include "match/addresses.h"
#include "match/product.h"

static bool reaches_memory(const MachineEvents *events, const Intent *intent,
                           const MachineEvent *event) {
    bool is_local = intent->cell.space == SPACE_LOCAL;
    if (events->is_virtual && (event->is_flat || intent->cell.space == SPACE_GENERIC))
        return true;
    if (event->memories == MEMORY_LOCAL)
        return is_local || intent->narrows_to & MEMORY_LOCAL;
    return !is_local;
}

static bool has_form(const MachineEvents *events, const Intent *intent, const MachineEvent *event) {
    bool is_generic = intent->cell.space == SPACE_GENERIC;
    if (!events->is_virtual &&
        (is_generic ? !event->is_flat && !intent->narrows_to && event->is_plain
                    : event->is_flat && events->has_global))
        return false;
    bool is_whole = intent->cell.ordering && !intent->has_loose_width;
    if (is_whole && event->bytes != intent->bytes &&
        !(event->effect == EFFECT_ATOMIC && event->bytes == sizeof(uint32_t) &&
          intent->bytes < event->bytes))
        return false;
    return event->effect != EFFECT_ATOMIC || !intent->update || event->update <= UPDATE_COMPARE ||
           event->update == intent->update || intent->is_idempotent;
}

static bool has_number(const Intent *intent, const MachineEvent *event) {
    return !event->barrier || !intent->barrier.number ||
           (int8_t)intent->barrier.number == event->barrier;
}

bool node_can_take(const Routine *routine, const MachineEvents *events,
                   const Constraints *constraints, const Node *node, const MachineEvent *event) {
    if (node->kind == NODE_CALL)
        return event->effect == EFFECT_CALL || event->effect == EFFECT_INDIRECT;
    if (node->kind != NODE_ACCESS)
        return event->effect == (node->kind == NODE_SIGNAL ? EFFECT_SIGNAL : EFFECT_BARRIER) &&
               (!constraints->by_form || has_number(node_intent(routine, node), event));
    const Intent *intent = routine_intent(routine, node->intent);
    bool is_kind =
        event->effect == cell_effect(&intent->cell) ||
        (event->effect == EFFECT_LOAD && intent->is_idempotent) ||
        (event->effect == EFFECT_ATOMIC && intent->bytes > 2 * WORD && intent->cell.ordering);
    return is_kind && reaches_memory(events, intent, event) &&
           address_may_be(&intent->address, &event->address) &&
           (!constraints->by_form || has_form(events, intent, event)) &&
           (!constraints->by_line || !intent->line || !event->line || intent->line == event->line);
}

static void let_sink(Node *segment) {
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        uint32_t leaving = segment->ends_block ? segment->sinking[measure] : 0;
        segment->least[measure] -= MIN(segment->least[measure], leaving);
        amount_grow(&segment->most[measure], segment->sunk[measure]);
        if (segment->sunk[measure])
            segment->addresses[measure] = (Address){0};
        if (measure == MEASURE_LOADS)
            segment->uniform_bytes -= MIN(segment->uniform_bytes, leaving);
    }
}

static void loosen_segment(Node *segment, const Routine *routine, const Constraints *constraints) {
    if (constraints->floats_freely) {
        segment->least[MEASURE_LOADS] -= segment->floating_least;
        segment->constant_bytes = 0;
    }
    if (!constraints->has_scalar_loads) {
        segment->least[MEASURE_LOADS] += segment->uniform_bytes + segment->constant_bytes;
        segment->uniform_bytes = 0;
    }
    if (constraints->relaxation >= RELAX_SUNK)
        let_sink(segment);
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        if (constraints->relaxation < (measures_stores(measure) ? RELAX_STORES : RELAX_LOADS))
            continue;
        segment->least[measure] = constraints->relaxation < RELAX_ANY && measures_stores(measure) &&
                                  segment->least[measure];
        if (segment->most[measure] || constraints->relaxation == RELAX_ANY)
            segment->most[measure] = UNBOUNDED;
    }
    if (constraints->relaxation >= RELAX_LOADS)
        segment->uniform_bytes = segment->uniform_bytes > 0;
    segment->is_opaque |= constraints->relaxation == RELAX_ANY && routine->calls_defined;
}

/* PTX has no fence for a single thread. A barrier of OpenCL may stay a call. */
static bool is_optional_if_virtual(const Routine *routine, const Constraints *constraints,
                                   const Node *node) {
    const Intent *intent = node_intent(routine, node);
    return node->kind == NODE_CALL ||
           (node->kind == NODE_BARRIER && intent->problem && constraints->has_calls) ||
           (node->kind == NODE_FENCE && (intent->problem || intent->cell.scope < SCOPE_WAVEFRONT));
}

Node *constrained_nodes(const Routine *routine, const MachineEvents *events,
                        const Constraints *constraints) {
    Node *nodes = g_memdup2(routine->nodes->data, routine->nodes->len * sizeof(Node));
    for (Node *node = nodes; node < nodes + routine->nodes->len; node++) {
        if (node->kind == NODE_SEGMENT)
            loosen_segment(node, routine, constraints);
        node->is_optional |=
            node->kind == NODE_CALL
                ? constraints->relaxation == RELAX_ANY
                : constraints->is_one_wave &&
                      (node->kind == NODE_SIGNAL || node->kind == NODE_BARRIER) &&
                      node_intent(routine, node)->barrier.number != (uint32_t)CLUSTER_BARRIER;
        node->is_optional |= node->is_implied && !constraints->splits_barriers;
        node->is_optional |=
            events->is_virtual && is_optional_if_virtual(routine, constraints, node);
        if (node->is_optional)
            memset(node->least, 0, sizeof node->least);
    }
    return nodes;
}

Routine routine_without_floating(const Routine *routine) {
    Routine rest = *routine;
    rest.nodes = g_array_copy(routine->nodes);
    rest.totals = (NodeTotals){0};
    FOR_EACH(Node, node, rest.nodes) {
        node->least[MEASURE_LOADS] -= node->floating_least;
        node->most[MEASURE_LOADS] -=
            node->most[MEASURE_LOADS] < UNBOUNDED ? node->floating_most : 0;
        node->constant_bytes = 0;
        totals_add(&rest.totals, node);
    }
    return rest;
}
