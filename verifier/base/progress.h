/* A line of progress on standard error, when that is a terminal. */
#ifndef FENCELINE_BASE_PROGRESS_H
#define FENCELINE_BASE_PROGRESS_H

#include <glib.h>

/* Call these from one thread. */
void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_clear(void);

#endif
