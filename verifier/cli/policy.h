/* What holds for the whole process, and so is no library's to choose: what signals do, and how it
 * ends when it cannot go on. */
#ifndef FENCELINE_CLI_POLICY_H
#define FENCELINE_CLI_POLICY_H

/* For the start of `main`. */
void policy_install(void);

/* Prints the two texts as one message, cleans up, and exits with status 2. It allocates nothing,
 * and of several threads only the first is heard. */
_Noreturn void policy_give_up(const char *first, const char *second);

#endif
