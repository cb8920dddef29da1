#include "conform/compiler.h"

#include "base/printable.h"
#include "conform/suite.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SCRIPT_COMPILER "@compiler@"
#define SCRIPT_HELPER "<helper>"

/* What the placeholders of a command stand for. A question has no target and no probe. */
typedef struct Invocation {
    const Compiler *compiler;
    const Target *target;
    const Probe *probe;
    const char *file;
} Invocation;

/* A new string. */
static char *name_of_processor(const CompilerKind *kind, const Processor *processor) {
    g_auto(GStrv) pairs = g_strsplit_set(kind->renames ? kind->renames : "", " =", -1);
    for (char **pair = pairs; pair[0] && pair[1]; pair += 2)
        if (g_str_equal(pair[0], processor->name))
            return g_strdup(pair[1]);
    return g_strdup(processor->name);
}

/* Placeholders are filled after the words are split, so a value is always part of one word.
 * A word that needs a value which there is not is left out. */
static void add_word(GStrvBuilder *builder, const char *word, const Invocation *invocation) {
    const Target *target = invocation->target;
    const char level[] = {(char)('0' + (target ? invocation->probe->level : 0)), '\0'};
    g_autofree char *processor =
        target && target->processor && !target->processor->triple
            ? name_of_processor(invocation->compiler->kind, target->processor)
            : NULL;
    const char *triple = invocation->compiler->triple;
    triple = target && !triple ? target_triple(target) : triple;
    const char *values[][2] = {{"{processor}", processor},
                               {"{triple}", triple},
                               {"{feature}", target && target->mode ? target->mode->feature : NULL},
                               {"{level}", level},
                               {"{file}", invocation->file},
                               {"{source}", invocation->compiler->source},
                               {"{helper}", invocation->compiler->helper}};
    g_autoptr(GString) text = g_string_new(word);
    for (unsigned i = 0; i < G_N_ELEMENTS(values); i++) {
        if (!strstr(word, values[i][0]))
            continue;
        if (!values[i][1])
            return;
        g_string_replace(text, values[i][0], values[i][1], 0);
    }
    g_strv_builder_add(builder, text->str);
}

static void add_words(GStrvBuilder *builder, const char *pattern, const Invocation *invocation) {
    const CompilerKind *kind = invocation->compiler->kind;
    const Target *target = invocation->target;
    g_auto(GStrv) words = NULL;
    if (!pattern || !g_shell_parse_argv(pattern, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++)
        if (g_str_equal(*word, "{compiler}"))
            g_strv_builder_addv(builder, (const char **)invocation->compiler->words);
        else if (invocation->compiler->flags && g_str_equal(*word, "{flags}"))
            g_strv_builder_addv(builder, (const char **)invocation->compiler->flags);
        else if (target && g_str_equal(*word, "{input}"))
            add_words(
                builder,
                compiler_input(kind, target->language, target->architecture, target->suite->name)
                    ->arguments,
                invocation);
        else if (target && g_str_equal(*word, "{mode}"))
            add_words(builder, target->mode && target->mode->feature ? kind->feature : NULL,
                      invocation);
        else
            add_word(builder, *word, invocation);
}

static GStrv expand(const char *command, const Invocation *invocation) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_words(builder, command, invocation);
    return g_strv_builder_end(builder);
}

/* Gives all that it prints, or NULL and a problem. */
static char *ask(Compiler *compiler, const char *command, double time_limit, char **problem) {
    g_auto(GStrv) argv = expand(command, &(Invocation){.compiler = compiler});
    g_auto(Process) process = process_run(argv, NULL, time_limit);
    compiler->start_seconds = process.seconds;
    if (process.ending == ENDING_EXITED)
        return g_strconcat(process.output->str, "\n", process.errors->str, NULL);
    g_autofree char *line = command_line(argv), *ending = process_describe_ending(&process);
    return fail_with(problem, "%s: %s", line, ending);
}

