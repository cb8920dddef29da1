/* A function pairs with the nearest IR that defines its symbol for its target. In Triton's cache
 * many entries define one symbol, each in its own way:
 *
 *     A/k.llir  A/k.amdgcn  A/k.hsaco      Both files of A pair with A/k.llir,
 *     B/k.llir  B/k.ptx                    and B/k.ptx with B/k.llir.
 */
#include "api/programs.h"

#include "api/accounts.h"
#include "match/findings.h"
#include "match/intent.h"
#include "target/dialect.h"

#include <fts.h>

/* What two paths may have in common, the most telling first. A stem is a name less its suffix. */
typedef enum Nearness {
    SAME_FOLDER_AND_STEM,
    SAME_FOLDER,
    SAME_FOLDER_NAME_AND_STEM,
    SAME_STEM,
    ANYWHERE,
    NEARNESS_COUNT
} Nearness;

typedef struct IrFile {
    GPtrArray *readings;   /* of Program. There is one for each kind of code that changes it. */
    GBytes *bytes;         /* kept where another reading may be needed */
    GStrv place;           /* by Nearness */
    GHashTable *seen;      /* the symbols for which code has turned up */
    bool is_found;         /* in a folder, and not named */
    bool has_own_code;     /* a file beside it has its stem, and is named like code */
    const Program *paired; /* the reading for which code has turned up, or NULL */
} IrFile;

struct Programs {
    GPtrArray *files;
    GHashTable *definers; /* from key_of to an array of IrFile */
    GHashTable *paths;    /* canonical: the files that were read, and the folders searched */
    GMutex lock;          /* guards the rest, and what changes in a file */
    uint64_t operations;
    bool is_compiled;
};

static GStrv place_of(const char *path) {
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    char *folder = g_path_get_dirname(whole), *stem = g_path_get_basename(whole);
    g_autofree char *folder_name = g_path_get_basename(folder);
    char *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    char *parts[NEARNESS_COUNT + 1] = {g_strjoin("/", folder, stem, NULL), folder,
                                       g_strjoin("/", folder_name, stem, NULL), stem, g_strdup("")};
    return g_memdup2(parts, sizeof parts);
}

static char *key_of(GStrv place, Nearness nearness, const char *symbol) {
    return g_strdup_printf("%d %s\n%s", nearness, place[nearness], symbol);
}

static void file_free(gpointer data) {
    g_autofree IrFile *file = data;
    g_ptr_array_unref(file->readings);
    g_clear_pointer(&file->bytes, g_bytes_unref);
    g_strfreev(file->place);
    g_hash_table_unref(file->seen);
}

static Program *first_reading(const IrFile *file) {
    return file->readings->pdata[0];
}

Programs *programs_new(void) {
    Programs *programs = g_new0(Programs, 1);
    programs->files = g_ptr_array_new_with_free_func(file_free);
    programs->definers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    programs->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&programs->lock);
    return programs;
}

void programs_free(Programs *programs) {
    g_ptr_array_unref(programs->files);
    g_hash_table_unref(programs->definers);
    g_hash_table_unref(programs->paths);
    g_mutex_clear(&programs->lock);
    g_free(programs);
}

static IrFile *add_file(Programs *programs, Program *program) {
    IrFile *file = g_new0(IrFile, 1);
    file->readings = g_ptr_array_new_with_free_func((GDestroyNotify)program_free);
    file->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    file->place = place_of(program->name);
    g_ptr_array_add(file->readings, program);
    g_ptr_array_add(programs->files, file);
    g_autofree gpointer *symbols = g_hash_table_get_keys_as_array(program->by_name, NULL);
    for (gpointer *symbol = symbols; *symbol; symbol++)
        for (Nearness nearness = 0; nearness < NEARNESS_COUNT; nearness++) {
            g_autofree char *key = key_of(file->place, nearness, *symbol);
            GPtrArray *definers = g_hash_table_lookup(programs->definers, key);
            if (!definers)
                g_hash_table_insert(programs->definers, g_steal_pointer(&key),
                                    definers = g_ptr_array_new());
            g_ptr_array_add(definers, file);
        }
    return file;
}

void programs_add_compiled(Programs *programs, Program *program) {
    add_file(programs, program);
    programs->is_compiled = true;
}

bool programs_has_read(const Programs *programs, const char *path) {
    g_autofree char *whole = programs ? g_canonicalize_filename(path, NULL) : NULL;
    return whole && g_hash_table_contains(programs->paths, whole);
}

/* A folder may hold the host's IR too, which is passed over. */
static char *read_file(Programs *programs, const char *path, bool is_found, Report *report) {
    if (!g_hash_table_add(programs->paths, g_canonicalize_filename(path, NULL)))
        return NULL;
    char *problem = NULL;
    g_autoptr(GBytes) bytes = program_load(path, &problem);
    g_autoptr(Program) program = bytes ? program_read(path, bytes, (Reading){0}, &problem) : NULL;
    report_add_input(report, path);
    if (!program || program->unfit)
        return !program || is_found ? problem : g_strdup(program->unfit);
    bool is_final = *program->triple && !program->needs_processor;
    IrFile *file = add_file(programs, g_steal_pointer(&program));
    file->bytes = is_final ? NULL : g_steal_pointer(&bytes);
    file->is_found = is_found;
    return NULL;
}

