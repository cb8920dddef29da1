#include "base/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

char *demangle_symbol(const char *name) {
    char *demangled = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    return demangled ? demangled : g_strdup(name);
}
