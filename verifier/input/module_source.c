/* What a module says of where it came from: the source of each instruction, and its compiler. Text
 * has the first in directives, where LLVM's comment ends in the call that was inlined:
 *
 *     .file 1 "/src" "kernel.py"
 *     .loc 2 170 27    ; standard.py:170:27 @[ kernel.py:30:26 ]       stands for /src/kernel.py:30
 */
#include "base/lookup.h"
#include "input/module_form.h"

/* Holds from one line of the text until the next of these. */
typedef struct Directive {
    uint32_t line;
    SourcePlace source;
} Directive;

struct Provenance {
    GArray *directives;
    GStringChunk *strings;
};

/* Gives the paths of the source files, by the number and by the name that each has in the text.
 * Adds to `stubs` the names of the kernels whose body is another function. */
static GHashTable *read_files(Text rest, GHashTable *stubs, GStringChunk *strings) {
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (!text_is_empty(rest)) {
        Text line = text_take_line(&rest), word = text_take_name(&line);
        int64_t number;
        if (take_prefix(&word, "__clang_ocl_kern_imp_"))
            g_hash_table_add(stubs, g_memdup2(&word, sizeof word));
        if (!text_is(word, ".file") || !text_take_integer(&line, &number) || !text_take(&line, '"'))
            continue;
        g_autofree char *first = text_copy(text_take_quoted(&line));
        g_autofree char *second = text_take(&line, '"') ? text_copy(text_take_quoted(&line)) : NULL;
        g_autofree char *folder = second ? g_strcompress(first) : NULL;
        g_autofree char *name = g_strcompress(second ? second : first);
        g_autofree char *path = source_path(folder, name);
        char *kept = g_string_chunk_insert(strings, path);
        g_hash_table_insert(paths, g_strdup_printf("%" G_GINT64_FORMAT, number), kept);
        g_hash_table_insert(paths, g_path_get_basename(name), kept);
        g_hash_table_insert(paths, g_steal_pointer(&name), kept);
    }
    return paths;
}

/* Takes a number that follows a colon off the end of a string. Gives 0 if there is none. */
static uint32_t drop_number(char *text) {
    char *colon = strrchr(text, ':');
    guint64 number;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &number, NULL))
        return 0;
    *colon = '\0';
    return number;
}

/* `operands` follow .loc. The column of a call is left out where it is 0. */
static SourcePlace read_location(Text operands, bool is_in_stub, GHashTable *paths,
                                 GStringChunk *strings) {
    g_autofree char *whole = text_copy(operands);
    char *call = g_strrstr(whole, "@[ ");
    if (call && is_in_stub)
        call = g_strrstr_len(whole, call - whole, "@[ ");
    if (call) {
        call += strlen("@[ ");
        char *next = strstr(call, " @[ "), *end = next ? next : strstr(call, " ]");
        *(end ? end : call) = '\0';
        uint32_t last = drop_number(call), before = drop_number(call);
        const char *path = g_hash_table_lookup(paths, call);
        return (SourcePlace){path ? path : g_string_chunk_insert_const(strings, call),
                             before ? before : last};
    }
    g_autofree char *number = text_copy(text_take_name(&operands));
    int64_t line = 0;
    text_take_integer(&operands, &line);
    return (SourcePlace){g_hash_table_lookup(paths, number), CLAMP(line, 0, UINT32_MAX)};
}

static Provenance *read_directives(const Input *input) {
    static const char *const BOUNDS[] = {".size", ".visible", ".weak", ".entry", ".func", NULL};
    Provenance *provenance = g_new(Provenance, 1);
    *provenance =
        (Provenance){g_array_new(FALSE, FALSE, sizeof(Directive)), g_string_chunk_new(256)};
    Text rest = text_of_file(input->bytes);
    g_autoptr(GHashTable) stubs = g_hash_table_new_full(text_hash, text_equal, g_free, NULL);
    bool is_in_stub = false;
    g_autoptr(GHashTable) paths = read_files(rest, stubs, provenance->strings);
    for (uint32_t number = input->first_line; !text_is_empty(rest); number++) {
        Text line = text_take_line(&rest), word = text_take_name(&line);
        Directive directive = {number, {0}};
        if (text_is(word, ".loc"))
            directive.source = read_location(line, is_in_stub, paths, provenance->strings);
        else if (!text_is_empty(word) && !is_one_of(*word.at, ".$") && text_take(&line, ':'))
            is_in_stub = g_hash_table_contains(stubs, &word);
        /* Line 0 is of code that the compiler added, which goes with the line before it. */
        if (directive.source.line || text_is_any_of(word, BOUNDS))
            g_array_append_val(provenance->directives, directive);
    }
    return provenance;
}

void provenance_free(Provenance *provenance) {
    g_array_unref(provenance->directives);
    g_string_chunk_free(provenance->strings);
    g_free(provenance);
}

SourcePlace function_source(const Function *function, uint32_t instruction) {
    Module *module = function->module;
    Place place = function_place(function, instruction);
    SourcePlace source = {place.source_file, place.source_line};
    if (!place.line && source.file)
        code_object_call_site(module->object, &module->object->functions[function->index],
                              function->code.instructions[instruction].offset, &source);
    if (!place.line || place.file)
        return place.file ? (SourcePlace){0} : source;
    if (g_once_init_enter(&module->provenance))
        g_once_init_leave(&module->provenance, read_directives(module->input));
    const GArray *directives = module->provenance->directives;
    size_t after = PARTITION_POINT(i, directives->len,
                                   g_array_index(directives, Directive, i).line <= place.line);
    return after ? g_array_index(directives, Directive, after - 1).source : (SourcePlace){0};
}

unsigned function_clang_release(const Function *function) {
    static const char IDENTITY[] = "clang version ";
    Module *module = function->module;
    if (g_once_init_enter(&module->clang_release)) {
        Text text = text_of_file(module->input->bytes);
        const char *found = text_is_empty(text) ? NULL : text_find(text, IDENTITY);
        unsigned release = 0;
        for (text.at = found ? found + strlen(IDENTITY) : text.end;
             !text_is_empty(text) && g_ascii_isdigit(*text.at) && release < UINT16_MAX; text.at++)
            release = release * 10 + (*text.at - '0');
        g_once_init_leave(&module->clang_release, (gsize)release + 1);
    }
    return module->clang_release - 1;
}
