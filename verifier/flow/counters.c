#include "flow/counters.h"

#include "base/bits.h"

static void track(Pending *pending, unsigned queue, uint32_t source) {
    pending->queues |= 1U << queue;
    pending->younger[queue] = 0;
    pending->source[queue] = source;
}

static void issue(Pending *pending, const Isa *isa, const InstructionClass *class, uint32_t index,
                  bool tracked) {
    FOR_EACH_BIT(queue, class->queues & (tracked ? ~0U : pending->queues)) {
        const Queue *facts = &isa->queues[queue];
        if (tracked)
            track(pending, queue, index);
        else if (facts->ordered &&
                 ++pending->younger[queue] >= isa->counters[facts->counter].maximum)
            pending->queues &= ~(1U << queue); /* a full counter held the last one back */
    }
}

static void retire(Pending *pending, const Isa *isa, const Instruction *wait) {
    FOR_EACH_BIT(queue, pending->queues) {
        for (unsigned counter = 0; counter < isa->counter_count; counter++)
            if (isa->queues[queue].drained_by >> counter & 1 &&
                wait->counts[counter] <= pending->younger[queue])
                pending->queues &= ~(1U << queue);
    }
}

static unsigned shared_memory_queues(const Isa *isa) {
    unsigned queues = 0;
    for (unsigned i = 0; i < isa->class_count; i++)
        if (isa->classes[i].memories & (MEMORY_GLOBAL | MEMORY_LOCAL))
            queues |= isa->classes[i].queues;
    return queues;
}

void pending_enter_function(Pending *pending, const Isa *isa) {
    FOR_EACH_BIT(queue, shared_memory_queues(isa)) {
        if (isa->queues[queue].pending_at_entry)
            track(pending, queue, NO_INSTRUCTION);
    }
}

static void return_from_call(Pending *pending, const Isa *isa, bool track_callee) {
    unsigned callee_queues = track_callee ? shared_memory_queues(isa) : 0;
    for (unsigned queue = 0; queue < isa->queue_count; queue++) {
        const Queue *facts = &isa->queues[queue];
        if (facts->pending_after_call && callee_queues >> queue & 1)
            track(pending, queue, NO_INSTRUCTION);
        else if (!facts->pending_after_call && facts->pending_at_entry)
            pending->queues &= ~(1U << queue);
    }
}

void pending_step(Pending *pending, const Code *code, uint32_t index, bool tracked) {
    const InstructionClass *class = class_at(code, index);
    if (class->effect == EFFECT_WAIT)
        retire(pending, code->isa, &code->instructions[index]);
    else if (class->effect == EFFECT_CALL)
        return_from_call(pending, code->isa, tracked);
    else
        issue(pending, code->isa, class, index, tracked);
}

bool pending_merge(Pending *pending, const Pending *incoming) {
    bool changed = false;
    FOR_EACH_BIT(queue, incoming->queues) {
        if (pending->queues >> queue & 1 && pending->younger[queue] <= incoming->younger[queue])
            continue;
        track(pending, queue, incoming->source[queue]);
        pending->younger[queue] = incoming->younger[queue];
        changed = true;
    }
    return changed;
}

bool pending_merge_states(void *context, void *state, const void *incoming) {
    (void)context;
    return pending_merge(state, incoming);
}

int pending_queue_in(const Pending *pending, const Isa *isa, unsigned counter) {
    FOR_EACH_BIT(queue, pending->queues) {
        if (isa->queues[queue].counter == counter)
            return (int)queue;
    }
    return -1;
}
