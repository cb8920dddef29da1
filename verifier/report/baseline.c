/* Matching a run's findings with the entries of a baseline. */
#include "report/baseline.h"

#include <inttypes.h>

const char *const key_field_names[] = {"target",   "rule",        "severity",
                                       "function", "instruction", "expected"};

static void entry_free(gpointer data) {
    BaselineEntry *entry = data;
    g_strfreev(entry->notes);
    g_free(entry);
}

Baseline *baseline_new(const char *name) {
    Baseline *baseline = g_new0(Baseline, 1);
    baseline->name = printable(name);
    baseline->entries = g_ptr_array_new_with_free_func(entry_free);
    baseline->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    baseline->note_columns = g_ptr_array_new_with_free_func(g_free);
    baseline->title = g_ptr_array_new_with_free_func(g_free);
    baseline->stale = g_ptr_array_new();
    baseline->strings = g_string_chunk_new(1 << 16);
    return baseline;
}

void baseline_free(Baseline *baseline) {
    g_free(baseline->name);
    g_ptr_array_unref(baseline->entries);
    g_hash_table_unref(baseline->by_key);
    g_ptr_array_unref(baseline->note_columns);
    g_ptr_array_unref(baseline->title);
    g_ptr_array_unref(baseline->stale);
    g_string_chunk_free(baseline->strings);
    g_free(baseline);
}

/* Only a symbol's letter case matters. */
static char *key_from(const char *const fields[KEY_FIELD_COUNT]) {
    GString *key = g_string_new(NULL);
    for (unsigned field = 0; field < KEY_FIELD_COUNT; field++) {
        for (const char *at = fields[field]; *at; at++)
            g_string_append_c(key, field == KEY_FUNCTION ? *at : g_ascii_tolower(*at));
        g_string_append_c(key, '\n');
    }
    return g_string_free(key, FALSE);
}

BaselineEntry *baseline_entry(Baseline *baseline, const char *const fields[KEY_FIELD_COUNT]) {
    g_autofree char *key = key_from(fields);
    BaselineEntry *entry = g_hash_table_lookup(baseline->by_key, key);
    if (entry)
        return entry;
    entry = g_new0(BaselineEntry, 1);
    for (unsigned field = 0; field < KEY_FIELD_COUNT; field++)
        entry->fields[field] = g_string_chunk_insert_const(baseline->strings, fields[field]);
    g_ptr_array_add(baseline->entries, entry);
    g_hash_table_insert(baseline->by_key, g_steal_pointer(&key), entry);
    return entry;
}

/* Less the address of nameless code, and the hashes of a path or of a whole module with which
 * clang and nvcc make local symbols unique. */
static char *stable_name(const char *function) {
    static GRegex *unstable;
    if (!unstable)
        unstable = g_regex_new("^\\(unnamed\\K at 0x[0-9a-f]+|\\.(intern|llvm|__uniq)\\.[0-9a-f]+|"
                               "(_GLOBAL__N__|__nv_static_\\d+__)\\K[0-9a-f]{8}",
                               G_REGEX_OPTIMIZE, 0, NULL);
    g_autofree char *name = printable(function);
    return g_strstrip(g_regex_replace_literal(unstable, name, -1, 0, "", 0, NULL));
}

/* The class of an instruction outlives a change of its width, its encoding or its registers. */
static GStrv fields_of(const Finding *finding) {
    GStrv fields = g_new0(char *, KEY_FIELD_COUNT + 1);
    fields[KEY_TARGET] = printable(finding->square->target);
    fields[KEY_RULE] = g_strdup(rules[finding->rule].id);
    fields[KEY_SEVERITY] = g_strdup(severity_names[finding->severity]);
    fields[KEY_FUNCTION] = stable_name(finding->function);
    fields[KEY_INSTRUCTION] = printable(finding->instruction_class);
    fields[KEY_EXPECTED] = printable(finding->step ? finding->step->text : NULL);
    return fields;
}

char *baseline_key_of(const Finding *finding) {
    g_auto(GStrv) fields = fields_of(finding);
    return key_from((const char *const *)fields);
}

static bool covers(BaselineScope scope, const char *severity) {
    return (scope.has_notes || strcmp(severity, severity_names[SEVERITY_NOTE]) != 0) &&
           (scope.has_unchecked || strcmp(severity, severity_names[SEVERITY_UNCHECKED]) != 0);
}

/* A finding's entry, and which of that entry's findings it is, from 1. */
typedef struct Rank {
    BaselineEntry *entry; /* NULL outside the scope */
    unsigned ordinal;
} Rank;

/* Gives a new array with a rank for each finding. Each compiler starts again from 1. */
static Rank *rank_findings(const Report *report, BaselineScope scope) {
    Rank *ranks = g_new0(Rank, report->findings->len);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const Candidate *candidate = NULL;
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        if (finding->square->candidate != candidate)
            g_hash_table_remove_all(counts);
        candidate = finding->square->candidate;
        if (!covers(scope, severity_names[finding->severity]))
            continue;
        g_auto(GStrv) fields = fields_of(finding);
        BaselineEntry *entry = baseline_entry(report->baseline, (const char *const *)fields);
        ranks[i] = (Rank){entry, GPOINTER_TO_UINT(g_hash_table_lookup(counts, entry)) + 1};
        g_hash_table_insert(counts, entry, GUINT_TO_POINTER(ranks[i].ordinal));
        entry->found = MAX(entry->found, ranks[i].ordinal);
    }
    return ranks;
}

