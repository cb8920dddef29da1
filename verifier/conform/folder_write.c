#include "conform/folder.h"

#include "conform/suite.h"
#include "target/version.h"

#include "base/janitor.h"
#include <jansson.h>

#include <errno.h>
#include <glib/gstdio.h>

typedef struct Writer {
    const char *path;
    json_t *files;
    GString **scripts;  /* by kind of compiler; NULL until it takes a file */
    GPtrArray *written; /* paths */
    GError *error;
} Writer;

static const char SCRIPT_START[] =
    "#!/bin/sh\n"
    "# usage: sh compile-%s.sh [COMPILER [ARGUMENT...]]\n"
    "# Compiles each file of probes. One that fails leaves its messages in a .log, and no output.\n"
    "[ $# -gt 0 ] || set -- %s\n"
    "case $1 in /*) ;; */*) program=$PWD/$1; shift; set -- \"$program\" \"$@\" ;; esac\n"
    "cd \"$(dirname \"$0\")\" || exit\n"
    "status=0\n";

char *folder_output_path(const char *stem, const Probe *probe) {
    return g_strconcat(stem, ".", probe_wants_assembly(probe) ? "s" : probe->product, NULL);
}

static void write_file(Writer *writer, const char *name, const char *text) {
    g_autofree char *path = g_build_filename(writer->path, name, NULL);
    if (!writer->error && file_replace(path, text, strlen(text), &writer->error))
        g_ptr_array_add(writer->written, g_steal_pointer(&path));
}

static GString *script_of(Writer *writer, const CompilerKind *kind) {
    GString **script = &writer->scripts[kind - compilers];
    if (*script)
        return *script;
    *script = g_string_new(NULL);
    g_string_append_printf(*script, SCRIPT_START, kind->name, kind->name);
    g_autofree char *helper = compiler_script_helper(kind);
    return g_string_append(*script, helper);
}

/* A compiler that rejects probes exits with 1, which for messages is no failure. */
static void add_command(GString *script, const char *command, const char *stem, const char *source,
                        const Probe *probe) {
    g_autofree char *output = folder_output_path(stem, probe);
    if (probe_wants_messages(probe))
        g_string_append_printf(script, "{ %s; } <%s >%s 2>&1 || [ $? = 1 ] ||\n", command, source,
                               output);
    else
        g_string_append_printf(script, "{ %s; } <%s >%s 2>%s.log ||\n", command, source, output,
                               stem);
    g_string_append_printf(script, "    { rm -f %s; echo %s: failed >&2; status=1; }\n", output,
                           source);
}

static json_t *describe_file(const Target *target, const Probe *probes, unsigned count,
                             const char *stem, const char *source) {
    g_autofree char *output = folder_output_path(stem, probes);
    json_t *symbols = json_array();
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *symbol = probe_symbol(target, &probes[i]);
        json_array_append_new(symbols, json_string(symbol));
    }
    return json_pack("{ss ss ss ss sb ss ss ss? ss? ss si so}", "source", source, "output", output,
                     "suite", target->suite->name, "edition", target->edition->name, "as_published",
                     target->edition->is_published, "language", target->language->name, "target",
                     target_name(target), "mode", target->mode ? target->mode->name : NULL,
                     "feature", target->mode ? target->mode->feature : NULL, "product",
                     probes->product, "level", probes->level, "probes", symbols);
}

/* Such as gfx942-tgsplit-llvm-ir-O2-007. It needs no quotes in a shell. */
static char *name_file(const Target *target, const Probe *probe, unsigned number) {
    bool has_modes = target->processor && target->processor->family->mode_count > 1;
    char *stem = g_strdup_printf("%s-%s%s%s-O%u-%03u", target_name(target),
                                 has_modes ? target->mode->name : "", has_modes ? "-" : "",
                                 target->language->name, probe->level, number);
    return g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-+", '_');
}

