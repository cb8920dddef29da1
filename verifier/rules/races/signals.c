/* Taint analysis of the SSA graph: marks spread from a value to all that is made of it, and from a
 * write of LDS to the reads that can see it.
 *
 *     t = add(count, 1)     ON_RESULT
 *     lds[0] = t == n - 1   ON_EQUALITY
 *     if (lds[0]) load      so the load runs only in the last work-group
 */
#include "rules/races/signals.h"

#include "flow/dominators.h"
#include "flow/loops.h"
#include "value/addresses.h"

enum { CONTROL_MARKS = ON_OUTCOME | ON_EQUALITY, RESULT_MARKS = ON_RESULT | CONTROL_MARKS };

/* Registers take the bits of Pointers from the lowest, and words in memory from the highest. */
enum { POINTER_BITS = 64, STACK_POINTER = 1 };

typedef struct Origin {
    Pointers pointers;
    bool is_exec; /* it is REGISTER_ACTIVE somewhere */
    uint32_t
        changes; /* 1 + the last place in the order of the blocks at which it can change, or 0 */
} Origin;

/* The address of an access, or its data. */
typedef struct Input {
    unsigned marks;
    Origin origin;
    ValueId first;
    bool is_constant;
} Input;

/* The bytes of LDS that hold marked values. */
typedef struct Mailbox {
    unsigned marks;
    Range bytes;
} Mailbox;

static Site site_of(const Signals *signals, uint32_t index) {
    return (Site){cfg_block_of(signals->values->cfg, index), index};
}

/* Whether it is a write to the active lanes of a register. What the others keep is mostly stale. */
static bool is_masked(const Signals *signals, const SsaValue *node) {
    return node->operation == SSA_SELECT && signals->origins[node->inputs[0]].is_exec;
}

static ValueId unmasked(const Signals *signals, ValueId id) {
    const SsaValue *node = ssa_at(&signals->values->ssa, id);
    return is_masked(signals, node) ? node->inputs[1] : id;
}

/* Only the low word of an address tells who makes the access, and through which pointer. */
static Input input_of(const Signals *signals, uint32_t index, bool address) {
    Input input = {.first = UNKNOWN_VALUE, .is_constant = true};
    Reads reads = values_reads(signals->values, site_of(signals, index));
    for (const Read *read = reads.first; read < reads.end; read++) {
        if (read->operand == NO_OPERAND || read->flags & OPERAND_IMPLICIT ||
            !(read->flags & OPERAND_ADDRESS) == address)
            continue;
        const Origin *origin = &signals->origins[read->value];
        input.origin.changes = MAX(input.origin.changes, origin->changes);
        input.is_constant &=
            ssa_at(&signals->values->ssa, unmasked(signals, read->value))->operation ==
            SSA_CONSTANT;
        input.first = input.first == UNKNOWN_VALUE ? unmasked(signals, read->value) : input.first;
        if (address && read > reads.first && read[-1].operand == read->operand)
            continue;
        input.marks |= signals->marks[address ? unmasked(signals, read->value) : read->value];
        input.origin.pointers |= read[1].operand == read->operand ? origin->pointers : 0;
    }
    return input;
}

unsigned signals_guard(const Signals *signals, uint32_t index) {
    Site site = site_of(signals, index);
    return signals->marks[values_register(signals->values, site, REGISTER_ACTIVE)] |
           (signals->is_guarded[site.block] ? CONTROL_MARKS : 0);
}

static Origin origin_of(const Signals *signals, ValueId id) {
    const Cfg *cfg = signals->values->cfg;
    const SsaValue *node = ssa_at(&signals->values->ssa, id);
    Operator operation = node->operation;
    bool is_phi = operation == SSA_PHI || operation == SSA_LOOP_PHI;
    bool keeps_pointer = is_phi || operation == SSA_ADD || operation == SSA_FIRST_LANE;
    if (is_masked(signals, node))
        return signals->origins[node->inputs[1]];
    Origin origin = {0, signals->origins[id].is_exec, is_phi ? cfg->position[node->number] + 1 : 0};
    if (operation == SSA_LOAD)
        origin.changes = cfg->position[cfg_block_of(cfg, node->number)] + 1;
    for (unsigned i = 0; i < SSA_INPUTS; i++) {
        const Origin *input = &signals->origins[node->inputs[i]];
        origin.changes = MAX(origin.changes, input->changes);
        origin.pointers |= keeps_pointer || (operation == SSA_SELECT && i) ? input->pointers : 0;
    }
    if (operation == SSA_ARGUMENT && node->number % sizeof(uint64_t) == 0)
        origin.pointers = (Pointers)1
                          << (POINTER_BITS - 1 - node->number / sizeof(uint64_t) % POINTER_BITS);
    if (operation == SSA_ENTRY) /* arguments that come in registers */
        origin.pointers = (Pointers)1
                          << (node->number + node->number / REGISTER_VECTOR * POINTER_BITS / 2) %
                                 POINTER_BITS;
    return origin;
}

