/* The calling convention: a callee awaits what its caller left, and leaves nothing itself. */
#include "rules/registers/walk.h"

/* Its own calls show it too, where it leaves by a tail call or through a copy of the address. */
static bool follows_convention(const Code *code) {
    for (uint32_t index = code->count; !code->is_kernel && index-- > 0;)
        if ((leaves_function(code, index) || class_at(code, index)->effect == EFFECT_CALL) &&
            code_names_return_address(code, index))
            return true;
    return false;
}

static void enter_for_caller(Scoreboard *board, const Isa *isa, unsigned queues, int first,
                             int end) {
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (queues >> queue & 1 && isa->queues[queue].pending_at_entry)
            scoreboard_add(board,
                           &(ScoreEntry){.first = first,
                                         .count = end - first,
                                         .halves = BOTH_HALVES,
                                         .queue = queue,
                                         .finish_queue = NO_QUEUE,
                                         .is_result = isa->queues[queue].claims & CLAIM_RESULT,
                                         .producer = NO_INSTRUCTION});
}

/* A caller may have left any access outstanding, on any register but the return address. */
void enter_function(Scoreboard *board, const Code *code) {
    if (!follows_convention(code))
        return;
    const Isa *isa = code->isa;
    unsigned scalar = 0, vector = 0, ended = 0;
    for (unsigned i = 0; i < isa->class_count; i++) {
        const InstructionClass *class = &isa->classes[i];
        scalar |= class->scalar ? class->claims_in : 0;
        vector |= class->memories ? class->claims_in : 0;
        ended |= class->effect == EFFECT_INDIRECT ? class->ends : 0;
    }
    enter_for_caller(board, isa, scalar & ~ended, REGISTER_SCALAR, isa->return_address);
    enter_for_caller(board, isa, scalar & ~ended, isa->return_address + 2, REGISTER_VCC);
    enter_for_caller(board, isa, vector & ~ended, REGISTER_VECTOR, REGISTER_COUNT);
}

/* Any other way out of a function is a tail call, after which it is the callee that waits. */
void leave_function(RegisterWalk *walk, const Scoreboard *board, uint32_t index) {
    bool is_mended = true; /* by the waits that other findings offer */
    for (uint32_t i = 0; i < board->count; i++)
        is_mended &= board->items[i].is_mended;
    if (walk->code->is_kernel && !is_mended)
        report_unchecked(walk, index,
                         "a jump to a computed address is taken with registers still in use");
    else if (!walk->code->is_kernel && code_names_return_address(walk->code, index))
        judge_return(walk, board, index);
}
