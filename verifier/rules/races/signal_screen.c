/* Guesses where a function may signal, from its events in the order of their addresses: a loop
 * round a read whose operands stay the same, an add that returns after a write, or a lone small
 * write after other writes. It costs little, and most functions have none of them. */
#include "rules/races/signals.h"

#include "rules/races/groups.h"

/* In instructions. A lock's loop may hold the critical section. Most loops have plain loads,
 * so one of those is a poll only in a tight loop. */
enum { LONGEST_PLAIN_POLL = 24, LONGEST_POLL = 96, LONGEST_LOCK = 512 };

/* Each place is 1 + the index of the latest such instruction, or 0. */
typedef struct Screen {
    const Code *code;
    uint8_t *parts; /* NULL until there is a guess */
    uint32_t reads[3], scalar_read, lock, write, barrier, wait;
    uint32_t flag;      /* the latest write, if it looks like one */
    uint32_t poll_loop; /* where the loop of the latest poll begins */
    bool polls;
} Screen;

static const Operand VECTORS = {REGISTER_VECTOR, UINT8_MAX, 0, 0},
                     SCALARS = {REGISTER_SCALAR, REGISTER_VCC, 0, 0},
                     ACCUMULATORS = {REGISTER_ACCUMULATOR, UINT8_MAX, 0, 0};

static void guess(Screen *screen, uint32_t index, SignalPart part) {
    screen->parts = screen->parts ? screen->parts : g_new0(uint8_t, screen->code->count);
    screen->parts[index] = part;
    screen->polls |= part == PART_POLL;
}

/* The first explicit operand with one of these registers whose flags, of those in `mask`, are
 * `flags`. */
static const Operand *find_operand(const Operands *operands, const Operand *registers,
                                   unsigned mask, unsigned flags) {
    for (const Operand *own = operands->list; own < operands->list + operands->count; own++)
        if ((own->flags & (mask | OPERAND_IMPLICIT)) == flags && own->count &&
            own->value < registers->value + registers->count &&
            registers->value < own->value + own->count)
            return own;
    return NULL;
}

static bool has_operand(const Operands *operands, const Operand *registers, OperandFlag use) {
    return registers->count && find_operand(operands, registers, use, use);
}

/* Moves `*place` back, as far as `first`, to an instruction that may write what `reader` reads. */
static bool find_writer(const Code *code, const Operands *reader, uint32_t first, uint32_t *place,
                        Operands *writer) {
    const Shortcuts *shortcuts = code->reader->shortcuts;
    while (*place > first) {
        const InstructionClass *class = class_at(code, --*place);
        if (class->effect != EFFECT_OTHER && !returns_value(code, *place))
            continue;
        if (shortcuts)
            shortcuts->read_results(code, *place, writer);
        else if (!code->reader->read_operands(code, *place, writer))
            continue;
        for (const Operand *own = writer->list; own < writer->list + writer->count; own++)
            if (own->flags & OPERAND_WRITTEN && has_operand(reader, own, OPERAND_READ))
                return code->reader->read_operands(code, *place, writer);
    }
    return false;
}

/* Whether a loop changes what an instruction reads. It may compute that anew, in so many steps. */
static bool changes_inputs(const Code *code, uint32_t index, Block loop, unsigned steps) {
    Operands reader, writer;
    if (!code->reader->read_operands(code, index, &reader))
        return true;
    for (uint32_t i = loop.end; find_writer(code, &reader, loop.first, &i, &writer);)
        if (i != index && !writer.second_half &&
            (!steps || is_access(class_at(code, i)) ||
             has_operand(&writer, writer.list, OPERAND_READ) ||
             changes_inputs(code, i, loop, steps - 1)))
            return true;
    return false;
}

/* A later branch to the same place shows more of the loop, and may take the guess back. */
static void guess_poll(Screen *screen, uint32_t place, Block loop) {
    if (place <= loop.first ||
        loop.end - loop.first >=
            (place == screen->lock ? LONGEST_LOCK
             : reaches_agent(screen->code, place - 1) || has_scope_bits(screen->code, place - 1)
                 ? LONGEST_POLL
             : class_at(screen->code, place - 1)->scalar ? LONGEST_PLAIN_POLL / 2
                                                         : LONGEST_PLAIN_POLL))
        return;
    if (!changes_inputs(screen->code, place - 1, loop, 1)) {
        guess(screen, place - 1, PART_POLL);
        screen->poll_loop = loop.first;
    } else if (screen->parts && screen->poll_loop == loop.first &&
               screen->parts[place - 1] == PART_POLL) {
        screen->parts[place - 1] = PART_NONE;
    }
}

static void note_loop(Screen *screen, Block loop) {
    guess_poll(screen, screen->lock, loop);
    if (screen->reads[2] > loop.first || screen->write > loop.first || screen->wait <= loop.first)
        return;
    if (screen->reads[0] <= loop.first && screen->wait > screen->scalar_read)
        guess_poll(screen, screen->scalar_read, loop);
    else if (screen->reads[0] != screen->lock)
        guess_poll(screen, screen->reads[0], loop);
    if (screen->parts && screen->reads[0] && screen->parts[screen->reads[0] - 1])
        guess_poll(screen, screen->reads[1], loop);
}

/* A flag's data is not loaded or computed from vectors, unless it is one word of a marked write.
 * That of any other is set nearby. */