static Range lds_bytes(const Signals *signals, uint32_t index) {
    const Code *code = signals->facts->code;
    Input address = input_of(signals, index, true);
    Operands operands;
    if (!address.is_constant || !code->reader->read_operands(code, index, &operands))
        return RANGE_ANY;
    uint32_t base = ssa_at(&signals->values->ssa, address.first)->number;
    Range bytes = RANGE_ANY;
    bytes.low = base + operands.offsets[0];
    bytes.high =
        base + MAX(operands.offsets[0], operands.offsets[1]) + access_bytes_at(code, index) - 1;
    return bytes;
}

static unsigned loaded_marks(const Signals *signals, uint32_t index, uint32_t source,
                             const Mailbox *mailbox) {
    const InstructionClass *class = class_at(signals->facts->code, index);
    unsigned marks = input_of(signals, index, true).marks & ON_THREAD;
    if (class->memories == MEMORY_LOCAL && mailbox->marks && !marks) {
        Range bytes = lds_bytes(signals, index);
        if (bytes.low <= mailbox->bytes.high && mailbox->bytes.low <= bytes.high)
            marks = mailbox->marks;
    }
    return marks | (index == source ? ON_RESULT | ON_OUTCOME : 0) |
           (class->returns && class->memories != MEMORY_LOCAL ? 0 : ON_LOADED_DATA);
}

static unsigned computed_marks(const Signals *signals, const SsaValue *node) {
    unsigned a = signals->marks[node->inputs[0]], b = signals->marks[node->inputs[1]],
             c = signals->marks[node->inputs[2]];
    switch (node->operation) {
    case SSA_ID:
        return node->number ? 0 : ON_THREAD;
    case SSA_LANES_BELOW:
        return ON_THREAD;
    case SSA_FIRST_LANE:
        return a & ~ON_THREAD;
    case SSA_SELECT:
        return (a & CONTROL_MARKS) | b | (is_masked(signals, node) ? c & RESULT_MARKS : c);
    case SSA_MASK:
        return a & ~ON_RESULT;
    case SSA_EQUAL:
        return ((a | b) & ~ON_RESULT) | ((a | b) & ON_RESULT ? ON_EQUALITY : 0);
    case SSA_OPAQUE: /* the second input of a vector result is only what the register held */
        return ssa_at(&signals->values->ssa, node->inputs[2])->operation == SSA_LANE ? a
                                                                                     : a | b | c;
    default:
        return a | b | c;
    }
}

static void guard_blocks(Signals *signals) {
    const Cfg *cfg = signals->values->cfg;
    for (uint32_t at = 1; at < cfg->reachable_count; at++) {
        uint32_t block = cfg->order[at], above = cfg_immediate_dominator(cfg, block), ways_in = 0;
        for (Neighbours from = cfg_predecessors(cfg, block); from.first < from.end; from.first++)
            ways_in += !cfg_retreats(cfg, *from.first, block);
        signals->is_guarded[block] =
            signals->is_guarded[above] ||
            (ways_in == 1 && signals->marks[signals->values->conditions[above]] & ON_EQUALITY);
    }
}

static Mailbox fill_mailbox(const Signals *signals) {
    Mailbox mailbox = {.bytes.low = UINT32_MAX};
    for (Events left = signals->facts->events; left.first < left.end; left.first++) {
        const InstructionClass *class = class_at(signals->facts->code, *left.first);
        if (class->memories != MEMORY_LOCAL || class->effect == EFFECT_LOAD)
            continue;
        unsigned marks = (input_of(signals, *left.first, false).marks & RESULT_MARKS) |
                         (signals_guard(signals, *left.first) & CONTROL_MARKS);
        if (!marks)
            continue;
        Range bytes = lds_bytes(signals, *left.first);
        mailbox.marks |= marks;
        mailbox.bytes.low = MIN(mailbox.bytes.low, bytes.low);
        mailbox.bytes.high = MAX(mailbox.bytes.high, bytes.high);
    }
    return mailbox;
}

