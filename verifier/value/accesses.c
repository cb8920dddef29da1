/* Runs the blocks once each, in order. A register is first taken to keep its value round a loop;
 * where that proves wrong it gets a loop term, and the run is made again. */
#include "value/accesses.h"

#include "target/lds_form.h"
#include "value/counting.h"
#include "value/execute.h"

/* After this many runs, every register gets a term at every loop. */
enum { MOST_RUNS = 8 };

typedef struct Registers {
    uint32_t count;
    TermId list[];
} Registers;

typedef struct Tracer {
    const Cfg *graph;
    Accesses *accesses;
    Executor executor;
    Registers **at_start; /* by block; once it has run, kept only at the head of a loop */
    bool **changes;       /* by head of a loop, by register */
    uint32_t *back_edges; /* by block: how many lead to it */
    uint32_t last_turn;   /* the last block with an edge back */
    bool guessed_wrong, guesses;
} Tracer;

static const Operand *vector_operand(const Operands *operands, unsigned address_flag) {
    for (unsigned i = 0; i < operands->count; i++)
        if (operand_is_vector(&operands->list[i]) &&
            (operands->list[i].flags & OPERAND_ADDRESS) == address_flag)
            return &operands->list[i];
    return NULL;
}

static TermId lds_address(Executor *executor, const LdsForm *form, const Operands *operands) {
    Terms *terms = executor->terms;
    if (form->address == LDS_ADDRESS_UNKNOWN || operands->offset_unknown)
        return UNKNOWN_TERM;
    if (form->address != LDS_ADDRESS_LANES)
        return executor_read(
            executor,
            vector_operand(operands, form->address == LDS_ADDRESS_DATA ? 0 : OPERAND_ADDRESS), 0);
    TermId lane = term_of(terms, TERM_LANE, 0, ZERO_TERM, ZERO_TERM, ZERO_TERM);
    return term_binary(terms, TERM_ADD, executor->registers[REGISTER_M0],
                       term_binary(terms, TERM_MULTIPLY, lane, term_constant(terms, form->stride)));
}

static TermId scalar_base(Executor *executor, const Operands *operands) {
    for (unsigned i = 0; i < operands->count; i++)
        if (operands->list[i].flags & OPERAND_ADDRESS)
            return operands->list[i].count == 2 ? executor_read(executor, &operands->list[i], 0)
                                                : UNKNOWN_TERM;
    return UNKNOWN_TERM;
}

static gpointer key_of(const Accesses *accesses, Site site) {
    return GSIZE_TO_POINTER(accesses->key_base[site.block] + site.index);
}

static void record(Tracer *tracer, Site site, const Operands *operands) {
    Executor *executor = &tracer->executor;
    const LdsForm *form = lds_form_of(&executor->code->instructions[site.index]);
    Access access = {UNKNOWN_TERM, executor->registers[REGISTER_ACTIVE], UINT32_MAX, {0}, 1, 1};
    if (operands && class_at(executor->code, site.index)->scalar) {
        access.address = scalar_base(executor, operands);
    } else if (operands) {
        access.address = lds_address(executor, form, operands);
        access.offsets[0] = (uint32_t)operands->offsets[0] - operands->constant_address;
        access.offsets[1] = operands->offsets[1];
        access.offset_count += form->address == LDS_ADDRESS_PAIR;
        access.bytes = MAX(form->bytes, 1);
    }
    g_array_append_val(tracer->accesses->list, access);
    g_hash_table_insert(tracer->accesses->places, key_of(tracer->accesses, site),
                        GUINT_TO_POINTER(tracer->accesses->list->len));
}

static Condition branch_condition(Executor *executor, const Operands *operands) {
    if (!operands || !operands->count)
        return (Condition){UNKNOWN_TERM, false, ALU_NONE};
    return (Condition){executor_read(executor, operands->list, 0),
                       operands->list[0].value == REGISTER_EXEC, operands->alu_operation};
}

static void run_block(Tracer *tracer, uint32_t id) {
    const Code *code = tracer->graph->code;
    const Block *block = &tracer->graph->blocks[id];
    for (uint32_t i = block->first; i < block->end; i++) {
        const InstructionClass *class = class_at(code, i);
        Operands read;
        if (class->effect == EFFECT_WAIT)
            continue;
        bool is_known = class->effect != EFFECT_CALL && code->reader->read_operands(code, i, &read);
        const Operands *operands = is_known ? &read : NULL;
        if (may_touch_lds(class) || class->scalar)
            record(tracer, (Site){id, i}, operands);
        if (class->effect == EFFECT_BRANCH)
            tracer->accesses->conditions[id] = branch_condition(&tracer->executor, operands);
        tracer->accesses->reads_directly |=
            operands && operands_read(operands, REGISTER_LDS_DIRECT);
        executor_step(&tracer->executor, operands);
    }
}

static Registers *snapshot(const Executor *executor) {
    size_t size = executor->register_count * sizeof(TermId);
    Registers *registers = g_malloc(sizeof *registers + size);
    registers->count = executor->register_count;
    memcpy(registers->list, executor->registers, size);
    return registers;
}

/* Few registers differ where paths join, so it passes over whole runs of them. */
static inline unsigned next_difference(const Registers *known, const TermId *others,
                                       unsigned from) {
    enum { RUN = 8 };
    while (from + RUN <= known->count &&
           !memcmp(known->list + from, others + from, RUN * sizeof *others))
        from += RUN;
    while (from < known->count && known->list[from] == others[from])
        from++;
    return from;
}

