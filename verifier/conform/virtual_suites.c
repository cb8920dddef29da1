/* The sequences and barriers suites for virtual instruction sets. Inline assembly is not portable
 * to them, so a probe's operation lies between two volatile stores: its first and its last. */
#include "conform/barriers/parts.h"
#include "conform/judge.h"
#include "conform/source.h"
#include "conform/suite.h"
#include "target/spaces.h"

static bool is_barrier(const Probe *probe) {
    return probe->cell->operation == OPERATION_BARRIER;
}

static void add_probe(GArray *probes, const Cell *cell, const void *subject, uint8_t level) {
    probes_add(probes, (Probe){cell, subject, .product = PRODUCT_ASSEMBLY, .level = level});
}

static void list_sequences(const Target *target, GArray *probes) {
    /* Only AMDGPU's IR can narrow a fence to one space. */
    for (int level = 2; is_llvm_ir(target->language) && level >= 0; level -= 2)
        for (const Cell *cell = cells; cell < cells + cells_count; cell++)
            if (sequence_of(target->profile, cell) &&
                (cell->operation != OPERATION_FENCE || cell->space == SPACE_GENERIC))
                add_probe(probes, cell, NULL, level);
    for (const SourceCell *next = source_cells; next < source_cells + source_cells_count; next++)
        if (api_serves(atomic_calls[next->call].api, target) &&
            sequence_of(target->profile, &cells[next->cell]))
            add_probe(probes, &cells[next->cell], next, 2);
}

static void list_barriers(const Target *target, GArray *probes) {
    for (const BarrierCall *next = barrier_calls; next < barrier_calls + barrier_calls_count;
         next++)
        if (next->isa == target->processor->isa && next->language == target->language)
            add_probe(probes, &next->barrier->cell, next, 2);
}

static void append_name(const Target *target, const Probe *probe, GString *text) {
    g_string_append(text, string_at(probe->cell->name));
    if (probe->subject)
        append_language(target->language, g_string_append_c(text, ' '));
    if (probe->subject && is_barrier(probe))
        g_string_append_printf(text, " %s", ((const BarrierCall *)probe->subject)->form);
    else if (probe->subject)
        g_string_append_printf(text, " %s %s", call_of(probe)->api->name, call_of(probe)->name);
    g_string_append_printf(text, " O%u", probe->level);
}

/* A new string. */
static char *ir_pointer(const Target *target, const char *space) {
    unsigned number = 0;
    for (const SpaceNumber *row = space_numbers; row < space_numbers + space_numbers_count; row++)
        if (row->architectures & architecture_bit(target->architecture) &&
            g_str_equal(row->space->name, space))
            number = row->number;
    return g_strdup_printf("i32 addrspace(%u)*", number);
}

static void append_ir(GString *ir, const Target *target, const Probe *probe, const char *symbol) {
    const Cell *cell = probe->cell;
    g_autofree char *pointer = ir_pointer(target, spaces[cell->space].name);
    g_autofree char *mark = ir_pointer(target, "global");
    g_string_append_printf(ir, "define void @%s(%s %%p, %s %%mark, i32 %%value) nounwind %s{\n",
                           symbol, pointer, mark,
                           target->stands_alone && !probe->level ? "noinline optnone " : "");
    g_string_append_printf(ir, "  store volatile i32 %%value, %s %%mark\n", mark);
    if (is_barrier(probe))
        g_string_append_printf(ir, "  %s\n", ((const BarrierCall *)probe->subject)->statement);
    else
        append_ir_operation(
            ir, cell, pointer,
            dialect_qualifier(dialect_of(target->processor), QUALIFIES_SCOPE, cell->scope)
                ->syncscope);
    g_string_append_printf(ir, "  store volatile i32 %%%s, %s %%mark\n  ret void\n}\n\n",
                           cell->operation == OPERATION_LOAD || cell->returns ? "result" : "value",
                           mark);
}

static void append_source(GString *text, const Target *target, const Probe *probe,
                          const char *symbol) {
    append_source_heading(text, target, probe, symbol);
    append_source_pointer(text, target, SPACE_GENERIC, "volatile int");
    g_string_append(text, "mark) {\n  int result = 0;\n  *mark = value;\n");
    if (is_barrier(probe))
        g_string_append_printf(text, "  %s;\n", ((const BarrierCall *)probe->subject)->statement);
    else
        append_source_statement(text, probe);
    g_string_append(text, "  *mark = result;\n}\n");
}

static GString *write_mlir(const Target *target, const Probe *probes, size_t count) {
    const Wording *wording = &wordings[target->language - languages];
    GString *text = g_string_new(NULL);
    append_filled(text, wording->virtual_opening, NULL);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        g_autofree char *symbol = count ? probe_symbol(target, &probes[i]) : g_strdup("empty");
        const char *barrier = count ? ((const BarrierCall *)probes[i].subject)->statement : NULL;
        append_filled(text, wording->virtual_kernel,
                      (const char *[]){"{symbol}", symbol, "{barrier}", barrier, NULL});
    }
    append_filled(text, wording->virtual_closing, NULL);
    return text;
}

/* MLIR stops at the first barrier that it cannot parse, so each form is compiled alone. */
static const char *need_of_barrier(const Probe *probe) {
    const BarrierCall *call = probe->subject;
    return is_mlir(call->language) ? call->form : NULL;
}

static GString *write_probes(const Target *target, const Probe *probes, size_t count) {
    if (is_mlir(target->language))
        return write_mlir(target, probes, count);
    GString *text = g_string_new(NULL);
    if (is_llvm_ir(target->language) && target->stands_alone)
        g_string_append_printf(text, "target triple = \"%s\"\n", target_triple(target));
    for (const Probe *probe = probes; probe < probes + count; probe++)
        if (probe->subject)
            source_require(text, is_barrier(probe)
                                     ? ((const BarrierCall *)probe->subject)->declaration
                                     : call_of(probe)->api->header);
    if (!is_llvm_ir(target->language))
        return source_file(text, target, probes, count, append_source);
    g_string_append(text, count ? "" : "define void @empty() {\n  ret void\n}\n");
    return append_probes(text, target, probes, count, append_ir);
}

static const Suite virtual_sequences = {.name = "sequences",
                                        .list = list_sequences,
                                        .append_name = append_name,
                                        .write = write_probes,
                                        .judge_code = judge_probe};

static const Suite virtual_barriers = {.name = "barriers",
                                       .list = list_barriers,
                                       .need_of = need_of_barrier,
                                       .unwrap_assembly = lowering_unwrap,
                                       .append_name = append_name,
                                       .write = write_probes,
                                       .judge_code = judge_probe};

const Suite *suite_for(const Suite *suite, const Processor *processor) {
    return !dialect_of(processor)      ? suite
           : suite == &sequences_suite ? &virtual_sequences
           : suite == &barriers_suite  ? &virtual_barriers
                                       : suite;
}
