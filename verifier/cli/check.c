/* `fenceline check` and `fenceline explain`, which read the same inputs. */
#include "api/survey.h"
#include "cli/options.h"
#include "cli/reporting.h"
#include "cli/targets.h"
#include "conform/conform.h"
#include "report/answers.h"
#include "report/dump.h"
#include "report/json.h"
#include "report/writers.h"

static void require_known_mode(const Options *options) {
    if (options->targets->len == 1)
        require_mode(options->targets->pdata[0], options->mode);
    for (unsigned i = 0; i < families_count; i++)
        if (mode_named(families[i], options->mode))
            return;
    refuse("no processor has a mode '%s'", options->mode);
}

/* With no operand, the folders that hold the IR hold the code too. */
static void survey_operands(const Options *options, Survey survey, Report *report) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (int i = 0; i < options->operand_count; i++)
        g_ptr_array_add(paths, options->operands[i]);
    FOR_EACH(char, path, options->ir)
        if (!options->operand_count && g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, path);
    if (!paths->len)
        refuse("give a file, a directory, or - for standard input");
    if (options->architectures)
        refuse("--target takes processors here, not %s",
               architectures[g_bit_nth_lsf(options->architectures, -1)].name);
    if (options->mode)
        require_known_mode(options);
    g_autoptr(GPtrArray) every_target = g_ptr_array_new();
    survey.settings = (ModuleSettings){options->all_targets ? every_target : options->targets,
                                       options->mode,
                                       options->edition,
                                       options->include_folders,
                                       options->definitions,
                                       options->group_size};
    survey.jobs = options->jobs;
    survey_run(&survey, (const char *const *)paths->pdata, paths->len, report);
}

static Checks checks_of(const Report *report, Programs *programs) {
    Checks checks = {.advice = !report->selection.lacks_notes,
                     .programs = programs,
                     .is_off = report->selection.is_off};
    for (RuleGroup group = GROUP_NONE + 1; group < GROUP_COUNT; group++)
        checks.skips[group] = !selection_runs_any(&report->selection, group, ~0U);
    return checks;
}

static GPtrArray *check_function(const Function *function, GString *text G_GNUC_UNUSED,
                                 void *checks) {
    return inspect_function(function, checks);
}

static void check_compiled(const Options *options, const Compilation *compilation, const char *path,
                           Report *report) {
    g_autofree char *problem = NULL;
    g_autoptr(GBytes) assembly = NULL;
    Program *program = compile_program(compilation, path, &assembly, &problem);
    if (!program) {
        report_add_refusal(report, "%s", problem);
        return;
    }
    g_autoptr(Programs) programs = programs_new();
    programs_add_compiled(programs, program);
    Checks checks = checks_of(report, programs);
    checks.compiled = program;
    checks.release = compiler_release(compilation->compiler);
    g_autofree char *name = g_strdup_printf("%s[%s]", path, compilation->processor->name);
    g_autoptr(Input) input = input_of_text(name, g_steal_pointer(&assembly));
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_ptr_array_add(targets, (gpointer)compilation->processor);
    survey_run(&(Survey){{targets, options->mode, .edition = options->edition},
                         options->jobs,
                         check_function,
                         .context = &checks,
                         .made = input},
               NULL, 0, report);
    programs_conclude(programs, targets, report);
}

