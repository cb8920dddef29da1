/* The report for people: one finding for each cause, then how far that cause reaches. */
#include "report/report.h"

#include "input/container/code_object.h"

#include <inttypes.h>

enum { FACET_COUNT = 9, MOST_PLACES = 5 };

static void append_line(GString *text, const char *prefix, const char *raw) {
    g_string_append(text, prefix);
    append_printable(text, raw);
    g_string_append_c(text, '\n');
}

static void append_excerpt(const Excerpt *excerpt, GString *text) {
    for (unsigned i = 0; excerpt->lines && i < excerpt->lines->len; i++) {
        bool is_fixed = excerpt->fix && i == excerpt->fix_at;
        if (is_fixed && excerpt->replaces)
            append_line(text, "  - ", excerpt->lines->pdata[i]);
        g_auto(GStrv) fixes = is_fixed ? g_strsplit(excerpt->fix, "\n", 0) : NULL;
        for (char **fix = fixes; fix && *fix; fix++)
            append_line(text, "  + ", *fix);
        if (!is_fixed || !excerpt->replaces)
            append_line(text, "    ", excerpt->lines->pdata[i]);
    }
}

static void append_expected(const Finding *finding, GString *text) {
    const Sequence *sequence = sequence_of(finding->profile, finding->cell);
    for (unsigned i = 0; finding->probe_shape[0] && i < sequence->step_count; i++)
        g_string_append_printf(
            text, i + 1 < sequence->step_count ? "%s%s" : "%s%s\n",
            i ? "; " : "  expected: ", sequence_step(finding->profile, sequence, i)->text);
    g_string_append_printf(text, "  %s %s", finding->processor->name, finding->cell->name);
    if (finding->processor->family->mode_count > 1)
        g_string_append_printf(text, " (%s)", finding->mode->name);
    g_string_append_printf(text, ", step %u (%s)\n", finding->step->number, finding->table_row);
}

static void append_place(const Finding *finding, GString *text) {
    append_printable(text, finding->object ? finding->object : finding->function);
    if (finding->line)
        g_string_append_printf(text, ":%" PRIu32, finding->line);
    else if (finding->has_address)
        g_string_append_printf(text, ":0x%" PRIx64, finding->address);
}

static void append_function(const Finding *finding, GString *text) {
    g_autofree char *name = demangle_symbol(finding->function);
    append_printable(g_string_append(text, "  in "), name);
    if (finding->source_file) {
        append_printable(g_string_append(text, " at "), finding->source_file);
        g_string_append_printf(text, ":%u", finding->source_line);
    }
    if (!finding->step)
        g_string_append_printf(text, " on %s", finding_target(finding));
    if (!finding->step && finding->table_row)
        g_string_append_printf(text, " (%s)", finding->table_row);
    g_string_append_c(text, '\n');
}

void finding_append_text(const Finding *finding, GString *text) {
    append_place(finding, text);
    g_string_append_printf(text, ": %s: ", severity_names[finding->severity]);
    append_printable(text, finding->message);
    g_string_append_printf(text, " [%s]\n", rules[finding->rule].id);
    append_excerpt(&finding->excerpt, text);
    if (finding->step)
        append_expected(finding, text);
    if (finding->expected)
        g_string_append_printf(text, "  expected on %s: %s (%s)\n", finding_target(finding),
                               finding->expected, finding->table_row);
    if (finding->object && finding->function)
        append_function(finding, text);
    if (finding->reproducer)
        append_line(text, "  reproduce: ", finding->reproducer);
}

static void list_facets(const Finding *finding, const char *facets[FACET_COUNT]) {
    const Cell *cell = finding->cell;
    memset(facets, 0, FACET_COUNT * sizeof *facets);
    memcpy(facets + 5, finding->probe_shape, sizeof finding->probe_shape);
    facets[FACET_COUNT - 1] = finding->language;
    if (!cell)
        return;
    bool is_atomic = cell->ordering != ORDERING_NONE;
    facets[0] = operation_names[cell->operation];
    facets[1] = is_atomic           ? ordering_names[cell->ordering]
                : cell->is_volatile ? "volatile"
                : cell->nontemporal ? "nontemporal"
                                    : "plain";
    facets[2] = is_atomic ? scopes[cell->scope].name : NULL;
    facets[3] = spaces[cell->space].name;
    facets[4] = finding->processor->family->mode_count > 1 ? finding->mode->name : NULL;
}

/* Such as "store|fence release system global bare kernel|function O2". */
static void append_reach(const GPtrArray *group, GString *text) {
    for (unsigned facet = 0; facet < FACET_COUNT; facet++) {
        g_autoptr(GPtrArray) seen = g_ptr_array_new();
        for (unsigned i = 0; i < group->len; i++) {
            const char *facets[FACET_COUNT];
            list_facets(group->pdata[i], facets);
            if (!facets[facet] ||
                g_ptr_array_find_with_equal_func(seen, facets[facet], g_str_equal, NULL))
                continue;
            g_string_append_printf(text, "%c%s", seen->len ? '|' : ' ', facets[facet]);
            g_ptr_array_add(seen, (gpointer)facets[facet]);
        }
    }
}