static void recognise(Compiler *compiler, const char *version) {
    for (unsigned i = 0; i < compilers_count && !compiler->kind; i++) {
        g_autoptr(GRegex) mark = g_regex_new(compilers[i].version_says, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int start;
        if (mark && g_regex_match(mark, version, 0, &match) &&
            g_match_info_fetch_pos(match, 0, &start, NULL)) {
            compiler->kind = &compilers[i];
            compiler->version = line_around(version, version + start);
        }
    }
}

static bool find_helper(Compiler *compiler, double time_limit, char **problem) {
    g_autofree char *answer = ask(compiler, compiler->kind->helper, time_limit, problem);
    if (!answer)
        return false;
    compiler->helper = line_around(answer, answer);
    /* An absolute path may be one inside a container, so it is not looked up here. */
    if (g_path_is_absolute(compiler->helper) ||
        g_file_test(compiler->helper, G_FILE_TEST_IS_EXECUTABLE))
        return true;
    return fail_with(problem, "%s has no GPU compiler installed: it cannot find '%.200s'",
                     compiler->words[0], compiler->helper);
}

Compiler *compiler_open(const char *command, double time_limit, char **problem) {
    g_autoptr(Compiler) compiler = g_new0(Compiler, 1);
    g_autoptr(GError) error = NULL;
    if (g_file_test(command, G_FILE_TEST_IS_REGULAR) && strchr(command, '/'))
        compiler->words = g_strsplit(command, "\n", 1); /* a path, whatever spaces it holds */
    else if (!g_shell_parse_argv(command, NULL, &compiler->words, &error))
        return fail_with(problem, "--compiler '%s': %s", command, error->message);
    g_autofree char *version = ask(compiler, "{compiler} --version", time_limit, problem);
    if (!version)
        return NULL;
    recognise(compiler, version);
    if (!compiler->kind) {
        g_autofree char *first_line = line_around(version, g_strchug(version));
        return fail_with(problem,
                         "%s: not a kind of compiler that fenceline can drive; its "
                         "--version says '%.200s'",
                         command, first_line);
    }
    const char *list_targets = compiler->kind->list_targets;
    if (compiler->kind->helper && !find_helper(compiler, time_limit, problem))
        return NULL;
    compiler->target_list = list_targets ? ask(compiler, list_targets, time_limit, problem) : NULL;
    return compiler->target_list || !list_targets ? g_steal_pointer(&compiler) : NULL;
}

void compiler_free(Compiler *compiler) {
    g_strfreev(compiler->words);
    g_free(compiler->helper);
    g_free(compiler->version);
    g_free(compiler->target_list);
    g_free(compiler);
}

unsigned compiler_release(const Compiler *compiler) {
    const char *number = strstr(compiler->version, "version ");
    return number ? g_ascii_strtoull(number + strlen("version "), NULL, 10) : 0;
}

bool compiler_has(const Compiler *compiler, const Processor *processor) {
    g_autofree char *name = name_of_processor(compiler->kind, processor);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(^|\\s)%s(\\s|$)", escaped);
    /* The list is of AMDGPU processors. For any other, the compiler is simply tried. */
    return !compiler->target_list || dialect_of(processor) ||
           g_regex_match_simple(pattern, compiler->target_list, G_REGEX_RAW, 0);
}

static bool is_given_anyway(const char *value, const GArray *targets) {
    bool is_given = false;
    for (unsigned i = 0; i < G_N_ELEMENTS(PROBE_LEVELS); i++)
        is_given |= value[0] == '0' + PROBE_LEVELS[i] && !value[1];
    FOR_EACH(const Target, target, targets)
        is_given |= g_str_equal(value, target_triple(target)) ||
                    g_str_equal(value, target_name(target)) ||
                    g_str_equal(value, target->architecture->name);
    return is_given;
}

char *compiler_overridden_flag(const Compiler *compiler, const GArray *targets) {
    const char *pattern = compiler->kind->overrides;
    g_autoptr(GRegex) flags = pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    g_autofree char *line = g_strjoinv(" ", compiler->words + 1);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool is_found = flags && g_regex_match(flags, line, 0, &match); is_found;
         is_found = g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        if (!value || !is_given_anyway(value, targets))
            return g_match_info_fetch(match, 0);
    }
    return NULL;
}

