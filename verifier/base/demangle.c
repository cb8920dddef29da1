#include "base/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

/* Not __cxa_demangle: that of GCC 12 knows neither _Float16 nor bfloat16. */
char *demangle_symbol(const char *name) {
    char *demangled = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    return demangled ? demangled : g_strdup(name);
}