static int compare_names(const FTSENT **first, const FTSENT **second) {
    return strcmp((*first)->fts_name, (*second)->fts_name);
}

/* Appends the paths of the IR, and adds to `coded` the folder and stem of each file of code. */
static void search_folder(Programs *programs, const char *folder, GPtrArray *paths,
                          GHashTable *coded, Report *report) {
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_names);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            report_add_refusal(report, "%s: %s", entry->fts_path, g_strerror(entry->fts_errno));
        } else if (entry->fts_info == FTS_D) {
            g_hash_table_add(programs->paths, g_canonicalize_filename(entry->fts_path, NULL));
        } else if (is_file && is_named_like_ir(entry->fts_name)) {
            g_ptr_array_add(paths, g_strdup(entry->fts_path));
        } else if (is_file && is_named_like_code(entry->fts_name)) {
            g_auto(GStrv) place = place_of(entry->fts_path);
            g_hash_table_add(coded, g_strdup(place[SAME_FOLDER_AND_STEM]));
        }
    }
    if (tree)
        fts_close(tree);
}

char *programs_add_path(Programs *programs, const char *path, Report *report) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_file(programs, path, false, report);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) coded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search_folder(programs, path, paths, coded, report);
    unsigned first = programs->files->len;
    FOR_EACH(const char, found, paths) {
        g_autofree char *problem = read_file(programs, found, true, report);
        if (problem && !strstr(problem, found)) /* it is LLVM that is missing */
            return g_steal_pointer(&problem);
        if (problem)
            report_add_refusal(report, "%s", problem);
    }
    for (unsigned i = first; i < programs->files->len; i++) {
        IrFile *file = programs->files->pdata[i];
        file->has_own_code = g_hash_table_contains(coded, file->place[SAME_FOLDER_AND_STEM]);
    }
    return paths->len ? NULL : g_strdup_printf("%s: holds no .ll, .bc or .llir file", path);
}

/* NULL when its triple is that of another instruction set. */
static const Program *reading_for(IrFile *file, const Processor *processor) {
    const Dialect *dialect = dialect_of(processor);
    FOR_EACH(const Program, program, file->readings)
        if (program->dialect == dialect &&
            (!program->needs_processor || program->processor == processor))
            return program;
    const Program *first = first_reading(file);
    if (*first->triple && first->dialect != dialect)
        return NULL;
    g_autofree char *problem = NULL;
    Program *program = program_read(first->name, file->bytes,
                                    (Reading){dialect, .processor = processor}, &problem);
    if (program)
        g_ptr_array_add(file->readings, program);
    return program;
}

/* The processor that a function is for alone, or NULL. */
static const Processor *processor_of(const Program *program, const Routine *routine) {
    return routine && routine->processor && !program->dialect ? processor_named(routine->processor)
                                                              : NULL;
}

/* Several files may define one inline function, or be the text and the bitcode of one module. */
static bool ask_the_same(const Routine *first, const Routine *second) {
    if (!first || !second)
        return first == second;
    bool is_same = first->nodes->len == second->nodes->len &&
                   first->intents->len == second->intents->len &&
                   first->successors->len == second->successors->len;
    for (uint32_t i = 0; is_same && i < first->successors->len; i++)
        is_same = g_array_index(first->successors, uint32_t, i) ==
                  g_array_index(second->successors, uint32_t, i);
    for (uint32_t i = 0; is_same && i < first->nodes->len; i++) {
        const Node *a = routine_node(first, i), *b = routine_node(second, i);
        is_same = a->kind == b->kind && !memcmp(a->most, b->most, sizeof a->most);
    }
    for (uint32_t i = 0; is_same && i < first->intents->len; i++)
        is_same = intents_ask_the_same(routine_intent(first, i), routine_intent(second, i));
    return is_same;
}

/* The search for the IR of one function. */
typedef struct Search {
    const Code *code;
    const char *symbol;
    const Program *program; /* NULL until one fits */
    const Routine *routine; /* NULL if that has nothing to check */
    char *why_not;
} Search;

static void excuse(Search *search, char *why_not) {
    g_free(search->why_not);
    search->why_not = why_not;
}

