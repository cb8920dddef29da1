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
    finding->file = g_strdup(function->module->input->file);
    finding->object = g_strdup(function->module->input->name);
    finding->function = function_name(function);
    finding->line = place.line;
    finding->address = place.address;
    finding->has_address = !place.line;
    finding->source_file = g_strdup(place.source_file);
    finding->source_line = place.source_line;
    finding->processor = inspection->code->processor;
    finding->mode = function_mode(function);
    finding->instruction_class = class_at(inspection->code, instruction)->name;
    if (!finding->instruction)
        finding->instruction = code_text(inspection->code, instruction);
    if (!inspection->findings)
        inspection->findings = g_ptr_array_new_with_free_func(finding_free);
    g_ptr_array_add(inspection->findings, finding);
}

bool reaches_global_memory(const Code *code, uint32_t index) {
    return class_at(code, index)->memories & MEMORY_GLOBAL;
}

static int compare_places(gconstpointer first, gconstpointer second) {
    const Finding *a = *(Finding *const *)first, *b = *(Finding *const *)second;
    uint64_t left = a->address + a->line, right = b->address + b->line;
    return (left > right) - (left < right);
}

static void note_cache_operations(Inspection *inspection) {
    const Code *code = inspection->code;
    for (uint32_t i = 0; i < code->count; i++) {
        const CacheOperation *operation = code_cache_operation(code, i);
        if (operation) {
            inspection->cache_operations |= 1U << (operation - code->isa->cache_operations);
            inspection->writes_back |= operation->writes_back;
        }
    }
}

/* The one pass that every function gets, so it only ticks off classes. Says whether any instruction
 * cannot be followed. */
static bool scan(Inspection *inspection) {
    const Code *code = inspection->code;
    const Instruction *instructions = code->instructions;
    bool seen[2][UINT8_MAX + 1] = {0}; /* by whether it lacks a target, and by class */
    unsigned targetless = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0, count = code->count; i < count; i++) {
        seen[instructions[i].target == NO_INSTRUCTION][instructions[i].class_id] = true;
        if (G_UNLIKELY(instructions[i].bits))
            check_cache_bits(inspection, i);
    }
    for (unsigned id = 0; id < code->isa->class_count; id++) {
        const InstructionClass *class = &code->isa->classes[id];
        inspection->effects |= (unsigned)(seen[0][id] | seen[1][id]) << class->effect;
        inspection->copies |= (seen[0][id] | seen[1][id]) & class->copies;
        targetless |= (unsigned)seen[1][id] << class->effect;
    }
    if (inspection_has(inspection, EFFECT_CACHE))
        note_cache_operations(inspection);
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

GPtrArray *inspect_function(const Function *function, bool advice, Program *program) {
    Inspection inspection = {.function = function, .code = &function->code, .advice = advice};
    if (function->code.isa->dialect) {
        check_qualifiers(&inspection);
        if (program)
            check_intent(&inspection, program);
        return conclude(&inspection);
    }
    if (scan(&inspection))
        report_unreadable(&inspection);
    if (inspection.writes_back)
        check_writebacks(&inspection);
    if (inspection.cache_operations)
        check_invalidates(&inspection);
    check_registers(&inspection);
    if (inspection.copies || inspection_has(&inspection, EFFECT_BARRIER))
        check_lds_hazards(&inspection);
    if (program)
        check_intent(&inspection, program);
    if (advice)
        advise_on_waste(&inspection);
    if (advice && inspection_has(&inspection, EFFECT_BARRIER))
        advise_on_barriers(&inspection);
    return conclude(&inspection);
}
