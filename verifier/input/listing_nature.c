/* Tells AMDGPU assembly from text that only mentions or quotes it. */
#include "input/assembly_includes.h"

#include "input/assembly.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"

enum {
    SENTENCE_WORDS = 5,
    WORDS_AFTER_UNKNOWN = 3,
    PROSE_WEIGHT = 10, /* one line that no assembler takes outweighs so many that one does */
    ENOUGH_LINES = 4096,
    MOST_INCLUDE_DEPTH = 32,
    HEADING_LINES = 64
};

typedef struct Census {
    const Includes *includes;
    GHashTable *macros; /* from a name to whether it makes code */
    GHashTable *files;  /* from the paths that were followed to their GBytes */
    Text macro;         /* the outermost that is being defined */
    unsigned macro_depth, include_depth;
    size_t included_bytes;
    unsigned gpu_lines, calls, unknown_words, prose_lines;
    bool makes_code, is_program, has_descriptor, has_global, has_label, calls_unknown, is_quoted,
        lacks_include, has_directive;
} Census;

static bool is_quoting_line(Text line) {
    static const char *const marks[] = {"R\"(",  "\"\"\"",       "'''",   "= [[", "asm(",
                                        "asm (", "asm volatile", "__asm", NULL};
    line = text_trimmed(line);
    if (text_starts_with(line, "```") ||
        (text_starts_with(line, "cat ") && text_find(line, "<<")) ||
        text_starts_with(line, "~~~") || text_starts_with(line, ".. "))
        return true;
    for (const char *const *mark = marks; *mark && !text_starts_with(line, "*"); mark++)
        if (text_find_outside_comments(line, *mark))
            return true;
    return false;
}

bool text_quotes_code(Text text) {
    while (!text_is_empty(text)) {
        Text line = text_take_line(&text);
        if (!text_is_empty(line) && !g_ascii_isdigit(*line.at) && is_quoting_line(line))
            return true; /* a debugger prints source after its line number */
    }
    return false;
}

static bool has_any_of(Text text, const char *set) {
    while (!text_is_empty(text) && !is_one_of(*text.at, set))
        text.at++;
    return !text_is_empty(text);
}

static bool names_target(const SourceLine *line) {
    return line->kind == LINE_STATEMENT &&
           (text_is(line->word, ".amdgcn_target") || text_is(line->word, ".amd_amdgpu_isa"));
}

static bool is_heading(const SourceLine *line) {
    return text_ends_with(text_trimmed(line->whole), DISASSEMBLY_HEADING) ||
           (text_is(line->word, "__CLANG_OFFLOAD_BUNDLE____START__") && line->kind == LINE_HASH &&
            names_amdgpu(line->operands));
}

bool text_announces_itself(Text text) {
    SourceLines lines = {.rest = text};
    SourceLine line;
    for (unsigned i = 0; i < HEADING_LINES && source_next_line(&lines, &line); i++) {
        if (names_target(&line) || is_heading(&line))
            return true;
        if (line.kind == LINE_ASSIGNMENT && has_any_of(line.operands, "\"'`"))
            return false;
        if (line.kind == LINE_STATEMENT && (text_length(line.word) < 3 || *line.word.at != '.'))
            return false;
    }
    return false;
}

/* The most words in a row that are only letters. */
static unsigned longest_phrase(Text text) {
    unsigned longest = 0, run = 0;
    while (!text_is_empty(text = text_trimmed(text))) {
        const char *start = text.at;
        while (!text_is_empty(text) && g_ascii_isalpha(*text.at))
            text.at++;
        bool is_plain = text.at > start && (text_is_empty(text) || strchr(" \t.", *text.at));
        run = is_plain ? run + 1 : 0;
        longest = MAX(longest, run);
        while (!text_is_empty(text) && !g_ascii_isspace(*text.at))
            text.at++;
    }
    return longest;
}

static void note_code(Census *census) {
    if (census->macro_depth)
        g_hash_table_insert(census->macros, text_copy(census->macro), census);
    else
        census->makes_code = true;
}

static void count_text(Census *census, Text text, const char *path);

static void follow_include(Census *census, Text name, const char *includer) {
    char *path = includes_find(census->includes, name, includer);
    census->lacks_include |= !path;
    bool is_new = path && !g_hash_table_contains(census->files, path) &&
                  g_hash_table_size(census->files) < MOST_INCLUDES &&
                  census->include_depth < MOST_INCLUDE_DEPTH &&
                  census->included_bytes < MOST_SOURCE_MIB << 20;
    GBytes *bytes = is_new ? read_included_file(path) : NULL;
    if (!bytes) {
        g_free(path);
        return;
    }
    g_hash_table_insert(census->files, path, bytes);
    census->included_bytes += g_bytes_get_size(bytes);
    census->include_depth++;
    count_text(census, text_of_file(bytes), path);
    census->include_depth--;
}

