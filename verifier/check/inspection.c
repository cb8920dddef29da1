#include "check/inspection.h"

#include "intent/intent.h"
#include "report/breach.h"

const Graph *inspection_graph(Inspection *inspection) {
    if (!inspection->graph.code)
        inspection->graph = graph_build(inspection->code);
    return &inspection->graph;
}

void inspection_report(Inspection *inspection, uint32_t instruction, Finding *finding) {
    const Function *function = inspection->function;
    Place place = function_place(function, instruction);
    finding->file = g_strdup(place.file ? place.file : function->module->input->file);
    finding->object = g_strdup(place.file ? place.file : function->module->input->name);
    finding->function = function_name(function);
    finding->line = place.line;
    finding->address = place.address;
    finding->has_address = !place.line;
    if (!finding->source_file) { /* else the IR gave it */
        finding->source_file = g_strdup(place.source_file);
        finding->source_line = place.source_line;
    }
    finding->processor = inspection->code->processor;
    finding->mode = function_mode(function);
    finding->instruction_class = class_at(inspection->code, instruction)->name;
    finding->may_be_error =
        finding->severity == SEVERITY_WARNING && rules[finding->rule].group == GROUP_LDS &&
        function->module->listing &&
        !listing_function(function->module->listing, function->index)->descriptor.at;
    if (!finding->instruction)
        finding->instruction = code_text(inspection->code, instruction);
    inspection->findings = findings_add(inspection->findings, finding);
}

bool reaches_global_memory(const Code *code, uint32_t index) {
    return class_at(code, index)->memories & MEMORY_GLOBAL;
}

static int compare_places(gconstpointer first, gconstpointer second) {
    const Finding *a = *(Finding *const *)first, *b = *(Finding *const *)second;
    uint64_t left = a->address + a->line, right = b->address + b->line;
    return (left > right) - (left < right);
}

/* Gives the memory of the list, if the reader had none. */
static uint32_t *list_events(const Code *code, Events *events) {
    *events = code->events;
    if (events->first)
        return NULL;
    uint32_t *list = g_new(uint32_t, code->count), *end = list;
    for (uint32_t i = 0; i < code->count; i++) {
        *end = i;
        end += !class_at(code, i)->only_computes | (code->instructions[i].bits != 0);
    }
    *events = (Events){list, end};
    return list;
}

static void note_cache_operation(Inspection *inspection, uint32_t index) {
    const CacheOperation *operation = code_cache_operation(inspection->code, index);
    if (!operation)
        return;
    inspection->cache_operations |= 1U << (operation - inspection->code->isa->cache_operations);
    inspection->writes_back |= operation->writes_back;
}

/* The one pass that every function gets, so it only ticks off effects. Says whether any instruction
 * cannot be followed. */
static bool scan(Inspection *inspection) {
    const Instruction *instructions = inspection->code->instructions;
    const InstructionClass *classes = inspection->code->isa->classes;
    unsigned effects = 0, targetless = 0;
    bool copies = false;
    for (Events left = inspection->events; left.first < left.end; left.first++) {
        const Instruction *instruction = &instructions[*left.first];
        const InstructionClass *class = &classes[instruction->class_id];
        effects |= 1U << class->effect;
        targetless |= (unsigned)(instruction->target == NO_INSTRUCTION) << class->effect;
        copies |= class->copies;
        if (G_UNLIKELY(instruction->bits))
            check_cache_bits(inspection, *left.first);
        if (G_UNLIKELY(class->effect == EFFECT_CACHE))
            note_cache_operation(inspection, *left.first);
    }
    inspection->effects = effects;
    inspection->copies = copies;
    return inspection_has(inspection, EFFECT_UNKNOWN) ||
           targetless & (1U << EFFECT_JUMP | 1U << EFFECT_BRANCH);
}

static void report_unreadable(Inspection *inspection) {
    const Graph *graph = inspection_graph(inspection);
    if (graph->unreadable != NO_INSTRUCTION)
        inspection_report(inspection, graph->unreadable, finding_unreadable(graph));
}

static GPtrArray *conclude(Inspection *inspection) {
    graph_clear(&inspection->graph);
    if (inspection->findings)
        g_ptr_array_sort(inspection->findings, compare_places);
    return inspection->findings;
}

GPtrArray *inspect_readability(const Function *function) {
    Inspection inspection = {.function = function, .code = &function->code};
    report_unreadable(&inspection);
    return conclude(&inspection);
}

GPtrArray *inspect_function(const Function *function, const Checks *checks) {
    Program *program = checks->program;
    bool advice = checks->advice, sequences = !checks->skips[GROUP_SEQUENCES],
         lds = !checks->skips[GROUP_LDS];
    Inspection inspection = {.function = function, .code = &function->code, .advice = advice};
    if (function->code.isa->dialect) {
        check_qualifiers(&inspection);
        if (program)
            check_intent(&inspection, program);
        return conclude(&inspection);
    }
    g_autofree uint32_t *own_events G_GNUC_UNUSED =
        list_events(&function->code, &inspection.events);
    if (scan(&inspection))
        report_unreadable(&inspection);
    if (sequences && inspection.writes_back)
        check_writebacks(&inspection);
    if (sequences && inspection.cache_operations)
        check_invalidates(&inspection);
    if (!checks->skips[GROUP_REGISTERS])
        check_registers(&inspection);
    if (lds && (inspection.copies || inspection_has(&inspection, EFFECT_BARRIER)))
        check_lds_hazards(&inspection);
    if (program)
        check_intent(&inspection, program);
    if (advice && sequences)
        advise_on_waste(&inspection);
    if (advice && lds && inspection_has(&inspection, EFFECT_BARRIER))
        advise_on_barriers(&inspection);
    return conclude(&inspection);
}
