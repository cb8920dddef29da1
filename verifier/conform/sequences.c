/* The sequences suite: probes for every cell, in LLVM IR and in each source language. */
#include "conform/judge.h"
#include "conform/source.h"
#include "conform/suite.h"

static void append_name(const Target *target, const Probe *probe, GString *text) {
    g_string_append(text, string_at(probe->cell->name));
    if (probe->subject) {
        const AtomicCall *call = call_of(probe);
        append_language(target->language, g_string_append_c(text, ' '));
        g_string_append_printf(text, " %s %s", call->api->name, call->name);
    }
    if (target->processor->family->mode_count > 1)
        g_string_append_printf(text, " %s", target->mode->name);
    g_string_append(text, probe->is_loaded ? " loaded" : " bare");
    g_string_append(text, probe->is_kernel ? " kernel O" : " function O");
    g_string_append_c(text, (char)('0' + probe->level));
}

static void list_ir(const Target *target, GArray *probes) {
    for (const Cell *cell = cells; cell < cells + cells_count; cell++)
        for (unsigned i = 0; sequence_of(target->profile, cell) && i < G_N_ELEMENTS(PROBE_LEVELS);
             i++)
            for (unsigned shape = 0; shape < 4; shape++)
                probes_add(probes,
                           (Probe){cell, .product = PRODUCT_ASSEMBLY, .is_loaded = shape & 2,
                                   .is_kernel = !(shape & 1), .level = PROBE_LEVELS[i]});
}

/* These test the front end, so they leave kernels to the IR. They are optimised, since at level 0
 * the variables live on the stack, whose accesses can look like the operation. */
static void list_source(const Target *target, GArray *probes) {
    for (const SourceCell *source = source_cells; source < source_cells + source_cells_count;
         source++)
        for (int is_loaded = 0; is_loaded < 2; is_loaded++)
            if (api_serves(atomic_calls[source->call].api, target) &&
                sequence_of(target->profile, &cells[source->cell]))
                probes_add(probes,
                           (Probe){&cells[source->cell], source, .product = PRODUCT_ASSEMBLY,
                                   .is_loaded = is_loaded, .level = PROBE_LEVELS[0]});
}

static int compare_probes(gconstpointer first, gconstpointer second) {
    const Probe *a = first, *b = second;
    return a->level != b->level               ? b->level - a->level
           : a->cell->space != b->cell->space ? a->cell->space - b->cell->space
                                              : b->cell->scope - a->cell->scope;
}

/* The first probe with a fault is the one shown, so global memory and the widest scope lead. */
static void list(const Target *target, GArray *probes) {
    (is_llvm_ir(target->language) ? list_ir : list_source)(target, probes);
    g_array_sort(probes, compare_probes);
}

static GString *write_probes(const Target *target, const Probe *probes, size_t count) {
    return (is_llvm_ir(target->language) ? probes_as_ir : probes_as_source)(target, probes, count);
}

/* What a caller may leave outstanding is a matter of the calling convention, and GCC's is not
 * LLVM's. So a source probe answers only for its own accesses, as a kernel does. */
static GPtrArray *judge(const Target *target, const Probe *probe, const Code *code) {
    Code seen = *code;
    seen.is_kernel |= probe->subject != NULL;
    return judge_probe(target, probe, &seen);
}

const Suite sequences_suite = {.name = "sequences",
                               .list = list,
                               .append_name = append_name,
                               .write = write_probes,
                               .judge_code = judge};
