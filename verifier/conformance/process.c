#include "conformance/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OUTPUT = 256 << 20, STARTING = -1 };

/* Each child leads a process group, so that a wrapper's children die with it. A terminal's Ctrl-C
 * does not reach those groups; the handler passes it on. */
static _Atomic pid_t groups[MAX_JOBS];
static atomic_bool interrupted;
static sigset_t fatal_signals;

static void kill_groups_and_die(int signal_number) {
    interrupted = true;
    for (unsigned i = 0; i < MAX_JOBS; i++) {
        pid_t group;
        while ((group = groups[i]) == STARTING)
            ; /* another thread is inside posix_spawn, with these signals blocked */
        if (group)
            kill(-group, SIGKILL);
    }
    raise(signal_number);
}

static void install_handlers(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&fatal_signals);
    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction old, new = {.sa_handler = kill_groups_and_die, .sa_flags = SA_RESETHAND};
        sigaddset(&fatal_signals, numbers[i]);
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &new, NULL);
    }
}

static _Atomic pid_t *claim_slot(void) {
    for (unsigned i = 0;; i = (i + 1) % MAX_JOBS) {
        pid_t free_slot = 0;
        if (atomic_compare_exchange_strong(&groups[i], &free_slot, STARTING))
            return &groups[i];
    }
}

/* Gives 0 or an errno. `*slot` then holds the child's id, or 0. */
static int spawn(char *const *argv, const int streams[3], _Atomic pid_t **slot) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t mask;
    pid_t child = 0;

    pthread_once(&once, install_handlers);
    pthread_sigmask(SIG_BLOCK, &fatal_signals, &mask);
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    *slot = claim_slot();
    int error =
        interrupted ? EINTR : posix_spawnp(&child, argv[0], &actions, &attributes, argv, environ);
    **slot = error ? 0 : child;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void read_some(struct pollfd *source, GString *text) {
    char buffer[1 << 16];
    ssize_t size = source->revents ? read(source->fd, buffer, sizeof buffer) : -1;
    if (size > 0)
        g_string_append_len(text, buffer, size);
    else if (source->revents)
        source->fd = -1;
}

/* Reads until the child has ended and its pipes are empty. */
static Ending collect(Process *process, struct pollfd sources[3], gint64 deadline) {
    for (bool ended = false;;) {
        gint64 remaining = deadline - g_get_monotonic_time();
        if (remaining < 0 && !ended)
            return ENDING_TIMED_OUT;
        if (process->output->len + process->errors->len > MAX_OUTPUT)
            return ENDING_FLOODED;
        int ready = poll(sources, 3, ended ? 0 : (int)MIN(remaining / 1000 + 1, G_MAXINT));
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

static void supervise(Process *process, _Atomic pid_t *slot, int output, int errors, double limit) {
    gint64 start = g_get_monotonic_time();
    pid_t child = *slot;
    int handle = pidfd_open(child, 0), status = 0;
    struct pollfd sources[] = {{output, POLLIN, 0}, {errors, POLLIN, 0}, {handle, POLLIN, 0}};
    process->code = errno;
    if (handle >= 0)
        process->ending = collect(process, sources, start + (gint64)(limit * G_USEC_PER_SEC));
    kill(-child, SIGKILL);
    *slot = 0;
    waitpid(child, &status, 0);
    close(handle);
    process->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (process->ending != ENDING_EXITED)
        return;
    process->ending = WIFSIGNALED(status) ? ENDING_SIGNALLED : ENDING_EXITED;
    process->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

Process process_run(char *const *argv, const GString *input, double time_limit) {
    Process process = {ENDING_NOT_STARTED, 0, 0, g_string_new(NULL), g_string_new(NULL)};
    int source = memfd_create("input", MFD_CLOEXEC), output[2] = {-1, -1}, errors[2] = {-1, -1};
    _Atomic pid_t *slot = NULL;
    bool ready = source >= 0 && !pipe2(output, O_CLOEXEC) && !pipe2(errors, O_CLOEXEC) &&
                 (!input || pwrite(source, input->str, input->len, 0) == (ssize_t)input->len);
    process.code = ready ? spawn(argv, (int[]){source, output[1], errors[1]}, &slot) : errno;
    close(source);
    close(output[1]);
    close(errors[1]);
    if (slot && !process.code)
        supervise(&process, slot, output[0], errors[0], time_limit);
    close(output[0]);
    close(errors[0]);
    return process;
}

void process_clear(Process *process) {
    g_string_free(process->output, TRUE);
    g_string_free(process->errors, TRUE);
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