static void append_other_steps(const GPtrArray *group, GString *text) {
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (unsigned i = 0; i < group->len; i++) {
        const Step *step = ((const Finding *)group->pdata[i])->step;
        if (!step || step->action == ACTION_ACCESS ||
            g_ptr_array_find_with_equal_func(seen, step->text, g_str_equal, NULL))
            continue;
        if (seen->len)
            g_string_append_printf(text, seen->len > 1 ? "; %s" : "  some lack: %s", step->text);
        g_ptr_array_add(seen, (gpointer)step->text);
    }
    if (seen->len > 1)
        g_string_append_c(text, '\n');
}

/* With no line or address, only its function tells one place from another. */
static bool is_placed_by_function(const Finding *finding) {
    return finding->object && finding->function && !finding->line && !finding->has_address;
}

static void append_places(const GPtrArray *group, GString *text) {
    g_string_append_printf(text, "  %u times in all; also at:\n", group->len);
    unsigned i = 1;
    for (unsigned shown = 0; i < group->len && shown < MOST_PLACES; i++) {
        const Finding *finding = group->pdata[i], *before = group->pdata[i - 1];
        if (shown && is_placed_by_function(finding) &&
            !g_strcmp0(finding->object, before->object) &&
            !g_strcmp0(finding->function, before->function))
            continue;
        append_place(finding, g_string_append(text, "    "));
        if (is_placed_by_function(finding)) {
            g_autofree char *name = demangle_symbol(finding->function);
            append_printable(g_string_append(text, " in "), name);
        }
        g_string_append_c(text, '\n');
        shown++;
    }
    if (i < group->len)
        g_string_append_printf(text, "    and %u more, which --format json lists\n",
                               group->len - i);
}

static void write_group(const GPtrArray *group, FILE *out) {
    const Finding *first = group->pdata[0];
    g_autoptr(GString) text = g_string_new(NULL);
    finding_append_text(first, text);
    if (group->len > 1 && first->probe_shape[0]) {
        g_string_append_printf(text, "  %u times on %s:", group->len, finding_target(first));
        append_reach(group, text);
        g_string_append_c(text, '\n');
        append_other_steps(group, text);
    } else if (group->len > 1) {
        append_places(group, text);
    }
    fprintf(out, "%s\n", text->str);
}

/* Arrays of Finding, in the order in which each cause first appears. */
static GPtrArray *group_by_cause(const GPtrArray *findings) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        char *key = g_strdup_printf("%d %d %s %s", finding->rule, finding->severity,
                                    finding_target(finding) ? finding_target(finding) : "",
                                    finding->cause ? finding->cause : finding->message);
        GPtrArray *group = g_hash_table_lookup(by_key, key);
        if (!group)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_hash_table_insert(by_key, key, group);
        g_ptr_array_add(group, finding);
    }
    return groups;
}

static void append_count(GString *text, const char *before, uint64_t count, const char *noun) {
    g_string_append_printf(text, "%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void write_summary(const Report *report, unsigned causes, FILE *out) {
    const Summary *summary = &report->summary;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < report->unsupported->len; i++) {
        const Unsupported *entry = &g_array_index(report->unsupported, Unsupported, i);
        g_string_append_printf(text, "%s: unsupported", entry->target);
        append_count(text, ": ", entry->probes, "probe");
        append_line(text, ": ", entry->reason);
    }
    if (report->compiler) {
        append_printable(text, report->compiler);
    } else {
        append_count(text, "", summary->code_objects, "code object");
        append_count(text, ", ", summary->functions, "function");
        append_count(text, ", ", summary->instructions, "instruction");
    }
    g_string_append_printf(text, " against %s", report->edition->name);
    for (unsigned i = 0; i < report->targets->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : " on ", (char *)report->targets->pdata[i]);
    if (summary->probes)
        append_count(text, ":\n", summary->probes, "probe");
    append_count(text, summary->probes ? ", " : ":\n", summary->findings[SEVERITY_ERROR], "error");
    append_count(text, ", ", summary->findings[SEVERITY_WARNING], "warning");
    if (summary->findings[SEVERITY_NOTE])
        append_count(text, ", ", summary->findings[SEVERITY_NOTE], "note");
    g_string_append_printf(text, ", %" PRIu64 " unchecked", summary->findings[SEVERITY_UNCHECKED]);
    if (summary->probes)
        g_string_append_printf(text, ", %" PRIu64 " unsupported", summary->unsupported);
    if (report->refusals->len)
        g_string_append_printf(text, ", %u refused", report->refusals->len);
    if (causes)
        append_count(text, "; ", causes, "cause");
    fprintf(out, "%s%s\n", text->str, summary->functions ? "" : "; nothing was checked");
}

void report_write_text(const Report *report, FILE *out) {
    g_autoptr(GPtrArray) groups = group_by_cause(report->findings);
    unsigned causes = 0;
    for (unsigned i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (report->text_omits_notes && ((Finding *)group->pdata[0])->severity == SEVERITY_NOTE)
            continue;
        write_group(group, out);
        causes++;
    }
    write_summary(report, causes, out);
}
