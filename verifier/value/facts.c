#include "value/facts.h"

#include "value/addresses.h"

#include <inttypes.h>

const Cfg *facts_cfg(Facts *facts) {
    if (!facts->graph.code)
        facts->graph = cfg_build(facts->code);
    return &facts->graph;
}

const Values *facts_values(Facts *facts) {
    if (!facts->values)
        facts->values = values_new(facts->function, facts_cfg(facts), DETAIL_ALL);
    return facts->values;
}

static Addresses *addresses_of(Facts *facts, Unfolding unfolding) {
    facts->address_budget = budget_for(facts->code);
    if (!facts->addresses)
        facts->addresses =
            addresses_new(facts->function, facts_cfg(facts), unfolding, &facts->address_budget);
    return facts->addresses;
}

Addresses *facts_addresses(Facts *facts) {
    return addresses_of(facts, UNFOLD_ALL);
}

Addresses *facts_brief_addresses(Facts *facts) {
    return addresses_of(facts, UNFOLD_FIRST_TRIPS);
}

static SourcePlace source_of(const Facts *facts, uint32_t instruction) {
    SourcePlace source = function_source(facts->function, instruction);
    if (!facts->tags)
        return source;
    return source.line < facts->tags->len ? g_array_index(facts->tags, SourcePlace, source.line)
                                          : (SourcePlace){0};
}

char *facts_cite(const Facts *facts, uint32_t instruction) {
    Place place = function_place(facts->function, instruction);
    SourcePlace source = facts->cites_source ? source_of(facts, instruction) : (SourcePlace){0};
    g_autofree char *own = facts->is_unkept ? g_strdup_printf("instruction %u", instruction + 1)
                           : place.line     ? g_strdup_printf("line %u", place.line)
                                            : g_strdup_printf("0x%" PRIx64, place.address);
    if (!source.file)
        return g_steal_pointer(&own);
    g_autofree char *path = source_path(NULL, source.file);
    return facts->is_unkept ? g_strdup_printf("%s:%u", path, source.line)
                            : g_strdup_printf("%s:%u (%s of the code)", path, source.line, own);
}

void facts_report(Facts *facts, uint32_t instruction, Finding *finding) {
    const Function *function = facts->function;
    Place place = function_place(function, instruction);
    finding->file = g_strdup(place.file ? place.file : function->file);
    finding->object = g_strdup(place.file ? place.file : function->object);
    finding->function = function_name(function);
    finding->record = instruction;
    finding->line = place.line;
    finding->address = place.address;
    finding->has_address = !place.line;
    if (!finding->source_file) { /* else the IR gave it */
        SourcePlace source = facts->cites_source || !place.line
                                 ? source_of(facts, instruction)
                                 : (SourcePlace){place.source_file, place.source_line};
        finding->source_file = g_strdup(source.file);
        finding->source_line = source.line;
    }
    finding->processor = facts->code->processor;
    finding->mode = function_mode(function);
    finding->instruction_class = class_at(facts->code, instruction)->name;
    finding->may_be_error = finding->severity == SEVERITY_WARNING &&
                            rules[finding->rule].group == GROUP_LDS && function->is_listed &&
                            !function_launch(function).is_described;
    if (!finding->instruction)
        finding->instruction = code_text(facts->code, instruction);
    facts->findings = findings_add(facts->findings, finding);
}

static int compare_indices(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

void facts_list_mended(const Facts *facts, Finding *finding, uint32_t *instructions,
                       uint32_t count) {
    qsort(instructions, count, sizeof *instructions, compare_indices);
    finding->mended = g_new(Mended, count);
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        if (!g_hash_table_add(origins, GUINT_TO_POINTER(code_origin(facts->code, instructions[i]))))
            continue;
        Place place = function_place(facts->function, instructions[i]);
        place.line = facts->is_unkept ? source_of(facts, instructions[i]).line : place.line;
        if (place.line || !facts->is_unkept)
            finding->mended[finding->mended_count++] = (Mended){place.line, place.address};
    }
}

bool reaches_global_memory(const Code *code, uint32_t index) {
    return class_at(code, index)->memories & MEMORY_GLOBAL;
}

static int compare_places(gconstpointer first, gconstpointer second) {
    const Finding *a = *(Finding *const *)first, *b = *(Finding *const *)second;
    uint64_t left = a->address + a->line, right = b->address + b->line;
    return (left > right) - (left < right);
}

GPtrArray *facts_conclude(Facts *facts) {
    g_clear_pointer(&facts->values, values_free);
    g_clear_pointer(&facts->addresses, addresses_free);
    g_clear_pointer(&facts->lds_hazards, g_array_unref);
    cfg_clear(&facts->graph);
    if (facts->findings)
        g_ptr_array_sort(facts->findings, compare_places);
    if (facts->findings && facts->code->origins)
        facts->findings = findings_merge_copies(facts->findings, facts->code);
    return facts->findings;
}
