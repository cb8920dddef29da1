#include "base/failure.h"

#include <glib.h>
#include <stdint.h>

void (*failure_handler)(const char *first, const char *second);
_Thread_local Activity thread_activity = {.largest_vital = SIZE_MAX};

void give_up(const char *first, const char *second) {
    if (failure_handler)
        failure_handler(first, second);
    g_error("%s%s", first, second);
}

void memory_note_input(const char *name) {
    if (strncmp(thread_activity.input, name, LONGEST_INPUT_NAME - 1) != 0)
        g_strlcpy(thread_activity.input, name, LONGEST_INPUT_NAME);
}
