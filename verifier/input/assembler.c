#include "input/assembler.h"

#include "base/printable.h"
#include "base/process.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"
#include "target/encoding.h"

#include <stdlib.h>

#define CHOICE "FENCELINE_ASSEMBLER"
#define USUAL_TRIPLE "amdgcn-amd-amdhsa"

/* Release 16 is known to take the marks, and 14 not to. */
enum { OLDEST_RELEASE = 16, NEWEST_RELEASE = 40, LINES_PER_SECOND = 10000, QUOTED = 200 };

/* Interned, or NULL. */
static const char *find_program(const char *name) {
    g_autofree char *path = g_find_program_in_path(name);
    g_autofree char *whole = path ? g_canonicalize_filename(path, NULL) : NULL;
    return g_intern_string(whole);
}

static bool is_clang(const char *path) {
    return path && strstr(strrchr(path, '/'), "clang");
}

/* Debian puts the release in the name. A bare name, as in ROCm or conda, is asked for it. */
static const char *find_newest(const char *program, unsigned *release) {
    const char *path = NULL, *bare = find_program(program);
    for (*release = NEWEST_RELEASE; *release >= OLDEST_RELEASE; --*release) {
        g_autofree char *name = g_strdup_printf("%s-%u", program, *release);
        if ((path = find_program(name)))
            break;
    }
    if (!bare)
        return path;
    g_auto(Process) asked =
        process_run((char *[]){(char *)bare, "--version", NULL}, NULL, ASSEMBLER_SECONDS);
    const char *version = strstr(asked.output->str, "version ");
    unsigned bare_release = version ? strtoul(version + strlen("version "), NULL, 10) : 0;
    path = bare_release > *release ? bare : path;
    *release = MAX(*release, bare_release);
    return path;
}

static const char *chosen_program(void) {
    const char *chosen = g_getenv(CHOICE);
    return chosen && *chosen ? chosen : NULL;
}

/* Each is NULL if there is none. */
typedef struct Tools {
    const char *assembler, *preprocessor;
} Tools;

static const Tools *the_tools(void) {
    static gsize is_known;
    static Tools tools;
    if (g_once_init_enter(&is_known)) {
        unsigned release = UINT_MAX, clang_release = 0;
        const char *found =
            chosen_program() ? find_program(chosen_program()) : find_newest("llvm-mc", &release);
        bool suffices = chosen_program() && (!found || is_clang(found));
        const char *clang = suffices ? found : find_newest("clang", &clang_release);
        tools = (Tools){clang && clang_release > release ? clang : found, clang};
        g_once_init_leave(&is_known, true);
    }
    return &tools;
}

static GBytes *refuse_absence(const char *need, const char *programs, char **refusal) {
    if (chosen_program() && !the_tools()->assembler)
        return fail_with(refusal, ": it needs %s, and " CHOICE " names no program: %s", need,
                         chosen_program());
    return fail_with(refusal,
                     ": it needs %s, and none is installed: install %s of LLVM %d or later, "
                     "or give its path in " CHOICE,
                     need, programs, OLDEST_RELEASE);
}

bool definition_is_text(const char *definition) {
    const char *equals = strchr(definition, '=');
    Text value = text_of(equals ? equals + 1 : "1");
    int64_t number;
    return strchr(definition, '(') || !text_take_integer(&value, &number) || !text_is_empty(value);
}

G_GNUC_PRINTF(2, 3) static void add_word(GStrvBuilder *words, const char *format, ...) {
    g_autofree char *word = FORMATTED(format);
    g_strv_builder_add(words, word);
}

#define ADD_WORDS(words, ...) g_strv_builder_add_many(words, __VA_ARGS__, NULL)

/* The child starts in the input's folder. */
static void add_include_folders(GStrvBuilder *words, const Includes *includes) {
    const GPtrArray *folders = includes->folder ? includes->more_folders : NULL;
    FOR_EACH(const char, folder, folders) {
        g_autofree char *path = g_canonicalize_filename(folder, NULL);
        ADD_WORDS(words, "-I", strcmp(includes->folder, ".") != 0 ? path : folder);
    }
}

static Process run(const Assembling *assembling, GStrvBuilder *words, const GString *text,
                   unsigned line_count) {
    const char *folder = assembling->includes->folder;
    unsigned seconds = ASSEMBLER_SECONDS + line_count / LINES_PER_SECOND;
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return process_run_confined(
        argv, text, &(Confinement){folder, seconds, (size_t)ASSEMBLER_MIB << 20, !folder});
}

