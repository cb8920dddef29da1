#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { MICROSECONDS_BETWEEN_LINES = 100000 };

/* Spaces rub the line out, since they work on any terminal. */
static int width_shown;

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
    fprintf(stderr, "\r%-*s", width_shown, line);
    width_shown = MAX(width_shown, (int)strlen(line));
}

void progress_clear(void) {
    if (width_shown)
        fprintf(stderr, "\r%*s\r", width_shown, "");
    width_shown = 0;
}
