#include "base/mapping.h"

#include "base/failure.h"
#include "base/printable.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Mapping {
    GList link;
    GMappedFile *file;
    char *name;
    struct stat status;
} Mapping;

/* No mapped byte is touched under this lock, so a signal handler may take it. */
static GMutex lock;
static GQueue mappings;

static _Noreturn void blame(const Mapping *mapping) {
    give_up(mapping->name, ": was cut short, or its disk failed, while it was being read");
}

void mapping_blame(const void *address) {
    g_mutex_lock(&lock);
    for (const GList *link = mappings.head; link; link = link->next) {
        const Mapping *mapping = link->data;
        uintptr_t start = (uintptr_t)g_mapped_file_get_contents(mapping->file);
        if ((uintptr_t)address - start < g_mapped_file_get_length(mapping->file))
            blame(mapping);
    }
    g_mutex_unlock(&lock);
}

static void unmap(gpointer data) {
    Mapping *mapping = data;
    struct stat now;
    if (!stat(mapping->name, &now) && now.st_dev == mapping->status.st_dev &&
        now.st_ino == mapping->status.st_ino &&
        (gsize)now.st_size < g_mapped_file_get_length(mapping->file))
        blame(mapping);
    g_mutex_lock(&lock);
    g_queue_unlink(&mappings, &mapping->link);
    g_mutex_unlock(&lock);
    g_mapped_file_unref(mapping->file);
    g_free(mapping->name);
    g_free(mapping);
}

GBytes *map_file(int descriptor, const char *name, char **problem) {
    g_autoptr(GError) error = NULL;
    GMappedFile *file = g_mapped_file_new_from_fd(descriptor, FALSE, &error);
    if (!file)
        return fail_with(problem, "%s", error->message);
    Mapping *mapping = g_new0(Mapping, 1);
    *mapping = (Mapping){{.data = mapping}, file, .name = g_strdup(name)};
    fstat(descriptor, &mapping->status);
    g_mutex_lock(&lock);
    g_queue_push_head_link(&mappings, &mapping->link);
    g_mutex_unlock(&lock);
    return g_bytes_new_with_free_func(g_mapped_file_get_contents(file),
                                      g_mapped_file_get_length(file), unmap, mapping);
}

GString *read_rest(int descriptor, size_t most) {
    GString *all = g_string_new(NULL);
    char block[1 << 16];
    ssize_t size = 0;
    while (all->len <= most && (size = read(descriptor, block, sizeof block)) > 0)
        g_string_append_len(all, block, size);
    int error = size < 0 ? errno : all->len > most ? EFBIG : 0;
    if (error)
        g_string_free(g_steal_pointer(&all), TRUE);
    errno = error;
    return all;
}
