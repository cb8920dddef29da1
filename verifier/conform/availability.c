/* The availability suite: probes for the forms of availability.csv, which are written and judged as
 * any cell is, and for the marks of asynchronous copies. */
#include "conform/judge.h"
#include "conform/source.h"
#include "conform/suite.h"
#include "flow/copies.h"
#include "ir/names.h"

/* A probe of marks has so many groups of copies, each one longer than the last and each marked. Its
 * `question` is the number of marks that its wait spares. */
enum { GROUPS = 3 };

static bool runs_on(const AsyncProbe *copy, const Target *target) {
    g_auto(GStrv) isas = g_strsplit(copy->isas, " ", -1);
    return target->edition->index >= copy->since &&
           g_strv_contains((const char *const *)isas, target->profile->isa->name);
}

static void list_form(const Target *target, unsigned form, uint8_t level, GArray *probes) {
    for (const Cell *cell = cells + all_cells_count; cell-- > cells + cells_count;)
        for (unsigned shape = 0;
             cell->form == form && sequence_of(target->profile, cell) && shape < 4; shape++)
            probes_add(probes, (Probe){cell, .product = PRODUCT_ASSEMBLY, .is_loaded = shape & 2,
                                       .is_kernel = !(shape & 1), .level = level});
}

static void list_marks(const AsyncProbe *copy, uint8_t level, GArray *probes) {
    for (unsigned shape = 0; shape < 2 * GROUPS; shape++)
        probes_add(probes, (Probe){.subject = copy,
                                   .product = PRODUCT_ASSEMBLY,
                                   .is_kernel = !(shape & 1),
                                   .question = shape / 2,
                                   .level = level});
}

static void list(const Target *target, GArray *probes) {
    if (!is_llvm_ir(target->language) || !target->profile || dialect_of(target->processor))
        return;
    for (unsigned form = 1; form < cell_forms_count; form++)
        for (unsigned i = 0;
             target->edition->index >= cell_forms[form].since && i < G_N_ELEMENTS(PROBE_LEVELS);
             i++)
            list_form(target, form, PROBE_LEVELS[i], probes);
    for (const AsyncProbe *copy = async_probes; copy->name; copy++)
        for (unsigned i = 0; runs_on(copy, target) && i < G_N_ELEMENTS(PROBE_LEVELS); i++)
            list_marks(copy, PROBE_LEVELS[i], probes);
}

/* A compiler that does not know a tag ignores it, and so does more than is due. */
static const char *need_of(const Probe *probe) {
    return probe->cell ? cell_forms[probe->cell->form].intrinsic
                       : ((const AsyncProbe *)probe->subject)->intrinsic;
}

static void append_name(const Target *target, const Probe *probe, GString *text) {
    if (probe->cell)
        return sequences_suite.append_name(target, probe, text);
    g_string_append_printf(text, "async %s sparing %u", ((const AsyncProbe *)probe->subject)->name,
                           probe->question);
    if (target->processor->family->mode_count > 1)
        g_string_append_printf(text, " %s", target->mode->name);
    g_string_append_printf(text, " %s O%u", probe->is_kernel ? "kernel" : "function", probe->level);
}

static const AsyncRow *row_that(AsyncMeaning does) {
    const AsyncRow *row = async_rows;
    while (row->pattern && row->does != does)
        row++;
    return row;
}

void append_marks(GString *ir, const Target *target, const Probe *probe) {
    const AsyncProbe *copy = probe->subject;
    const char *marker = target->profile->isa->marker;
    for (unsigned group = 1; group <= GROUPS; group++) {
        for (unsigned i = 0; i < group; i++)
            g_string_append_printf(ir, "  call void @%s(%s)\n", copy->intrinsic, copy->arguments);
        g_string_append_printf(ir, "  call void @%s()\n", row_that(ASYNC_MARK)->pattern);
    }
    g_string_append_printf(ir,
                           "  call void @%s(i16 %u)\n"
                           "  call void asm sideeffect \"%s %d\", \"\"()\n",
                           row_that(ASYNC_WAIT)->pattern, probe->question, marker, MARKER_END);
}

/* The module that tries a need has one probe that needs it. */
static GString *write_probes(const Target *target, const Probe *probes, size_t count) {
    GString *ir = probes_as_ir(target, probes, count);
    if (!count && probes && need_of(probes) && !target->stands_alone) {
        g_autoptr(GString) example = probes_as_ir(target, probes, 1);
        g_string_append(ir, example->str);
    }
    return ir;
}

static GPtrArray *judge_wait(const Target *target, const Probe *probe, const Cfg *graph) {
    const Code *code = graph->code;
    const AsyncProbe *copy = probe->subject;
    const InstructionClass *class = copies_class(target->profile->isa, copy->class_name);
    uint32_t end = find_marker(code, MARKER_END), copies = 0, spared = 0;
    if (end == NO_INSTRUCTION || !cfg_reaches(graph, cfg_block_of(graph, end)))
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE,
                                              "the marker after the wait was lost or repeated"));
    for (uint32_t i = 0; i < end; i++)
        copies += class_at(code, i) == class;
    if (copies < GROUPS * (GROUPS + 1) / 2)
        return findings_add(NULL,
                            finding_new(RULE_MISSING_ACCESS, "an asynchronous copy has vanished"));
    for (unsigned i = 0; i < probe->question; i++)
        spared += GROUPS - i;
    g_autofree Outstanding *outstanding = copies_outstanding(graph, class);
    if (outstanding[end].before <= spared)
        return NULL;
    Finding *finding = finding_new(
        RULE_MISSING_WAIT,
        "a marked copy is not awaited: %u can be outstanding where %s leaves at most %u",
        outstanding[end].before, row_that(ASYNC_WAIT)->pattern, spared);
    finding->cause = g_strdup("marked");
    finding->table_row = row_that(ASYNC_WAIT)->row;
    finding_set_excerpt(finding, code, end - 1, end, end, NULL);
    return findings_add(NULL, finding);
}

static GPtrArray *judge(const Target *target, const Probe *probe, const Code *code) {
    return probe->cell ? judge_probe(target, probe, code)
                       : judge_readable(target, probe, code, judge_wait);
}

const Suite availability_suite = {.name = "availability",
                                  .list = list,
                                  .need_of = need_of,
                                  .append_name = append_name,
                                  .write = write_probes,
                                  .judge_code = judge};
