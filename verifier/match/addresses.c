/* Follows each pointer argument through the registers. Where in doubt, a register may hold
 * anything. */
#include "match/addresses.h"

#include "flow/solver.h"

/* A block's state takes 1 KB. */
enum { REGISTERS = REGISTER_VECTOR + 256, WORD = 4, MOST_BLOCKS = 1 << 14 };

/* Bit n: it may depend on argument n. */
typedef uint16_t Sources;
enum { WRITTEN = 1 << MOST_ARGUMENTS, ANYTHING = UINT16_MAX };

typedef struct Registers {
    Sources in_any_lane[REGISTERS];
    bool is_masked; /* some lanes may be off, and keep what they held */
} Registers;

typedef struct Tracer {
    const Code *code;
    const Routine *routine;
    Address *addresses;
    Sources in_active_lanes[REGISTERS];
    Sources seen;        /* the arguments whose way into the code is known */
    int32_t kernel_base; /* the register that points to a kernel's arguments, or -1 */
    bool is_lost;
} Tracer;

static Sources arguments_in_word(const Routine *routine, int64_t offset) {
    Sources found = 0;
    for (unsigned i = 0; i < routine->argument_count; i++) {
        const Argument *argument = &routine->arguments[i];
        found |= (offset + WORD > argument->offset && offset < argument->offset + argument->bytes)
                 << i;
    }
    return found;
}

static Sources sources_of(const Sources *registers, const Operand *operand) {
    Sources sources = 0;
    for (int32_t at = operand->value; at < operand->value + operand->count; at++)
        sources |= at < REGISTERS ? registers[at] : ANYTHING;
    return sources;
}

/* The mask and the conditions choose among values, and are none. */
static bool is_source(const Operand *operand) {
    return operand->count && operand->flags & OPERAND_READ && operand->value != REGISTER_EXEC &&
           operand->value != REGISTER_SCC;
}

static bool forms_address(const Operand *operand) {
    return is_source(operand) &&
           (operand->flags & OPERAND_ADDRESS || operand->value < REGISTER_VCC);
}

static bool writes_mask(const Operands *operands) {
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        if (operand->flags & OPERAND_WRITTEN && operand->count &&
            operand->value / 2 == REGISTER_EXEC / 2)
            return true;
    return false;
}

/* A scalar load through a register that the kernel was started with reads its arguments. */
static bool loads_arguments(Tracer *tracer, uint32_t index, const Operands *operands) {
    const InstructionClass *class = class_at(tracer->code, index);
    const Operand *base = &operands->list[1];
    if (!tracer->code->is_kernel || !class->scalar || class->effect != EFFECT_LOAD ||
        operands->count != 2 || operands->offset_unknown || !base->count ||
        sources_of(tracer->in_active_lanes, base))
        return false;
    tracer->is_lost |= tracer->kernel_base >= 0 && tracer->kernel_base != base->value;
    tracer->kernel_base = base->value;
    return true;
}

static void write_register(Tracer *tracer, Registers *state, int32_t at, Sources sources,
                           bool is_whole) {
    bool in_all_lanes = is_whole && (at < REGISTER_VECTOR || !state->is_masked);
    tracer->in_active_lanes[at] = sources | WRITTEN | (is_whole ? 0 : tracer->in_active_lanes[at]);
    state->in_any_lane[at] = sources | WRITTEN | (in_all_lanes ? 0 : state->in_any_lane[at]);
}

/* An operation that the tables do not describe may read other lanes, and write only a part. */
static void execute(Tracer *tracer, Registers *state, uint32_t index, const Operands *operands) {
    const Operand *end = operands->list + operands->count;
    bool is_described = operands->alu_operation != ALU_NONE && !operands->second_half;
    bool is_arguments = loads_arguments(tracer, index, operands);
    Sources sources = is_access(class_at(tracer->code, index)) ? ANYTHING : 0;
    for (const Operand *operand = operands->list; operand < end; operand++)
        if (is_source(operand))
            sources |=
                sources_of(is_described ? tracer->in_active_lanes : state->in_any_lane, operand);
    for (const Operand *result = operands->list; result < end; result++) {
        bool is_whole = (is_described || is_arguments) &&
                        !(result->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF));
        for (int i = 0;
             result->flags & OPERAND_WRITTEN && i < result->count && result->value + i < REGISTERS;
             i++) {
            if (is_arguments)
                tracer->seen |= sources =
                    arguments_in_word(tracer->routine, (int64_t)operands->offsets[0] + WORD * i);
            write_register(tracer, state, result->value + i, sources, is_whole);
        }
    }
}

