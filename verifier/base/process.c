#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OUTPUT = 256 << 20 };

/* The input of a confined child, which gets one byte until it is seen to read. By then it has
 * loaded its libraries, and needs no more files. */
typedef struct Feed {
    const Confinement *limits;
    const GString *input;
    int ends[2]; /* of a pipe; we keep both, so that a write raises no SIGPIPE */
    size_t written;
    bool is_confined;
} Feed;

/* Gives 0 or an errno. */
static int spawn(char *const *argv, const int streams[3], const char *folder, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    int error = janitor_spawn(child, argv, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Leaves the file's position at its start. After a short write, the next one says why. */
static bool fill(int file, const GString *text) {
    for (size_t done = 0; text && done < text->len;) {
        ssize_t size = pwrite(file, text->str + done, text->len - done, (off_t)done);
        if (size < 0)
            return false;
        done += size;
    }
    return true;
}

static void read_some(struct pollfd *source, GString *text) {
    char buffer[1 << 16];
    ssize_t size = source->revents ? read(source->fd, buffer, sizeof buffer) : -1;
    if (size > 0)
        g_string_append_len(text, buffer, size);
    else if (source->revents)
        source->fd = -1;
}

static bool lower_limit(pid_t child, int resource, rlim_t most) {
    struct rlimit limit;
    if (prlimit(child, resource, NULL, &limit))
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
    return !prlimit(child, resource, &limit, NULL);
}

/* Writes what the pipe will take, and has `sink` wait for room. False, with errno, on failure. */
static bool feed_some(Feed *feed, pid_t child, struct pollfd *sink) {
    if (feed->written && !feed->is_confined) {
        int unread;
        if (ioctl(feed->ends[0], FIONREAD, &unread) || unread)
            return true;
        feed->is_confined = lower_limit(child, RLIMIT_CORE, 0) &&
                            lower_limit(child, RLIMIT_DATA, feed->limits->memory) &&
                            (!feed->limits->opens_no_files || lower_limit(child, RLIMIT_NOFILE, 0));
        if (!feed->is_confined)
            return false;
    }
    size_t end = feed->is_confined ? feed->input->len : MIN(feed->input->len, 1);
    ssize_t size = write(feed->ends[1], feed->input->str + feed->written, end - feed->written);
    feed->written += MAX(size, 0);
    if (feed->written == feed->input->len) {
        close(feed->ends[1]);
        feed->ends[1] = -1;
    }
    sink->fd = feed->is_confined ? feed->ends[1] : -1;
    return true;
}

/* Reads until the child has ended and its pipes are empty. */
static Ending collect(Process *process, pid_t child, Feed *feed, struct pollfd sources[4],
                      gint64 deadline) {
    for (bool ended = false;;) {
        gint64 remaining = deadline - g_get_monotonic_time();
        if (remaining < 0 && !ended)
            return ENDING_TIMED_OUT;
        if (process->output->len + process->errors->len > MAX_OUTPUT)
            return ENDING_FLOODED;
        bool feeds = feed && feed->ends[1] >= 0 && !ended;
        if (feeds && !feed_some(feed, child, &sources[3])) {
            process->code = errno;
            return ENDING_NOT_STARTED;
        }
        remaining = feeds && !feed->is_confined ? 0 : remaining; /* no event tells of its read */
        int ready =
            poll(sources, ended ? 3 : 4, ended ? 0 : (int)MIN(remaining / 1000 + 1, G_MAXINT));
        if (ready == 0 && ended)
            return ENDING_EXITED;
        if (ready <= 0)
            continue;
        read_some(&sources[0], process->output);
        read_some(&sources[1], process->errors);
        if (sources[2].revents) {
            ended = true;
            sources[2].fd = -1;
        }
    }
}

static void supervise(Process *process, pid_t child, Feed *feed, int output, int errors,
                      double limit) {
    gint64 start = g_get_monotonic_time();
    int handle = (int)syscall(SYS_pidfd_open, child, 0); /* glibc wraps it only from 2.36 */
    struct pollfd sources[] = {
        {output, POLLIN, 0}, {errors, POLLIN, 0}, {handle, POLLIN, 0}, {-1, POLLOUT, 0}};
    process->code = errno;
    if (handle >= 0)
        process->ending =
            collect(process, child, feed, sources, start + (gint64)(limit * G_USEC_PER_SEC));
    int status = janitor_reap(child);
    close(handle);
    process->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (process->ending != ENDING_EXITED)
        return;
    process->ending = WIFSIGNALED(status) ? ENDING_SIGNALLED : ENDING_EXITED;
    process->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

/* A `source` below 0 could not be made, and errno says why. */
static Process run(char *const *argv, int source, Feed *feed, double time_limit) {
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t child = 0;
    bool ready = source >= 0 && !pipe2(output, O_CLOEXEC) && !pipe2(errors, O_CLOEXEC);
    int error = ready ? spawn(argv, (int[]){source, output[1], errors[1]},
                              feed ? feed->limits->folder : NULL, &child)
                      : errno;
    Process process = {ENDING_NOT_STARTED, error, 0, g_string_new(NULL), g_string_new(NULL)};
    close(output[1]);
    close(errors[1]);
    if (ready && !error)
        supervise(&process, child, feed, output[0], errors[0], time_limit);
    close(output[0]);
    close(errors[0]);
    return process;
}

Process process_run(char *const *argv, const GString *input, double time_limit) {
    int source = memfd_create("input", MFD_CLOEXEC);
    Process process = run(argv, source >= 0 && fill(source, input) ? source : -1, NULL, time_limit);
    close(source);
    return process;
}

Process process_run_confined(char *const *argv, const GString *input, const Confinement *limits) {
    Feed feed = {limits, input, .ends = {-1, -1}};
    bool ready = !pipe2(feed.ends, O_CLOEXEC) && !fcntl(feed.ends[1], F_SETFL, O_NONBLOCK);
    Process process = run(argv, ready ? feed.ends[0] : -1, &feed, limits->seconds);
    close(feed.ends[0]);
    close(feed.ends[1]);
    return process;
}

void process_clear(Process *process) {
    g_string_free(process->output, TRUE);
    g_string_free(process->errors, TRUE);
}

char *line_around(const char *text, const char *inside) {
    while (inside > text && inside[-1] != '\n')
        inside--;
    return g_strstrip(g_strndup(inside, strcspn(inside, "\n")));
}

char *process_first_error(const Process *process) {
    const char *said = process->errors->str + strspn(process->errors->str, " \t\r\n");
    const char *error = strcasestr(said, "error");
    return line_around(said, error ? error : said);
}

char *process_describe_ending(const Process *process) {
    switch (process->ending) {
    case ENDING_EXITED:
        return g_strdup_printf("exited with status %d", process->code);
    case ENDING_SIGNALLED:
        return g_strdup_printf("was killed by signal %d (%s)", process->code,
                               g_strsignal(process->code));
    case ENDING_TIMED_OUT:
        return g_strdup("did not finish in time");
    case ENDING_FLOODED:
        return g_strdup_printf("printed more than %d MiB", MAX_OUTPUT >> 20);
    default:
        return g_strdup_printf("could not be started: %s", g_strerror(process->code));
    }
}