bool compiler_kind_takes(const CompilerKind *kind, const Target *target, const Probe *probe) {
    return compiler_input(kind, target->language, target->architecture, target->suite->name) &&
           compiler_next_step(kind, probe->product, NULL);
}

static bool uses_file(const CompilerStep *step) {
    return strstr(step->command, "{file}");
}

static bool any_uses_file(const CompilerStep *step) {
    const CompilerStep *next = compiler_next_step(step->kind, step->product, step);
    return uses_file(step) || (next && any_uses_file(next));
}

static Process run_steps(const Invocation *invocation, const CompilerStep *step,
                         const GString *input, double time_limit) {
    g_auto(GStrv) argv = expand(step->command, invocation);
    Process process = process_run(argv, input, time_limit);
    const CompilerStep *next = compiler_next_step(step->kind, step->product, step);
    if (!next || !process_succeeded(&process))
        return process;
    Process last = run_steps(invocation, next, process.output, time_limit);
    last.seconds += process.seconds;
    process_clear(&process);
    return last;
}

Process compiler_run(const Compiler *compiler, const Target *target, const Probe *probe,
                     const GString *source, double time_limit) {
    const CompilerStep *first = compiler_next_step(compiler->kind, probe->product, NULL);
    bool needs_file = any_uses_file(first);
    g_autofree char *file = needs_file ? janitor_new_file() : NULL;
    if (needs_file && !file)
        return (Process){ENDING_NOT_STARTED, errno, 0, g_string_new(NULL), g_string_new(NULL)};
    Process process =
        run_steps(&(Invocation){compiler, target, probe, file}, first, source, time_limit);
    if (file)
        unlink(file);
    return process;
}

char *compiler_shell_command(const Compiler *compiler, const Target *target, const Probe *probe) {
    GString *text = g_string_new(NULL);
    for (const CompilerStep *step = NULL, *before = NULL;
         (step = compiler_next_step(compiler->kind, probe->product, step)); before = step) {
        g_auto(GStrv) argv =
            expand(step->command, &(Invocation){compiler, target, probe, "probe.tmp"});
        g_autofree char *line = command_line(argv);
        if (before)
            g_string_append(text, uses_file(before) && uses_file(step) ? " && " : " | ");
        g_string_append(text, line);
    }
    return g_string_free(text, FALSE);
}

/* command_line leaves the compiler's stand-in bare, and quotes any word that holds the helper's. */
static char *with_shell_variables(const char *line) {
    GString *text = g_string_new(line);
    g_string_replace(text, SCRIPT_COMPILER, "\"$@\"", 0);
    g_string_replace(text, SCRIPT_HELPER, "'\"$helper\"'", 0);
    return g_string_free(text, FALSE);
}

static Compiler stand_in(const CompilerKind *kind) {
    static char *words[] = {SCRIPT_COMPILER, NULL};
    return (Compiler){.kind = kind, .words = words, .helper = SCRIPT_HELPER};
}

char *compiler_script_command(const CompilerKind *kind, const Target *target, const Probe *probe) {
    Compiler compiler = stand_in(kind);
    g_autofree char *line = compiler_shell_command(&compiler, target, probe);
    return with_shell_variables(line);
}

char *compiler_script_helper(const CompilerKind *kind) {
    Compiler compiler = stand_in(kind);
    g_auto(GStrv) argv = expand(kind->helper, &(Invocation){.compiler = &compiler});
    g_autofree char *line = command_line(argv), *command = with_shell_variables(line);
    return kind->helper ? g_strdup_printf("helper=$(%s)\n", command) : g_strdup("");
}

const char *compiler_find_refusal(const CompilerKind *kind, const char *line) {
    g_auto(GStrv) phrases = g_strsplit(kind->refusals, "/", -1);
    const char *found = NULL;
    for (char **phrase = phrases; *phrase && !found; phrase++)
        found = strcasestr(line, *phrase);
    return found;
}

char *command_line(char *const *words) {
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=./,:@";
    GString *line = g_string_new(NULL);
    for (char *const *word = words; *word; word++) {
        g_autofree char *quoted =
            **word && !(*word)[strspn(*word, PLAIN)] ? NULL : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted ? quoted : *word);
    }
    return g_string_free(line, FALSE);
}
