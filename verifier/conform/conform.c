#include "conform/conform.h"

#include "base/pipeline.h"
#include "base/progress.h"
#include "conform/batch.h"
#include "conform/folder.h"
#include "conform/source.h"
#include "conform/suite.h"

#include <inttypes.h>

/* A first guess, until a batch has been timed. */
enum { MICROSECONDS_PER_PROBE = 2000, BATCHES_PER_JOB = 32 };

typedef struct Run {
    const ConformSettings *settings;
    Report *report;
    Driver driver;
    uint64_t done, total;
} Run;

static void add_option(GStrvBuilder *words, bool is_needed, const char *option, const char *value) {
    if (is_needed)
        g_strv_builder_add_many(words, option, value, NULL);
}

static char *reproducer(const Run *run, const Target *target, const ProbeOutcome *outcome) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, run->settings->program, "probes", NULL);
    add_option(builder, suite_named(target->suite->name) != suites[0], "--suite",
               target->suite->name);
    add_option(builder, true, "--target", target_name(target));
    add_option(builder, target->language != languages, "--language", target->language->name);
    add_option(builder, true, "--probe", outcome->symbol);
    add_option(builder, target->edition->index != newest_edition()->index, "--edition",
               target->edition->name);
    add_option(builder, target->edition->is_published, "--as-published", NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *first = command_line(words);
    if (!run->settings->compiler)
        return g_steal_pointer(&first);
    g_autofree char *second =
        compiler_shell_command(run->settings->compiler, target, &outcome->probe);
    return g_strconcat(first, " | ", second, NULL);
}

static void place_finding(const Run *run, const Batch *batch, const ProbeOutcome *outcome,
                          Finding *finding) {
    const Target *target = &batch->target;
    const Probe *probe = &outcome->probe;
    finding->file =
        batch->output ? g_strdup(batch->output) : command_line(run->settings->compiler->words);
    finding->function = g_strdup(outcome->symbol);
    finding->processor = target->processor;
    finding->architecture = target->architecture->name;
    finding->language = is_llvm_ir(target->language) ? NULL : target->language->name;
    finding->mode = target->mode;
    finding->profile = target->profile;
    finding->cell = finding->cell ? finding->cell : probe->cell;
    finding->reproducer = reproducer(run, target, outcome);
    if (!finding->probe_shape[0])
        finding->probe_shape[0] = probe->is_loaded ? "loaded" : "bare";
    if (!probe_wants_assembly(probe))
        return;
    finding->probe_shape[1] = probe->is_kernel ? "kernel" : "function";
    finding->probe_shape[2] = probe->level ? "O2" : "O0";
}

static void report_outcome(Run *run, const Batch *batch, ProbeOutcome *outcome) {
    const Target *target = &batch->target;
    Summary *summary = &run->report->summary;
    run->done++;
    summary->functions += outcome->is_judged;
    summary->instructions += outcome->instructions;
    FOR_EACH(Finding, finding, outcome->findings)
        place_finding(run, batch, outcome, finding);
    if (outcome->unsupported)
        report_add_unsupported(run->report, target_name(target), outcome->symbol,
                               outcome->unsupported);
    else
        report_add_subject(run->report, target_name(target), outcome->symbol,
                           g_steal_pointer(&outcome->findings));
}

static void work(gpointer job, gpointer context) {
    Batch *batch = job;
    if (batch->stem)
        folder_judge(batch);
    else
        batch_run(batch, &((Run *)context)->driver);
}

static void finish(gpointer job, gpointer context) {
    Batch *batch = job;
    Run *run = context;
    for (unsigned i = 0; i < batch->count; i++)
        if (!batch->outcomes[i].is_hidden)
            report_outcome(run, batch, &batch->outcomes[i]);
    progress_show("%s: %" PRIu64 " of %" PRIu64 " probes, %" PRIu64 " errors",
                  target_name(&batch->target), run->done, run->total,
                  run->report->tally.findings[SEVERITY_ERROR]);
    batch_free(batch);
}

static void add_probe(Batch *batch, Probe probe, const char *obstacle, bool is_refusal) {
    ProbeOutcome *outcome = batch_add(batch, probe);
    outcome->is_settled = obstacle != NULL;
    if (obstacle && is_refusal)
        outcome->unsupported = g_strdup(obstacle);
    else if (obstacle)
        outcome->findings = findings_add(NULL, finding_new(RULE_COMPILER_CRASH, "%s", obstacle));
}

static void add_batches(Run *run, Pipeline *pipeline, const Target *target, const Probe *next,
                        const Probe *end) {
    bool is_refusal = false;
    g_autofree char *obstacle = driver_try_target(&run->driver, target, next, &is_refusal);
    g_auto(Witnesses) witnesses =
        witnesses_try(&run->driver, target, next, obstacle ? 0 : end - next);
    while (next < end) {
        Batch *batch = batch_new(target);
        for (const Probe *first = next;
             next < end && batch->count < BATCH_SIZE && probes_go_together(first, next); next++) {
            g_autofree char *lack =
                obstacle ? NULL : witnesses_find_lack(&witnesses, next->cell, &is_refusal);
            add_probe(batch, *next, lack ? lack : obstacle, is_refusal);
        }
        pipeline_add(pipeline, batch);
    }
}

static void add_batches_by_need(Run *run, Pipeline *pipeline, const Target *target,
                                const GArray *probes) {
    const Probe *list = (const Probe *)(void *)probes->data;
    for (unsigned first = 0, end = 1; end <= probes->len; end++)
        if (end == probes->len || !probes_need_alike(target->suite, &list[first], &list[end])) {
            add_batches(run, pipeline, target, &list[first], &list[end]);
            first = end;
        }
}

static GArray *probes_to_run(const ConformSettings *settings, const Target *target) {
    GArray *probes = probes_of(target, settings->pattern);
    unsigned kept = 0;
    FOR_EACH(const Probe, probe, probes)
        if (compiler_kind_takes(settings->compiler->kind, target, probe))
            g_array_index(probes, Probe, kept++) = *probe;
    return g_array_set_size(probes, kept);
}

void conform_run(const ConformSettings *settings, Report *report) {
    Run run = {settings, report,
               .driver = {settings->compiler, settings->time_limit, MICROSECONDS_PER_PROBE, 0}};
    const Target *targets = (const Target *)(void *)settings->targets->data;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < settings->targets->len; i++) {
        GArray *own = probes_to_run(settings, &targets[i]);
        run.total += own->len;
        g_ptr_array_add(probes, own);
    }
    Pipeline *pipeline =
        pipeline_new(settings->jobs, settings->jobs * BATCHES_PER_JOB, work, finish, &run);
    for (unsigned i = 0; i < settings->targets->len; i++)
        add_batches_by_need(&run, pipeline, &targets[i], probes->pdata[i]);
    pipeline_end(pipeline);
    progress_clear();
}

void conform_folder(const ConformSettings *settings, const GPtrArray *files, Report *report) {
    Run run = {.settings = settings, .report = report};
    FOR_EACH(const FolderFile, file, files)
        run.total += file->probes->len;
    Pipeline *pipeline =
        pipeline_new(settings->jobs, settings->jobs * BATCHES_PER_JOB, work, finish, &run);
    FOR_EACH(const FolderFile, file, files) {
        Batch *batch = batch_new(&file->target);
        batch->stem = file->stem;
        FOR_EACH(const Probe, probe, file->probes)
            batch_add(batch, *probe)->is_hidden =
                !probe_matches(&file->target, probe, settings->pattern);
        pipeline_add(pipeline, batch);
    }
    pipeline_end(pipeline);
    progress_clear();
}
