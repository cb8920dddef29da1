#include "base/progress.h"
#include "base/printable.h"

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
    g_autofree char *line = FORMATTED(format);
    fprintf(stderr, "\r%-*s", width_shown, line);
    width_shown = MAX(width_shown, (int)strlen(line));
}

void progress_clear(void) {
    if (width_shown)
        fprintf(stderr, "\r%*s\r", width_shown, "");
    width_shown = 0;
}