/* To a fixed point. `source` may be NO_INSTRUCTION. */
void signals_follow(Signals *signals, uint32_t source) {
    enum { STEPS_PER_VALUE = 8 };
    const Ssa *ssa = &signals->values->ssa;
    Mailbox mailbox = {0};
    for (ValueId id = 0; id < ssa->count; id++)
        signals->marks[id] &= ~RESULT_MARKS;
    for (bool has_changed = true;
         has_changed && budget_spend(signals->budget, (uint64_t)STEPS_PER_VALUE * ssa->count);) {
        has_changed = false;
        for (ValueId id = 0; id < ssa->count; id++) {
            const SsaValue *node = ssa_at(ssa, id);
            unsigned marks = node->operation == SSA_LOAD
                                 ? loaded_marks(signals, node->number, source, &mailbox)
                                 : computed_marks(signals, node);
            has_changed |= (marks & ~signals->marks[id]) != 0;
            signals->marks[id] |= marks;
        }
        if (has_changed && source != NO_INSTRUCTION) {
            guard_blocks(signals);
            mailbox = fill_mailbox(signals);
        }
    }
}

/* Those that may come to an instruction with a lane active. */
static uint32_t waves_at(Signals *signals, const Addresses *addresses, uint32_t index) {
    uint32_t coming = 0, active = 0;
    budget_spend(signals->budget, addresses->graph->block_count);
    for (uint32_t id = 0; id < addresses->graph->block_count; id++)
        if (addresses->graph->blocks[id].first <= index && index < addresses->graph->blocks[id].end)
            coming |= addresses->partition.parts[id].waves;
    ValueId mask = values_register(signals->values, site_of(signals, index), REGISTER_ACTIVE);
    evaluator_limit_memory(&signals->lanes);
    evaluate_overall(&signals->lanes, mask);
    Column column = evaluate_threads(&signals->lanes, mask);
    for (uint32_t thread = 0; thread < signals->lanes.group.threads; thread++)
        active |= (uint32_t)(estimate_range(column_at(column, thread)).high != 0)
                  << thread / signals->lanes.group.wave;
    return coming & active;
}

bool signals_leaves_out(Signals *signals, uint32_t signal, uint32_t access) {
    if (input_of(signals, signal, true).marks & ON_THREAD ||
        !(input_of(signals, access, true).marks & ON_THREAD) || !budget_lasts(signals->budget))
        return false;
    const Addresses *addresses = facts_brief_addresses(signals->facts);
    if (!signals->lanes.ssa)
        signals->lanes = evaluator_new(&signals->values->ssa, addresses->evaluator.group,
                                       signals->budget, &(ValueId){ZERO_VALUE}, 1);
    uint32_t own = waves_at(signals, addresses, signal);
    return own && waves_at(signals, addresses, access) & ~own;
}

bool signals_result_reaches(const Signals *signals, bool address) {
    for (Events left = signals->facts->events; left.first < left.end; left.first++)
        if (is_global_access(class_at(signals->facts->code, *left.first)) &&
            input_of(signals, *left.first, address).marks & ON_RESULT)
            return true;
    return false;
}

/* A buffer access through the descriptor that a function is entered with is to its stack. */
static bool is_shared(const Signals *signals, uint32_t index) {
    const InstructionClass *class = class_at(signals->facts->code, index);
    Site site = site_of(signals, index);
    if (!is_global_access(class) || !signals->values->is_reached[site.block])
        return false;
    Pointers pointers =
        class->stack ? input_of(signals, index, true).origin.pointers : ~(Pointers)0;
    return pointers ? pointers != STACK_POINTER
                    : !code_is_frame_access(signals->facts->code, index);
}

static bool is_repeated(const Signals *signals, uint32_t index, uint32_t header) {
    return MAX(input_of(signals, index, true).origin.changes,
               input_of(signals, index, false).origin.changes) <=
           signals->values->cfg->position[header];
}

static bool is_lock(const Signals *signals, uint32_t index) {
    const Code *code = signals->facts->code;
    return class_at(code, index)->effect == EFFECT_ATOMIC &&
           !(input_of(signals, index, false).marks & ON_LOADED_DATA) &&
           (update_at(code, index) == UPDATE_COMPARE || update_at(code, index) == UPDATE_SWAP);
}

