/* The sequences suite: a probe of each shape for every cell. */
#include "conformance/judge.h"
#include "conformance/probe_ir.h"
#include "conformance/suite.h"

static const uint8_t LEVELS[] = {2, 0};

static void append_name(const Target *target, const Probe *probe, GString *text) {
    g_string_append(text, probe->cell->name);
    if (target->processor->family->mode_count > 1)
        g_string_append_printf(text, " %s", target->mode->name);
    g_string_append(text, probe->is_loaded ? " loaded" : " bare");
    g_string_append(text, probe->is_kernel ? " kernel O" : " function O");
    g_string_append_c(text, (char)('0' + probe->level));
}

static void add_shapes(GArray *probes, const Cell *cell, uint8_t level) {
    for (unsigned shape = 0; shape < 4; shape++) {
        Probe probe = {cell, NULL, PRODUCT_ASSEMBLY, shape & 2, !(shape & 1), level};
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
static void list(const Target *target, GArray *probes) {
    if (!is_llvm_ir(target->language))
        return;
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        for (unsigned i = 0; sequence_of(target->profile, cell) && i < G_N_ELEMENTS(LEVELS); i++)
            add_shapes(probes, cell, LEVELS[i]);
    g_array_sort(probes, compare_probes);
}

const Suite sequences_suite = {.name = "sequences",
                               .list = list,
                               .append_name = append_name,
                               .write = probes_as_ir,
                               .judge_code = judge_probe};
