#include "conformance/compiler.h"

#include <string.h>

/* Placeholders are filled after the words are split, so a value is always part of one word. */
static void add_words(GStrvBuilder *builder, const char *pattern, const char *const *values) {
    g_auto(GStrv) words = g_strsplit(pattern, " ", -1);
    for (char **word = words; *word; word++) {
        g_autoptr(GString) text = g_string_new(*word);
        for (const char *const *value = values; value && *value; value += 2)
            g_string_replace(text, value[0], value[1], 0);
        g_strv_builder_add(builder, text->str);
    }
}

static GStrvBuilder *start_command(const Compiler *compiler) {
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)compiler->words);
    return builder;
}

/* Gives all that it prints, or NULL and a problem. */
static char *ask(Compiler *compiler, const char *arguments, double time_limit, char **problem) {
    g_autoptr(GStrvBuilder) builder = start_command(compiler);
    add_words(builder, arguments, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(Process) process = process_run(argv, NULL, time_limit);
    compiler->start_seconds = process.seconds;
    if (process.ending == ENDING_EXITED)
        return g_strconcat("\n", process.output->str, "\n", process.errors->str, NULL);
    g_autofree char *line = command_line(argv), *ending = process_describe_ending(&process);
    *problem = g_strdup_printf("%s: %s", line, ending);
    return NULL;
}

static char *line_around(const char *text, const char *inside) {
    while (inside > text && inside[-1] != '\n')
        inside--;
    return g_strstrip(g_strndup(inside, strcspn(inside, "\n")));
}

Compiler *compiler_open(const char *command, double time_limit, char **problem) {
    g_autoptr(Compiler) compiler = g_new0(Compiler, 1);
    g_autoptr(GError) error = NULL;
    if (g_file_test(command, G_FILE_TEST_IS_REGULAR) && strchr(command, '/')) {
        compiler->words = g_strsplit(command, "\n", 1); /* a path, whatever spaces it holds */
    } else if (!g_shell_parse_argv(command, NULL, &compiler->words, &error)) {
        *problem = g_strdup_printf("--compiler '%s': %s", command, error->message);
        return NULL;
    }
    g_autofree char *version = ask(compiler, "--version", time_limit, problem);
    for (unsigned i = 0; version && i < compiler_kinds_count; i++) {
        const char *mark = strstr(version, compiler_kinds[i].version_says);
        if (!mark)
            continue;
        compiler->kind = &compiler_kinds[i];
        compiler->version = line_around(version, mark);
        compiler->target_list = ask(compiler, compiler->kind->list_targets, time_limit, problem);
        return compiler->target_list ? g_steal_pointer(&compiler) : NULL;
    }
    if (version) {
        g_autofree char *first_line = line_around(version, g_strchug(version));
        *problem = g_strdup_printf("%s: not a kind of compiler that fenceline can drive; its "
                                   "--version says '%.200s'",
                                   command, first_line);
    }
    return NULL;
}

void compiler_free(Compiler *compiler) {
    g_strfreev(compiler->words);
    g_free(compiler->version);
    g_free(compiler->target_list);
    g_free(compiler);
}

bool compiler_has(const Compiler *compiler, const Processor *processor) {
    g_autofree char *name = g_regex_escape_string(processor->name, -1);
    g_autofree char *pattern = g_strdup_printf("^\\s*%s(\\s|$)", name);
    return g_regex_match_simple(pattern, compiler->target_list, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

GStrv compiler_command(const Compiler *compiler, const Target *target, unsigned level) {
    const char digit[] = {(char)('0' + level), '\0'};
    const char *feature = target->mode->feature;
    const char *values[] = {"{processor}", target->processor->name, "{level}", digit,
                            "{feature}",   feature ? feature : "",  NULL};
    g_autoptr(GStrvBuilder) builder = start_command(compiler);
    if (feature)
        add_words(builder, compiler->kind->feature, values);
    add_words(builder, compiler->kind->compile, values);
    return g_strv_builder_end(builder);
}

const char *compiler_find_refusal(const Compiler *compiler, const char *line) {
    g_auto(GStrv) phrases = g_strsplit(compiler->kind->refusals, "/", -1);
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
