/* What the terms of a reading let each node take. */
#include "ir/cells.h"
#include "ir/names.h"
#include "match/addresses.h"
#include "match/reading.h"

static bool reaches_memory(const Intent *intent, const Point *point) {
    bool is_local = intent->cell.space == space_index("local");
    if (point->memories == MEMORY_LOCAL)
        return is_local || intent->narrows_to & MEMORY_LOCAL;
    return !is_local;
}

static bool has_form(const Points *points, const Intent *intent, const Point *point) {
    bool is_generic = intent->cell.space == generic_space;
    bool is_flat = point->memories & MEMORY_GLOBAL && point->memories & MEMORY_LOCAL;
    if (is_generic ? !is_flat && !intent->narrows_to && point->kind == POINT_PLAIN
                   : is_flat && points->has_global)
        return false;
    bool is_whole = intent->cell.ordering && !intent->has_loose_width;
    if (is_whole && point->bytes != intent->bytes &&
        !(point->kind == POINT_UPDATE && point->bytes == sizeof(uint32_t) &&
          intent->bytes < point->bytes))
        return false;
    return point->kind != POINT_UPDATE || !intent->update || point->update <= UPDATE_COMPARE ||
           point->update == intent->update || intent->is_idempotent;
}

bool node_can_take(const Routine *routine, const Points *points, const Terms *terms,
                   const Node *node, const Point *point) {
    if (node->kind == NODE_CALL)
        return point->kind == POINT_CALL || point->kind == POINT_LEAVE;
    if (node->kind != NODE_ACCESS)
        return point->kind == (node->kind == NODE_SIGNAL ? POINT_SIGNAL : POINT_BARRIER);
    const Intent *intent = routine_intent(routine, node->intent);
    Operation operation = intent->cell.operation;
    bool is_kind = point->kind == POINT_UPDATE  ? operation >= OPERATION_ATOMICRMW
                   : point->kind != POINT_PLAIN ? false
                   : measures_stores(point->measure)
                       ? operation == OPERATION_STORE
                       : operation == OPERATION_LOAD || intent->is_idempotent;
    return is_kind && reaches_memory(intent, point) &&
           address_may_be(&intent->address, &point->address) &&
           (!terms->by_form || has_form(points, intent, point)) &&
           (!terms->by_line || !intent->line || !point->line || intent->line == point->line);
}

static void let_sink(Node *run) {
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        uint32_t leaving = run->ends_block ? run->sinking[measure] : 0;
        run->least[measure] -= MIN(run->least[measure], leaving);
        run->most[measure] = MIN(run->most[measure] + run->sunk[measure], UNBOUNDED);
        if (run->sunk[measure])
            run->addresses[measures_stores(measure)] = (Address){0};
        if (measure == MEASURE_LOADS)
            run->uniform_bytes -= MIN(run->uniform_bytes, leaving);
    }
}

static void loosen_run(Node *run, const Routine *routine, const Terms *terms) {
    if (!terms->has_scalar_loads) {
        run->least[MEASURE_LOADS] += run->uniform_bytes + run->constant_bytes;
        run->uniform_bytes = 0;
    }
    if (terms->leeway >= LEEWAY_SUNK)
        let_sink(run);
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        if (terms->leeway < (measures_stores(measure) ? LEEWAY_STORES : LEEWAY_LOADS))
            continue;
        run->least[measure] =
            terms->leeway < LEEWAY_ANY && measures_stores(measure) && run->least[measure];
        if (run->most[measure] || terms->leeway == LEEWAY_ANY ||
            (terms->leeway == LEEWAY_FLOATING && measure == MEASURE_LOADS &&
             routine->floating_bytes))
            run->most[measure] = UNBOUNDED;
    }
    if (terms->leeway >= LEEWAY_LOADS)
        run->uniform_bytes = run->uniform_bytes > 0;
    run->is_opaque |= terms->leeway == LEEWAY_ANY && routine->calls_defined;
}

Node *nodes_on_terms(const Routine *routine, const Terms *terms) {
    Node *nodes = g_memdup2(routine->nodes->data, routine->nodes->len * sizeof(Node));
    for (Node *node = nodes; node < nodes + routine->nodes->len; node++) {
        if (node->kind == NODE_RUN)
            loosen_run(node, routine, terms);
        node->is_optional |=
            node->kind == NODE_CALL
                ? terms->leeway == LEEWAY_ANY
                : terms->is_one_wave && (node->kind == NODE_SIGNAL || node->kind == NODE_BARRIER);
        node->is_optional |= node->is_implied && !terms->splits_barriers;
        if (node->is_optional)
            memset(node->least, 0, sizeof node->least);
    }
    return nodes;
}

bool is_short_of(const Routine *routine, const Points *points, Measure measure) {
    uint64_t least = 0;
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        least += routine_node(routine, i)->least[measure];
    return points->totals[measure] < least;
}
