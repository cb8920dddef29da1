#include "cli/policy.h"

#include "base/failure.h"
#include "base/janitor.h"
#include "base/mapping.h"
#include "cli/options.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const int ENDINGS[] = {INTERRUPTS, SIGPIPE};
static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP, SIGFPE};

static struct sigaction earlier_actions[NSIG]; /* the default, or a sanitizer's */

void policy_give_up(const char *first, const char *second) {
    enum { LONGEST_LINE = 8192 };
    static atomic_flag is_said = ATOMIC_FLAG_INIT;
    static char line[LONGEST_LINE];
    while (atomic_flag_test_and_set(&is_said))
        pause();
    int length = snprintf(line, sizeof line, "fenceline: %.4000s%.4000s\n", first, second);
    for (int i = 0; i < length - 1; i++)
        line[i] = g_ascii_iscntrl(line[i]) ? '?' : line[i];
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, line, length);
    janitor_finish();
    _exit(STATUS_REFUSED);
}

static void finish_and_die(int number) {
    janitor_finish();
    raise(number);
}

/* A crash for which no input is to blame takes its course. */
static void catch_crash(int number, siginfo_t *fault, void *context) {
    (void)context;
    if (number == SIGBUS)
        mapping_blame(fault->si_addr);
    if (thread_activity.on_crash)
        thread_activity.on_crash();
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void carry_on(int number) {
    (void)number;
}

void policy_install(void) {
    failure_handler = policy_give_up;
    atexit(janitor_finish);
    struct sigaction old, ending = {.sa_handler = finish_and_die, .sa_flags = SA_RESETHAND};
    struct sigaction crash = {.sa_sigaction = catch_crash, .sa_flags = SA_SIGINFO};
    for (unsigned i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        if (!sigaction(ENDINGS[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(ENDINGS[i], &ending, NULL);
    for (unsigned i = 0; i < G_N_ELEMENTS(CRASHES); i++)
        sigaction(CRASHES[i], &crash, &earlier_actions[CRASHES[i]]);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, every child would seem to succeed */
    /* Past a limit on file size, a write is to fail and be reported, not to dump core. Unlike
     * SIG_IGN, a handler is not passed on to compilers. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = carry_on}, NULL);
    /* A closed standard stream would lend its number to the next file, and writing would seem to
     * work. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}
