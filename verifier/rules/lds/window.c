#include "rules/lds/window.h"

#include "flow/counters.h"
#include "target/lds_form.h"

enum {
    PENDING = 1,
    SIGNALLED = 2, /* its wave arrived at a barrier with it pending, and has yet to wait there */
    EXPOSED = 4,
    CLOSING = 8,    /* the same as SIGNALLED, with it complete */
    ELSEWHERE = 16, /* the path of a wave that arrived by another instruction */
    STAGES = 32
};

typedef struct Path {
    Site site;
    uint32_t barrier;
    uint8_t stage, younger;
} Path;

/* By block and stage: the last walk that entered it, and with how few younger operations. */
typedef struct Visit {
    uint32_t walk;
    uint8_t younger;
} Visit;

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

Walker walker_new(const Cfg *graph, const bool *direct_reads) {
    const Code *code = graph->code;
    Walker walker = {graph, EFFECT_BARRIER, .next_event = g_new(uint32_t, code->count + 1),
                     .visits = g_new0(Visit, (size_t)graph->block_count * STAGES),
                     .waiting = g_array_new(FALSE, FALSE, sizeof(Path))};
    walker.next_event[code->count] = code->count;
    for (uint32_t i = code->count; i-- > 0;) {
        const InstructionClass *class = class_at(code, i);
        bool is_event = class->queues || (direct_reads && direct_reads[i]) ||
                        class->effect == EFFECT_CALL ||
                        (class->effect >= EFFECT_WAIT && class->effect <= EFFECT_BARRIER);
        walker.next_event[i] = is_event ? i : walker.next_event[i + 1];
        walker.arrival = class->effect == EFFECT_SIGNAL ? EFFECT_SIGNAL : walker.arrival;
    }
    return walker;
}

void walker_clear(Walker *walker) {
    g_free(walker->next_event);
    g_free(walker->visits);
    g_array_unref(walker->waiting);
}

static void count(Path *path, const Code *code, unsigned queue) {
    Pending pending = {.queues = 1U << queue};
    pending.younger[queue] = path->younger;
    pending_step(&pending, code, path->site.index, false);
    path->younger = pending.queues ? pending.younger[queue] : 0;
    path->stage &= pending.queues ? ~0U : ~(unsigned)PENDING;
}

static void follow_partners(Walker *walker, Site arrival) {
    const GArray *partners = walker->pairing ? pairing_partners(walker->pairing, arrival) : NULL;
    for (unsigned i = 0; partners && i < partners->len; i++) {
        Path path = {g_array_index(partners, Site, i), arrival.index,
                     ELSEWHERE | (walker->arrival == EFFECT_SIGNAL ? SIGNALLED : EXPOSED), 0};
        path.site.index++;
        g_array_append_val(walker->waiting, path);
    }
}

/* Leaves the stage 0 where the window closes. */
static void step(Walker *walker, Path *path, unsigned queue) {
    Effect effect = class_at(walker->graph->code, path->site.index)->effect;
    if (effect == walker->arrival) {
        if (path->stage & PENDING)
            follow_partners(walker, path->site);
        path->barrier = path->stage & PENDING ? path->site.index : path->barrier;
        path->stage |= path->stage & PENDING ? SIGNALLED : CLOSING;
    }
    if (effect == EFFECT_BARRIER && path->stage & CLOSING)
        path->stage = 0;
    else if (effect == EFFECT_BARRIER && path->stage & SIGNALLED)
        path->stage = (path->stage & ~SIGNALLED) | EXPOSED;
    else if (path->stage & PENDING)
        count(path, walker->graph->code, queue);
}

static void branch_out(Walker *walker, Path path) {
    const Block *block = &walker->graph->blocks[path.site.block];
    for (unsigned k = 0; k < 2; k++) {
        uint32_t next = block->successors[k];
        Visit *visit = next == NO_BLOCK ? NULL : &walker->visits[next * STAGES + path.stage];
        if (!visit || (visit->walk == walker->walk && visit->younger <= path.younger))
            continue;
        *visit = (Visit){walker->walk, path.younger};
        path.site = (Site){next, walker->graph->blocks[next].first};
        g_array_append_val(walker->waiting, path);
    }
}

bool walk_window(Walker *walker, Site source, unsigned queue, WindowVisitor *visit, void *context) {
    GArray *waiting = walker->waiting;
    Path path = {{source.block, source.index + 1}, NO_INSTRUCTION, PENDING, 0};
    walker->walk++;
    g_array_set_size(waiting, 0);
    for (;;) {
        uint32_t end = walker->graph->blocks[path.site.block].end;
        for (; path.stage && (path.site.index = walker->next_event[path.site.index]) < end;
             path.site.index++) {
            Standing standing = {path.stage & PENDING, path.stage & EXPOSED, path.stage & ELSEWHERE,
                                 path.barrier};
            walker->work++;
            if (!visit(source, path.site, standing, context))
                return false;
            step(walker, &path, queue);
        }
        walker->work++;
        if (path.stage)
            branch_out(walker, path);
        if (!waiting->len)
            return true;
        path = g_array_index(waiting, Path, waiting->len - 1);
        g_array_set_size(waiting, waiting->len - 1);
    }
}
