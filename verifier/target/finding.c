#include "target/finding.h"

#include "base/bits.h"

/* How many lines an excerpt shows on each side of its fix. */
enum { MOST_CONTEXT = 12 };

Finding *finding_new(RuleId rule, const char *format, ...) {
    Finding *finding = g_new0(Finding, 1);
    va_list arguments;
    va_start(arguments, format);
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding->rule = rule;
    finding->severity = rules[rule].severity;
    return finding;
}

void finding_free(gpointer data) {
    Finding *finding = data;
    if (!finding)
        return;
    g_free(finding->message);
    g_free(finding->cause);
    g_free(finding->expected);
    g_free(finding->given);
    g_free(finding->file);
    g_free(finding->object);
    g_free(finding->source_file);
    g_free(finding->function);
    g_free(finding->instruction);
    g_free(finding->reproducer);
    g_free(finding->mended);
    g_free(finding->excerpt.fix);
    g_clear_pointer(&finding->excerpt.lines, g_ptr_array_unref);
    g_free(finding);
}

GPtrArray *findings_add(GPtrArray *findings, Finding *finding) {
    findings = findings ? findings : g_ptr_array_new_with_free_func(finding_free);
    g_ptr_array_add(findings, finding);
    return findings;
}

static guint hash_finding(gconstpointer key) {
    const Finding *finding = key;
    return g_str_hash(finding->message) + finding->record;
}

static gboolean say_the_same(gconstpointer first, gconstpointer second) {
    const Finding *a = first, *b = second;
    return a->record == b->record && a->rule == b->rule && a->severity == b->severity &&
           !strcmp(a->message, b->message);
}

GPtrArray *findings_merge_copies(GPtrArray *findings, const Code *code) {
    g_autofree uint32_t *copies = g_new0(uint32_t, code->original_count);
    for (uint32_t i = 0; i < code->count; i++)
        copies[code->origins[i]]++;
    g_autoptr(GPtrArray) all = findings;
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_finding, say_the_same);
    GPtrArray *kept = NULL;
    for (unsigned i = 0; i < all->len; i++) {
        Finding *finding = all->pdata[i];
        finding->record = code->origins[finding->record];
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, finding)) + 1;
        g_hash_table_insert(seen, finding, GUINT_TO_POINTER(count));
        bool is_advice = rules[finding->rule].severity == SEVERITY_NOTE && !finding->producer;
        if (count == (is_advice ? copies[finding->record] : 1)) {
            kept = findings_add(kept, finding);
            all->pdata[i] = NULL;
        }
    }
    return kept;
}

char *finding_counters(const Finding *finding) {
    GString *names = g_string_new(NULL);
    FOR_EACH_BIT(counter, finding->awaited)
    g_string_append_printf(names, names->len ? " %s" : "%s",
                           finding->processor->isa->counters[counter].name);
    return g_string_free(names, FALSE);
}

void finding_allow_until(Finding *finding, const Edition *edition) {
    if (!edition)
        return;
    g_autofree char *message = finding->message, *cause = finding->cause;
    finding->message = g_strdup_printf("%s (as documented until %s)", message, edition->name);
    finding->cause = g_strconcat(cause ? cause : message, edition->name, NULL);
    finding->allowed_until = edition;
}

static bool is_worth_showing(const Code *code, uint32_t index) {
    const InstructionClass *class = class_at(code, index);
    return is_access(class) ? class->memories && !code_is_frame_access(code, index)
                            : class->effect < EFFECT_MARKER;
}

void finding_set_excerpt(Finding *finding, const Code *code, uint32_t first, uint32_t last,
                         uint32_t fix_at, char *fix) {
    Excerpt *excerpt = &finding->excerpt;
    uint32_t start = fix_at;
    for (unsigned shown = 0; start > first && shown < MOST_CONTEXT;)
        shown += is_worth_showing(code, --start);
    excerpt->lines = g_ptr_array_new_with_free_func(g_free);
    excerpt->fix = fix;
    for (uint32_t i = start; i <= MAX(last, fix_at); i++) {
        if (i == fix_at)
            excerpt->fix_at = excerpt->lines->len;
        else if (i > fix_at && excerpt->lines->len > excerpt->fix_at + MOST_CONTEXT)
            break;
        if (i == fix_at || is_worth_showing(code, i))
            g_ptr_array_add(excerpt->lines, code_text(code, i));
    }
}
