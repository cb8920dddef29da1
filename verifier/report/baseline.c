/* Matching a run's findings with the entries of a baseline. */
#include "report/baseline.h"

#include <inttypes.h>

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

static BaselineEntry *baseline_find(const Baseline *baseline,
                                    const char *const fields[KEY_FIELD_COUNT]) {
    g_autofree char *key = identity_key(fields);
    return g_hash_table_lookup(baseline->by_key, key);
}

BaselineEntry *baseline_entry(Baseline *baseline, const char *const fields[KEY_FIELD_COUNT]) {
    g_autofree char *key = identity_key(fields);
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

static bool covers(BaselineScope scope, const char *severity) {
    return (scope.has_notes || strcmp(severity, severity_names[SEVERITY_NOTE]) != 0) &&
           (scope.has_unchecked || strcmp(severity, severity_names[SEVERITY_UNCHECKED]) != 0);
}

static bool is_rule_off(const Report *report, const char *id) {
    int rule = name_index(NAMES(rules, RULE_COUNT), id);
    return rule >= 0 && report->selection.is_off[rule];
}

/* The ways in which an entry may take a finding, the closest first. A warning may stand in an entry
 * of either severity, so that a listing and its object can share one. */
typedef enum Likeness { LIKE_EXACTLY, LIKE_WARNING, LIKE_IN_FORMAT_1, LIKENESS_COUNT } Likeness;

/* An entry that names the compiler comes before one for any. NULL if there is none. */
static BaselineEntry *entry_like(const Baseline *baseline, const Finding *finding,
                                 Likeness likeness) {
    if (likeness == LIKE_WARNING && finding->severity != SEVERITY_WARNING)
        return NULL;
    g_auto(GStrv) fields =
        identity_of(finding, likeness == LIKE_IN_FORMAT_1 ? IDENTITY_1 : IDENTITY_2);
    if (likeness == LIKE_WARNING) {
        g_free(fields[KEY_SEVERITY]);
        fields[KEY_SEVERITY] =
            g_strdup(severity_names[finding->may_be_error ? SEVERITY_WARNING : SEVERITY_ERROR]);
    }
    BaselineEntry *entry = baseline_find(baseline, (const char *const *)fields);
    if (!(entry && entry->count) && *fields[KEY_COMPILER]) {
        *fields[KEY_COMPILER] = '\0';
        entry = baseline_find(baseline, (const char *const *)fields);
    }
    return entry && entry->count ? entry : NULL;
}

typedef struct Match {
    BaselineEntry
        *entry; /* that takes the finding, or else the closest one that is full, or NULL */
    bool is_taken;
} Match;

/* The end of the findings of one compiler, each of which has the whole of an entry's count. */
static unsigned end_of_candidate(const GPtrArray *findings, unsigned first) {
    const Candidate *candidate = ((const Finding *)findings->pdata[first])->square->candidate;
    while (first < findings->len &&
           ((const Finding *)findings->pdata[first])->square->candidate == candidate)
        first++;
    return first;
}

static void match_finding(Match *match, BaselineEntry *entry, GHashTable *counts) {
    unsigned ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(counts, entry)) + 1;
    g_hash_table_insert(counts, entry, GUINT_TO_POINTER(ordinal));
    match->is_taken = entry && ordinal <= entry->count;
    match->entry = match->is_taken || !match->entry ? entry : match->entry;
    if (match->is_taken)
        entry->found = MAX(entry->found, ordinal);
}

/* Gives a new array with a match for each finding, and sets `found` in the entries. */
static Match *match_findings(const Report *report, BaselineScope scope) {
    const GPtrArray *findings = report->findings, *entries = report->baseline->entries;
    Match *matches = g_new0(Match, findings->len);
    FOR_EACH(BaselineEntry, entry, entries)
        entry->found = 0;
    for (unsigned first = 0, end; entries->len && first < findings->len; first = end) {
        g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
        end = end_of_candidate(findings, first);
        for (Likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
            for (unsigned i = first; i < end; i++) {
                const Finding *finding = findings->pdata[i];
                if (!matches[i].is_taken && covers(scope, severity_names[finding->severity]))
                    match_finding(&matches[i], entry_like(report->baseline, finding, likeness),
                                  counts);
            }
    }
    return matches;
}

static bool is_empty_or(const char *field, const char *value) {
    return !*field || (value && !g_ascii_strcasecmp(field, value));
}

/* Sets `is_tried` in the entries of one function in one square. */
static void mark_function(GHashTable *by_function, const char *function, const Square *square,
                          bool is_tried) {
    const GPtrArray *entries = g_hash_table_lookup(by_function, function);
    FOR_EACH(BaselineEntry, entry, entries)
        if (is_empty_or(entry->fields[KEY_TARGET], square->target) &&
            is_empty_or(entry->fields[KEY_COMPILER],
                        square->candidate ? square->candidate->command : NULL))
            entry->is_tried = is_tried;
}

/* conform has tried the probes that a compiler got through. */
static void mark_probes(const Report *report, GHashTable *by_function) {
    FOR_EACH(const Subject, subject, report->subjects) {
        bool is_unchecked = subject->finding_count &&
                            subject_finding(report, subject, 0)->severity == SEVERITY_UNCHECKED;
        if (!subject->skipped && !is_unchecked)
            mark_function(by_function, subject->name, subject->square, true);
    }
}

/* check has tried all else than what it left out, so that a deleted function's entries are stale.
 */
static void mark_code(const Report *report, BaselineScope scope, GHashTable *by_function) {
    if (!report->summary.functions || report->refusals->len)
        return;
    FOR_EACH(BaselineEntry, entry, report->baseline->entries) {
        entry->is_tried = !scope.selects_targets;
        FOR_EACH(const char, target, report->targets)
            entry->is_tried |= is_empty_or(entry->fields[KEY_TARGET], target);
    }
    FOR_EACH(const Finding, finding, report->findings) {
        g_autofree char *name =
            finding->severity == SEVERITY_UNCHECKED ? stable_symbol(finding->function) : NULL;
        if (name)
            mark_function(by_function, name, finding->square, false);
    }
}

static void mark_tried(const Report *report, BaselineScope scope) {
    const GPtrArray *entries = report->baseline->entries;
    g_autoptr(GHashTable) by_function =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH(BaselineEntry, entry, entries) {
        const char *function = entry->fields[KEY_FUNCTION];
        if (!g_hash_table_contains(by_function, function))
            g_hash_table_insert(by_function, (gpointer)function, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_function, function), entry);
    }
    if (report->candidates->len)
        mark_probes(report, by_function);
    else
        mark_code(report, scope, by_function);
    FOR_EACH(BaselineEntry, entry, entries)
        entry->is_tried = entry->found >= entry->count ||
                          (entry->is_tried && covers(scope, entry->fields[KEY_SEVERITY]) &&
                           !is_rule_off(report, entry->fields[KEY_RULE]));
}

