#include "flow/counters.h"

static void track(InFlight *in_flight, unsigned queue, uint32_t source) {
    in_flight->queues |= 1U << queue;
    in_flight->age[queue] = 0;
    in_flight->source[queue] = source;
}

static void issue(InFlight *in_flight, const Isa *isa, const InstructionClass *class,
                  uint32_t index, bool tracked) {
    FOR_EACH_BIT(queue, class->queues & (tracked ? ~0U : in_flight->queues)) {
        if (tracked)
            track(in_flight, queue, index);
        else if (queue_ages(isa, class->queues, queue, &in_flight->age[queue]))
            in_flight->queues &= ~(1U << queue);
    }
}

static void retire(InFlight *in_flight, const Isa *isa, const Instruction *wait) {
    FOR_EACH_BIT(queue, in_flight->queues) {
        if (wait_retires(wait->counts, &isa->queues[queue], in_flight->age[queue]))
            in_flight->queues &= ~(1U << queue);
    }
}

static unsigned shared_memory_queues(const Isa *isa) {
    unsigned queues = 0;
    for (unsigned i = 0; i < isa->class_count; i++)
        if (isa->classes[i].memories & (MEMORY_GLOBAL | MEMORY_LOCAL))
            queues |= isa->classes[i].queues;
    return queues;
}

void in_flight_enter_function(InFlight *in_flight, const Isa *isa) {
    FOR_EACH_BIT(queue, shared_memory_queues(isa)) {
        if (isa->queues[queue].pending_at_entry)
            track(in_flight, queue, NO_INSTRUCTION);
    }
}

static void return_from_call(InFlight *in_flight, const Isa *isa, bool track_callee) {
    unsigned callee_queues = track_callee ? shared_memory_queues(isa) : 0;
    for (unsigned queue = 0; queue < isa->queue_count; queue++) {
        const Queue *facts = &isa->queues[queue];
        if (facts->pending_after_call && callee_queues >> queue & 1)
            track(in_flight, queue, NO_INSTRUCTION);
        else if (!facts->pending_after_call && facts->pending_at_entry)
            in_flight->queues &= ~(1U << queue);
    }
}

void in_flight_step(InFlight *in_flight, const Code *code, uint32_t index, bool tracked) {
    const InstructionClass *class = class_at(code, index);
    if (class->effect == EFFECT_WAIT)
        retire(in_flight, code->isa, &code->instructions[index]);
    else if (class->effect == EFFECT_CALL)
        return_from_call(in_flight, code->isa, tracked);
    else
        issue(in_flight, code->isa, class, index, tracked);
}

bool in_flight_merge(InFlight *in_flight, const InFlight *incoming) {
    bool changed = false;
    FOR_EACH_BIT(queue, incoming->queues) {
        if (in_flight->queues >> queue & 1 && in_flight->age[queue] <= incoming->age[queue])
            continue;
        track(in_flight, queue, incoming->source[queue]);
        in_flight->age[queue] = incoming->age[queue];
        changed = true;
    }
    return changed;
}

bool in_flight_merge_states(void *context, void *state, const void *incoming) {
    (void)context;
    return in_flight_merge(state, incoming);
}

int in_flight_queue_in(const InFlight *in_flight, const Isa *isa, unsigned counter) {
    FOR_EACH_BIT(queue, in_flight->queues) {
        if (isa->queues[queue].counter == counter)
            return (int)queue;
    }
    return -1;
}
