/* Leaves no child process and no temporary file behind, however this process ends. A second process
 * waits for that end, so even SIGKILL is covered. */
#ifndef FENCELINE_BASE_JANITOR_H
#define FENCELINE_BASE_JANITOR_H

#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>

enum { MAX_JOBS = 1024 };

#define INTERRUPTS SIGINT, SIGTERM, SIGHUP, SIGQUIT

/* As posix_spawnp, but the child leads a process group that dies with us, and its TMPDIR is a
 * folder that goes with us. At most MAX_JOBS may be watched at a time. */
int janitor_spawn(pid_t *child, char *const *argv, const posix_spawn_file_actions_t *actions);

/* A new string: the path of a new empty file in that folder. Or NULL, with errno. */
char *janitor_new_file(void);

/* Kills what is left of a child's group, and gives the child's status as waitpid does. */
int janitor_reap(pid_t child);

/* Cleans up now, for a caller that is about to end the process. Safe in a signal handler. */
void janitor_finish(void);

/* As g_file_set_contents, but Ctrl-C waits until the temporary file is gone. For use while no other
 * thread runs. */
bool file_replace(const char *path, const char *text, size_t size, GError **error);

#endif
