/* An asynchronous arrival at a barrier object in LDS takes effect once the copies before it are
 * complete. A wave that polls the object then needs no wait on their counter. The object's phase is
 * not followed, so this only finds where such a poll may be. */
#include "rules/lds/hazard.h"

#include "base/bits.h"

static unsigned counters_of(const Isa *isa, const InstructionClass *class) {
    unsigned counters = 0;
    FOR_EACH_BIT(queue, class->queues) {
        counters |= 1U << isa->queues[queue].counter;
    }
    return counters;
}

/* A poll is a loop whose only access is one read of LDS. */
Polling polling_find(const Facts *facts) {
    const Code *code = facts->code;
    unsigned copy_counters = 0, opaque_counters = 0;
    uint32_t end = NO_INSTRUCTION, read = 0, earlier = 0; /* each of these two is 1 + an index */
    for (Events left = facts->events; left.first < left.end; left.first++) {
        uint32_t index = *left.first, target = code->instructions[index].target;
        const InstructionClass *class = class_at(code, index);
        copy_counters |= class->copies ? counters_of(code->isa, class) : 0;
        opaque_counters |= class->opaque ? counters_of(code->isa, class) : 0;
        if (class->effect == EFFECT_LOAD && class->memories == MEMORY_LOCAL) {
            earlier = MAX(earlier, read);
            read = index + 1;
        } else if (class->queues || class->effect == EFFECT_BARRIER) {
            earlier = index + 1;
        } else if ((class->effect == EFFECT_BRANCH || class->effect == EFFECT_JUMP) &&
                   target < read && target >= earlier) {
            end = MIN(end, index);
        }
    }
    return (Polling){copy_counters & opaque_counters, end};
}
