#include "report/causes.h"

#include "base/printable.h"
#include "report/writers.h"

enum { CELL_FACETS = 5, FACET_COUNT = 9 };

/* NULL where it does not apply. */
static const char *facet_of(const Finding *finding, unsigned facet) {
    const Cell *cell = finding->cell;
    if (facet >= CELL_FACETS)
        return facet == FACET_COUNT - 1 ? finding->language
                                        : finding->probe_shape[facet - CELL_FACETS];
    if (!cell)
        return NULL;
    bool is_atomic = cell->ordering != ORDERING_NONE;
    const char *kind = cell->is_volatile ? "volatile" : cell->nontemporal ? "nontemporal" : "plain";
    const char *facets[CELL_FACETS] = {
        operation_names[cell->operation], is_atomic ? ordering_names[cell->ordering] : kind,
        is_atomic ? scopes[cell->scope].name : NULL, spaces[cell->space].name,
        finding->processor->family->mode_count > 1 ? finding->mode->name : NULL};
    return facets[facet];
}

/* Such as "store|fence release system global bare kernel|function O2". */
static void append_facets(const GPtrArray *cause, GString *text) {
    for (unsigned facet = 0; facet < FACET_COUNT; facet++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        FOR_EACH(const Finding, finding, cause) {
            const char *value = facet_of(finding, facet);
            if (value && g_hash_table_add(seen, (gpointer)value))
                g_string_append_printf(text, "%c%s", g_hash_table_size(seen) > 1 ? '|' : ' ',
                                       value);
        }
    }
}

static void append_other_steps(const GPtrArray *cause, GString *text) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const Finding, finding, cause)
        if (finding->step && finding->step->action != ACTION_ACCESS &&
            g_hash_table_add(seen, (gpointer)string_at(finding->step->text)) &&
            g_hash_table_size(seen) > 1)
            g_string_append_printf(text, g_hash_table_size(seen) > 2 ? "; %s" : "  some lack: %s",
                                   string_at(finding->step->text));
    if (g_hash_table_size(seen) > 1)
        g_string_append_c(text, '\n');
}

/* With no line or address, only its function tells one place from another. */
static bool is_placed_by_function(const Finding *finding) {
    return finding->object && finding->function && !finding->line && !finding->has_address &&
           !finding->stands_at_source;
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
        if (finding->stands_at_source) {
            finding_append_code_place(finding, g_string_append(text, " in "));
        } else if (is_placed_by_function(finding)) {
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

static const char *cause_text(const Finding *finding) {
    return finding->cause ? finding->cause : finding->message;
}

static guint hash_cause(gconstpointer finding) {
    return g_str_hash(cause_text(finding)) ^ ((const Finding *)finding)->awaited ^
           g_direct_hash(((const Finding *)finding)->square);
}

static gboolean share_cause(gconstpointer first, gconstpointer second) {
    const Finding *a = first, *b = second;
    return a->square == b->square && a->rule == b->rule && a->severity == b->severity &&
           a->is_accepted == b->is_accepted && !a->known_alike == !b->known_alike &&
           g_str_equal(cause_text(a), cause_text(b)) && a->awaited == b->awaited &&
           a->known_fault == b->known_fault &&
           (!a->awaited || !g_strcmp0(a->excerpt.fix, b->excerpt.fix)); /* only one fix is shown */
}

GPtrArray *report_causes(const Report *report) {
    GPtrArray *causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_example = g_hash_table_new(hash_cause, share_cause);
    FOR_EACH(Finding, finding, report->findings) {
        if (report->hides_notes && finding->severity == SEVERITY_NOTE)
            continue;
        GPtrArray *cause = g_hash_table_lookup(by_example, finding);
        if (!cause) {
            g_ptr_array_add(causes, cause = g_ptr_array_new());
            g_hash_table_insert(by_example, finding, cause);
        }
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
