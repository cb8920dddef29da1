/* What is known of a file of IR without LLVM. */
#include "ir/program.h"

bool is_named_like_ir(const char *path) {
    return g_regex_match_simple("\\.(ll|bc|llir)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

GBytes *program_load(const char *path, char **problem) {
    g_autoptr(GError) error = NULL;
    char *contents;
    gsize size;
    if (g_file_get_contents(strcmp(path, "-") ? path : "/dev/stdin", &contents, &size, &error))
        return g_bytes_new_take(contents, size);
    *problem = g_strdup(error->message);
    return NULL;
}
