/* Pointers arrive as arguments: a function's are divergent, so no access turns scalar, and GCC
 * takes every pointer for a global one in a function that is given none. The markers clobber
 * memory, so the optimiser moves no access across them and deletes none. */
#include "conform/source.h"

#include "target/spaces.h"

/* A new string, or NULL when the language has no documented way to point into the space. */
static char *qualifier_for(const Target *target, const Space *space) {
    unsigned count;
    const Placement *own = placements_of(target->language, target->architecture, &count);
    for (unsigned i = 0; i < count; i++) {
        const Spelling *spelling = placement_spelling(&own[i]);
        if (own[i].standing == STANDING_RULED &&
            (!spelling || spelling->notation->use == USE_QUALIFIER) &&
            g_str_equal(all_spaces[own[i].space].name, space->name))
            return placement_source(&own[i]);
    }
    return NULL;
}

/* Bit n: the API speaks of `spaces[n]`, and the target can store to it. */
static unsigned reachable_spaces(const Target *target, const AtomicApi *api) {
    unsigned named = 0, stored = 0;
    for (unsigned i = 0; i < source_cells_count; i++) {
        const Cell *cell = &cells[source_cells[i].cell];
        named |= (atomic_calls[source_cells[i].call].api == api) << cell->space;
        if (cell->operation == OPERATION_STORE && sequence_of(target->profile, cell))
            stored |= 1U << cell->space;
    }
    return named & stored;
}

void append_source_statement(GString *text, const Probe *probe) {
    const SourceCell *source = probe->subject;
    g_autofree char *statement = source_fill(
        atomic_calls[source->call].statement,
        (const char *[]){"{order}", atomic_words[source->order], "{failure}",
                         atomic_words[source->failure], "{scope}", atomic_words[source->scope],
                         "{syncscope}", cell_syncscope(probe->cell), "{tag}",
                         spaces[probe->cell->space].fence_tag, NULL});
    g_string_append_printf(text, "  %s;\n", statement);
}

void append_source_pointer(GString *text, const Target *target, unsigned space, const char *type) {
    g_autofree char *qualifier = qualifier_for(target, &spaces[space]);
    g_string_append_printf(text, ", %s%s%s *", SPACED(qualifier), type);
}

void append_source_heading(GString *text, const Target *target, const Probe *probe,
                           const char *symbol) {
    g_string_append_printf(text, "%s%svoid %s(int value", SPACED(target->language->function),
                           symbol);
    if (probe->cell->operation < OPERATION_FENCE) {
        append_source_pointer(text, target, probe->cell->space, call_of(probe)->api->type);
        g_string_append_c(text, 'p');
    }
}

/* Appends a line for each of the spaces, with its name wherever the line has an @. */
static void append_for_each(GString *text, unsigned chosen, const char *line) {
    for (unsigned space = 0; space < spaces_count; space++) {
        g_autoptr(GString) own = g_string_new(chosen >> space & 1 ? line : "");
        g_string_replace(own, "@", spaces[space].name, 0);
        g_string_append(text, own->str);
    }
}

static void append_marker(GString *text, const Target *target, int number) {
    g_string_append_printf(text, "  __asm__ volatile(\"%s %d\" ::: \"memory\");\n",
                           target->profile->isa->marker, number);
}

static void append_probe(GString *text, const Target *target, const Probe *probe,
                         const char *symbol) {
    unsigned reachable = reachable_spaces(target, call_of(probe)->api),
             loaded = probe->is_loaded ? reachable : 0;
    append_source_heading(text, target, probe, symbol);
    for (unsigned space = 0; space < spaces_count; space++)
        if (reachable >> space & 1) {
            append_source_pointer(text, target, space, "int");
            g_string_append_printf(text, "in_%s", spaces[space].name);
        }
    g_string_append(text, ") {\n  int result = 0;\n");
    append_marker(text, target, MARKER_START);
    append_for_each(text, loaded, "  int from_@ = in_@[1];\n");
    append_for_each(text, loaded, "  in_@[2] = value;\n");
    append_marker(text, target, MARKER_BEGIN);
    append_source_statement(text, probe);
    append_marker(text, target, MARKER_END);

    /* The access that every trailing step has to come before. Values are used after it, since the
     * wait for a register would hide a missing one. */
    append_for_each(text, reachable & -reachable, "  in_@[0] = value;\n");
    g_string_append(text, "  __asm__ volatile(\"\" :: \"v\"(result) : \"memory\");\n");
    append_for_each(text, loaded, "  __asm__ volatile(\"\" :: \"v\"(from_@));\n");
    g_string_append(text, "}\n");
}

GString *probes_as_source(const Target *target, const Probe *probes, size_t count) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        source_require(text, call_of(&probes[i])->api->header);
    return source_file(text, target, probes, count, append_probe);
}
