#include "report/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { MICROSECONDS_BETWEEN_LINES = 100000 };

static const char ERASE_LINE[] = "\r\033[K";
static bool is_shown;

void progress_show(const char *format, ...) {
    static gint64 next_time;
    gint64 now = g_get_monotonic_time();
    if (now < next_time)
        return;
    next_time = now + MICROSECONDS_BETWEEN_LINES;
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s%s", ERASE_LINE, line);
    is_shown = true;
}

void progress_clear(void) {
    if (is_shown)
        fputs(ERASE_LINE, stderr);
    is_shown = false;
}
