#include "base/printable.h"
#include "conform/batch.h"
#include "conform/folder.h"
#include "conform/suite.h"
#include "input/module.h"

typedef struct OutputVisitor {
    const Attempt *attempt;
    ModuleSettings settings;
    char *problem; /* the first one */
} OutputVisitor;

/* Code of another mode would draw false alarms, and one kernel tells for the whole file. */
static const Mode *mode_of(Module *module, Workspace *workspace) {
    for (size_t i = 0; i < module->function_count; i++) {
        Function function = module_read_function(module, i, workspace);
        g_free(function.damage);
        if (function.code.count && function.code.is_kernel)
            return function_mode(&function);
    }
    return NULL;
}

static void judge_module(OutputVisitor *visitor, Module *module) {
    g_auto(Workspace) workspace = {0};
    const Mode *mode = mode_of(module, &workspace), *due = visitor->attempt->target->mode;
    if (mode && mode != due) {
        fail_with(&visitor->problem, "was compiled for %s mode, not for %s", mode->name, due->name);
        return;
    }
    for (size_t i = 0; i < module->function_count; i++) {
        Function function = module_read_function(module, i, &workspace);
        g_autofree char *damage = function.damage, *name = function_name(&function);
        ProbeOutcome *outcome = attempt_find_open(visitor->attempt, name);
        if (outcome && function.code.count && !damage)
            attempt_judge_code(visitor->attempt, outcome, &function.code);
    }
}

/* Says whether the text was assembly in a wrapping that the suite knows, and so was judged. */
static bool judge_wrapped(const Attempt *attempt, GBytes *bytes) {
    const Target *target = attempt->target;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!target->suite->unwrap_assembly || !size)
        return false;
    g_autoptr(GString) text = g_string_new_len(data, (gssize)size);
    target->suite->unwrap_assembly(target, text);
    if (text->len != size)
        attempt_judge_text(attempt, text->str, text->len);
    return text->len != size;
}

static void visit_input(Input *input, void *context) {
    OutputVisitor *visitor = context;
    if (input->kind == INPUT_COMPRESSED) {
        input_expand(input, visit_input, context);
        return;
    }
    if (input->kind != INPUT_TEXT && input->kind != INPUT_CODE_OBJECT) {
        fail_with(&visitor->problem, "cannot be read: %s", input->problem ? input->problem : "");
        return;
    }
    if (input->kind == INPUT_TEXT && judge_wrapped(visitor->attempt, input->bytes))
        return;
    ModuleFailure failure;
    Module *module = module_open(input, &visitor->settings, &failure);
    g_autofree char *refusal = failure.refusal;
    if (module) {
        judge_module(visitor, module);
        module_unref(module);
    } else if (failure.unselected) {
        fail_with(&visitor->problem, "was compiled for %s, not for %s", failure.unselected->name,
                  visitor->attempt->target->processor->name);
    } else if (refusal) {
        fail_with(&visitor->problem, "cannot be read%s", refusal);
    }
}

/* Each of these gives a new string that says what is wrong with the output, or NULL. */
static char *judge_code(const Attempt *attempt, const char *path) {
    const Target *target = attempt->target;
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, (gpointer)target->processor);
    OutputVisitor visitor = {
        attempt, {.targets = only, .mode = target->mode->name, .edition = target->edition}, NULL};
    input_walk(&path, 1, visit_input, &visitor);
    return visitor.problem;
}

static char *judge_text(const Attempt *attempt, const char *path) {
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, &error))
        return g_strconcat("cannot be read: ", error->message, NULL);
    char *last = probe_wants_messages(attempt->probes) ? strstr(text, LAST_MESSAGE) : NULL;
    if (probe_wants_messages(attempt->probes) && !last)
        return g_strdup("lacks the error that ends the probes; it may be cut off");
    /* That error is no probe's. The compiler may still report others after it. */
    for (char *at = last; at && *at && *at != '\n'; at++)
        *at = ' ';
    g_autofree char *stray =
        probe_wants_messages(attempt->probes) ? attempt_stray_error(attempt, text) : NULL;
    if (stray)
        return g_strconcat("holds an error that belongs to no probe: ", stray, NULL);
    attempt_judge_text(attempt, text, size);
    return NULL;
}

/* Assembly, or else an object. NULL when there is none. */
static char *find_output(const char *stem, const Probe *probe) {
    static const char *const OBJECTS[] = {".o", ".co", ".hsaco"};
    char *path = folder_output_path(stem, probe);
    for (unsigned i = 0; !g_file_test(path, G_FILE_TEST_IS_REGULAR); i++) {
        g_free(path);
        if (i == G_N_ELEMENTS(OBJECTS) || !probe_wants_assembly(probe))
            return NULL;
        path = g_strconcat(stem, OBJECTS[i], NULL);
    }
    return path;
}

/* Findings are grouped by what is wrong, whichever file it is wrong with. */
static void settle_rest(const Attempt *attempt, RuleId rule, const char *path, const char *cause) {
    g_autofree char *message = g_strconcat(path, " ", cause, NULL);
    attempt_settle_rest(attempt, rule, message, cause);
}

/* Probes in LLVM IR that need the same of a compiler: one operation, scope and space. */
static bool are_alike(const Attempt *attempt) {
    const Probe *probes = attempt->probes;
    for (unsigned i = 0; i < attempt->count; i++)
        if (!probes[i].cell || probes[i].subject ||
            probes[i].cell->operation != probes->cell->operation)
            return attempt->count == 1;
    return true;
}

/* The scripts keep the messages of a failed compile, which may say that a feature is lacking. */
static void read_log(const Attempt *attempt, const char *stem) {
    g_autofree char *path = g_strconcat(stem, ".log", NULL), *messages = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &messages, NULL, NULL))
        return;
    for (const CompilerKind *kind = compilers; kind < compilers + compilers_count; kind++)
        if (compiler_kind_takes(kind, attempt->target, attempt->probes))
            attempt_settle_declined(attempt, kind, messages, are_alike(attempt));
}

void folder_judge(Batch *batch) {
    g_auto(Attempt) attempt = {0};
    attempt_start(&attempt, &batch->target, batch->outcomes, batch->outcomes + batch->count);
    batch->output = find_output(batch->stem, attempt.probes);
    if (!batch->output) {
        batch->output = folder_output_path(batch->stem, attempt.probes);
        read_log(&attempt, batch->stem);
        settle_rest(&attempt, RULE_MISSING_OUTPUT, batch->output, "is missing");
        return;
    }
    g_autofree char *problem =
        (probe_wants_assembly(attempt.probes) ? judge_code : judge_text)(&attempt, batch->output);
    settle_rest(&attempt, RULE_UNREADABLE_CODE, batch->output,
                problem ? problem : "lacks the probe");
}
