#include "flow/counters.h"

static void track(InFlight *in_flight, unsigned queue, uint32_t source) {
    in_flight->queues |= 1U << queue;
    in_flight->age[queue] = 0;
    in_flight->source[queue] = source;
}

static void issue(InFlight *in_flight, const Isa *isa, const InstructionClass *class,
                  uint32_t index, unsigned tracked) {
    FOR_EACH_BIT(queue, class->queues & (tracked | in_flight->queues)) {
        if (tracked >> queue & 1)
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

void in_flight_enter_function(InFlight *in_flight, const Isa *isa) {
    FOR_EACH_BIT(queue, isa->shared_queues) {
        if (isa->queues[queue].pending_at_entry)
            track(in_flight, queue, NO_INSTRUCTION);
    }
}

static void return_from_call(InFlight *in_flight, const Isa *isa, bool track_callee) {
    unsigned callee_queues = track_callee ? isa->shared_queues : 0;
    for (unsigned queue = 0; queue < isa->queue_count; queue++) {
        const Queue *facts = &isa->queues[queue];
        if (facts->pending_after_call && callee_queues >> queue & 1)
            track(in_flight, queue, NO_INSTRUCTION);
        else if (!facts->pending_after_call && facts->pending_at_entry)
            in_flight->queues &= ~(1U << queue);
    }
}

void in_flight_step_in(InFlight *in_flight, const Code *code, uint32_t index, unsigned tracked) {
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

Occupancy occupancy_unknown(const Isa *isa) {
    Occupancy occupancy = {0};
    for (unsigned counter = 0; counter < isa->counter_count; counter++)
        occupancy.most[counter] = isa->counters[counter].maximum;
    return occupancy;
}

/* The oldest of n operations has age n - 1. One scalar load can add more than one to its counter,
 * so an unordered operation fills it. */
bool occupancy_step(Occupancy *occupancy, const Code *code, uint32_t index) {
    const Isa *isa = code->isa;
    const InstructionClass *class = class_at(code, index);
    bool stalls = false;
    if (class->effect == EFFECT_CALL)
        *occupancy = occupancy_unknown(isa);
    FOR_EACH_BIT(i, class->effect == EFFECT_WAIT ? (1U << isa->queue_count) - 1 : class->queues) {
        const Queue *queue = &isa->queues[i];
        uint8_t *most = &occupancy->most[queue->counter],
                full = isa->counters[queue->counter].maximum;
        if (class->effect != EFFECT_WAIT)
            *most = queue->ordered ? MIN(*most + 1, full) : full;
        else
            for (; *most && wait_retires(code->instructions[index].counts, queue, *most - 1);
                 --*most)
                stalls = true;
    }
    return stalls;
}

bool occupancy_merge(Occupancy *occupancy, const Occupancy *incoming) {
    bool changed = false;
    for (unsigned counter = 0; counter < MAX_COUNTERS; counter++) {
        changed |= incoming->most[counter] > occupancy->most[counter];
        occupancy->most[counter] = MAX(occupancy->most[counter], incoming->most[counter]);
    }
    return changed;
}