/* Gives false once two files that fit disagree. */
static bool consider(Search *search, IrFile *file) {
    const Program *program = reading_for(file, search->code->processor);
    const Routine *routine = program ? g_hash_table_lookup(program->by_name, search->symbol) : NULL;
    const Processor *processor = program ? processor_of(program, routine) : NULL;
    if (!program || (processor && processor != search->code->processor)) {
        excuse(search, g_strdup_printf("that of %s is for %s", first_reading(file)->name,
                                       processor ? processor->name : first_reading(file)->triple));
        return true;
    }
    file->paired = program;
    g_hash_table_add(file->seen, g_strdup(search->symbol));
    if (search->program && !ask_the_same(search->routine, routine)) {
        excuse(search, g_strdup_printf("%s and %s define it differently, and neither is nearer",
                                       search->program->name, program->name));
        return false;
    }
    if (!search->program)
        search->program = program, search->routine = routine;
    return true;
}

/* Within the folders that were searched, IR that has code of its own is not that of code elsewhere.
 */
static bool find_ir(Programs *programs, const char *path, Search *search) {
    g_auto(GStrv) place = place_of(path);
    bool is_in_searched = g_hash_table_contains(programs->paths, place[SAME_FOLDER]);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&programs->lock);
    for (Nearness nearness = 0; nearness < NEARNESS_COUNT && !search->program; nearness++) {
        g_autofree char *key = key_of(place, nearness, search->symbol);
        const GPtrArray *definers = g_hash_table_lookup(programs->definers, key);
        FOR_EACH(IrFile, file, definers)
            if (!(nearness > SAME_FOLDER && is_in_searched && file->has_own_code) &&
                !consider(search, file))
                return false;
    }
    return search->program;
}

/* Source that uses a form of availability.csv has said itself which caches are to be left alone. */
static void excuse_handovers(const Routine *routine, GPtrArray *findings) {
    bool has_forms = false;
    FOR_EACH(const Intent, intent, routine->intents) {
        has_forms |= intent->cell.form != 0;
    }
    for (unsigned i = 0; has_forms && findings && i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (finding->rule == RULE_FLAG_WITHOUT_RELEASE ||
            finding->rule == RULE_LOAD_WITHOUT_ACQUIRE)
            finding->severity = SEVERITY_NOTE;
    }
}

void programs_check(Programs *programs, Facts *facts) {
    g_autofree char *symbol = function_name(facts->function);
    Search search = {.code = facts->code, .symbol = symbol};
    if (find_ir(programs, facts->function->file, &search)) {
        if (search.routine)
            excuse_handovers(search.routine, facts->findings);
        unsigned operations = search.routine ? check_intent(facts, search.routine) : 0;
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&programs->lock);
        programs->operations += operations;
    } else if (!programs->is_compiled) { /* else the back end made the function */
        Finding *finding =
            finding_new(RULE_UNPAIRED_CODE, "the function pairs with no IR: %s",
                        search.why_not ? search.why_not : "none that was given defines it");
        finding->cause = g_strdup(search.why_not ? "unfit" : "undefined");
        facts_report(facts, 0, finding);
    }
    g_free(search.why_not);
}

static void report_unseen(const Program *program, const Routine *routine, Report *report) {
    g_autofree char *why =
        g_strconcat("the code has no such function", routine->processor ? " for " : NULL,
                    routine->processor, NULL);
    GPtrArray *findings = NULL;
    FOR_EACH(const Intent, intent, routine->intents) {
        Finding *finding = finding_unmatched(routine, intent, why);
        finding->file = g_strdup(program->name);
        finding->object = g_strdup(program->name);
        finding->function = g_strdup(routine->name);
        finding->architecture =
            (program->dialect ? program->dialect->architecture : amdgpu_architecture())->name;
        finding->stands_at_source = finding->source_file;
        findings = findings_add(findings, finding);
    }
    report->summary.operations += routine->intents->len;
    report_add_subject(report, NULL, routine->name, findings);
}

/* A new set: the folder and stem of each file of code that --target left out. */
static GHashTable *list_unselected(const Report *report) {
    GHashTable *unselected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(const PassedOver, entry, report->passed_over) {
        g_auto(GStrv) place = strcmp(entry->reason, NOT_SELECTED) ? NULL : place_of(entry->file);
        if (place)
            g_hash_table_add(unselected, g_strdup(place[SAME_FOLDER_AND_STEM]));
    }
    return unselected;
}

void programs_conclude(const Programs *programs, const GPtrArray *targets, Report *report) {
    g_autoptr(GHashTable) unselected = list_unselected(report);
    report->summary.operations += programs->operations;
    FOR_EACH(const IrFile, file, programs->files) {
        const Program *program = file->paired ? file->paired : first_reading(file);
        if (!file->paired && g_hash_table_contains(unselected, file->place[SAME_FOLDER_AND_STEM]))
            continue;
        if (!file->paired && !file->is_found && report->summary.functions)
            report_add_refusal(report, "%s: nothing paired: none of its functions is in the code",
                               program->name);
        FOR_EACH(const Routine, routine, program->routines) {
            const Processor *own = file->is_found ? processor_of(program, routine) : NULL;
            if (!g_hash_table_contains(file->seen, routine->name) &&
                !(own && targets->len && !g_ptr_array_find((GPtrArray *)targets, own, NULL)))
                report_unseen(program, routine, report);
        }
    }
}
