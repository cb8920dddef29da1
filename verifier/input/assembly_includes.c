#include "input/assembly_includes.h"

#include "base/mapping.h"
#include "input/code_limits.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_SAMPLE = 4096 };

Includes includes_of(const Input *input, const ModuleSettings *settings) {
    bool is_file = g_file_test(input->file, G_FILE_TEST_IS_REGULAR) &&
                   !g_str_has_prefix(input->file, "/dev/std");
    g_autofree char *folder = input->depth ? NULL : g_path_get_dirname(is_file ? input->file : ".");
    return (Includes){g_intern_string(folder), settings->include_folders};
}

char *path_from(const char *folder, const char *name) {
    while (g_str_has_prefix(name, "./") && name[2] != '/')
        name += 2;
    return g_path_is_absolute(name) || !strcmp(folder, ".") ? g_strdup(name)
                                                            : g_build_filename(folder, name, NULL);
}

char *includes_find(const Includes *includes, Text name, const char *includer) {
    g_autofree char *file = text_copy(name);
    g_autofree char *beside = includer ? g_path_get_dirname(includer) : NULL;
    unsigned more = includes->more_folders ? includes->more_folders->len : 0;
    for (unsigned i = 0; includes->folder && i <= more + (beside != NULL); i++) {
        const char *folder = !i         ? includes->folder
                             : i > more ? beside
                                        : includes->more_folders->pdata[i - 1];
        g_autofree char *path = path_from(folder, file);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

GBytes *read_included_file(const char *path) {
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > MOST_SOURCE_MIB << 20)
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    g_autofree char *problem = NULL;
    g_autoptr(GBytes) bytes = map_file(file, path, &problem);
    close(file);
    size_t size = bytes ? MIN(g_bytes_get_size(bytes), TEXT_SAMPLE) : 0;
    return size && memchr(g_bytes_get_data(bytes, NULL), 0, size - 1) ? NULL
                                                                      : g_steal_pointer(&bytes);
}
