#include "check/survey.h"

#include "report/progress.h"
#include "support/pipeline.h"

#include <inttypes.h>

/* A larger module is opened at once and shared out by function. A smaller one is one job. */
enum { JOB_BYTES = 1 << 19, JOBS_PER_THREAD = 16 };

/* One line of a job's result: a function, an input that cannot be checked, or a refusal. */
typedef struct Entry {
    const Processor *processor;
    char *name;
    GPtrArray *findings;
    char *refusal;
} Entry;

typedef struct Run {
    const Survey *survey;
    Report *report;
    Pipeline *pipeline;
    const Processor *unselected; /* the last one passed over */
} Run;

typedef struct Job {
    const Run *run;
    Input *input; /* still to be opened, or else: */
    Module *module;
    size_t first, end;

    GArray *entries;
    GString *text;
    Summary counts;
    const Processor *unselected;
} Job;

static void free_workspace(gpointer workspace) {
    workspace_clear(workspace);
    g_free(workspace);
}

static Workspace *own_workspace(void) {
    static GPrivate key = G_PRIVATE_INIT(free_workspace);
    if (!g_private_get(&key))
        g_private_set(&key, g_new0(Workspace, 1));
    return g_private_get(&key);
}

static void add_refusal(Job *job, const Input *input, const char *separator, const char *cause) {
    Entry entry = {.refusal = g_strconcat(input->name, separator, cause, NULL)};
    g_array_append_val(job->entries, entry);
}

static void visit_functions(Job *job, Module *module, size_t first, size_t end) {
    const Survey *survey = job->run->survey;
    Workspace *workspace = own_workspace();
    const Processor *announced = NULL;
    for (size_t index = first; index < end; index++) {
        Function function = module_read_function(module, index, workspace);
        if (function.damage)
            add_refusal(job, module->input, "", function.damage);
        g_free(function.damage);
        if (!function.code.count)
            continue;
        job->counts.functions++;
        job->counts.instructions += function.code.count;
        Entry entry = {function.code.processor,
                       .findings = survey->visit(&function, job->text, survey->context)};
        if (report_lists_passes(job->run->report)) {
            g_autofree char *name = function_name(&function);
            entry.name = g_strconcat(module->input->name, " ", name, NULL);
        }
        if (entry.name || entry.findings || entry.processor != announced)
            g_array_append_val(job->entries, entry);
        announced = entry.processor;
    }
}

static Module *open_module(Job *job, Input *input) {
    ModuleFailure failure;
    Module *module = module_open(input, &job->run->survey->settings, &failure);
    job->counts.code_objects += module != NULL;
    if (failure.refusal)
        add_refusal(job, input, "", failure.refusal);
    else if (failure.unselected)
        job->unselected = failure.unselected;
    else if (!module && input->named && input->kind == INPUT_TEXT)
        add_refusal(job, input, ": ", "neither AMDGPU assembly nor a file that holds code objects");
    g_free(failure.refusal);
    return module;
}

static void add_not_compiled(Job *job, const Input *input) {
    Finding *finding = finding_new(RULE_NOT_COMPILED, "%s", input->problem);
    finding->file = g_strdup(input->file);
    finding->object = g_strdup(input->name);
    Entry entry = {.name = g_strdup(input->name), .findings = findings_add(NULL, finding)};
    g_array_append_val(job->entries, entry);
}

static bool is_module(const Input *input) {
    return input->kind == INPUT_CODE_OBJECT || input->kind == INPUT_TEXT;
}

static void visit_whole_input(Input *input, void *context) {
    Job *job = context;
    Module *module = is_module(input) ? open_module(job, input) : NULL;
    if (module) {
        visit_functions(job, module, 0, module->function_count);
        module_unref(module);
    } else if (input->kind == INPUT_COMPRESSED) {
        input_expand(input, visit_whole_input, job);
    } else if (input->kind == INPUT_NOT_COMPILED) {
        add_not_compiled(job, input);
    } else if (input->kind == INPUT_REFUSED || (input->kind == INPUT_NO_GPU_CODE && input->named)) {
        add_refusal(job, input, ": ", input->problem);
    }
}

static void work(gpointer data, gpointer context) {
    Job *job = data;
    (void)context;
    if (job->input)
        visit_whole_input(job->input, job);
    else if (job->module)
        visit_functions(job, job->module, job->first, job->end);
    g_clear_pointer(&job->input, input_unref);
    g_clear_pointer(&job->module, module_unref);
}

static void report_entry(Report *report, const Entry *entry) {
    if (entry->refusal) {
        progress_clear();
        report_add_refusal(report, entry->refusal);
    } else {
        report_add_subject(report, entry->processor ? entry->processor->name : NULL, entry->name,
                           entry->findings);
    }
    g_free(entry->name);
    g_free(entry->refusal);
}

static void finish(gpointer data, gpointer context) {
    g_autofree Job *job = data;
    Run *run = context;
    Summary *summary = &run->report->summary;
    for (unsigned i = 0; i < job->entries->len; i++)
        report_entry(run->report, &g_array_index(job->entries, Entry, i));
    summary->code_objects += job->counts.code_objects;
    summary->functions += job->counts.functions;
    summary->instructions += job->counts.instructions;
    run->unselected = job->unselected ? job->unselected : run->unselected;
    if (run->survey->take_text)
        run->survey->take_text(job->text, run->survey->context);
    else
        progress_show("%" PRIu64 " code objects, %" PRIu64 " functions, %" PRIu64 " errors",
                      summary->code_objects, summary->functions,
                      run->report->tally.findings[SEVERITY_ERROR]);
    g_array_unref(job->entries);
    g_string_free(job->text, TRUE);
}

static Job *job_new(const Run *run) {
    Job *job = g_new0(Job, 1);
    job->run = run;
    job->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    job->text = g_string_new(NULL);
    return job;
}

static void share_out(Run *run, Module *module) {
    for (size_t next = 0; next < module->function_count;) {
        Job *job = job_new(run);
        job->module = module_ref(module);
        job->first = next;
        for (size_t bytes = 0; next < module->function_count && bytes < JOB_BYTES; next++)
            bytes += module_function_size(module, next);
        job->end = next;
        pipeline_add(run->pipeline, job);
    }
}

static void add_input(Input *input, void *context) {
    Run *run = context;
    Job *job = job_new(run);
    bool is_large = is_module(input) && g_bytes_get_size(input->bytes) > 8 * (size_t)JOB_BYTES;
    Module *module = is_large ? open_module(job, input) : NULL;
    job->input = is_large ? NULL : input_ref(input);
    pipeline_add(run->pipeline, job);
    if (module) {
        share_out(run, module);
        module_unref(module);
    }
}

void survey_run(const Survey *survey, const char *const *paths, size_t count, Report *report) {
    Run run = {survey, report, NULL, NULL};
    run.pipeline = pipeline_new(survey->jobs, survey->jobs * JOBS_PER_THREAD, work, finish, &run);
    if (survey->made)
        add_input(survey->made, &run);
    input_walk(paths, count, add_input, &run);
    pipeline_end(run.pipeline);
    progress_clear();
    if (!report->summary.code_objects && run.unselected) {
        g_autofree char *message =
            g_strdup_printf("--target selects none of the code, which is for processors such as %s",
                            run.unselected->name);
        report_add_refusal(report, message);
    }
}
