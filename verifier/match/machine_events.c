#include "match/machine_events.h"

#include "ir/cells.h"
#include "match/addresses.h"

typedef struct Builder {
    const Values *values;
    const Code *code;
    const Routine *routine;
    bool buffers_are_shared;
    GArray *list;
    uint32_t fork_count;
} Builder;

static MachineEvent *event_at(const Builder *builder, uint32_t index) {
    return &g_array_index(builder->list, MachineEvent, index);
}

static MachineEvent *add_event(Builder *builder, Effect effect, uint32_t index) {
    MachineEvent event = {index, {builder->list->len + 1, NO_EVENT}, .effect = effect};
    g_array_append_val(builder->list, event);
    return event_at(builder, builder->list->len - 1);
}

/* Buffer instructions serve the stack, buffer pointers, and global memory where nothing else can.
 */
static bool buffers_are_shared(const Code *code, const Routine *routine) {
    if (code->isa->dialect)
        return false;
    if (routine->uses_buffers || routine->totals.is_opaque)
        return true;
    for (uint32_t i = 0; i < code->count; i++) {
        const InstructionClass *class = class_at(code, i);
        if (class->effect <= EFFECT_STORE && class->memories & MEMORY_GLOBAL && !class->stack)
            return false;
    }
    return routine->totals.has_global;
}

static void add_access(Builder *builder, uint32_t index) {
    const InstructionClass *class = class_at(builder->code, index);
    if (!(class->memories & (MEMORY_GLOBAL | MEMORY_LOCAL)) ||
        (class->stack && !builder->buffers_are_shared))
        return;
    MachineEvent *event = add_event(builder, class->effect, index);
    event->is_plain = class->effect != EFFECT_ATOMIC;
    bool is_virtual = builder->code->isa->dialect;
    event->is_marked = is_virtual && strength_ordering(builder->code->instructions[index].bits);
    event->measure = event->is_plain ? measure_of(class->effect == EFFECT_STORE,
                                                  class->memories == MEMORY_LOCAL && !is_virtual)
                                     : MEASURE_UPDATES;
    event->bytes = access_bytes_at(builder->code, index);
    event->amount = event->is_plain ? event->bytes : 1;
    event->update = update_at(builder->code, index);
    event->memories = class->memories;
    event->is_flat = is_flat(class);
    event->is_optional = class->stack;
}

/* In a virtual set a fence may be a step of an atomic, and a call may come and go with a builtin.
 */
static void add_instruction(Builder *builder, uint32_t index) {
    Effect effect = class_at(builder->code, index)->effect;
    bool is_exit = effect == EFFECT_END || leaves_function(builder->code, index);
    bool is_virtual = builder->code->isa->dialect;
    bool meets = is_virtual ? gathers_workgroup(builder->code, index)
                            : effect == EFFECT_SIGNAL || effect == EFFECT_BARRIER;
    if (effect <= EFFECT_ATOMIC)
        add_access(builder, index);
    if (!is_exit && !meets && effect != (is_virtual ? EFFECT_CACHE : EFFECT_CALL))
        return;
    MachineEvent *event = add_event(builder, effect, index);
    event->is_exit = is_exit;
    event->is_optional = effect == EFFECT_CACHE;
    event->measure = effect == EFFECT_SIGNAL ? MEASURE_SIGNALS : MEASURE_BARRIERS;
    event->amount = meets;
    event->barrier = (int8_t)(meets && !is_virtual ? code_barrier_number(builder->code, index) : 0);
}

/* The lanes with which an instruction starts; `previous` for a wait, which reads nothing. */
static ValueId active_at(const Values *values, Site site, ValueId previous) {
    Reads reads = values_reads(values, site);
    return reads.first < reads.end && !values->cfg->code->isa->dialect ? reads.end[-1].value
                                                                       : previous;
}

/* Compilers turn lanes back on with an `or`. */
static bool restores_mask(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) && operands.alu_operation == ALU_OR;
}

static uint32_t last_access(const Code *code, const Block *block) {
    uint32_t index = block->end;
    while (index > block->first && !class_at(code, index - 1)->memories)
        index--;
    return index;
}

/* A short arm has no branch around it, and runs with no lane when it is not taken. So from where
 * the mask is narrowed, a path may also skip to where it next changes. */
static void add_block(Builder *builder, uint32_t id) {
    const Code *code = builder->code;
    const Block *block = &builder->values->cfg->blocks[id];
    ValueId active = ONE_VALUE;
    uint32_t writer = NO_INSTRUCTION; /* the last instruction that could have changed the mask */
    uint32_t skipping = NO_EVENT, depth = 0, accesses_end = last_access(code, block);
    add_event(builder, EFFECT_OTHER, block->first);
    for (uint32_t index = block->first; index < block->end; index++) {
        const InstructionClass *class = class_at(code, index);
        ValueId before = active;
        active = active_at(builder->values, (Site){id, index}, before);
        if (active != before && writer != NO_INSTRUCTION && builder->routine->fork_count &&
            (writer < accesses_end || skipping != NO_EVENT)) {
            bool narrows = !restores_mask(code, writer);
            if (skipping != NO_EVENT)
                event_at(builder, skipping)->next[1] = builder->list->len;
            builder->fork_count += narrows && !depth;
            depth = narrows ? depth + 1 : depth - (depth > 0);
            skipping = depth ? builder->list->len : NO_EVENT;
            add_event(builder, EFFECT_OTHER, writer);
        }
        writer = class->effect == EFFECT_WAIT ? writer : index;
        add_instruction(builder, index);
    }
    if (skipping != NO_EVENT)
        event_at(builder, skipping)->next[1] = builder->list->len;
    add_event(builder, EFFECT_OTHER, block->end - 1);
}

