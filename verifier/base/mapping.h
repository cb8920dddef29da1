/* Reading a file whole: mapping one, which another program may cut short meanwhile, or a pipe. */
#ifndef FENCELINE_BASE_MAPPING_H
#define FENCELINE_BASE_MAPPING_H

#include <glib.h>

/* If the file has shrunk when its bytes are let go, this gives up and names it, since zeros may
 * have been taken for its last bytes. */
GBytes *map_file(int descriptor, const char *name, char **problem);

/* For a handler of SIGBUS: the same, if the address lies in a mapped file. */
void mapping_blame(const void *address);

/* All that is left to read. Gives NULL with errno, which is EFBIG past `most` bytes. */
GString *read_rest(int descriptor, size_t most);

#endif