static bool has_flag_data(const Code *code, uint32_t index) {
    Operands own, setter;
    if (!may_be_flag(code, index) || !code->reader->read_operands(code, index, &own))
        return false;
    const Operand *data =
        find_operand(&own, &VECTORS, OPERAND_READ | OPERAND_ADDRESS, OPERAND_READ);
    if (!data || (data->count == 1 && is_marked_write(code, index)))
        return true;
    uint32_t first =
        index -
        MIN(index, class_at(code, index)->effect == EFFECT_STORE ? LONGEST_POLL : LONGEST_LOCK);
    for (Operand word = {data->value, 1, OPERAND_READ, 0}; word.value < data->value + data->count;
         word.value++) {
        uint32_t place = index;
        if (find_writer(code, &(Operands){.count = 1, .list = {word}}, first, &place, &setter)
                ? !setter.second_half && (has_operand(&setter, &VECTORS, OPERAND_READ) ||
                                          has_operand(&setter, &ACCUMULATORS, OPERAND_READ))
                : first && !is_marked_write(code, index))
            return false;
    }
    return true;
}

static void note_access(Screen *screen, uint32_t index) {
    const Code *code = screen->code;
    const InstructionClass *class = class_at(code, index);
    if (class->scalar && class->effect == EFFECT_LOAD) {
        screen->scalar_read = index + 1;
        return;
    }
    if (returns_value(code, index) && class->effect == EFFECT_ATOMIC) {
        if (update_at(code, index) == UPDATE_COMPARE || update_at(code, index) == UPDATE_SWAP)
            screen->lock = index + 1;
        else if (screen->write && is_count(code, index))
            guess(screen, index, PART_COUNTER);
    }
    if (returns_value(code, index)) {
        screen->reads[2] = screen->reads[1];
        screen->reads[1] = screen->reads[0];
        screen->reads[0] = index + 1;
        return;
    }
    bool is_flag =
        screen->write && (screen->barrier > screen->write || is_marked_write(code, index));
    screen->flag = is_flag ? index + 1 : 0;
    screen->write = index + 1;
}

static void end_writes(Screen *screen) {
    uint32_t flag = screen->flag - 1;
    if (screen->flag && reaches_agent(screen->code, flag) && has_flag_data(screen->code, flag))
        guess(screen, flag, PART_FLAG);
    screen->flag = 0;
}

static bool has_scalar_base(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) &&
           has_operand(&operands, &SCALARS, OPERAND_READ);
}

bool may_speak_for_group(const Facts *facts, uint32_t signal) {
    if (!facts->code->is_kernel || !has_scalar_base(facts->code, signal))
        return false;
    WorkGroup group = work_group_of(facts->function);
    return (group.dimensions == 1 || group.shape[0]) &&
           (facts_has(facts, EFFECT_BARRIER) ? group.threads : sure_threads(facts->function)) >
               group.wave;
}

/* Flags count up or toggle, so a minimum beside a poll is a result, such as the first failing row.
 */
uint8_t *guess_parts(const Facts *facts) {
    const Code *code = facts->code;
    Screen screen = {.code = code};
    for (Events left = facts->events; left.first < left.end; left.first++) {
        uint32_t index = *left.first, target = code->instructions[index].target;
        const InstructionClass *class = class_at(code, index);
        if (is_global_access(class)) {
            note_access(&screen, index);
        } else if (class->effect == EFFECT_WAIT) {
            screen.wait = index + 1;
        } else if (class->effect == EFFECT_BRANCH || class->effect == EFFECT_JUMP) {
            if (target < index)
                note_loop(&screen, (Block){.first = target, .end = index});
        } else if (class->effect == EFFECT_BARRIER || class->effect == EFFECT_END) {
            end_writes(&screen);
            screen.barrier = class->effect == EFFECT_BARRIER ? index + 1 : 0;
        }
    }
    end_writes(&screen);
    for (Events left = facts->events; screen.parts && left.first < left.end; left.first++) {
        uint32_t index = *left.first;
        const InstructionClass *class = class_at(code, index);
        if (screen.parts[index] || !is_global_access(class) ||
            (screen.polls && update_at(code, index) == UPDATE_MINIMUM))
            continue;
        if (class->effect == EFFECT_LOAD) {
            if (!class->scalar && has_scope_bits(code, index) && reaches_agent(code, index) &&
                may_be_flag(code, index) && has_scalar_base(code, index))
                screen.parts[index] = PART_GLANCE;
            continue;
        }
        bool is_flag = (is_marked_write(code, index) ||
                        (screen.polls && !code_is_frame_access(code, index))) &&
                       has_flag_data(code, index);
        screen.parts[index] = is_flag ? PART_FLAG : PART_PAYLOAD;
    }
    return screen.parts;
}

bool polls_packed_words(const Facts *facts, const uint8_t *parts, uint32_t poll) {
    const Code *code = facts->code;
    Operands operands;
    if (access_bytes_at(code, poll) != sizeof(uint64_t) ||
        !code->reader->read_operands(code, poll, &operands))
        return false;
    const Operand *address = find_operand(&operands, &VECTORS, OPERAND_ADDRESS, OPERAND_ADDRESS);
    for (Events left = facts->events; address && address->count == 2 && left.first < left.end;
         left.first++)
        if ((parts[*left.first] == PART_PAYLOAD || parts[*left.first] == PART_SINGLE_PAYLOAD) &&
            access_bytes_at(code, *left.first) == sizeof(uint64_t) &&
            reaches_agent(code, *left.first))
            return true;
    return false;
}
