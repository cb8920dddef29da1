#include "base/files.h"

#include "base/janitor.h"

#include <sys/stat.h>

bool file_replace(const char *path, const char *text, size_t size, GError **error) {
    sigset_t mask = hold_interrupts();
    struct stat old;
    bool existed = !stat(path, &old);
    bool is_written = g_file_set_contents(path, text, (gssize)size, error);
    if (is_written && existed)
        chmod(path, old.st_mode & ACCESSPERMS);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_written;
}
