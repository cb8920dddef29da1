/* Works on jobs in parallel, and hands them back in the order in which they were given. */
#ifndef FENCELINE_BASE_PIPELINE_H
#define FENCELINE_BASE_PIPELINE_H

#include <glib.h>

typedef struct Pipeline Pipeline;

/* `work` runs on any thread. `finish` runs on the calling one, during pipeline_add or pipeline_end.
 * At most `backlog` jobs are held at a time. */
Pipeline *pipeline_new(unsigned threads, unsigned backlog, GFunc work, GFunc finish,
                       gpointer context);
void pipeline_add(Pipeline *pipeline, gpointer job);

/* Finishes every job and frees the pipeline. */
void pipeline_end(Pipeline *pipeline);

#endif
