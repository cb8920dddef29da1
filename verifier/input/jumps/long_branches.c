/* One pass in address order, which settles nearly every function. It finds the long branches whose
 * address is made in the straight run of code before them, and the calls of other functions.
 *
 *     s[0:1] = the program counter
 *     s0 = s0 + 400                    If the sum lies in the function, this is a long branch.
 *     go to s[0:1]                     If not, it is a tail call.
 *
 * A program counter that is put to any other use leaves the function to copies.c. */
#include "input/jumps/parts.h"

#include "base/lookup.h"

/* A long branch holds only if no branch lands after `since` and at or before `jump`. */
typedef struct Span {
    uint32_t since, jump;
} Span;

typedef struct Pass {
    Tracker tracker;
    GArray *spans;        /* in order; NULL until there is one */
    uint32_t run;         /* where the straight run began */
    uint32_t unsettled;   /* the first transfer that is no long branch */
    unsigned unexplained; /* the program counters that were read for no known purpose */
    bool holds_callee, needs_paths;
} Pass;

static void settle_transfer(Pass *pass, uint32_t index, const Known *address) {
    Tracker *tracker = &pass->tracker;
    uint32_t target = tracker_destination(tracker, index, address);
    bool is_jump = class_at(tracker->code, index)->effect == EFFECT_INDIRECT;
    if (is_jump && target < ELSEWHERE && address->since >= pass->run) {
        tracker->code->instructions[index].target = target;
        pass->spans = pass->spans ? pass->spans : g_array_new(FALSE, FALSE, sizeof(Span));
        g_array_append_val(pass->spans, ((Span){address->since, index}));
        pass->unexplained -= address->origin <= index;
        return;
    }
    pass->unsettled = MIN(pass->unsettled, index);
    pass->needs_paths |=
        target < ELSEWHERE || (is_jump && target != ELSEWHERE && tracker->code->is_kernel);
    if (tracker->reader->note_call && address->kind > KNOWN_NUMBER && target >= ELSEWHERE)
        tracker->reader->note_call(tracker->reader, index, address);
}

/* Whether it adds a distance of its own to a program counter, as compilers do. */
static bool adds_to_counter(const Pass *pass, uint32_t index) {
    const Code *code = pass->tracker.code;
    Operands operands;
    if (encoding_opcodes[code->instructions[index].opcode].alu_operation != ALU_ADD ||
        !code->reader->read_operands(code, index, &operands) || operands.count < 3 ||
        !is_scalar(&operands.list[1]) || operands.list[2].count)
        return false;
    const Known *counter = &pass->tracker.registers[operands.list[1].value];
    return counter->kind == KNOWN_ADDRESS && counter->literal == NO_INSTRUCTION;
}

static void step(Pass *pass, uint32_t index) {
    const Code *code = pass->tracker.code;
    bool may_explain = pass->unexplained && adds_to_counter(pass, index);
    Known result = tracker_step(&pass->tracker, index);
    Effect effect = class_at(code, index)->effect;
    if (is_transfer(code, index)) {
        settle_transfer(pass, index, &result);
    } else if (uses_program_counter(&code->instructions[index])) {
        pass->unexplained++;
    } else if (may_explain &&
               tracker_destination(&pass->tracker, NO_INSTRUCTION, &result) == ELSEWHERE) {
        pass->unexplained--;
        pass->holds_callee = pass->tracker.reader->note_call;
    }
    if (effect >= EFFECT_JUMP && effect <= EFFECT_END)
        pass->run = index + 1;
}

/* While no register holds an address that matters, it goes straight to the next use. */
static void sweep(Pass *pass, Events uses) {
    static const RegisterFilter scalar_writes = {{[0 ... SCALAR_COUNT - 1] = OPERAND_WRITTEN}};
    const Code *code = pass->tracker.code;
    const Shortcuts *shortcuts = code->reader->shortcuts;
    for (uint32_t index = 0; uses.first < uses.end; index++) {
        bool is_clear = false;
        if (!pass->unexplained && !pass->holds_callee)
            pass->run = index = *uses.first;
        else if (shortcuts)
            index = shortcuts->skip_clear(code, index, *uses.first, &scalar_writes, &is_clear);
        bool is_use = index == *uses.first;
        uses.first += is_use;
        if (is_use || !is_clear || class_at(code, index)->effect >= EFFECT_JUMP)
            step(pass, index);
    }
}

static void check_landing(Pass *pass, uint32_t index) {
    const Code *code = pass->tracker.code;
    const Span *spans = (const Span *)(void *)pass->spans->data;
    uint32_t target = code->instructions[index].target;
    size_t next = PARTITION_POINT(i, pass->spans->len, spans[i].jump < target);
    if (next < pass->spans->len && spans[next].since < target) {
        code->instructions[spans[next].jump].target = NO_INSTRUCTION;
        pass->unsettled = MIN(pass->unsettled, spans[next].jump);
        pass->needs_paths = true;
    }
}

static void check_landings(Pass *pass) {
    const Code *code = pass->tracker.code;
    const InstructionClass *classes = code->isa->classes;
    const uint32_t *events = code->events.first;
    for (uint32_t i = 0, count = events ? code->events.end - events : code->count; i < count; i++) {
        uint32_t index = events ? events[i] : i;
        Effect effect = classes[code->instructions[index].class_id].effect;
        if (G_UNLIKELY(effect >= EFFECT_JUMP && effect <= EFFECT_INDIRECT))
            check_landing(pass, index);
    }
}

void follow_jumps(Code *code, Events uses, JumpReader *reader, Copies *copies) {
    while (uses.first < uses.end && !is_transfer(code, uses.end[-1]))
        uses.end--;
    if (uses.first == uses.end)
        return;
    Pass pass = {{code, reader, {{0}}}, .unsettled = NO_INSTRUCTION};
    sweep(&pass, uses);
    if (pass.spans) {
        check_landings(&pass);
        g_array_unref(pass.spans);
    }
    if (pass.unsettled != NO_INSTRUCTION && (pass.unexplained || pass.needs_paths))
        copy_paths(code, reader, pass.unsettled, copies);
}