/* A loop that works until it is told to stop, or that takes work from a queue, does not wait. */
static bool only_waits(Signals *signals, uint32_t header) {
    const Code *code = signals->facts->code;
    for (Events left = signals->facts->events; left.first < left.end; left.first++) {
        uint32_t index = *left.first;
        const InstructionClass *class = class_at(code, index);
        budget_spend(signals->budget, 1);
        if ((!is_global_access(class) && class->effect != EFFECT_CALL) ||
            !cfg_loop_holds(signals->values->cfg, header, site_of(signals, index).block))
            continue;
        bool only_reads = class->effect == EFFECT_LOAD ||
                          (returns_value(code, index) &&
                           (!is_count(code, index) || !input_of(signals, index, false).first));
        if (!only_reads || !is_repeated(signals, index, header))
            return false;
    }
    return true;
}

static bool decides_exit(const Signals *signals, uint32_t header) {
    const Cfg *cfg = signals->values->cfg;
    for (uint32_t block = 0; block < cfg->block_count; block++)
        for (Neighbours to = cfg_neighbours(cfg, block, FORWARD); to.first < to.end; to.first++)
            if (signals->marks[signals->values->conditions[block]] & ON_OUTCOME &&
                cfg_loop_holds(cfg, header, block) && *to.first != NO_BLOCK &&
                !cfg_loop_holds(cfg, header, *to.first))
                return true;
    return false;
}

static bool guards_access(const Signals *signals) {
    for (Events left = signals->facts->events; left.first < left.end; left.first++) {
        const InstructionClass *class = class_at(signals->facts->code, *left.first);
        if (is_global_access(class) && signals_guard(signals, *left.first) & ON_EQUALITY)
            return true;
    }
    return false;
}

/* A load that a loop repeats, or a coherent one beside the flag, is itself a look at a flag. */
bool signals_guards_load(const Signals *signals, uint32_t signal, uint32_t load) {
    if (!is_shared(signals, load) || signals->parts[load] == PART_POLL)
        return false;
    /* Most scalar loads fetch arguments and constants. */
    if (class_at(signals->facts->code, load)->scalar &&
        !(~signals->written && input_of(signals, load, true).origin.pointers & signals->written))
        return false;
    if (signals->parts[signal] != PART_POLL)
        return signals_guard(signals, load) & ON_EQUALITY;
    return !reaches_agent(signals->facts->code, load) ||
           !(input_of(signals, load, true).origin.pointers &
             input_of(signals, signal, true).origin.pointers);
}

/* Whether some write through one of the pointers does not wait for the signal being followed. */
static bool writes_regardless(const Signals *signals, Pointers pointers) {
    for (Events left = signals->facts->events;
         left.first < left.end && budget_spend(signals->budget, 1); left.first++)
        if (class_at(signals->facts->code, *left.first)->effect != EFFECT_LOAD &&
            is_shared(signals, *left.first) &&
            input_of(signals, *left.first, true).origin.pointers & pointers &&
            !(signals_guard(signals, *left.first) & ON_EQUALITY))
            return true;
    return false;
}

/* A function that writes its own flags holds the producer too, so it writes what is handed over. */
const char *signals_doubt_load(const Signals *signals, uint32_t signal, uint32_t load) {
    Input flag = input_of(signals, signal, true), address = input_of(signals, load, true);
    bool is_poll = signals->parts[signal] == PART_POLL;
    if (!(address.origin.pointers & signals->written) && ~signals->written &&
        (!is_poll || flag.origin.pointers & signals->written))
        return "the function does not write through that pointer";
    if (signals->parts[signal] == PART_GLANCE &&
        !(writes_regardless(signals, flag.origin.pointers) &&
          writes_regardless(signals, address.origin.pointers)))
        return "the flag may only say that there is no more to do";
    if (address.origin.pointers & signals->retried)
        return "it may only start a loop of compare-exchange";
    if (is_poll && address.origin.pointers & flag.origin.pointers && !(address.marks & ON_THREAD) &&
        address.origin.changes != flag.origin.changes)
        return "it may read only another of the flags";
    return NULL;
}

/* An add whose result goes into an address hands out places, as in a queue of work. */
static SignalPart reading_part(Signals *signals, uint32_t index) {
    const Code *code = signals->facts->code;
    uint32_t header = cfg_loop_of(signals->values->cfg, site_of(signals, index).block);
    SignalPart guess = signals->parts[index];
    if (guess != PART_GLANCE && header != NO_BLOCK && is_repeated(signals, index, header) &&
        (is_lock(signals, index) || only_waits(signals, header))) {
        signals_follow(signals, index);
        return decides_exit(signals, header) ? PART_POLL : PART_NONE;
    }
    if (guess == PART_POLL || !reaches_agent(code, index) ||
        input_of(signals, index, true).marks & ON_THREAD)
        return PART_NONE;
    signals_follow(signals, index);
    return guards_access(signals) && !signals_result_reaches(signals, true) ? guess : PART_NONE;
}