/* The place in "FILE:LINE:COLUMN: ...". With no source, the file is as the preprocessor saw it. */
static Origin origin_of(const Assembling *assembling, const MarkedSource *source, Text message) {
    const char *colon = message.at;
    while (colon + 1 < message.end && !(*colon == ':' && g_ascii_isdigit(colon[1])))
        colon++;
    g_autofree char *name = text_copy((Text){message.at, colon});
    uint32_t line = colon + 1 < message.end ? strtoul(colon + 1, NULL, 10) : 0;
    Origin origin = source ? marked_source_origin(source, name, line) : (Origin){0};
    if (origin.line || *name == '<' || !assembling->includes->folder)
        return source || strcmp(name, "<stdin>") != 0 ? origin : (Origin){NULL, line};
    g_autofree char *path = path_from(assembling->includes->folder, name);
    return (Origin){g_intern_string(path), line};
}

static unsigned count_errors(const Process *process) {
    unsigned count = 0;
    for (Text rest = text_of(process->errors->str); !text_is_empty(rest);)
        count += text_find(text_take_line(&rest), "error: ") != NULL;
    return count;
}

/* The first error. Notes follow one in a macro, and the last of them has the outermost use. */
static char *describe_error(const Assembling *assembling, const MarkedSource *source,
                            const char *program, const Process *process) {
    Text rest = text_of(process->errors->str), line = rest;
    while (!text_is_empty(rest) && !text_find(line = text_take_line(&rest), "error: "))
        continue;
    Text cause = {text_find(line, "error: ") + strlen("error: "), line.end};
    Origin origin = origin_of(assembling, source, line);
    Text quoted = text_trimmed(text_take_line(&rest));
    while (!text_is_empty(rest) && !text_find(line = text_take_line(&rest), "error: "))
        if (text_find(line, "note: while in macro") && origin_of(assembling, source, line).line)
            origin = origin_of(assembling, source, line);
    GString *text = g_string_new(NULL);
    if (origin.file)
        g_string_append_printf(text, ": %s", origin.file);
    if (origin.line)
        g_string_append_printf(text, ":%u",
                               origin.line + (origin.file ? 0 : assembling->input->first_line - 1));
    g_string_append_printf(text, ": %s: %.*s", program, (int)MIN(text_length(cause), 2 * QUOTED),
                           cause.at);
    if (source && origin.line && !text_is_empty(quoted) && !text_starts_with(quoted, ".error"))
        g_string_append_printf(text, ", in '%.*s'", (int)MIN(text_length(quoted), QUOTED),
                               quoted.at);
    if (text_starts_with(cause, "expected absolute expression"))
        g_string_append(text, "; a symbol may need -D");
    if (count_errors(process) > 1)
        g_string_append_printf(text, " (the first of %u errors)", count_errors(process));
    return g_string_free(text, FALSE);
}

static GBytes *take_output(const Assembling *assembling, const MarkedSource *source,
                           const char *path, const Process *process, char **refusal) {
    const char *program = strrchr(path, '/') + 1, *errors = process->errors->str;
    g_autofree char *ending = process_describe_ending(process);
    if (strstr(errors, "is not a recognized processor") || strstr(errors, "unknown target CPU"))
        fail_with(refusal, ": %s does not know %s; name a newer assembler in " CHOICE, program,
                  assembling->processor ? assembling->processor->name : "it");
    else if (strstr(errors, "unknown relocation name\n.reloc ., R_AMDGPU_NONE"))
        fail_with(refusal, ": %s is too old; it takes LLVM %d or later", program, OLDEST_RELEASE);
    else if (process_succeeded(process))
        return g_bytes_new(process->output->str, process->output->len);
    else if (strstr(errors, "out of memory") || strstr(errors, "bad_alloc"))
        fail_with(refusal, ": %s needs more than %d MiB of memory for it", program, ASSEMBLER_MIB);
    else if (count_errors(process))
        *refusal = describe_error(assembling, source, program, process);
    else
        fail_with(refusal, ": %s %s%s%.*s", program, ending, *errors ? ": " : "",
                  (int)MIN(strcspn(errors, "\n"), QUOTED), errors);
    return NULL;
}

/* The preprocessor would take a comment such as "# line 3 waits" for a directive, and #IF for none.
 */
static GString *preprocessor_input(Text text) {
    static const char *const directives[] = {"define", "undef", "include", "if",       "ifdef",
                                             "ifndef", "elif",  "elifdef", "elifndef", "else",
                                             "endif",  "error", "pragma",  NULL};
    GString *input = g_string_new("#line 1\n");
    SourceLines lines = {.rest = text};
    for (SourceLine line; source_next_line(&lines, &line); g_string_append_c(input, '\n')) {
        size_t start = input->len;
        if (line.kind == LINE_HASH && !line.starts_in_comment &&
            (!text_is_any_of(line.word, directives) ||
             (text_is(line.word, "include") &&
              !source_needs_preprocessor(text_trimmed(line.whole)))))
            continue;
        text_append(input, line.whole);
        for (const char *at = line.word.at; line.kind == LINE_HASH && at < line.word.end; at++)
            input->str[start + (at - line.whole.at)] = g_ascii_tolower(*at);
    }
    return input;
}

