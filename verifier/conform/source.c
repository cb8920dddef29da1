#include "conform/source.h"

static void append_if(GString *text, const char *words, char after) {
    if (words)
        g_string_append_c(g_string_append(text, words), after);
}

void source_require(GString *text, const char *line) {
    if (line && !strstr(text->str, line))
        append_if(text, line, '\n');
}

GString *append_probes(GString *text, const Target *target, const Probe *probes, size_t count,
                       SourceWriter *write) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *symbol = probe_symbol(target, &probes[i]);
        if (!is_llvm_ir(target->language))
            g_string_append_printf(text, "\n#line 1 \"%s\"\n", symbol);
        write(text, target, &probes[i], symbol);
    }
    return text;
}

GString *source_file(GString *text, const Target *target, const Probe *probes, size_t count,
                     SourceWriter *write) {
    const Language *language = target->language;
    append_if(text, language->opening, '\n');
    append_if(text, target->processor && language->kernel ? language->kernel : language->function,
              ' ');
    g_string_append(text, "void empty(void) {}\n");
    append_if(append_probes(text, target, probes, count, write), language->closing, '\n');
    return text;
}

char *source_fill(const char *text, const char *const *values) {
    GString *filled = g_string_new(text);
    for (; values && *values; values += 2)
        g_string_replace(filled, values[0], values[1] ? values[1] : "", 0);
    return g_string_free(filled, FALSE);
}
