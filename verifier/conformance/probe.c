#include "conformance/probe.h"

#include <fnmatch.h>

static const uint8_t LEVELS[] = {2, 0};

void probe_append_symbol(const Target *target, const Probe *probe, GString *text) {
    size_t start = text->len;
    g_string_append(text, probe->cell->name);
    if (target->processor->family->mode_count > 1)
        g_string_append_printf(text, " %s", target->mode->name);
    g_string_append(text, probe->is_loaded ? " loaded" : " bare");
    g_string_append(text, probe->is_kernel ? " kernel O" : " function O");
    g_string_append_c(text, (char)('0' + probe->level));
    g_strcanon(text->str + start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static void add_shapes(GArray *probes, const Target *target, Probe probe, const char *pattern) {
    for (unsigned shape = 0; shape < 4; shape++) {
        probe.is_kernel = !(shape & 1);
        probe.is_loaded = shape & 2;
        g_autoptr(GString) symbol = pattern ? g_string_new(NULL) : NULL;
        if (pattern)
            probe_append_symbol(target, &probe, symbol);
        if (!pattern || !fnmatch(pattern, symbol->str, FNM_CASEFOLD))
            g_array_append_val(probes, probe);
    }
}

static int compare_probes(gconstpointer first, gconstpointer second) {
    const Probe *a = first, *b = second;
    return a->level != b->level               ? b->level - a->level
           : a->cell->space != b->cell->space ? a->cell->space - b->cell->space
                                              : b->cell->scope - a->cell->scope;
}

/* The first probe with a fault is the one shown, so global memory and the widest scope lead. */
GArray *probes_of(const Target *target, const char *pattern) {
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        for (unsigned i = 0; sequence_of(target->profile, cell) && i < G_N_ELEMENTS(LEVELS); i++)
            add_shapes(probes, target, (Probe){.cell = cell, .level = LEVELS[i]}, pattern);
    g_array_sort(probes, compare_probes);
    return probes;
}
