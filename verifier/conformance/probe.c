#include "conformance/probe.h"

#include <fnmatch.h>

static const uint8_t LEVELS[] = {2, 0};

void probe_append_symbol(const Target *target, const Probe *probe, GString *text) {
    size_t start = text->len;
    cell_append_name(probe->cell, text);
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

/* Scope varies slowest, so that a scope that a compiler lacks fills whole batches. */
GArray *probes_of(const Target *target, const char *pattern) {
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    for (unsigned level = 0; level < G_N_ELEMENTS(LEVELS); level++)
        for (unsigned scope = scopes_count; scope-- > 0;)
            for (const Cell *cell = cells; cell < cells + cells_count; cell++)
                if (cell->scope == scope && sequence_of(target->profile, cell))
                    add_shapes(probes, target, (Probe){.cell = cell, .level = LEVELS[level]},
                               pattern);
    return probes;
}