static void transfer(void *context, void *state, const Block *block, bool settled) {
    Tracer *tracer = context;
    Registers *registers = state;
    bool has_new_lanes = true;
    for (uint32_t index = block->first; index < block->end && !tracer->is_lost; index++) {
        const InstructionClass *class = class_at(tracer->code, index);
        Operands operands;
        if (has_new_lanes)
            memcpy(tracer->in_active_lanes, registers->in_any_lane, sizeof registers->in_any_lane);
        if (class->sets_windows ||
            !tracer->code->reader->read_operands(tracer->code, index, &operands)) {
            tracer->is_lost = true;
            return;
        }
        for (unsigned i = 0; settled && is_access(class) && i < operands.count; i++)
            if (forms_address(&operands.list[i]))
                tracer->addresses[index].arguments |=
                    sources_of(tracer->in_active_lanes, &operands.list[i]) & ~WRITTEN;
        execute(tracer, registers, index, &operands);
        has_new_lanes = writes_mask(&operands) || class->effect == EFFECT_CALL;
        registers->is_masked |= has_new_lanes;
        if (class->effect == EFFECT_CALL)
            memset(registers->in_any_lane, UINT8_MAX, sizeof registers->in_any_lane);
    }
}

static bool merge(void *context, void *state, const void *arriving) {
    Registers *registers = state;
    const Registers *incoming = arriving;
    Sources gained = incoming->is_masked && !registers->is_masked;
    (void)context;
    registers->is_masked |= incoming->is_masked;
    for (unsigned i = 0; i < REGISTERS; i++) {
        gained |= incoming->in_any_lane[i] & ~registers->in_any_lane[i];
        registers->in_any_lane[i] |= incoming->in_any_lane[i];
    }
    return gained;
}

/* Accesses of one class whose address registers hold the same values. */
typedef struct Group {
    int32_t first, last; /* offsets */
} Group;

typedef struct Member {
    uint32_t index;
    int32_t offset;
    const Group *group;
} Member;

/* `written` holds when each register last changed. */
static gpointer group_key(const Instruction *access, const Operands *operands,
                          const uint32_t *written, uint32_t since) {
    uint64_t key = access->class_id;
    for (const Operand *operand = operands->list; operand < operands->list + operands->count;
         operand++)
        for (int i = 0; forms_address(operand) && i < operand->count; i++) {
            key = (key ^ key >> 29) * 0x9e3779b97f4a7c15U + operand->value + i;
            since = MAX(since, written[(operand->value + i) % REGISTER_COUNT]);
        }
    return GSIZE_TO_POINTER((key ^ key >> 29) * 0x9e3779b97f4a7c15U + since);
}

static void measure_groups(const Cfg *graph, Address *addresses) {
    const Code *code = graph->code;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    uint32_t written[REGISTER_COUNT] = {0}, since = 0;
    for (uint32_t index = 0, block = 0; index < code->count; index++) {
        Effect effect = class_at(code, index)->effect;
        Operands operands;
        bool is_read = code->reader->read_operands(code, index, &operands);
        if (index == graph->blocks[block].end)
            since = graph->blocks[++block].first;
        if (is_read && effect <= EFFECT_STORE && !operands.offset_unknown) {
            gpointer key = group_key(&code->instructions[index], &operands, written, since);
            int32_t offset = operands.offsets[0];
            Group *group = g_hash_table_lookup(groups, key);
            if (!group)
                g_hash_table_insert(groups, key,
                                    group = g_memdup2(&(Group){offset, offset}, sizeof *group));
            *group = (Group){MIN(group->first, offset), MAX(group->last, offset)};
            g_array_append_val(members, ((Member){index, offset, group}));
        }
        since = !is_read || effect == EFFECT_CALL ? index + 1 : since;
        for (unsigned k = 0; is_read && k < operands.count; k++)
            for (int i = 0; operands.list[k].flags & OPERAND_WRITTEN && i < operands.list[k].count;
                 i++)
                written[(operands.list[k].value + i) % REGISTER_COUNT] = index + 1;
    }
    for (unsigned i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        addresses[member->index].below = (int64_t)member->offset - member->group->first;
        addresses[member->index].above = (int64_t)member->group->last - member->offset;
    }
}

Address *addresses_of_code(const Cfg *graph, const Routine *routine) {
    static const Analysis analysis = {sizeof(Registers), transfer, .join = merge};
    const Code *code = graph->code;
    if (!routine->argument_count || graph->block_count > MOST_BLOCKS)
        return NULL;
    g_autofree Address *addresses = g_new0(Address, code->count);
    Tracer tracer = {code, routine, addresses, .seen = code->is_kernel ? 0 : ANYTHING,
                     .kernel_base = -1};
    Registers entry = {0};
    for (int i = 0; !code->is_kernel && i < REGISTERS - REGISTER_VECTOR; i++)
        entry.in_any_lane[REGISTER_VECTOR + i] = arguments_in_word(routine, WORD * i);
    solve(graph, &analysis, &entry, NULL, &tracer);
    if (tracer.is_lost)
        return NULL;
    /* An argument that no load was seen to fetch came in a register, and may be anywhere. */
    for (uint32_t i = 0; i < code->count; i++)
        addresses[i].arguments |= addresses[i].arguments ? ~tracer.seen : 0;
    measure_groups(graph, addresses);
    return g_steal_pointer(&addresses);
}
