#include "base/pipeline.h"

#include <stdbool.h>

typedef struct Slot {
    gpointer job;
    bool is_done;
} Slot;

/* The calling thread is one of the workers, so that a single job starts no thread. */
struct Pipeline {
    GFunc work, finish;
    gpointer context;
    GMutex lock;
    GCond job_added, job_done;
    Slot *slots; /* a ring */
    unsigned backlog, most_helpers;
    size_t added, started, finished;
    bool is_ending;
    GPtrArray *helpers;
};

/* Called with the lock held. */
static void work_on_next(Pipeline *pipeline) {
    Slot *slot = &pipeline->slots[pipeline->started++ % pipeline->backlog];
    g_mutex_unlock(&pipeline->lock);
    pipeline->work(slot->job, pipeline->context);
    g_mutex_lock(&pipeline->lock);
    slot->is_done = true;
    g_cond_signal(&pipeline->job_done);
}

static gpointer help(gpointer data) {
    Pipeline *pipeline = data;
    g_mutex_lock(&pipeline->lock);
    while (!pipeline->is_ending) {
        if (pipeline->started < pipeline->added)
            work_on_next(pipeline);
        else
            g_cond_wait(&pipeline->job_added, &pipeline->lock);
    }
    g_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Called with the lock held. */
static void drain_to(Pipeline *pipeline, size_t most_held) {
    while (pipeline->added - pipeline->finished > most_held) {
        Slot *oldest = &pipeline->slots[pipeline->finished % pipeline->backlog];
        if (oldest->is_done) {
            g_mutex_unlock(&pipeline->lock);
            pipeline->finish(oldest->job, pipeline->context);
            g_mutex_lock(&pipeline->lock);
            pipeline->finished++;
        } else if (pipeline->started < pipeline->added) {
            work_on_next(pipeline);
        } else {
            g_cond_wait(&pipeline->job_done, &pipeline->lock);
        }
    }
}

Pipeline *pipeline_new(unsigned threads, unsigned backlog, GFunc work, GFunc finish,
                       gpointer context) {
    Pipeline *pipeline = g_new(Pipeline, 1);
    *pipeline = (Pipeline){.work = work,
                           .finish = finish,
                           .context = context,
                           .slots = g_new(Slot, backlog),
                           .backlog = backlog,
                           .most_helpers = threads - 1,
                           .helpers = g_ptr_array_new()};
    g_mutex_init(&pipeline->lock);
    g_cond_init(&pipeline->job_added);
    g_cond_init(&pipeline->job_done);
    return pipeline;
}

void pipeline_add(Pipeline *pipeline, gpointer job) {
    g_mutex_lock(&pipeline->lock);
    drain_to(pipeline, pipeline->backlog - 1);
    pipeline->slots[pipeline->added++ % pipeline->backlog] = (Slot){job, false};
    if (pipeline->added > 1 && pipeline->helpers->len < pipeline->most_helpers) {
        GThread *helper = g_thread_try_new("worker", help, pipeline, NULL);
        if (helper)
            g_ptr_array_add(pipeline->helpers, helper);
    }
    g_cond_signal(&pipeline->job_added);
    g_mutex_unlock(&pipeline->lock);
}

void pipeline_end(Pipeline *pipeline) {
    g_mutex_lock(&pipeline->lock);
    drain_to(pipeline, 0);
    pipeline->is_ending = true;
    g_cond_broadcast(&pipeline->job_added);
    g_mutex_unlock(&pipeline->lock);
    for (unsigned i = 0; i < pipeline->helpers->len; i++)
        g_thread_join(pipeline->helpers->pdata[i]);
    g_ptr_array_unref(pipeline->helpers);
    g_mutex_clear(&pipeline->lock);
    g_cond_clear(&pipeline->job_added);
    g_cond_clear(&pipeline->job_done);
    g_free(pipeline->slots);
    g_free(pipeline);
}