static void add_file(Writer *writer, const Target *target, const Probe *probes, unsigned count) {
    g_autofree char *stem = name_file(target, probes, json_array_size(writer->files) + 1);
    g_autofree char *source = g_strconcat(stem, ".", target->language->extension, NULL);
    g_autoptr(GString) text = target->suite->write(target, probes, count);
    if (probe_wants_messages(probes))
        g_string_append(text, "#line 1 \"" LAST_MESSAGE "\"\n#error " LAST_MESSAGE "\n");
    write_file(writer, source, text->str);
    json_array_append_new(writer->files, describe_file(target, probes, count, stem, source));
    for (const CompilerKind *kind = compilers; kind < compilers + compilers_count; kind++)
        if (compiler_kind_takes(kind, target, probes)) {
            g_autofree char *command = compiler_script_command(kind, target, probes);
            add_command(script_of(writer, kind), command, stem, source, probes);
        }
}

/* Nobody is there to isolate a probe that the compiler declines, so a file keeps to one scope and
 * one space. What a compiler lacks then costs few other probes. */
static bool share_a_file(const Suite *suite, const Probe *first, const Probe *second) {
    return probes_go_together(first, second) && probes_need_alike(suite, first, second) &&
           (!first->cell || !second->cell ||
            (first->cell->scope == second->cell->scope &&
             first->cell->space == second->cell->space &&
             !first->cell->ordering == !second->cell->ordering));
}

static bool is_wanted(const Target *target, const Probe *probe) {
    for (unsigned i = 0; i < compilers_count; i++)
        if (compiler_kind_takes(&compilers[i], target, probe))
            return true;
    return false;
}

/* Each file takes the first probe that is left, and all that can share a file with it. */
static unsigned add_target(Writer *writer, Target target, const char *pattern) {
    target.stands_alone = true;
    g_autoptr(GArray) left = probes_of(&target, pattern);
    /* No compiler has some pairs of language and architecture, such as CUDA for SPIR. */
    unsigned total = left->len && is_wanted(&target, (Probe *)(void *)left->data) ? left->len : 0;
    while (total && left->len) {
        Probe *probes = (Probe *)(void *)left->data, taken[BATCH_SIZE] = {probes[0]};
        unsigned count = 1, kept = 0;
        for (unsigned i = 1; i < left->len; i++)
            if (count < BATCH_SIZE && share_a_file(target.suite, taken, &probes[i]))
                taken[count++] = probes[i];
            else
                probes[kept++] = probes[i];
        add_file(writer, &target, taken, count);
        g_array_set_size(left, kept);
    }
    return total;
}

static void write_scripts(Writer *writer) {
    for (unsigned i = 0; i < compilers_count; i++) {
        g_autoptr(GString) script = writer->scripts[i];
        g_autofree char *name = g_strdup_printf("compile-%s.sh", compilers[i].name);
        if (script)
            write_file(writer, name,
                       g_string_append(script, "rm -f probe.tmp\nexit $status\n")->str);
    }
}

unsigned folder_write(const char *path, const GArray *targets, const char *pattern,
                      char **problem) {
    /* Outputs of an earlier run would be taken for those of this one. */
    g_autoptr(GDir) existing = g_mkdir_with_parents(path, 0777) ? NULL : g_dir_open(path, 0, NULL);
    *problem = !existing ? g_strdup_printf("%s: cannot be written: %s", path, g_strerror(errno))
               : g_dir_read_name(existing)
                   ? g_strdup_printf("%s: is not empty; give a new or an empty folder", path)
                   : NULL;
    if (*problem)
        return 0;
    g_autofree GString **scripts = g_new0(GString *, compilers_count);
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    Writer writer = {path, json_array(), scripts, written, NULL};
    json_auto_t *manifest = json_pack("{si so}", "schema", JSON_SCHEMA, "files", writer.files);
    unsigned count = 0;
    for (unsigned i = 0; i < targets->len; i++)
        count += add_target(&writer, g_array_index(targets, Target, i), pattern);
    write_scripts(&writer);
    char *text = json_dumps(manifest, JSON_INDENT(1));
    if (count)
        write_file(&writer, MANIFEST_NAME, text);
    free(text);
    for (unsigned i = 0; writer.error && i < written->len; i++)
        g_unlink(written->pdata[i]);
    *problem = writer.error ? g_strdup(writer.error->message) : NULL;
    g_clear_error(&writer.error);
    return count;
}
