#include "conform/probe.h"

#include "conform/suite.h"

#include <fnmatch.h>

char *probe_symbol(const Target *target, const Probe *probe) {
    GString *text = g_string_new(NULL);
    target->suite->append_name(target, probe, text);
    return g_strcanon(g_string_free(text, FALSE), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

void append_language(const Language *language, GString *text) {
    for (const char *at = language->name; *at; at++)
        g_string_append_c(text, *at == '+' ? 'x' : *at);
}

bool probe_matches(const Target *target, const Probe *probe, const char *pattern) {
    g_autofree char *symbol = pattern ? probe_symbol(target, probe) : NULL;
    return !pattern || !fnmatch(pattern, symbol, FNM_CASEFOLD);
}

GArray *probes_of(const Target *target, const char *pattern) {
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    target->suite->list(target, probes);
    unsigned kept = 0;
    FOR_EACH(const Probe, probe, probes)
        if (probe_matches(target, probe, pattern))
            g_array_index(probes, Probe, kept++) = *probe;
    return g_array_set_size(probes, kept);
}

bool probes_go_together(const Probe *first, const Probe *second) {
    return first->level == second->level && g_str_equal(first->product, second->product);
}

const Suite *const suites[] = {&sequences_suite, &address_spaces_suite, &barriers_suite,
                               &availability_suite, NULL};

const Suite *suite_named(const char *name) {
    const Suite *const *suite = suites;
    while (*suite && g_ascii_strcasecmp((*suite)->name, name))
        suite++;
    return *suite;
}
