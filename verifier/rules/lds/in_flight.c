#include "rules/lds/in_flight.h"

#include "flow/counters.h"
#include "target/lds_form.h"

enum {
    IN_FLIGHT = 1,
    SIGNALLED = 2, /* its wave arrived at a barrier with it in flight, and has yet to wait there */
    EXPOSED = 4,
    CLOSING = 8,    /* the same as SIGNALLED, with it complete */
    ELSEWHERE = 16, /* the path of a wave that arrived by another instruction */
    STAGES = 32
};

unsigned lds_queue(const Isa *isa) {
    const InstructionClass *class = isa->classes;
    while (class + 1 < isa->classes + isa->class_count && class->memories != MEMORY_LOCAL)
        class ++;
    return class->queues ? __builtin_ctz(class->queues) : 0;
}

unsigned lds_queue_of(const Isa *isa, const InstructionClass *class) {
    unsigned counter = lds_counter(isa);
    for (unsigned queue = 0; queue < isa->queue_count; queue++)
        if (class->queues >> queue & 1 && (class->copies || isa->queues[queue].counter == counter))
            return queue;
    return lds_queue(isa);
}

bool writes_lds(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return class->copies ? !lds_form_of(&code->instructions[index])->copies_out
                         : class->effect != EFFECT_LOAD && !class->only_computes;
}

static bool can_read_directly(const Encoding *encoding) {
    const ScalarCode *codes = &encoding_codes[encoding->codes];
    for (unsigned code = CODE_VECTOR; code-- > 0;)
        if (codes[code].kind == CODE_REGISTER && codes[code].value == REGISTER_LDS_DIRECT)
            return true;
    return false;
}

bool *find_direct_reads(const Code *code) {
    bool *marks = NULL;
    for (uint32_t i = can_read_directly(code->processor->encoding) ? code->count : 0; i-- > 0;)
        if (class_at(code, i)->only_computes && code_reads_register(code, i, REGISTER_LDS_DIRECT)) {
            marks = marks ? marks : g_new0(bool, code->count);
            marks[i] = true;
        }
    return marks;
}

uint32_t *find_next_events(const Code *code, const bool *direct_reads) {
    uint32_t *next_event = g_new(uint32_t, code->count + 1);
    next_event[code->count] = code->count;
    for (uint32_t i = code->count; i-- > 0;) {
        const InstructionClass *class = class_at(code, i);
        bool is_event = class->queues || class->opaque || class->effect == EFFECT_CALL ||
                        (class->effect >= EFFECT_WAIT && class->effect <= EFFECT_BARRIER) ||
                        (direct_reads && direct_reads[i]);
        next_event[i] = is_event ? i : next_event[i + 1];
    }
    return next_event;
}

InFlightSearch in_flight_search_new(const Cfg *graph, Budget *budget, Effect arrival,
                                    const bool *direct_reads, InFlightVisitor *visit,
                                    void *context) {
    return (InFlightSearch){
        {graph, budget, STAGES, .next_event = find_next_events(graph->code, direct_reads)},
        arrival,
        .visit = visit,
        .context = context};
}

void in_flight_search_clear(InFlightSearch *walker) {
    g_free((void *)walker->search.next_event);
    search_clear(&walker->search);
}

static void count(Path *path, const Code *code, unsigned queue) {
    InFlight pending; /* only this queue's part is read */
    pending.queues = 1U << queue;
    pending.age[queue] = path->age;
    in_flight_step(&pending, code, path->site.index, false);
    path->age = pending.queues ? pending.age[queue] : 0;
    path->stage &= pending.queues ? ~0U : ~(unsigned)IN_FLIGHT;
}

static void follow_partners(InFlightSearch *walker, Site arrival) {
    const GArray *partners = walker->pairing ? pairing_partners(walker->pairing, arrival) : NULL;
    for (unsigned i = 0; partners && i < partners->len; i++) {
        Site partner = g_array_index(partners, Site, i);
        search_add(&walker->search,
                   (Path){{partner.block, partner.index + 1},
                          ELSEWHERE | (walker->arrival == EFFECT_SIGNAL ? SIGNALLED : EXPOSED),
                          0,
                          arrival.index});
    }
}

/* A path's note is AccessState.barrier. */
static Course step(void *context, Path *path) {
    InFlightSearch *walker = context;
    const Code *code = walker->search.cfg->code;
    const InstructionClass *class = class_at(code, path->site.index);
    Effect effect = class->effect;
    AccessState state = {path->stage & IN_FLIGHT, path->stage & EXPOSED, path->stage & ELSEWHERE,
                         path->note};
    if (effect != EFFECT_WAIT && !walker->visit(walker->source, path->site, state, walker->context))
        return SEARCH_ENDS;
    if (effect == walker->arrival && state.is_in_flight) {
        follow_partners(walker, path->site);
        path->note = path->site.index;
    }
    if (effect == walker->arrival)
        path->stage |= state.is_in_flight ? SIGNALLED : CLOSING;
    if (effect == EFFECT_BARRIER && path->stage & CLOSING)
        return PATH_ENDS;
    if (effect == EFFECT_BARRIER && path->stage & SIGNALLED)
        path->stage = (path->stage & ~SIGNALLED) | EXPOSED;
    else if (state.is_in_flight &&
             (class->queues >> walker->queue & 1 || effect == EFFECT_WAIT || effect == EFFECT_CALL))
        count(path, code, walker->queue);
    return path->stage ? PATH_GOES_ON : PATH_ENDS;
}

bool follow_in_flight(InFlightSearch *walker, Site source, unsigned queue) {
    walker->source = source;
    walker->queue = queue;
    Path start = {{source.block, source.index + 1}, IN_FLIGHT, 0, NO_INSTRUCTION};
    return search_run(&walker->search, FORWARD, start, step, walker);
}