GBytes *assembler_preprocess(const Assembling *assembling, Text text, char **refusal) {
    const char *clang = the_tools()->preprocessor;
    if (!clang)
        return refuse_absence("an assembler with the C preprocessor", "clang", refusal);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    ADD_WORDS(words, clang, "-cc1", "-E", "-w", "-x", "assembler-with-cpp", "-triple", USUAL_TRIPLE,
              "-");
    if (assembling->processor)
        ADD_WORDS(words, "-target-cpu", assembling->processor->name);
    add_include_folders(words, assembling->includes);
    FOR_EACH(const char, definition, assembling->definitions)
        ADD_WORDS(words, "-D", definition);
    g_autoptr(GString) input = preprocessor_input(text);
    g_auto(Process) process = run(assembling, words, input, 0);
    return take_output(assembling, NULL, clang, &process, refusal);
}

/* Options of the assembler on which source may depend without stating them. */
typedef struct Variant {
    bool is_wave64, lacks_xnack;
} Variant;

/* A target id must agree with the options in its triple, its processor and its features. */
static void add_target(GStrvBuilder *words, const Assembling *assembling, Variant variant) {
    const char *id = assembling->target_id, *name = id ? strstr(id, "-gfx") : NULL;
    bool for_clang = is_clang(the_tools()->assembler);
    const char *feature = for_clang ? "-target-feature" : "-mattr";
    ADD_WORDS(words, for_clang ? "-target-cpu" : "-mcpu", assembling->processor->name, "-triple");
    if (name && strstr(id, "amdhsa"))
        add_word(words, "%.*s", (int)(name - id - (name > id && name[-1] == '-')), id);
    else
        ADD_WORDS(words, USUAL_TRIPLE);
    g_auto(GStrv) features = g_strsplit(name ? name : ":", ":", -1);
    for (char **next = features + 1; *next; next++) {
        if (!**next)
            continue;
        int length = (int)strlen(*next) - 1;
        ADD_WORDS(words, feature);
        add_word(words, "%c%.*s", (*next)[length], length, *next);
    }
    if (variant.is_wave64)
        ADD_WORDS(words, feature, "+wavefrontsize64");
    if (variant.lacks_xnack)
        ADD_WORDS(words, feature, "-xnack");
}

static Process assemble(const Assembling *assembling, const MarkedSource *source, Variant variant) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    ADD_WORDS(words, the_tools()->assembler);
    if (is_clang(the_tools()->assembler))
        ADD_WORDS(words, "-cc1as", "-mllvm");
    ADD_WORDS(words, "-disable-symbolication", "-filetype", "obj", "-o", "-", "-");
    add_target(words, assembling, variant);
    add_include_folders(words, assembling->includes);
    FOR_EACH(const char, definition, assembling->definitions) {
        if (definition_is_text(definition))
            continue;
        ADD_WORDS(words, "--defsym");
        add_word(words, "%s%s", definition, strchr(definition, '=') ? "" : "=1");
    }
    return run(assembling, words, source->text, source->origins->len);
}

/* Keeps the run with fewer errors. Says whether that is the new one. */
static bool try_variant(const Assembling *assembling, const MarkedSource *source, Variant variant,
                        Process *best) {
    Process other = assemble(assembling, source, variant);
    bool is_better = other.ending == ENDING_EXITED && count_errors(&other) < count_errors(best);
    process_clear(is_better ? best : &other);
    *best = is_better ? other : *best;
    return is_better;
}

GBytes *assembler_assemble(const Assembling *assembling, const MarkedSource *source,
                           char **refusal) {
    if (!the_tools()->assembler)
        return refuse_absence("an assembler", "llvm-mc or clang", refusal);
    const Encoding *encoding = assembling->processor->encoding;
    Variant variant = {0};
    g_auto(Process) best = assemble(assembling, source, variant);
    if (best.ending == ENDING_EXITED && best.code && encoding->has_wave32 && encoding->has_wave64)
        variant.is_wave64 = try_variant(assembling, source, (Variant){.is_wave64 = true}, &best);
    if (!assembling->target_id && strstr(best.errors->str, "xnack_mask does not match"))
        try_variant(assembling, source, (Variant){variant.is_wave64, true}, &best);
    return take_output(assembling, source, the_tools()->assembler, &best, refusal);
}
