/* `fenceline check` and `fenceline explain`, which read the same inputs. */
#include "check/explain.h"
#include "check/inspection.h"
#include "check/survey.h"
#include "cli/commands.h"
#include "report/json.h"

#define INPUT_OPTIONS                                                                              \
    "  --target T[,T]  the processor of text that names none; selects among several\n"             \
    "  --mode M        the mode of a function that no kernel in its file calls\n"                  \
    "  --edition E     the edition of the manual; by default the newest\n"                         \
    "  -j N            threads; by default one for each core\n"                                    \
    "  -o FILE         write there\n"

static void require_known_mode(const Options *options) {
    if (options->targets->len == 1)
        require_mode(options->targets->pdata[0], options->mode);
    for (unsigned i = 0; i < families_count; i++)
        if (mode_named(families[i], options->mode))
            return;
    refuse("no processor has a mode '%s'", options->mode);
}

static void survey_operands(const Options *options, Survey survey, Report *report) {
    if (!options->operand_count)
        refuse("give a file, a directory, or - for standard input");
    if (options->mode)
        require_known_mode(options);
    g_autoptr(GPtrArray) every_target = g_ptr_array_new();
    survey.settings = (ModuleSettings){options->all_targets ? every_target : options->targets,
                                       options->mode, options->edition};
    survey.jobs = options->jobs;
    survey_run(&survey, (const char *const *)options->operands, options->operand_count, report);
}

static GPtrArray *check_function(const Function *function, GString *text, void *options) {
    (void)text;
    return inspect_function(function, ((const Options *)options)->advice);
}

static int run_check(const Options *options, FILE *out) {
    g_autoptr(Report) report = report_new(options->format, options->edition);
    survey_operands(options, (Survey){.visit = check_function, .context = (void *)options}, report);
    report_write(report, out);
    return report_exit_status(report);
}

const Command check_command = {
    "check", "AEFMTjo",
    "usage: fenceline check [OPTION...] FILE|DIR|- ...\n"
    "\n"
    "Finds what is wrong under every reading in AMDGPU assembly, code objects, offload bundles,\n"
    "HIP programs and libraries, and archives of them.\n"
    "\n"
    "  --advice        also note what is legal but wasteful\n"
    "  --format F      text, tap or json\n" INPUT_OPTIONS,
    true, run_check};

typedef struct Explanation {
    FILE *out;
    bool is_json, has_started;
} Explanation;

static GPtrArray *explain_function(const Function *function, GString *text, void *explanation) {
    (((Explanation *)explanation)->is_json ? explain_as_json : explain_as_text)(function, text);
    return inspect_readability(function);
}

/* Every function's text starts with a separator, which the very first does without. */
static void write_explanation(const GString *text, void *context) {
    Explanation *explanation = context;
    if (text->len)
        fputs(text->str + !explanation->has_started, explanation->out);
    explanation->has_started |= text->len > 0;
}

static int run_explain(const Options *options, FILE *out) {
    if (options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        refuse("explain prints text or json");
    g_autoptr(Report) report = report_new(FORMAT_TEXT, options->edition);
    Explanation explanation = {out, options->format == FORMAT_JSON, false};
    if (explanation.is_json && options->operand_count)
        fprintf(out, "{\"schema\": %d, \"functions\": [", JSON_SCHEMA);
    survey_operands(options,
                    (Survey){.visit = explain_function,
                             .take_text = write_explanation,
                             .context = &explanation},
                    report);
    fputs(explanation.is_json ? "]}\n" : "", out);
    int status = report_exit_status(report);
    if (report->findings->len || (status && !report->refusals->len))
        report_write(report, stderr);
    return status;
}

const Command explain_command = {
    "explain", "EFMTjo",
    "usage: fenceline explain [OPTION...] FILE|DIR|- ...\n"
    "\n"
    "Lists the memory instructions of each function, with the cache policy that their bits select\n"
    "and the strongest cells whose sequences the code around them implements.\n"
    "\n"
    "  --format F      text or json\n" INPUT_OPTIONS,
    true, run_explain};
