#include "base/mapping.h"

#include "base/janitor.h"

#include <stdint.h>
#include <sys/stat.h>

typedef struct Mapping {
    GList link;
    GMappedFile *file;
    char *name;
    struct stat status;
} Mapping;

/* No mapped byte is touched under this lock, so the handler may take it. */
static GMutex lock;
static GQueue mappings;

static _Noreturn void give_up(const Mapping *mapping) {
    janitor_give_up(mapping->name, ": was cut short, or its disk failed, while it was being read");
}

static void catch_fault(int signal_number, siginfo_t *fault, void *context) {
    (void)context;
    g_mutex_lock(&lock);
    for (const GList *link = mappings.head; link; link = link->next) {
        const Mapping *mapping = link->data;
        uintptr_t start = (uintptr_t)g_mapped_file_get_contents(mapping->file);
        if ((uintptr_t)fault->si_addr - start < g_mapped_file_get_length(mapping->file))
            give_up(mapping);
    }
    g_mutex_unlock(&lock);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void unmap(gpointer data) {
    Mapping *mapping = data;
    struct stat now;
    if (!stat(mapping->name, &now) && now.st_dev == mapping->status.st_dev &&
        now.st_ino == mapping->status.st_ino &&
        (gsize)now.st_size < g_mapped_file_get_length(mapping->file))
        give_up(mapping);
    g_mutex_lock(&lock);
    g_queue_unlink(&mappings, &mapping->link);
    g_mutex_unlock(&lock);
    g_mapped_file_unref(mapping->file);
    g_free(mapping->name);
    g_free(mapping);
}

GBytes *map_file(int descriptor, const char *name, GError **error) {
    GMappedFile *file = g_mapped_file_new_from_fd(descriptor, FALSE, error);
    if (!file)
        return NULL;
    Mapping *mapping = g_new0(Mapping, 1);
    *mapping = (Mapping){{.data = mapping}, file, .name = g_strdup(name)};
    fstat(descriptor, &mapping->status);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = catch_fault, .sa_flags = SA_SIGINFO},
              NULL);
    g_mutex_lock(&lock);
    g_queue_push_head_link(&mappings, &mapping->link);
    g_mutex_unlock(&lock);
    return g_bytes_new_with_free_func(g_mapped_file_get_contents(file),
                                      g_mapped_file_get_length(file), unmap, mapping);
}