void baseline_protect_since(Baseline *baseline, const Baseline *earlier) {
    FOR_EACH(BaselineEntry, entry, baseline->entries) {
        const BaselineEntry *before = baseline_find(earlier, entry->fields);
        entry->guarded = !before || before->count < entry->count ? entry->count : 0;
    }
}

/* Only a comparison writes entries that name a compiler, so that the faults of one release do not
 * excuse those of another. The user's notes follow a finding from the entry that took it. */
static BaselineEntry *entry_to_write(const Report *report, const Finding *finding,
                                     const BaselineEntry *old) {
    g_auto(GStrv) fields = identity_of(finding, IDENTITY_2);
    if (!report_compares(report) && !(old && *old->fields[KEY_COMPILER]))
        *fields[KEY_COMPILER] = '\0';
    BaselineEntry *entry = baseline_entry(report->baseline, (const char *const *)fields);
    if (old && !entry->notes)
        entry->notes = g_strdupv(old->notes);
    return entry;
}

void baseline_update(const Report *report, BaselineScope scope) {
    Baseline *baseline = report->baseline;
    g_autofree Match *matches = match_findings(report, scope);
    mark_tried(report, scope);
    FOR_EACH(BaselineEntry, entry, baseline->entries) {
        uint64_t kept = MAX(entry->is_tried ? entry->guarded : entry->count, entry->found);
        baseline->removed += entry->count - kept;
        entry->count = kept - entry->found;
    }
    for (unsigned i = 0; i < report->findings->len; i++) {
        const Finding *finding = report->findings->pdata[i];
        if (!covers(scope, severity_names[finding->severity]))
            continue;
        entry_to_write(report, finding, matches[i].entry)->count++;
        baseline->added += !matches[i].is_taken;
    }
}

void baseline_apply(Report *report, BaselineScope scope) {
    Baseline *baseline = report->baseline;
    g_autofree Match *matches = match_findings(report, scope);
    mark_tried(report, scope);
    for (unsigned i = 0; i < report->findings->len; i++) {
        Finding *finding = report->findings->pdata[i];
        if (matches[i].is_taken)
            report_accept(report, finding);
        else
            finding->known_alike = matches[i].entry ? matches[i].entry->count : 0;
    }
    FOR_EACH(BaselineEntry, entry, baseline->entries)
        if (!entry->is_tried || entry->found < entry->guarded)
            baseline->untried++;
        else if (entry->found < entry->count)
            g_ptr_array_add(baseline->stale, entry);
}

char *baseline_describe(const Baseline *baseline) {
    unsigned count = 0, stale = baseline->stale->len;
    FOR_EACH(BaselineEntry, entry, baseline->entries)
        count += entry->count > 0;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "baseline %s: %u %s", baseline->name, count,
                    count == 1 ? "entry" : "entries");
    if (baseline->added || baseline->removed) {
        append_count(text, "; ", baseline->added, "finding");
        g_string_append_printf(text, " added and %" PRIu64 " removed", baseline->removed);
    }
    if (stale)
        g_string_append_printf(text, "; %u no longer %s", stale, stale == 1 ? "fires" : "fire");
    if (baseline->untried)
        g_string_append_printf(text, "; %u not tried in this run", baseline->untried);
    return g_string_free(text, FALSE);
}

static char *describe_stale(const Baseline *baseline, const BaselineEntry *entry) {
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
        g_ptr_array_add(lines, describe_stale(baseline, baseline->stale->pdata[i]));
    return lines;
}