static void check_sources(const Options *options, Report *report) {
    enum { USUAL_TIME_LIMIT = 600 };
    int file_count = options->operand_count - options->after_dashes;
    char *problem = NULL;
    if (options->ir->len)
        refuse("give --ir or --compiler, not both: --compiler gets the IR itself");
    if (options->include_folders->len || options->definitions->len)
        refuse("with --compiler, give -I and -D after --");
    if (!options->targets->len || file_count <= 0)
        refuse("--compiler needs --target, and a source or IR file before any --");
    Compilation compilation = {
        .language = options->language ? require_language(options->language) : NULL,
        .flags = options->operands + file_count,
        .time_limit = options->timeout ? options->timeout : USUAL_TIME_LIMIT};
    if (options->mode)
        require_known_mode(options);
    g_autoptr(Compiler) compiler =
        compiler_open(options->compiler, compilation.time_limit, &problem);
    if (!compiler)
        refuse("%s", problem);
    compilation.compiler = compiler;
    program_suit_compiler(compiler->words[0], compiler->version);
    targets_name_left_out(options, compiler, false);
    FOR_EACH(const Processor, target, options->targets) {
        compilation.processor = target;
        compilation.mode =
            options->mode ? mode_named(compilation.processor->family, options->mode) : NULL;
        bool has_it = compiler_has(compiler, compilation.processor);
        if (!has_it && !options->all_targets)
            refuse("%s does not have %s", options->compiler, compilation.processor->name);
        for (int k = 0; has_it && k < file_count; k++)
            check_compiled(options, &compilation, options->operands[k], report);
    }
}

static void check_files(const Options *options, Report *report) {
    if (options->language || options->timeout)
        refuse("check takes --language and --timeout only with --compiler");
    g_autoptr(Programs) programs = options->ir->len ? programs_new() : NULL;
    FOR_EACH(const char, path, options->ir) {
        const char *problem = programs_add_path(programs, path, report);
        if (problem)
            refuse("%s", problem);
    }
    reporting_spare_inputs(options, report);
    Checks checks = checks_of(report, programs);
    survey_operands(options,
                    (Survey){.visit = check_function, .context = &checks, .programs = programs},
                    report);
    if (programs)
        programs_conclude(programs, options->targets, report);
}

int run_check(const Options *options, FILE *out) {
    if (options->compilers->len > 1)
        refuse("check takes one --compiler");
    unsigned with_ir = options->ir->len || options->compiler ? RUNS_AMDGPU_IR | RUNS_VIRTUAL_IR : 0;
    Report *report =
        reporting_start(options, options->edition, RUNS_AMDGPU | RUNS_VIRTUAL | with_ir);
    (options->compiler ? check_sources : check_files)(options, report);
    return reporting_finish(options, report, out);
}

typedef struct Explanation {
    FILE *out;
    const Options *options;
    bool is_json, has_started;
} Explanation;

static GPtrArray *explain_function(const Function *function, GString *text, void *context) {
    const Explanation *explanation = context;
    const Options *options = explanation->options;
    g_autofree char *name = options->function ? function_name(function) : NULL;
    if (g_strcmp0(name, options->function))
        return NULL;
    if (options->dumped)
        dump_function(function, options->dumped, text);
    else
        (explanation->is_json ? explain_as_json : explain_as_text)(function, text);
    return inspect_readability(function);
}

/* Every function's text starts with a separator, which the very first does without. */
static void write_explanation(const GString *text, void *context) {
    Explanation *explanation = context;
    if (text->len)
        fputs(text->str + !explanation->has_started, explanation->out);
    explanation->has_started |= text->len > 0;
}

int run_explain(const Options *options, FILE *out) {
    require_text_or_json(options, "explain");
    if (options->dumped && options->format != FORMAT_TEXT)
        refuse("--dump prints text");
    g_autoptr(Report) report = report_new(FORMAT_TEXT, options->edition);
    Explanation explanation = {out, options, options->format == FORMAT_JSON, false};
    if (explanation.is_json && options->operand_count)
        fprintf(out, "{\"schema\": %d, \"functions\": [", JSON_SCHEMA);
    survey_operands(options,
                    (Survey){.visit = explain_function,
                             .take_text = write_explanation,
                             .context = &explanation},
                    report);
    reporting_spare_inputs(options, report);
    fputs(explanation.is_json ? "]}\n" : "", out);
    int status = report_exit_status(report);
    if (report->findings->len || (status && !report->refusals->len))
        report_write(report, stderr);
    if (options->function && !explanation.has_started && !status)
        refuse("no function is named '%s'", options->function);
    return status;
}
