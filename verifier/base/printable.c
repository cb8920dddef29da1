#include "base/printable.h"

#include <inttypes.h>
#include <libiberty/demangle.h>

void append_printable(GString *text, const char *raw) {
    const char *plain = raw;
    while (g_ascii_isprint(*plain))
        plain++;
    g_string_append_len(text, raw, plain - raw);
    if (!*plain)
        return;
    g_autofree char *valid = g_utf8_make_valid(plain, -1);
    const char *start = valid;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar code = g_ascii_isprint(*at) ? ' ' : g_utf8_get_char(at);
        if (code == ' ' || !(g_unichar_iscntrl(code) || code == 0xFFFE || code == 0xFFFF))
            continue;
        g_string_append_len(text, start, at - start);
        g_string_append_printf(text, code <= UINT8_MAX ? "\\x%02x" : "\\u%04x", code);
        start = g_utf8_next_char(at);
    }
    g_string_append(text, start);
}

char *printable(const char *raw) {
    GString *text = g_string_new(NULL);
    append_printable(text, raw ? raw : "");
    return g_string_free(text, FALSE);
}

void write_markup(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    fputs(markup, out);
}

void *fail_with(char **problem, const char *format, ...) {
    if (!*problem)
        *problem = FORMATTED(format);
    return NULL;
}

void append_count(GString *text, const char *before, uint64_t count, const char *noun) {
    g_string_append_printf(text, "%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

/* Not __cxa_demangle: that of GCC 12 knows neither _Float16 nor bfloat16. */
char *demangle_symbol(const char *name) {
    char *demangled = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    return demangled ? demangled : g_strdup(name);
}
