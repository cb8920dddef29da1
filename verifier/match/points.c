#include "match/points.h"

#include "ir/names.h"

typedef struct Builder {
    const Code *code;
    const Routine *routine;
    GArray *list;
    bool buffers_are_shared;
    uint32_t fork_count;
} Builder;

static Point *point_at(const Builder *builder, uint32_t index) {
    return &g_array_index(builder->list, Point, index);
}

static Point *add_point(Builder *builder, PointKind kind, uint32_t index) {
    Point point = {index, {builder->list->len + 1, NO_POINT}, .kind = kind};
    g_array_append_val(builder->list, point);
    return point_at(builder, builder->list->len - 1);
}

/* Buffer instructions serve the stack, buffer pointers, and global memory where nothing else can.
 */
static bool buffers_are_shared(const Code *code, const Routine *routine) {
    bool wants_global = false;
    for (uint32_t i = 0; i < routine->nodes->len; i++) {
        const Node *node = routine_node(routine, i);
        if (routine->uses_buffers || node->is_opaque)
            return true;
        wants_global |= node->has_global;
    }
    for (uint32_t i = 0; i < code->count; i++) {
        const InstructionClass *class = class_at(code, i);
        if (class->effect <= EFFECT_STORE && class->memories & MEMORY_GLOBAL && !class->stack)
            return false;
    }
    return wants_global;
}

static void add_access(Builder *builder, uint32_t index) {
    const InstructionClass *class = class_at(builder->code, index);
    if (!(class->memories & (MEMORY_GLOBAL | MEMORY_LOCAL)) ||
        (class->stack && !builder->buffers_are_shared))
        return;
    bool updates = class->effect == EFFECT_ATOMIC;
    Mnemonic mnemonic = mnemonic_at(builder->code, index);
    Point *point = add_point(builder, updates ? POINT_UPDATE : POINT_PLAIN, index);
    point->measure =
        updates ? MEASURE_UPDATES
                : measure_of(class->effect == EFFECT_STORE, class->memories == MEMORY_LOCAL);
    point->bytes = mnemonic.bytes;
    point->amount = updates ? 1 : mnemonic.bytes;
    point->update = mnemonic.update;
    point->memories = class->memories;
    point->is_optional = class->stack;
}

typedef enum MaskChange { MASK_KEPT, MASK_NARROWED, MASK_RESTORED } MaskChange;

static MaskChange mask_change(const Code *code, uint32_t index) {
    Operands operands;
    if (!code->reader->read_operands(code, index, &operands))
        return MASK_KEPT;
    for (unsigned i = 0; i < operands.count; i++)
        if (operands.list[i].flags & OPERAND_WRITTEN && operands.list[i].count &&
            operands.list[i].value == REGISTER_EXEC)
            return operands.alu_operation == ALU_OR ? MASK_RESTORED : MASK_NARROWED;
    return MASK_KEPT;
}

static uint32_t last_access(const Code *code, const Block *block) {
    uint32_t index = block->end;
    while (index > block->first && !class_at(code, index - 1)->memories)
        index--;
    return index;
}

/* A short arm has no branch around it, and runs with no lane when it is not taken. So from where
 * the mask is narrowed, a path may also skip to where it next changes. */
