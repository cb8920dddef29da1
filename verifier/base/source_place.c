#include "base/source_place.h"

#include <glib.h>
#include <stdbool.h>

char *source_path(const char *folder, const char *name) {
    g_autofree char *here = g_get_current_dir(), *below = g_strconcat(here, "/", NULL);
    bool is_whole = g_path_is_absolute(name);
    if (!is_whole && (!folder || g_str_equal(folder, here)))
        return g_strdup(name);
    g_autofree char *joined = is_whole ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (!is_whole && !g_file_test(joined, G_FILE_TEST_EXISTS))
        return g_strdup(name);
    return g_strdup(joined + (g_str_has_prefix(joined, below) ? strlen(below) : 0));
}