static void mark_loop_openings(const MachineEvents *events) {
    for (uint32_t i = 0; i < events->count; i++)
        for (unsigned k = 0; k < 2; k++)
            for (uint32_t at = events->list[i].next[k];
                 at <= i && !events->list[at].opens_loop && events->list[at].next[1] == NO_EVENT;
                 at = events->list[at].next[0])
                events->list[at].opens_loop = true;
}

/* Where a path with no choice leads. AMDGPU's fences can stand at any event, and need them all. */
static void bypass_empty_events(MachineEvents *events) {
    for (uint32_t i = events->count; i--;)
        for (unsigned k = 0; k < 2; k++) {
            uint32_t *next = &events->list[i].next[k];
            const MachineEvent *to = *next == NO_EVENT ? NULL : &events->list[*next];
            if (to && *next > i && to->effect == EFFECT_OTHER && to->next[0] != NO_EVENT &&
                to->next[0] > *next && (to->next[1] == NO_EVENT || to->next[1] == to->next[0]))
                *next = to->next[0];
        }
}

static bool must_float(const Routine *routine, const MachineEvent *event) {
    return event->may_float && (event->bytes < routine->narrowest_fixed ||
                                !(event->address.roots & routine->fixed_roots));
}

/* Loads of memory that nobody writes may move anywhere, and must excuse no other load. If all of
 * them show by their addresses or widths, they are left out of every count. */
static void set_floating_apart(MachineEvents *events, const Routine *routine) {
    uint64_t sure = 0, unsure = 0;
    for (MachineEvent *event = events->list; event < events->list + events->count; event++) {
        if (!event->is_plain || event->measure != MEASURE_LOADS || event->is_optional)
            continue;
        event->may_float = event->bytes <= routine->floating_bytes && !event->is_marked &&
                           event->address.roots & (routine->floating_roots | NO_ROOT);
        *(must_float(routine, event) ? &sure : &unsure) += event->may_float ? event->bytes : 0;
    }
    events->has_floating_apart = !unsure || sure >= routine->floating_bytes;
    for (MachineEvent *event = events->list;
         events->has_floating_apart && event < events->list + events->count; event++) {
        event->may_float = must_float(routine, event);
        event->is_optional |= event->may_float;
        events->floating_bytes += event->may_float ? event->amount : 0;
        event->amount *= !event->may_float;
    }
}

MachineEvents events_build(const Values *values, const Routine *routine, const uint32_t *lines,
                           const TestSet *tests, const Address *addresses) {
    const Cfg *graph = values->cfg;
    GArray *list = g_array_sized_new(FALSE, FALSE, sizeof(MachineEvent), 3 * graph->block_count);
    Builder builder = {values, graph->code, routine, buffers_are_shared(graph->code, routine), list,
                       0};
    g_autofree uint32_t *first_event =
        g_new0(uint32_t, graph->reachable_count + 1); /* by position */
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        add_block(&builder, graph->order[i]);
        first_event[i + 1] = list->len;
    }
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        const uint32_t *successors = graph->blocks[graph->order[i]].successors;
        uint32_t *next = event_at(&builder, first_event[i + 1] - 1)->next, count = 0;
        next[0] = NO_EVENT;
        for (Edge edge = 0; edge < EDGE_COUNT; edge++)
            if (successors[edge] != NO_BLOCK)
                next[count++] = first_event[graph->position[successors[edge]]];
        builder.fork_count += count == 2;
    }
    MachineEvents events = {.count = builder.list->len,
                            .fork_count = builder.fork_count,
                            .is_virtual = graph->code->isa->dialect,
                            .has_tests = tests,
                            .has_lines = lines};
    events.list = (MachineEvent *)g_array_free(builder.list, FALSE);
    for (MachineEvent *event = events.list; event < events.list + events.count; event++) {
        event->line = lines ? lines[event->index] : 0;
        event->tests = tests ? tests[event->index] : 0;
        event->address = addresses ? addresses[event->index] : (Address){.roots = ANY_ROOT};
    }
    if (routine->floating_bytes)
        set_floating_apart(&events, routine);
    for (MachineEvent *event = events.list; event < events.list + events.count; event++) {
        memcpy(event->before, events.totals, sizeof events.totals);
        events.has_global |= event->memories == MEMORY_GLOBAL;
        events.has_addresses |= event->is_plain && (!(event->address.roots & NO_ROOT) ||
                                                    event->address.below || event->address.above);
        events.widest[event->measure] = MAX(events.widest[event->measure], event->amount);
        events.totals[event->measure] += event->amount;
    }
    mark_loop_openings(&events);
    if (!routine->totals.has_fence || events.is_virtual)
        bypass_empty_events(&events);
    return events;
}
