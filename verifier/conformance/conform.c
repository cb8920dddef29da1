#include "conformance/conform.h"

#include "conformance/features.h"
#include "conformance/judge.h"
#include "report/progress.h"
#include "support/pipeline.h"

#include <inttypes.h>

/* A first guess, until a batch has been timed. */
enum { MICROSECONDS_PER_PROBE = 2000, BATCHES_PER_JOB = 32 };

typedef struct Run {
    const ConformSettings *settings;
    Report *report;
    Driver driver;
    uint64_t total;
} Run;

static char *reproducer(const Run *run, const Target *target, const Outcome *outcome) {
    const char *words[] = {run->settings->program,
                           "probes",
                           "--target",
                           target->processor->name,
                           "--probe",
                           outcome->symbol,
                           "--edition",
                           target->edition->name,
                           NULL};
    if (target->edition == newest_edition())
        words[G_N_ELEMENTS(words) - 3] = NULL;
    g_auto(GStrv) compile = compiler_command(run->settings->compiler, target, outcome->probe.level);
    g_autofree char *first = command_line((char **)words), *second = command_line(compile);
    return g_strconcat(first, " | ", second, NULL);
}

static void report_outcome(Run *run, const Target *target, Outcome *outcome) {
    Summary *summary = &run->report->summary;
    summary->probes++;
    summary->functions += outcome->instructions > 0;
    summary->instructions += outcome->instructions;
    for (unsigned i = 0; outcome->findings && i < outcome->findings->len; i++) {
        Finding *finding = outcome->findings->pdata[i];
        finding->file = command_line(run->settings->compiler->words);
        finding->reproducer = reproducer(run, target, outcome);
    }
    if (outcome->unsupported)
        report_add_unsupported(run->report, target->processor->name, outcome->symbol,
                               outcome->unsupported);
    else
        report_add_subject(run->report, target->processor->name, outcome->symbol,
                           g_steal_pointer(&outcome->findings));
}

static void work(gpointer batch, gpointer context) {
    batch_run(batch, &((Run *)context)->driver);
}

static void finish(gpointer job, gpointer context) {
    Batch *batch = job;
    Run *run = context;
    for (unsigned i = 0; i < batch->count; i++)
        report_outcome(run, &batch->target, &batch->outcomes[i]);
    progress_show("%s: %" PRIu64 " of %" PRIu64 " probes, %" PRIu64 " errors",
                  batch->target.processor->name, run->report->summary.probes, run->total,
                  run->report->summary.findings[SEVERITY_ERROR]);
    batch_free(batch);
}

static void add_probe(Batch *batch, Probe probe, const char *obstacle, bool is_refusal) {
    Outcome *outcome = batch_add(batch, probe);
    outcome->is_settled = obstacle != NULL;
    if (obstacle && is_refusal)
        outcome->unsupported = g_strdup(obstacle);
    else if (obstacle)
        outcome->findings = judge_unchecked(&batch->target, &probe,
                                            finding_new(RULE_COMPILER_CRASH, "%s", obstacle));
}

static void add_batches(Run *run, Pipeline *pipeline, const Target *target, const GArray *probes) {
    if (!probes->len)
        return;
    bool is_refusal = false;
    g_autofree char *obstacle = driver_try_target(&run->driver, target, &is_refusal);
    g_autoptr(GHashTable) lacking =
        obstacle ? NULL : features_find_lacking(&run->driver, target, probes);
    const Probe *next = (const Probe *)(void *)probes->data, *end = next + probes->len;
    while (next < end) {
        Batch *batch = batch_new(target);
        for (unsigned level = next->level;
             next < end && batch->count < BATCH_SIZE && next->level == level; next++)
            add_probe(batch, *next, obstacle ? obstacle : features_why_lacking(lacking, next->cell),
                      is_refusal || !obstacle);
        pipeline_add(pipeline, batch);
    }
}

void conform_sequences(const ConformSettings *settings, Report *report) {
    Run run = {
        settings, report, {settings->compiler, settings->time_limit, MICROSECONDS_PER_PROBE, 0}, 0};
    const Target *targets = (const Target *)(void *)settings->targets->data;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < settings->targets->len; i++) {
        GArray *own = probes_of(&targets[i], settings->pattern);
        run.total += own->len;
        g_ptr_array_add(probes, own);
    }
    Pipeline *pipeline =
        pipeline_new(settings->jobs, settings->jobs * BATCHES_PER_JOB, work, finish, &run);
    for (unsigned i = 0; i < settings->targets->len; i++)
        add_batches(&run, pipeline, &targets[i], probes->pdata[i]);
    pipeline_end(pipeline);
    progress_clear();
}