static void add_block(Builder *builder, const Block *block) {
    static const PointKind kinds[EFFECT_UNKNOWN + 1] = {[EFFECT_SIGNAL] = POINT_SIGNAL,
                                                        [EFFECT_BARRIER] = POINT_BARRIER,
                                                        [EFFECT_CALL] = POINT_CALL,
                                                        [EFFECT_END] = POINT_END};
    const Code *code = builder->code;
    uint32_t skipping = NO_POINT, depth = 0, accesses_end = last_access(code, block);
    add_point(builder, POINT_PASS, block->first);
    for (uint32_t index = block->first; index < block->end; index++) {
        const InstructionClass *class = class_at(code, index);
        MaskChange change = class->effect == EFFECT_OTHER && builder->routine->fork_count &&
                                    (index < accesses_end || skipping != NO_POINT)
                                ? mask_change(code, index)
                                : MASK_KEPT;
        if (change != MASK_KEPT) {
            if (skipping != NO_POINT)
                point_at(builder, skipping)->next[1] = builder->list->len;
            builder->fork_count += change == MASK_NARROWED && !depth;
            depth = change == MASK_NARROWED ? depth + 1 : depth - (depth > 0);
            skipping = depth ? builder->list->len : NO_POINT;
            add_point(builder, POINT_PASS, index);
        } else if (is_access(class)) {
            add_access(builder, index);
        } else if (kinds[class->effect] || leaves_function(code, index)) {
            Point *point = add_point(
                builder, kinds[class->effect] ? kinds[class->effect] : POINT_LEAVE, index);
            point->measure = point->kind == POINT_SIGNAL ? MEASURE_SIGNALS : MEASURE_BARRIERS;
            point->amount = point->kind == POINT_SIGNAL || point->kind == POINT_BARRIER;
        }
    }
    if (skipping != NO_POINT)
        point_at(builder, skipping)->next[1] = builder->list->len;
    add_point(builder, POINT_PASS, block->end - 1);
}

/* Where a path with no choice leads. A fence can stand at any point, so it needs them all. */
static void bypass_passes(Points *points) {
    for (uint32_t i = points->count; i--;)
        for (unsigned k = 0; k < 2; k++) {
            uint32_t *next = &points->list[i].next[k];
            const Point *to = *next == NO_POINT ? NULL : &points->list[*next];
            if (to && *next > i && to->kind == POINT_PASS && to->next[0] != NO_POINT &&
                to->next[0] > *next && (to->next[1] == NO_POINT || to->next[1] == to->next[0]))
                *next = to->next[0];
        }
}

static bool has_fence(const Routine *routine) {
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        if (routine_node(routine, i)->kind == NODE_FENCE)
            return true;
    return false;
}

Points points_build(const Cfg *graph, const Routine *routine, const uint32_t *lines,
                    const TrialSet *trials, const Address *addresses) {
    Builder builder = {graph->code, routine, g_array_new(FALSE, FALSE, sizeof(Point)),
                       buffers_are_shared(graph->code, routine), 0};
    g_autofree uint32_t *first_point = g_new(uint32_t, graph->block_count);
    g_autofree uint32_t *last_point = g_new(uint32_t, graph->reachable_count);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        first_point[graph->order[i]] = builder.list->len;
        add_block(&builder, &graph->blocks[graph->order[i]]);
        last_point[i] = builder.list->len - 1;
    }
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t *next = point_at(&builder, last_point[i])->next, count = 0;
        next[0] = NO_POINT;
        for (unsigned k = 0; k < 2; k++)
            if (graph->blocks[graph->order[i]].successors[k] != NO_BLOCK)
                next[count++] = first_point[graph->blocks[graph->order[i]].successors[k]];
        builder.fork_count += count == 2;
    }
    Points points = {.count = builder.list->len,
                     .fork_count = builder.fork_count,
                     .has_trials = trials,
                     .has_lines = lines};
    points.list = (Point *)g_array_free(builder.list, FALSE);
    for (Point *point = points.list; point < points.list + points.count; point++) {
        point->line = lines ? lines[point->index] : 0;
        point->trials = trials ? trials[point->index] : 0;
        point->address = addresses ? addresses[point->index] : (Address){0};
        memcpy(point->before, points.totals, sizeof points.totals);
        points.has_global |= point->memories == MEMORY_GLOBAL;
        points.has_addresses |=
            point->kind == POINT_PLAIN &&
            (point->address.arguments || point->address.below || point->address.above);
        points.totals[point->measure] += point->amount;
    }
    points.has_fences = has_fence(routine);
    if (!points.has_fences)
        bypass_passes(&points);
    return points;
}
