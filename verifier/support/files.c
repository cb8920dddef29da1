#include "support/files.h"

#include "support/janitor.h"

bool file_replace(const char *path, const char *text, size_t size, GError **error) {
    sigset_t mask = hold_interrupts();
    bool is_written = g_file_set_contents(path, text, (gssize)size, error);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_written;
}
