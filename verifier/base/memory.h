/* When memory runs out, the program says so and exits with status 2. Left to themselves its
 * libraries would abort, exit with 1, or quietly drop data, so malloc itself is wrapped. */
#ifndef FENCELINE_BASE_MEMORY_H
#define FENCELINE_BASE_MEMORY_H

#include <stddef.h>

/* Names the input that this thread works on, for that message. */
void memory_note_input(const char *name);

/* On this thread a request for more than `size` bytes may fail as usual, until this is called with
 * SIZE_MAX. For sizes that come from the input, whose reader checks for NULL. */
void memory_may_fail_above(size_t size);

#endif