/* The pointers through which the function itself waits. */
typedef struct Polled {
    Pointers all, locks, by_thread;
} Polled;

/* A flag holds no data of its own. Zero clears a flag, but it opens a lock. Where the function
 * holds the consumer too, an atomic is payload only if that may load it. */
static SignalPart writing_part(const Signals *signals, uint32_t index, const Polled *polled) {
    const Code *code = signals->facts->code;
    Input address = input_of(signals, index, true), data = input_of(signals, index, false);
    Pointers pointers = address.origin.pointers;
    bool is_store = class_at(code, index)->effect == EFFECT_STORE,
         is_single = !(address.marks & ON_THREAD);
    bool is_zero = data.is_constant && data.first == ZERO_VALUE;
    SignalPart payload = !is_store && polled->all && pointers && !(pointers & signals->loaded)
                             ? PART_NONE
                         : is_single ? PART_SINGLE_PAYLOAD
                                     : PART_PAYLOAD;
    if (!is_store && is_count(code, index) && is_single && pointers & polled->all)
        return PART_FLAG;
    if (!may_be_flag(code, index) || data.marks & (ON_LOADED_DATA | (is_store ? ON_THREAD : 0)))
        return payload;
    if (pointers & (is_single ? polled->all : polled->by_thread))
        return !is_zero || pointers & polled->locks ? PART_FLAG : PART_NONE;
    /* A write that data decides on is a result, such as "something has changed". */
    if (!is_single || is_zero || returns_value(code, index) || !reaches_agent(code, index) ||
        signals_guard(signals, index) & ON_LOADED_DATA)
        return payload;
    if (is_marked_write(code, index))
        return data.is_constant ? PART_FLAG : PART_LATE_FLAG;
    bool announces = is_store ? data.first == ONE_VALUE && data.is_constant : is_count(code, index);
    return announces && signals_guard(signals, index) & ON_THREAD ? PART_LATE_FLAG : payload;
}

static void note_access(Signals *signals, uint32_t index, Polled *polled) {
    const InstructionClass *class = class_at(signals->facts->code, index);
    Input address = input_of(signals, index, true);
    Pointers pointers = address.origin.pointers;
    uint8_t *part = &signals->parts[index];
    *part =
        *part >= PART_GLANCE && *part <= PART_COUNTER ? reading_part(signals, index) : PART_NONE;
    if (*part == PART_POLL) {
        polled->all |= pointers;
        polled->locks |= is_lock(signals, index) ? pointers : 0;
        polled->by_thread |= address.marks & ON_THREAD ? pointers : 0;
    } else if (pointers || !class->scalar) {
        signals->retried |=
            class->returns && update_at(signals->facts->code, index) == UPDATE_COMPARE ? pointers
                                                                                       : 0;
        *(class->effect == EFFECT_LOAD ? &signals->loaded : &signals->written) |=
            pointers ? pointers : ~(Pointers)0;
    }
}

Signals signals_find(Facts *facts, uint8_t *parts, Budget *budget) {
    Values *values = values_with_loads(facts->function, facts_cfg(facts));
    uint32_t count = values->ssa.count;
    Signals signals = {facts,
                       values,
                       budget,
                       parts,
                       g_new0(uint8_t, count),
                       g_new0(bool, values->cfg->block_count),
                       .origins = g_new0(Origin, count)};
    Polled polled = {0};
    for (const Read *read = values->reads;
         read < values->reads + values->first_read[values->site_count]; read++)
        signals.origins[read->value].is_exec |= read->number == REGISTER_ACTIVE;
    for (ValueId id = 0; id < count; id++)
        signals.origins[id] = origin_of(&signals, id);
    signals_follow(&signals, NO_INSTRUCTION);
    for (Events left = facts->events; left.first < left.end && budget_lasts(budget); left.first++)
        if (is_shared(&signals, *left.first))
            note_access(&signals, *left.first, &polled);
        else
            parts[*left.first] = PART_NONE;
    for (Events left = facts->events; left.first < left.end; left.first++)
        if (class_at(facts->code, *left.first)->effect != EFFECT_LOAD && !parts[*left.first] &&
            is_shared(&signals, *left.first))
            parts[*left.first] = writing_part(&signals, *left.first, &polled);
    return signals;
}

void signals_clear(Signals *signals) {
    if (signals->lanes.ssa)
        evaluator_clear(&signals->lanes);
    values_free(signals->values);
    g_free(signals->marks);
    g_free(signals->is_guarded);
    g_free(signals->origins);
}