static void begin_macro(Census *census, Text operands) {
    Text name = text_take_name(&operands);
    g_hash_table_insert(census->macros, text_copy(name), NULL);
    census->macro = census->macro_depth++ ? census->macro : name;
}

static bool count_call(Census *census, Text word) {
    g_autofree char *name = text_copy(word);
    gpointer makes_code;
    if (!g_hash_table_lookup_extended(census->macros, name, NULL, &makes_code))
        return false;
    census->calls++;
    if (makes_code)
        note_code(census);
    return true;
}

/* The body of a #define is searched for mnemonics, since it need not be laid out as statements. */
static void count_definition(Census *census, const SourceLine *line) {
    Text body = line->operands;
    if (line->kind == LINE_HASH) {
        begin_macro(census, body);
        text_take_name(&body);
    }
    body.end = text_find(body, "\"") ? body.at : body.end; /* inline assembly */
    while (!text_is_empty(body)) {
        Text word = text_take_word(&body);
        if (is_gpu_mnemonic(word)) {
            census->gpu_lines++;
            note_code(census);
        } else if (count_call(census, word)) {
            census->calls--;
        }
    }
    if (!text_ends_with(text_trimmed(line->whole), "\\"))
        census->macro_depth -= census->macro_depth > 0;
}

static void count_directive(Census *census, const SourceLine *line) {
    if (text_is(line->word, ".macro")) {
        begin_macro(census, line->operands);
    } else if (text_is(line->word, ".endm") || text_is(line->word, ".endmacro")) {
        census->macro_depth -= census->macro_depth > 0;
    } else if (text_starts_with(line->word, ".amd")) {
        census->gpu_lines++;
        census->is_program |= names_target(line) && !census->macro_depth && !census->include_depth;
        census->has_descriptor |= text_is(line->word, ".amdhsa_kernel");
    } else if (text_is(line->word, ".globl") || text_is(line->word, ".global")) {
        census->has_global = true;
    } else if (directive_data_size(line->word) && census->gpu_lines) {
        note_code(census);
    }
}

/* A list of mnemonics, or a table of them, has no operands such as an instruction has. */
static bool is_instruction(const SourceLine *line) {
    Text operands = line->operands, label = operands;
    if (!is_gpu_mnemonic(line->word) || text_starts_with(operands, ",") ||
        text_starts_with(operands, "|") || longest_phrase(operands) >= SENTENCE_WORDS)
        return false;
    text_take_name(&label);
    return text_is_empty(operands)
               ? gpu_mnemonic_stands_alone(line->word)
               : text_is_empty(label) || has_any_of(operands, "0123456789,\\([");
}

static bool is_prose_or_program(const SourceLine *line) {
    Text statement = {line->word.at, line->operands.end};
    if (text_is_empty(line->word))
        return !text_starts_with(statement, "\\");
    return g_ascii_isdigit(*line->word.at) || text_starts_with(line->operands, ",") ||
           text_starts_with(line->operands, "+=") || text_starts_with(line->operands, "?=") ||
           has_any_of(statement, "{}`") || longest_phrase(statement) > WORDS_AFTER_UNKNOWN;
}

/* An unknown word may be a macro from a file that was not found, if it is spelt as they are. */
static void count_statement(Census *census, const SourceLine *line) {
    if (is_instruction(line)) {
        census->gpu_lines++;
        note_code(census);
    } else if (count_call(census, line->word)) {
        return;
    } else if (text_starts_with(line->word, ".") && text_length(line->word) > 2) {
        count_directive(census, line);
    } else if (is_quoting_line(line->whole)) {
        census->is_quoted = true;
    } else if (is_prose_or_program(line) ||
               (is_gpu_mnemonic(line->word) && text_is_empty(line->operands))) {
        census->prose_lines++;
    } else if (is_gpu_mnemonic(line->word) || text_length(line->word) < 2 ||
               !(text_find(line->word, "_") || g_ascii_isupper(line->word.at[1]))) {
        census->unknown_words += !text_starts_with(line->operands, "\\");
    } else if (census->macro_depth) {
        note_code(census);
    } else {
        census->calls_unknown = true;
    }
}

static bool is_outweighed(const Census *census) {
    return census->unknown_words + census->prose_lines * PROSE_WEIGHT >
           census->gpu_lines + census->calls;
}

