/* Probes for a pass that removes barriers. The judged barriers of a probe bear its symbol as an
 * attribute, so the verdict is a count of those that are left. */
#include "conform/barriers/parts.h"

#include "conform/source.h"

/* A new string, or NULL if there is no text. */
static char *prefixed(const char *prefix, const char *text) {
    return text ? g_strconcat(prefix, text, NULL) : NULL;
}

/* A new string. */
static char *effect_text(unsigned effect, bool is_after, bool is_on_host) {
    GString *text = g_string_new(NULL);
    const char *element = is_after ? "%other" : "%own";
    append_filled(text, elimination_effects[effect].text,
                  (const char *[]){"{side}", is_after ? "after" : "before", "{buffer}",
                                   is_after ? "%second" : "%first", "{index}",
                                   is_on_host ? "%zero" : element, NULL});
    return g_strchomp(g_string_free(text, FALSE));
}

static void append_function(GString *source, const Wording *wording, const char *frame,
                            const char *body, const Elimination *subject, const char *symbol) {
    g_autofree char *before = effect_text(subject->before, false, false);
    g_autofree char *after = effect_text(subject->after, true, false);
    g_autofree char *host_before = effect_text(subject->before, false, true);
    g_autofree char *host_after = effect_text(subject->after, true, true);
    const Aliasing *aliasing = &elimination_aliasing[subject->aliasing];
    const Fencing *fence = &elimination_fences[subject->fence];
    g_autofree char *arguments = prefixed(", ", aliasing->arguments);
    g_autofree char *memory = prefixed("_", fence->memory);
    const char *const values[][2] = {{"{arguments}", arguments},
                                     {"{setup}", aliasing->setup},
                                     {"{body}", body},
                                     {"{launch}", wording->pass_launch},
                                     {"{end}", wording->pass_end},
                                     {"{call}", wording->pass_call},
                                     {"{barrier}", wording->pass_barrier},
                                     {"{before}", before},
                                     {"{after}", after},
                                     {"{host_before}", host_before},
                                     {"{host_after}", host_after},
                                     {"{symbol}", symbol},
                                     {"{memory}", memory},
                                     {"{memfence}", fence->memfence},
                                     {NULL, NULL}};
    append_filled(source, frame, (const char *const *)values);
}

/* Adds the types and declarations for buffers in one space, less those that the source has. */
static void require_opening(GString *source, const Wording *wording, const Fencing *fence) {
    g_autofree char *memory = prefixed("_", fence->memory), *space = prefixed(", ", fence->space);
    g_autofree char *text = source_fill(
        wording->pass_opening, (const char *[]){"{memory}", memory, "{space}", space, NULL});
    g_auto(GStrv) lines = g_strsplit(text, " | ", -1);
    for (char **line = lines; *line; line++)
        source_require(source, *line);
}

/* With no probes the module holds the first one under another name, to try its syntax. */
GString *elimination_write(const Target *target, const Probe *probes, size_t count) {
    GString *source = g_string_new(NULL);
    const Wording *wording = &wordings[target->language - languages];
    for (size_t i = 0; i < MAX(count, 1); i++)
        require_opening(source, wording,
                        &elimination_fences[((const Elimination *)probes[i].subject)->fence]);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        const Elimination *subject = probes[i].subject;
        g_autofree char *symbol = count ? probe_symbol(target, &probes[i]) : g_strdup("empty");
        const ControlFlow *flow = &elimination_flows[subject->flow];
        append_function(source, wording, wording->pass_function, flow->text, subject, symbol);
        if (flow->callee)
            append_function(source, wording, wording->pass_callee, flow->callee, subject, symbol);
    }
    return source;
}

static Finding *describe(const Elimination *subject, unsigned left) {
    const Ruling *ruling = &elimination_rulings[subject->ruling];
    const char *why = ruling->must_stay && left ? "One of them is enough." : ruling->why;
    Finding *finding =
        finding_new(left ? RULE_NEEDLESS_BARRIER_KEPT : RULE_NEEDED_BARRIER_REMOVED,
                    "a %s barrier between the effects %s and %s was %s",
                    left ? "needless" : "needed", elimination_effects[subject->before].name,
                    elimination_effects[subject->after].name, left ? "kept" : "removed");
    finding->table_row = ruling->row;
    finding->cause = g_strdup(why);
    finding->probe_shape[0] = elimination_aliasing[subject->aliasing].name;
    finding->probe_shape[1] = elimination_flows[subject->flow].name;
    finding->probe_shape[2] = subject->fence ? elimination_fences[subject->fence].name : NULL;
    finding->excerpt.lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(finding->excerpt.lines,
                    g_strdup(elimination_aliasing[subject->aliasing].meaning));
    g_ptr_array_add(finding->excerpt.lines, g_strdup(elimination_flows[subject->flow].meaning));
    if (subject->fence)
        g_ptr_array_add(finding->excerpt.lines,
                        g_strdup(elimination_fences[subject->fence].meaning));
    g_ptr_array_add(finding->excerpt.lines, g_strdup_printf("%s (%s)", why, ruling->row));
    return finding;
}

GPtrArray *elimination_judge(const Target *target G_GNUC_UNUSED, const Probe *probe,
                             const char *symbol, const char *output) {
    const Elimination *subject = probe->subject;
    g_autofree char *heading = g_strdup_printf("@%s(", symbol);
    g_autofree char *tag = g_strdup_printf("fenceline.probe = \"%s\"", symbol);
    if (!strstr(output, heading))
        return findings_add(NULL, finding_new(RULE_UNREADABLE_CODE, OUTPUT_LACKS_PROBE));
    unsigned left = 0;
    for (const char *at = output; (at = strstr(at, tag)); at++)
        left++;
    return left == elimination_rulings[subject->ruling].must_stay
               ? NULL
               : findings_add(NULL, describe(subject, left));
}
