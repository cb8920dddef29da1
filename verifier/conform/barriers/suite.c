/* The barriers suite: each barrier in each form and shape, and each case of elimination. */
#include "conform/barriers/parts.h"

#include "conform/source.h"

void append_filled(GString *source, const char *text, const char *const *values) {
    g_autofree char *filled = source_fill(text, values);
    g_auto(GStrv) lines = g_strsplit(filled, " | ", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_string_append_c(g_string_append(source, *line), '\n');
}

static void add_lowering(const Target *target, const Lowering *lowering, uint8_t level,
                         GArray *probes) {
    for (unsigned i = 0; i < barriers_count; i++) {
        const Cell *cell = &barriers[i].cell;
        if (!(lowering->form->barriers >> i & 1) ||
            (lowering->form->is_split && !barrier_is_split(target->profile, cell)))
            continue;
        for (int is_kernel = 1; is_kernel >= 0; is_kernel--)
            probes_add(probes, (Probe){cell, lowering, .product = PRODUCT_ASSEMBLY,
                                       .is_kernel = is_kernel, .level = level});
    }
}

static void add_lowerings(const Target *target, uint8_t level, GArray *probes) {
    for (unsigned i = 0; i < lowerings_count; i++)
        if (lowerings[i].form->language == target->language)
            add_lowering(target, &lowerings[i], level, probes);
}

static void list(const Target *target, GArray *probes) {
    add_lowerings(target, 2, probes);
    /* The other languages test a front end, and reach the same code generator. */
    if (is_llvm_ir(target->language))
        add_lowerings(target, 0, probes);
    if (!is_mlir(target->language) || target->repeats_language)
        return;
    for (unsigned i = 0; i < eliminations_count; i++)
        probes_add(probes, (Probe){.subject = &eliminations[i], .product = PRODUCT_ELIMINATION});
}

static const char *need_of(const Probe *probe) {
    if (probe_wants_assembly(probe))
        return ((const Lowering *)probe->subject)->form->needs;
    const Elimination *subject = probe->subject;
    const char *need = elimination_flows[subject->flow].needs;
    need = need ? need : elimination_fences[subject->fence].needs;
    return need ? need : PRODUCT_ELIMINATION;
}

static void append_name(const Target *target, const Probe *probe, GString *text) {
    if (!probe_wants_assembly(probe)) {
        const Elimination *subject = probe->subject;
        g_string_append_printf(
            text, "eliminate %s %s %s %s", elimination_effects[subject->before].name,
            elimination_effects[subject->after].name, elimination_aliasing[subject->aliasing].name,
            elimination_flows[subject->flow].name);
        if (subject->fence)
            g_string_append_printf(text, " %s", elimination_fences[subject->fence].name);
        return;
    }
    const Lowering *subject = probe->subject;
    g_string_append_printf(text, "%s %s %s", string_at(probe->cell->name), subject->shape->name,
                           subject->form->name);
    if (target->processor->family->mode_count > 1)
        g_string_append_printf(text, " %s", target->mode->name);
    g_string_append_printf(text, " %s O%u", probe->is_kernel ? "kernel" : "function", probe->level);
}

/* Probes for two products make no one module, so the first product's are taken. */
static GString *write_source(const Target *target, const Probe *probes, size_t count) {
    size_t alike = 0;
    while (alike < count && probe_wants_assembly(&probes[alike]) == probe_wants_assembly(probes))
        alike++;
    return (probe_wants_assembly(probes) ? lowering_write : elimination_write)(target, probes,
                                                                               alike);
}

const Suite barriers_suite = {.name = "barriers",
                              .list = list,
                              .need_of = need_of,
                              .unwrap_assembly = lowering_unwrap,
                              .append_name = append_name,
                              .write = write_source,
                              .judge_code = lowering_judge,
                              .judge_text = elimination_judge};
