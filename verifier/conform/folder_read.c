#include "conform/folder.h"
#include "conform/suite.h"

#include <jansson.h>

/* The probes of the target that was read last, since its files come in a row. */
typedef struct Known {
    Target target;
    GArray *probes;
    GHashTable *by_symbol;
} Known;

static void known_clear(Known *known) {
    g_clear_pointer(&known->probes, g_array_unref);
    g_clear_pointer(&known->by_symbol, g_hash_table_unref);
}

static bool is_same_target(const Target *a, const Target *b) {
    return a->suite == b->suite && a->language == b->language && a->edition == b->edition &&
           a->architecture == b->architecture && a->processor == b->processor && a->mode == b->mode;
}

static const Probe *find_probe(Known *known, const Target *target, const char *symbol) {
    if (!is_same_target(&known->target, target)) {
        known_clear(known);
        *known = (Known){*target, probes_of(target, NULL),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        FOR_EACH(Probe, probe, known->probes)
            g_hash_table_insert(known->by_symbol, probe_symbol(target, probe), probe);
    }
    return g_hash_table_lookup(known->by_symbol, symbol);
}

static const char *text_at(const json_t *entry, const char *key) {
    const char *text = json_string_value(json_object_get(entry, key));
    return text ? text : "";
}

/* Gives the key whose value the tables lack, or NULL. */
static const char *read_target(const json_t *entry, Target *target) {
    *target = (Target){.suite = suite_named(text_at(entry, "suite")),
                       .edition = edition_named(text_at(entry, "edition")),
                       .language = language_named(text_at(entry, "language")),
                       .architecture = architecture_named(text_at(entry, "target")),
                       .processor = processor_named(text_at(entry, "target"))};
    if (!target->suite || !target->edition || !target->language)
        return !target->suite ? "suite" : !target->edition ? "edition" : "language";
    target->edition =
        edition_at(target->edition->index, json_is_true(json_object_get(entry, "as_published")));
    if (target->suite->spans_architectures && dialect_of(target->processor))
        target->processor = NULL;
    target->suite = suite_for(target->suite, target->processor);
    if (!target->processor)
        return target->architecture && !target->architecture->is_amdgpu &&
                       target->suite->spans_architectures
                   ? NULL
                   : "target";
    target->architecture = processor_architecture(target->processor);
    target->mode = mode_named(target->processor->family, text_at(entry, "mode"));
    target->profile =
        target->mode ? profile_of(target->processor, target->mode, target->edition) : NULL;
    return !target->mode ? "mode" : !target->profile ? "edition" : NULL;
}

/* Gives a new string that says what is wrong with the entry, or NULL. */
static char *read_entry(FolderFile *file, const json_t *entry, const char *path, Known *known) {
    const char *unknown = read_target(entry, &file->target), *source = text_at(entry, "source");
    const json_t *symbols = json_object_get(entry, "probes");
    if (unknown)
        return g_strdup_printf("the tables have no such %s: '%s'", unknown,
                               text_at(entry, unknown));
    if (!strchr(source, '.') || strchr(source, '/'))
        return g_strdup_printf("'%s' is not the name of a file of probes", source);
    if (!json_array_size(symbols) || json_array_size(symbols) > BATCH_SIZE)
        return g_strdup_printf("it must list from 1 to %d probes", BATCH_SIZE);
    file->stem = g_strdup_printf("%s%s%.*s", path, g_str_has_suffix(path, "/") ? "" : "/",
                                 (int)(strrchr(source, '.') - source), source);
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const char *symbol = json_string_value(json_array_get(symbols, i));
        const Probe *probe = symbol ? find_probe(known, &file->target, symbol) : NULL;
        if (!probe || (i && !probes_go_together(probe, (Probe *)(void *)file->probes->data)))
            return g_strdup_printf("the tables have no probe '%s' for it; write the folder anew",
                                   symbol ? symbol : "");
        g_array_append_vals(file->probes, probe, 1);
    }
    return NULL;
}

static void file_free(gpointer data) {
    FolderFile *file = data;
    g_array_unref(file->probes);
    g_free(file->stem);
    g_free(file);
}

GPtrArray *folder_read(const char *path, char **problem) {
    g_autofree char *name = g_build_filename(path, MANIFEST_NAME, NULL);
    json_error_t error;
    json_auto_t *manifest = json_load_file(name, 0, &error);
    const json_t *entries = json_object_get(manifest, "files");
    *problem = json_array_size(entries) ? NULL
               : manifest               ? g_strdup_printf("%s: it lists no files", name)
               : error.line > 0
                   ? g_strdup_printf("%s:%d: %s", name, error.line, error.text)
                   : g_strdup_printf("%s; 'fenceline probes --out' writes it", error.text);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    Known known = {0};
    for (size_t i = 0; !*problem && i < json_array_size(entries); i++) {
        FolderFile *file = g_new0(FolderFile, 1);
        file->probes = g_array_new(FALSE, FALSE, sizeof(Probe));
        g_ptr_array_add(files, file);
        g_autofree char *cause = read_entry(file, json_array_get(entries, i), path, &known);
        *problem = cause ? g_strdup_printf("%s: file %zu: %s", name, i + 1, cause) : NULL;
    }
    known_clear(&known);
    return *problem ? NULL : g_steal_pointer(&files);
}