static void flow_forward(Tracer *tracer, uint32_t to) {
    Executor *executor = &tracer->executor;
    Registers *into = tracer->at_start[to];
    if (!into) {
        tracer->at_start[to] = snapshot(executor);
        return;
    }
    into->count = MIN(into->count, executor->register_count);
    for (unsigned i = 0; (i = next_difference(into, executor->registers, i)) < into->count; i++)
        into->list[i] =
            term_binary(executor->terms, TERM_EITHER, into->list[i], executor->registers[i]);
}

static void flow_back(Tracer *tracer, uint32_t from, uint32_t head) {
    Executor *executor = &tracer->executor;
    const Registers *assumed = tracer->at_start[head];
    g_assert(assumed && tracer->changes[head]);
    for (unsigned i = 0; i < assumed->count; i++) {
        TermId loop = assumed->list[i];
        TermId value = i < executor->register_count ? executor->registers[i] : UNKNOWN_TERM;
        if (value == loop || loop == UNKNOWN_TERM)
            continue;
        if (!tracer->changes[head][i] || executor->terms->list[loop].operation != TERM_LOOP) {
            tracer->guessed_wrong = tracer->changes[head][i] = true;
            continue;
        }
        const TermId *inputs = executor->terms->list[loop].inputs;
        if (inputs[1] != inputs[0])
            value = term_binary(executor->terms, TERM_EITHER, inputs[1], value);
        executor->terms->list[loop].inputs[1] = value;
    }
    if (tracer->back_edges[head] == 1 && !tracer->guessed_wrong)
        bound_counters(executor->terms, tracer->accesses->conditions[from].term, assumed->list,
                       tracer->changes[head], assumed->count);
}

static void begin_block(Tracer *tracer, uint32_t id) {
    Executor *executor = &tracer->executor;
    Registers *registers = tracer->at_start[id];
    for (unsigned i = 0; tracer->changes[id] && i < registers->count; i++) {
        TermId value = registers->list[i];
        tracer->changes[id][i] |= !tracer->guesses;
        if (tracer->changes[id][i] && value != UNKNOWN_TERM)
            registers->list[i] = term_new(executor->terms, (Term){TERM_LOOP, 0, {value, value}});
    }
    executor->register_count = registers->count;
    memcpy(executor->registers, registers->list, registers->count * sizeof(TermId));
    if (!tracer->changes[id])
        g_clear_pointer(&tracer->at_start[id], g_free);
}

static void run(Tracer *tracer) {
    const Cfg *graph = tracer->graph;
    terms_reset(&tracer->accesses->terms);
    g_array_set_size(tracer->accesses->list, 0);
    tracer->guessed_wrong = false;
    executor_enter(&tracer->executor);
    flow_forward(tracer, 0);
    for (uint32_t id = 0;
         id < graph->block_count && !(tracer->guessed_wrong && id > tracer->last_turn); id++) {
        begin_block(tracer, id);
        run_block(tracer, id);
        for (unsigned k = 0; k < 2; k++) {
            uint32_t next = graph->blocks[id].successors[k];
            if (next <= id)
                flow_back(tracer, id, next);
            else if (next != NO_BLOCK)
                flow_forward(tracer, next);
        }
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        g_clear_pointer(&tracer->at_start[id], g_free);
}

Accesses accesses_find(const Cfg *graph) {
    Accesses accesses = {.list = g_array_new(FALSE, FALSE, sizeof(Access)),
                         .places = g_hash_table_new(NULL, NULL),
                         .key_base = g_new(uint64_t, graph->block_count),
                         .conditions = g_new0(Condition, graph->block_count)};
    TermId registers[REGISTER_COUNT];
    g_autofree Registers **at_start = g_new0(Registers *, graph->block_count);
    g_autofree bool **changes = g_new0(bool *, graph->block_count);
    g_autofree uint32_t *back_edges = g_new0(uint32_t, graph->block_count);
    Tracer tracer = {graph,
                     &accesses,
                     .executor = {graph->code, &accesses.terms, .registers = registers},
                     .at_start = at_start,
                     .changes = changes,
                     .back_edges = back_edges};
    uint64_t site_count = 0;
    for (uint32_t id = 0; id < graph->block_count; id++) {
        const Block *block = &graph->blocks[id];
        accesses.key_base[id] = site_count - block->first;
        site_count += block->end - block->first;
        for (unsigned k = 0; k < 2; k++) {
            if (block->successors[k] > id)
                continue;
            tracer.last_turn = id;
            if (!back_edges[block->successors[k]]++)
                changes[block->successors[k]] = g_new0(bool, REGISTER_COUNT);
        }
    }
    for (unsigned runs = 0; !runs || tracer.guessed_wrong; runs++) {
        tracer.guesses = runs < MOST_RUNS;
        run(&tracer);
    }
    for (uint32_t id = 0; id < graph->block_count; id++)
        g_free(changes[id]);
    return accesses;
}

void accesses_clear(Accesses *accesses) {
    terms_clear(&accesses->terms);
    g_array_unref(accesses->list);
    g_hash_table_unref(accesses->places);
    g_free(accesses->key_base);
    g_free(accesses->conditions);
}

Access *access_at(const Accesses *accesses, Site site) {
    gpointer place = g_hash_table_lookup(accesses->places, key_of(accesses, site));
    return &g_array_index(accesses->list, Access, GPOINTER_TO_UINT(place) - 1);
}
