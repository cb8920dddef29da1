#include "cli/show.h"

static bool is_the_operation(const char *word) {
    return !g_ascii_strcasecmp(word, operation_names[OPERATION_BARRIER]);
}

static unsigned fenced_by(const Barrier *barrier, const Processor *processor) {
    return sequence_of(processor->family->profiles, &barrier->cell)->memories &
           (MEMORY_GLOBAL | MEMORY_LOCAL);
}

static const Barrier *require_barrier(const char *word) {
    g_autofree char *name = g_ascii_strdown(word, -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Barrier *barrier = barriers; barrier < barriers + barriers_count; barrier++) {
        g_auto(GStrv) names = g_strsplit(barrier->names, " ", -1);
        if (g_strv_contains((const char *const *)names, name))
            return barrier;
        g_string_append_printf(known, " %s", barrier->names);
    }
    refuse("'%s' is no space that a barrier fences; give any of:%s", word, known->str);
}

GPtrArray *barriers_selected(char *const *words, int count, const Processor *processor,
                             const char **mode) {
    GPtrArray *selected = g_ptr_array_new();
    bool is_asked = false, names_spaces = false;
    unsigned fenced = 0;
    for (int i = 0; i < count; i++)
        is_asked |= is_the_operation(words[i]);
    for (int i = 0; is_asked && i < count; i++)
        if (mode_named(processor->family, words[i])) {
            *mode = words[i];
        } else if (!is_the_operation(words[i])) {
            fenced |= fenced_by(require_barrier(words[i]), processor);
            names_spaces = true;
        }
    for (unsigned i = 0; is_asked && i < barriers_count; i++)
        if (!names_spaces || fenced_by(&barriers[i], processor) == fenced)
            g_ptr_array_add(selected, (gpointer)&barriers[i].cell);
    return selected;
}
