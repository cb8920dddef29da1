#include "rules/lds/liveness.h"

/* A stage has a bit for each register of the result that may still hold it. */
enum { MOST_REGISTERS = 4, HOLDERS = (1 << MOST_REGISTERS) - 1 };
enum { LANES_CHANGED = HOLDERS + 1, PASSED = 2 * LANES_CHANGED, STAGES = 2 * PASSED };

/* An index of a stretch of the code, with a bit for each of its instructions. */
enum { STRETCH = 32, GROUP = MOST_REGISTERS };
typedef struct Mentions {
    uint32_t naming[BANK / GROUP]; /* by group of vector registers, or of accumulators */
    uint32_t stops, lane_changes;
    bool is_known;
} Mentions;

typedef struct Tracer {
    const Cfg *graph;
    Operand result;
    uint32_t place;
    BlockTest *leads_there;
    void *context;
} Tracer;

Search liveness_search_new(const Cfg *graph, Budget *budget) {
    return (Search){graph, budget, .stages = STAGES};
}

/* As bits of a stage. With banks, registers are compared by the numbers that name them. */
static unsigned shared_registers(const Operand *result, const Operand *operand) {
    unsigned shared = 0;
    for (unsigned i = 0; i < result->count; i++)
        shared |= ((uint32_t)(result->value + i - operand->value) < operand->count) << i;
    return shared;
}

static bool changes_lanes(const InstructionClass *class, const Operands *operands) {
    return operands_use(operands, REGISTER_EXEC, OPERAND_WRITTEN) ||
           operands_use(operands, REGISTER_EXEC + 1, OPERAND_WRITTEN) || class->sets_windows;
}

/* Of the stretch that holds an instruction. Many searches pass over each. */
static const Mentions *mentions_at(const Cfg *graph, uint32_t index) {
    const Code *code = graph->code;
    if (!graph->cache->mentions)
        graph->cache->mentions = g_new0(Mentions, code->count / STRETCH + 1);
    Mentions *own = &graph->cache->mentions[index / STRETCH];
    if (own->is_known)
        return own;
    own->is_known = true;
    for (uint32_t i = index - index % STRETCH, end = MIN(i + STRETCH, code->count); i < end; i++) {
        const InstructionClass *class = class_at(code, i);
        Operands operands;
        uint32_t bit = 1U << i % STRETCH;
        if (class->effect == EFFECT_CALL || class->effect == EFFECT_BARRIER ||
            !code->reader->read_operands(code, i, &operands)) {
            own->stops |= bit;
            continue;
        }
        own->lane_changes |= changes_lanes(class, &operands) ? bit : 0;
        for (const Operand *operand = operands.list; operand < operands.list + operands.count;
             operand++)
            for (int32_t first = operand->value / GROUP * GROUP;
                 operand->count && first >= REGISTER_VECTOR &&
                 first < operand->value + operand->count;
                 first += GROUP)
                own->naming[first % BANK / GROUP] |= bit;
    }
    return own;
}

/* Moves a path on, within its block, to the next instruction that may matter. */
static void skip_others(const Tracer *tracer, Path *path) {
    uint32_t at = path->site.index, last = tracer->graph->blocks[path->site.block].end - 1;
    last = tracer->place >= at ? MIN(last, tracer->place) : last;
    unsigned low = tracer->result.value % BANK / GROUP,
             high = (tracer->result.value + tracer->result.count - 1) % BANK / GROUP;
    for (; at < last; at += STRETCH - at % STRETCH) {
        const Mentions *own = mentions_at(tracer->graph, at);
        unsigned ahead = (own->naming[low] | own->naming[high] | own->stops |
                          (path->stage & LANES_CHANGED ? 0 : own->lane_changes)) >>
                         at % STRETCH;
        if (ahead) {
            at += __builtin_ctz(ahead);
            break;
        }
    }
    path->site.index = MIN(at, last);
}

/* A write ends a value only in the lanes and the half that it writes. A result of one register that
 * no table describes may keep some of its bits or lanes. */
static Course trace(void *context, Path *path) {
    const Tracer *tracer = context;
    const Code *code = tracer->graph->code;
    skip_others(tracer, path);
    const InstructionClass *class = class_at(code, path->site.index);
    Operands operands;
    if (class->effect == EFFECT_CALL ||
        !code->reader->read_operands(code, path->site.index, &operands))
        return SEARCH_ENDS;
    unsigned written = 0;
    path->stage |= path->site.index == tracer->place ? PASSED : 0;
    bool is_on_way = tracer->leads_there && !(path->stage & PASSED);
    if (is_on_way && class->effect == EFFECT_BARRIER)
        return PATH_ENDS;
    for (const Operand *operand = operands.list; operand < operands.list + operands.count;
         operand++) {
        unsigned shared = shared_registers(&tracer->result, operand) & path->stage;
        if (shared && operand->flags & OPERAND_READ) /* so it was awaited here */
            return path->stage & PASSED ||
                           (is_on_way && tracer->leads_there(tracer->context, path->site.block))
                       ? SEARCH_ENDS
                       : PATH_ENDS;
        if ((operand->flags & (OPERAND_WRITTEN | OPERAND_LOW_HALF | OPERAND_HIGH_HALF)) ==
                OPERAND_WRITTEN &&
            (operands.alu_operation || is_access(class) || operand->count > 1))
            written |= shared;
    }
    if (changes_lanes(class, &operands))
        path->stage |= LANES_CHANGED;
    if (!(path->stage & LANES_CHANGED))
        path->stage &= ~written;
    return path->stage & HOLDERS ? PATH_GOES_ON : PATH_ENDS;
}

bool result_is_dead(Search *search, Site read, uint32_t place) {
    return result_is_dead_towards(search, read, place, NULL, NULL);
}

bool result_is_dead_towards(Search *search, Site read, uint32_t place, BlockTest *leads_there,
                            void *context) {
    const Code *code = search->cfg->code;
    const InstructionClass *class = class_at(code, read.index);
    Operands operands;
    if (class->effect != EFFECT_LOAD || class->copies || code->has_indexing ||
        search->cfg->unreadable != NO_INSTRUCTION ||
        !code->reader->read_operands(code, read.index, &operands) || !operands.count ||
        !(operands.list[0].flags & OPERAND_WRITTEN) || operands.list[0].count > MOST_REGISTERS ||
        operands.list[0].value < REGISTER_VECTOR)
        return false;
    Tracer tracer = {search->cfg, operands.list[0], place, leads_there, context};
    Path start = {{read.block, read.index + 1},
                  .stage = ((1U << tracer.result.count) - 1) | (place == read.index ? PASSED : 0)};
    return search_run(search, FORWARD, start, trace, &tracer) && !search->meets_caller;
}

bool has_results(const Facts *facts) {
    for (const uint32_t *event = facts->events.end; event-- > facts->events.first;)
        if (is_access(class_at(facts->code, *event)) &&
            class_at(facts->code, *event)->effect != EFFECT_LOAD &&
            reaches_global_memory(facts->code, *event))
            return true;
    return false;
}
