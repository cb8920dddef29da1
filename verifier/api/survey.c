#include "api/survey.h"

#include "api/accounts.h"
#include "api/known_faults.h"
#include "base/pipeline.h"
#include "base/progress.h"
#include "rules/rules.h"

#include <inttypes.h>

/* A larger module is opened at once and shared out by function. A smaller one is one job. */
enum { JOB_BYTES = 1 << 19, JOBS_PER_THREAD = 16 };

/* A function, as the report is to have it. */
typedef struct Entry {
    const Processor *processor;
    char *name;
    GPtrArray *findings;
} Entry;

typedef struct Run {
    const Survey *survey;
    Report *report;
    Pipeline *pipeline;
    GArray *outcomes;
} Run;

typedef struct Job {
    const Run *run;
    Input *input; /* still to be opened, or else: */
    Module *module;
    size_t first, end;

    GArray *entries, *outcomes;
    GPtrArray *refusals;
    GString *text;
    Summary counts;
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

static void visit_functions(Job *job, Module *module, size_t first, size_t end) {
    const Survey *survey = job->run->survey;
    Workspace *workspace = own_workspace();
    const Processor *announced = NULL;
    for (size_t index = first; index < end; index++) {
        Function function = module_read_function(module, index, workspace);
        if (function.damage)
            g_ptr_array_add(job->refusals, g_strconcat(module->input->name, function.damage, NULL));
        g_free(function.damage);
        if (!function.code.count)
            continue;
        job->counts.functions++;
        job->counts.instructions += code_original_count(&function.code);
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

static void add_outcome(Job *job, const Input *input, Fate fate, const char *reason,
                        const Processor *processor) {
    Outcome outcome = {fate, input_summary(input), g_strdup(reason), processor};
    g_array_append_val(job->outcomes, outcome);
}

static void refuse_input(Job *job, const Input *input, const char *separator, const char *cause) {
    g_ptr_array_add(job->refusals, g_strconcat(input->name, separator, cause, NULL));
    add_outcome(job, input, FATE_REFUSED, NULL, NULL);
}

static void account_for_failure(Job *job, const Input *input, const ModuleFailure *failure) {
    bool is_text = input->kind == INPUT_TEXT, selects = job->run->survey->settings.targets->len;
    g_autofree char *broken = is_text ? input_broken_promise(input) : NULL;
    /* A target that the tables lack cannot be among those that --target names. */
    if ((failure->unselected && !failure->refusal) ||
        (failure->lacks_target && selects && !(input->named && !input->depth)))
        add_outcome(job, input, FATE_UNSELECTED, NOT_SELECTED, failure->unselected);
    else if (failure->refusal)
        refuse_input(job, input, "", failure->refusal);
    else if (is_text && input->entry)
        refuse_input(job, input, ": ", "the entry is text, but neither assembly nor PTX");
    else if (is_text && input->named)
        refuse_input(job, input, ": ",
                     "neither AMDGPU assembly nor a file that holds code objects");
    else if (broken)
        refuse_input(job, input, ": ", broken);
    else
        add_outcome(job, input, FATE_NO_GPU_CODE,
                    is_text ? "is text, but no GPU code" : "holds only debug information", NULL);
}

/* Each function of a listing has its own. */
static const Processor *any_processor(const Module *module) {
    for (size_t i = 0; !module->processor && i < module->function_count; i++)
        if (module->processors[i])
            return module->processors[i];
    return module->processor;
}

static Module *open_module(Job *job, Input *input) {
    ModuleFailure failure;
    Module *module = module_open(input, &job->run->survey->settings, &failure);
    job->counts.code_objects += module != NULL;
    if (module)
        add_outcome(job, input, FATE_CHECKED, NULL, any_processor(module));
    else
        account_for_failure(job, input, &failure);
    g_free(failure.refusal);
    return module;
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
    } else if (input->kind == INPUT_NOT_COMPILED && !strcmp(input->name, input->file) &&
               programs_has_read(job->run->survey->programs, input->file)) {
        add_outcome(job, input, FATE_NO_GPU_CODE, "is read as IR", NULL);
    } else if (input->kind == INPUT_NOT_COMPILED || input->kind == INPUT_UNREADABLE) {
        add_outcome(job, input, FATE_UNREAD, input->problem, NULL);
    } else if (input->kind == INPUT_REFUSED || (input->kind == INPUT_NO_GPU_CODE && input->named)) {
        refuse_input(job, input, ": ", input->problem);
    } else if (!is_module(input)) {
        add_outcome(job, input, input->kind == INPUT_REPEATED ? FATE_REPEATED : FATE_NO_GPU_CODE,
                    input->problem, NULL);
    }
}

static void work(gpointer data, gpointer context G_GNUC_UNUSED) {
    Job *job = data;
    if (job->input)
        visit_whole_input(job->input, job);
    else if (job->module)
        visit_functions(job, job->module, job->first, job->end);
    g_clear_pointer(&job->input, input_unref);
    g_clear_pointer(&job->module, module_unref);
}

static void finish(gpointer data, gpointer context) {
    g_autofree Job *job = data;
    Run *run = context;
    Summary *summary = &run->report->summary;
    FOR_EACH(const char, refusal, job->refusals) {
        progress_clear();
        report_add_refusal(run->report, "%s", refusal);
    }
    FOR_EACH(const Entry, entry, job->entries) {
        report_add_subject(run->report, entry->processor->name, entry->name, entry->findings);
        g_free(entry->name);
    }
    summary->code_objects += job->counts.code_objects;
    summary->functions += job->counts.functions;
    summary->instructions += job->counts.instructions;
    g_array_append_vals(run->outcomes, job->outcomes->data, job->outcomes->len);
    if (run->survey->take_text)
        run->survey->take_text(job->text, run->survey->context);
    else
        progress_show("%" PRIu64 " code objects, %" PRIu64 " functions, %" PRIu64 " errors",
                      summary->code_objects, summary->functions,
                      run->report->tally.findings[SEVERITY_ERROR]);
    g_array_unref(job->entries);
    g_ptr_array_unref(job->refusals);
    g_array_unref(job->outcomes);
    g_string_free(job->text, TRUE);
}

static Job *job_new(const Run *run) {
    Job *job = g_new(Job, 1);
    *job = (Job){run, .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
                 .outcomes = g_array_new(FALSE, FALSE, sizeof(Outcome)),
                 .refusals = g_ptr_array_new_with_free_func(g_free), .text = g_string_new(NULL)};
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
    Run run = {survey, report, NULL, g_array_new(FALSE, FALSE, sizeof(Outcome))};
    run.pipeline = pipeline_new(survey->jobs, survey->jobs * JOBS_PER_THREAD, work, finish, &run);
    if (survey->made)
        add_input(survey->made, &run);
    input_walk(paths, count, add_input, &run);
    pipeline_end(run.pipeline);
    progress_clear();
    accounts_close(run.outcomes, survey->settings.targets, report);
}

/* Nobody sees the assembly that --compiler makes, so there the source takes its place. */
static void move_to_source(Finding *finding, const Program *compiled) {
    g_autofree char *written = finding->source_file;
    finding->source_file = written ? source_path(NULL, written) : NULL;
    finding->stands_at_source = written && !compiled;
    if (!compiled)
        return;
    g_free(finding->file);
    g_free(finding->object);
    finding->file = g_strdup(written ? finding->source_file : compiled->name);
    finding->object = g_strdup(finding->file);
    finding->line = finding->source_line;
    finding->has_address = false;
}

/* Without the IR, only code that names its compiler is known to have had one. With it, that name is
 * only the front end's. */
static void name_known_fault(Finding *finding, const Function *function, const Checks *checks) {
    if (finding->severity > SEVERITY_WARNING || rules[finding->rule].group != GROUP_SEQUENCES)
        return;
    unsigned release = checks->programs ? checks->release : function_clang_release(function);
    finding->known_fault = checks->programs || release ? known_fault_of(finding, release) : NULL;
}

GPtrArray *inspect_function(const Function *function, const Checks *checks) {
    Facts facts = {.function = function,
                   .code = &function->code,
                   .advice = checks->advice,
                   .is_off = checks->is_off,
                   .trusts_source = checks->programs && !checks->compiled,
                   .cites_source = checks->programs,
                   .is_unkept = checks->compiled,
                   .tags = checks->compiled ? checks->compiled->tags : NULL};
    run_rules(&facts, checks->skips);
    if (checks->programs)
        programs_check(checks->programs, &facts);
    GPtrArray *findings = facts_conclude(&facts);
    FOR_EACH(Finding, finding, findings) {
        name_known_fault(finding, function, checks);
        if (checks->programs)
            move_to_source(finding, checks->compiled);
    }
    return findings;
}

GPtrArray *inspect_readability(const Function *function) {
    Facts facts = {.function = function, .code = &function->code};
    check_readability(&facts);
    return facts_conclude(&facts);
}