static void count_text(Census *census, Text text, const char *path) {
    SourceLines lines = {.rest = text};
    bool is_switched_off = false; /* a way to write a long comment */
    for (SourceLine line; !census->is_quoted && source_next_line(&lines, &line);) {
        Text directive = {line.word.at + text_starts_with(line.word, "."), line.word.end};
        if (line.kind == LINE_HASH || directive.at > line.word.at)
            is_switched_off =
                is_switched_off ? !text_is(directive, "endif") && !text_starts_with(directive, "el")
                                : text_is(directive, "if") && text_is(line.operands, "0");
        if (is_switched_off)
            continue;
        if (census->unknown_words + census->prose_lines > ENOUGH_LINES && !census->is_program &&
            is_outweighed(census))
            return;
        Text included = source_included_name(&line);
        census->has_directive |= text_is(line.word, ".include") || text_is(line.word, ".text");
        census->has_label |= line.has_label && !census->macro_depth;
        if (is_heading(&line))
            census->is_program = true;
        else if (!text_is_empty(included))
            follow_include(census, included, path);
        else if (line.kind == LINE_STATEMENT)
            count_statement(census, &line);
        else if (line.kind == LINE_ASSIGNMENT)
            census->is_quoted = is_quoting_line(line.whole);
        else if (line.kind == LINE_CONTINUED ||
                 (line.kind == LINE_HASH && text_is(line.word, "define")))
            count_definition(census, &line);
    }
}

static Nature take_census(Text text, const Includes *includes, GHashTable *files) {
    g_autoptr(GHashTable) macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Census census = {includes, macros, .files = files};
    count_text(&census, text, NULL);
    unsigned other_lines = census.unknown_words + census.prose_lines;
    if (census.is_quoted)
        return NATURE_OTHER;
    if (!census.gpu_lines) /* another processor's assembly would have words of its own */
        return census.lacks_include && census.calls_unknown && census.has_directive && !other_lines
                   ? NATURE_PART
                   : NATURE_OTHER;
    if (census.is_program && census.makes_code &&
        (census.has_label || census.gpu_lines >= other_lines))
        return NATURE_PROGRAM;
    if (is_outweighed(&census))
        return census.is_program || census.gpu_lines >= other_lines ? NATURE_MIXED : NATURE_OTHER;
    if (census.is_program && (census.calls_unknown || !g_hash_table_size(macros)))
        return NATURE_PROGRAM;
    if (!census.makes_code && !(census.has_label && census.calls_unknown))
        return NATURE_DEFINITIONS;
    return census.has_descriptor && census.has_global ? NATURE_PROGRAM : NATURE_PART;
}

static GHashTable *files_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

/* Whether it is worth reading what the text includes, which for each file of C it is not. */
static bool may_be_assembly(Text text) {
    SourceLines lines = {.rest = text};
    unsigned statements = 0, others = 0;
    for (SourceLine line; statements < HEADING_LINES && source_next_line(&lines, &line);) {
        statements += line.kind == LINE_STATEMENT;
        others += line.kind == LINE_STATEMENT &&
                  has_any_of((Text){line.word.at, line.operands.end}, "{}");
    }
    return statements && !others;
}

static Nature nature_with_files(Text text, const Includes *includes, GHashTable *files) {
    return take_census(text, may_be_assembly(text) ? includes : &(Includes){0}, files);
}

Nature text_nature(Text text, const Includes *includes) {
    g_autoptr(GHashTable) files = files_new();
    return nature_with_files(text, includes, files);
}

/* Interned. */
static const char *absolute(const char *path) {
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return g_intern_string(whole);
}

/* Adds the paths that `path` includes, at any depth, if it makes code. A file that comes to include
 * itself vouches for none, or two could excuse each other. */
static void add_included(GHashTable *all, const char *path, const Includes *includes) {
    g_autoptr(GBytes) bytes = read_included_file(path);
    g_autoptr(GHashTable) files = files_new();
    Text text = bytes ? text_of_file(bytes) : text_of("");
    if ((!text_find(text, "include") && !text_find(text, "INCLUDE")) ||
        nature_with_files(text, includes, files) < NATURE_PART)
        return;
    g_autofree const char **paths = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    for (const char **next = paths; *next; next++)
        if ((*next = absolute(*next)) == absolute(path))
            return;
    for (const char **next = paths; *next; next++)
        g_hash_table_add(all, (gpointer)*next);
}

bool is_included_by_neighbour(const Input *input, const Includes *includes) {
    static GMutex lock;
    static GHashTable *by_folder;
    if (!includes->folder)
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    by_folder = by_folder ? by_folder : g_hash_table_new(NULL, NULL);
    GHashTable *all = g_hash_table_lookup(by_folder, includes->folder);
    g_autoptr(GDir) folder = all ? NULL : g_dir_open(includes->folder, 0, NULL);
    if (!all)
        g_hash_table_insert(by_folder, (gpointer)includes->folder,
                            all = g_hash_table_new(NULL, NULL));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = path_from(includes->folder, name);
        add_included(all, path, includes);
    }
    return g_hash_table_contains(all, absolute(input->file));
}