static char *place_key(const char *target, const char *function) {
    g_autofree char *lower = g_ascii_strdown(target ? target : "", -1);
    return g_strconcat(lower, "\n", function, NULL);
}

/* For conform, the probes that some compiler got through. For check, which does not list what
 * passes, the functions that went unchecked. */
static GHashTable *telling_places(const Report *report) {
    GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; report->candidates->len && i < report->subjects->len; i++) {
        const Subject *subject = &g_array_index(report->subjects, Subject, i);
        if (!subject->skipped &&
            !(subject->finding_count &&
              subject_finding(report, subject, 0)->severity == SEVERITY_UNCHECKED))
            g_hash_table_add(places, place_key(subject->square->target, subject->name));
    }
    for (unsigned i = 0; !report->candidates->len && i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        if (finding->severity != SEVERITY_UNCHECKED)
            continue;
        g_autofree char *name = stable_name(finding->function);
        g_hash_table_add(places, place_key(finding->square->target, name));
    }
    return places;
}

static bool was_tried(const Report *report, BaselineScope scope, GHashTable *places,
                      const BaselineEntry *entry) {
    g_autofree char *place = place_key(entry->fields[KEY_TARGET], entry->fields[KEY_FUNCTION]);
    if (entry->found >= entry->count)
        return true;
    if (!covers(scope, entry->fields[KEY_SEVERITY]))
        return false;
    if (report->candidates->len)
        return g_hash_table_contains(places, place);
    bool is_selected = !scope.selects_targets;
    for (unsigned i = 0; i < report->targets->len; i++)
        is_selected |= !g_ascii_strcasecmp(report->targets->pdata[i], entry->fields[KEY_TARGET]);
    return is_selected && report->summary.functions && !report->refusals->len &&
           !g_hash_table_contains(places, place);
}

void baseline_update(const Report *report, BaselineScope scope) {
    g_autoptr(GHashTable) places = telling_places(report);
    g_free(rank_findings(report, scope));
    for (unsigned i = 0; i < report->baseline->entries->len; i++) {
        BaselineEntry *entry = report->baseline->entries->pdata[i];
        if (was_tried(report, scope, places, entry))
            entry->count = entry->found;
    }
}

void baseline_apply(Report *report, BaselineScope scope) {
    Baseline *baseline = report->baseline;
    g_autoptr(GHashTable) places = telling_places(report);
    g_autofree Rank *ranks = rank_findings(report, scope);
    for (unsigned i = 0; i < report->findings->len; i++) {
        Finding *finding = report->findings->pdata[i];
        uint64_t count = ranks[i].entry ? ranks[i].entry->count : 0;
        if (count && ranks[i].ordinal <= count)
            report_accept(report, finding);
        else
            finding->known_alike = count;
    }
    for (unsigned i = 0; i < baseline->entries->len; i++) {
        BaselineEntry *entry = baseline->entries->pdata[i];
        if (!was_tried(report, scope, places, entry))
            baseline->untried++;
        else if (entry->found < entry->count)
            g_ptr_array_add(baseline->stale, entry);
    }
}

char *baseline_describe(const Baseline *baseline) {
    unsigned count = 0, stale = baseline->stale->len;
    for (unsigned i = 0; i < baseline->entries->len; i++)
        count += ((const BaselineEntry *)baseline->entries->pdata[i])->count > 0;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "baseline %s: %u %s", baseline->name, count,
                    count == 1 ? "entry" : "entries");
    if (stale)
        g_string_append_printf(text, "; %u no longer %s", stale, stale == 1 ? "fires" : "fire");
    if (baseline->untried)
        g_string_append_printf(text, "; %u not tried in this run", baseline->untried);
    return g_string_free(text, FALSE);
}

char *baseline_describe_stale(const Baseline *baseline, const BaselineEntry *entry) {
    const char *const *fields = entry->fields;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s:%u: stale: %s in %s%s%s no longer fires", baseline->name, entry->line,
                    fields[KEY_RULE], *fields[KEY_FUNCTION] ? fields[KEY_FUNCTION] : "a file",
                    *fields[KEY_TARGET] ? " on " : "", fields[KEY_TARGET]);
    if (entry->found)
        g_string_append_printf(text, " %" PRIu64 " times, but %" PRIu64, entry->count,
                               entry->found);
    return g_string_free(text, FALSE);
}

GPtrArray *baseline_stale_lines(const Baseline *baseline) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; baseline && i < baseline->stale->len; i++)
        g_ptr_array_add(lines, baseline_describe_stale(baseline, baseline->stale->pdata[i]));
    return lines;
}
