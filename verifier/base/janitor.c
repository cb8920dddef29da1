#include "base/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STARTING = -1, OPEN_FOLDERS = 16, REMOVALS = 100, MICROSECONDS_BETWEEN_REMOVALS = 10000 };

static _Atomic pid_t *groups; /* MAX_JOBS slots, shared with the janitor; 0 where free */
static char *folder, **environment;
static pid_t janitor;
static _Atomic int lifeline = -1; /* the janitor starts work when this pipe closes */
static int start_error;
static atomic_bool is_ending;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* Holds back Ctrl-C and its like on this thread. Gives the mask to go back to. */
static sigset_t hold_interrupts(void) {
    static const int interrupts[] = {INTERRUPTS};
    sigset_t held, before;
    sigemptyset(&held);
    for (unsigned i = 0; i < G_N_ELEMENTS(interrupts); i++)
        sigaddset(&held, interrupts[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path) && errno != ENOENT;
}

/* A process that was just killed may still finish making a file. */
static void remove_folder(void) {
    for (unsigned i = 0; i < REMOVALS && !access(folder, F_OK); i++)
        if (nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT))
            g_usleep(MICROSECONDS_BETWEEN_REMOVALS);
}

/* It has a group of its own and holds back interrupts, so that what ends us does not end it. */
static _Noreturn void be_janitor(int watched) {
    setpgid(0, 0);
    dup2(watched, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    for (unsigned i = 0; i < MAX_JOBS; i++)
        if (groups[i] > 0)
            kill(-groups[i], SIGKILL);
    if (folder)
        remove_folder();
    _exit(0);
}

void janitor_finish(void) {
    hold_interrupts();
    is_ending = true;
    if (janitor <= 0)
        return;
    for (unsigned i = 0; i < MAX_JOBS; i++)
        while (groups[i] == STARTING)
            continue; /* another thread is inside posix_spawn */
    close(atomic_exchange(&lifeline, -1));
    waitpid(janitor, NULL, 0);
    for (unsigned i = 0; i < MAX_JOBS; i++) {
        pid_t child = groups[i];
        if (child > 0)
            waitpid(child, NULL, 0);
    }
}

/* Most compilers need no temporary folder, so it is no failure that none can be made. */
static void start(void) {
    int ends[2];
    groups = mmap(NULL, MAX_JOBS * sizeof *groups, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (groups == MAP_FAILED || pipe2(ends, O_CLOEXEC)) {
        start_error = errno;
        return;
    }
    environment = g_get_environ();
    if ((folder = g_dir_make_tmp("fenceline-XXXXXX", NULL)))
        environment = g_environ_setenv(environment, "TMPDIR", folder, TRUE);
    if ((janitor = fork()) == 0)
        be_janitor(ends[0]);
    start_error = janitor < 0 ? errno : 0;
    if (start_error && folder)
        remove_folder();
    close(ends[0]);
    lifeline = ends[1];
}

static _Atomic pid_t *replace_slot(pid_t old, pid_t new) {
    for (unsigned i = 0;; i = (i + 1) % MAX_JOBS) {
        pid_t expected = old;
        if (atomic_compare_exchange_strong(&groups[i], &expected, new))
            return &groups[i];
    }
}

/* While another thread ends the process, this one must not report what it killed as crashes. */
static void stop_if_ending(void) {
    while (is_ending)
        pause();
}

char *janitor_new_file(void) {
    sigset_t mask = hold_interrupts();
    pthread_once(&once, start);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    g_autofree char *path = folder ? g_build_filename(folder, "XXXXXX", NULL) : NULL;
    errno = ENOENT;
    int file = path ? g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    return file >= 0 && !close(file) ? g_steal_pointer(&path) : NULL;
}

int janitor_spawn(pid_t *child, char *const *argv, const posix_spawn_file_actions_t *actions) {
    sigset_t mask = hold_interrupts();
    pthread_once(&once, start);
    int error = start_error;
    if (!error) {
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setsigmask(&attributes, &mask);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
        _Atomic pid_t *slot = replace_slot(0, STARTING);
        error = is_ending ? EINTR
                          : posix_spawnp(child, argv[0], actions, &attributes, argv, environment);
        *slot = error ? 0 : *child;
        posix_spawnattr_destroy(&attributes);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    stop_if_ending();
    return error;
}

int janitor_reap(pid_t child) {
    int status = 0;
    stop_if_ending();
    kill(-child, SIGKILL);
    replace_slot(child, 0);
    waitpid(child, &status, 0);
    return status;
}

bool file_replace(const char *path, const char *text, size_t size, GError **error) {
    sigset_t mask = hold_interrupts();
    struct stat old;
    bool existed = !stat(path, &old);
    bool is_written = g_file_set_contents(path, text, (gssize)size, error);
    if (is_written && existed)
        chmod(path, old.st_mode & ACCESSPERMS);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_written;
}
