#include "report/causes.h"

#include "base/printable.h"
#include "report/writers.h"

enum { FACET_COUNT = 9 };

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
static void append_facets(const GPtrArray *cause, GString *text) {
    for (unsigned facet = 0; facet < FACET_COUNT; facet++) {
        g_autoptr(GPtrArray) seen = g_ptr_array_new();
        for (unsigned i = 0; i < cause->len; i++) {
            const char *facets[FACET_COUNT];
            list_facets(cause->pdata[i], facets);
            if (!facets[facet] ||
                g_ptr_array_find_with_equal_func(seen, facets[facet], g_str_equal, NULL))
                continue;
            g_string_append_printf(text, "%c%s", seen->len ? '|' : ' ', facets[facet]);
            g_ptr_array_add(seen, (gpointer)facets[facet]);
        }
    }
}

static void append_other_steps(const GPtrArray *cause, GString *text) {
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (unsigned i = 0; i < cause->len; i++) {
        const Step *step = ((const Finding *)cause->pdata[i])->step;
        if (!step || step->action == ACTION_ACCESS ||
            g_ptr_array_find_with_equal_func(seen, string_at(step->text), g_str_equal, NULL))
            continue;
        if (seen->len)
            g_string_append_printf(text, seen->len > 1 ? "; %s" : "  some lack: %s",
                                   string_at(step->text));
        g_ptr_array_add(seen, (gpointer)string_at(step->text));
    }
    if (seen->len > 1)
        g_string_append_c(text, '\n');
}

/* With no line or address, only its function tells one place from another. */
static bool is_placed_by_function(const Finding *finding) {
    return finding->object && finding->function && !finding->line && !finding->has_address;
}

static void append_places(const GPtrArray *cause, unsigned most, GString *text) {
    g_string_append_printf(text, "  %u times in all; also at:\n", cause->len);
    unsigned i = 1;
    for (unsigned shown = 0; i < cause->len && shown < most; i++) {
        const Finding *finding = cause->pdata[i], *before = cause->pdata[i - 1];
        if (shown && is_placed_by_function(finding) &&
            !g_strcmp0(finding->object, before->object) &&
            !g_strcmp0(finding->function, before->function))
            continue;
        finding_append_place(finding, g_string_append(text, "    "));
        if (is_placed_by_function(finding)) {
            g_autofree char *name = demangle_symbol(finding->function);
            append_printable(g_string_append(text, " in "), name);
        }
        g_string_append_c(text, '\n');
        shown++;
    }
    if (i < cause->len)
        g_string_append_printf(text, "    and %u more, which --format json lists\n",
                               cause->len - i);
}

void cause_append_reach(const GPtrArray *cause, unsigned most, GString *text) {
    const Finding *first = cause_example(cause);
    if (cause->len > 1 && first->square->candidate) {
        g_string_append_printf(text, "  %u times on %s:", cause->len, finding_target(first));
        append_facets(cause, text);
        g_string_append_c(text, '\n');
        append_other_steps(cause, text);
    } else if (cause->len > 1) {
        append_places(cause, most, text);
    }
}

GPtrArray *report_causes(const Report *report) {
    GPtrArray *causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(Finding, finding, report->findings) {
        if (report->hides_notes && finding->severity == SEVERITY_NOTE)
            continue;
        char *key =
            g_strdup_printf("%p %d %d %d %d %s", (void *)finding->square, finding->rule,
                            finding->severity, finding->is_accepted, finding->known_alike > 0,
                            finding->cause ? finding->cause : finding->message);
        GPtrArray *cause = g_hash_table_lookup(by_key, key);
        if (!cause)
            g_ptr_array_add(causes, cause = g_ptr_array_new());
        g_hash_table_insert(by_key, key, cause);
        g_ptr_array_add(cause, finding);
    }
    return causes;
}

/* A target that only a later compiler has goes after the one that it follows there. */
GPtrArray *matrix_rows(const Report *report) {
    GPtrArray *rows = g_ptr_array_new();
    unsigned next = 0;
    FOR_EACH(const Square, square, report->squares) {
        if (!g_ptr_array_find(rows, square->target, &next))
            g_ptr_array_insert(rows, (int)next, (gpointer)square->target);
        next++;
    }
    return rows;
}

int matrix_find(const Report *report, const Candidate *candidate, const char *target) {
    for (unsigned i = 0; i < report->squares->len; i++) {
        const Square *square = report->squares->pdata[i];
        if (square->candidate == candidate && square->target == target)
            return (int)i;
    }
    return -1;
}
