/* Failures that no caller can mend. The layers only say what they are doing. What then becomes of
 * the process is the program's choice: see cli/policy.h. */
#ifndef FENCELINE_BASE_FAILURE_H
#define FENCELINE_BASE_FAILURE_H

#include <stddef.h>

/* The message is the two texts together, so that nothing is allocated. It must not return. */
extern void (*failure_handler)(const char *first, const char *second);

/* Calls that handler, or aborts if there is none. */
_Noreturn void give_up(const char *first, const char *second);

enum { LONGEST_INPUT_NAME = 512 };

typedef struct Activity {
    char input[LONGEST_INPUT_NAME];
    size_t largest_vital; /* a request for more memory may fail, since its maker checks for NULL */
    /* Set while a library that trusts its input reads this one: gives up, blaming the input. */
    void (*on_crash)(void);
} Activity;

extern _Thread_local Activity thread_activity;

/* Names the input that this thread works on, in case memory runs out. */
void memory_note_input(const char *name);

/* For sizes that come from the input. It holds on this thread until called with SIZE_MAX. */
static inline void memory_may_fail_above(size_t size) {
    thread_activity.largest_vital = size;
}

#endif
