/* With the feature stale-vccz a scalar load may spoil vccz as it finishes. The bit is right again
 * once all of vcc has been written with no scalar load outstanding. */
#include "rules/registers/walk.h"

#include "flow/counters.h"
#include "flow/solver.h"

typedef struct State {
    InFlight loads;
    uint32_t spoiler; /* a scalar load that may have spoilt it, or NO_INSTRUCTION */
} State;

static bool tests_vcc(const Code *code, uint32_t index) {
    return class_at(code, index)->effect == EFFECT_BRANCH &&
           code_reads_register(code, index, REGISTER_VCC);
}

static bool writes_all_of_vcc(const Code *code, uint32_t index) {
    Operands operands;
    return code->reader->read_operands(code, index, &operands) &&
           operands_use(&operands, REGISTER_VCC, OPERAND_WRITTEN) &&
           operands_use(&operands, REGISTER_VCC + 1, OPERAND_WRITTEN);
}

static void transfer(void *context, void *state_pointer, const Block *block, bool settled) {
    RegisterWalk *walk = context;
    const Code *code = walk->code;
    State *state = state_pointer;
    for (uint32_t i = block->first; i < block->end; i++) {
        const InstructionClass *class = class_at(code, i);
        in_flight_step(&state->loads, code, i, class->scalar);
        if (class->scalar) {
            state->spoiler = i;
        } else if (state->spoiler == NO_INSTRUCTION) {
            continue;
        } else if (tests_vcc(code, i)) {
            if (settled && !has_hazard(&walk->found, i))
                report_stale_vccz(walk, state->spoiler, i, state->loads.queues);
            *state = (State){.spoiler = NO_INSTRUCTION}; /* as if it were mended */
        } else if (!state->loads.queues &&
                   (class->effect == EFFECT_CALL || writes_all_of_vcc(code, i))) {
            state->spoiler = NO_INSTRUCTION;
        }
    }
}

static bool merge(void *context, void *into, const void *from) {
    State *state = into;
    const State *incoming = from;
    bool is_spoilt = state->spoiler == NO_INSTRUCTION && incoming->spoiler != NO_INSTRUCTION;
    (void)context;
    state->spoiler = is_spoilt ? incoming->spoiler : state->spoiler;
    return in_flight_merge(&state->loads, &incoming->loads) || is_spoilt;
}

void check_vccz(RegisterWalk *walk) {
    static const Analysis analysis = {sizeof(State), transfer, .join = merge};
    static const State sound = {.spoiler = NO_INSTRUCTION};
    if (!walk->code->processor->features[FEATURE_STALE_VCCZ] ||
        walk_switch(walk, FEATURE_STALE_VCCZ, 0) == SWITCH_OFF)
        return;
    for (Events left = walk->facts->events; left.first < left.end; left.first++)
        if (tests_vcc(walk->code, *left.first)) {
            solve(facts_cfg(walk->facts), &analysis, &sound, &sound, walk);
            return;
        }
}
