/* Mapping a file that another program may cut short meanwhile. */
#ifndef FENCELINE_BASE_MAPPING_H
#define FENCELINE_BASE_MAPPING_H

#include <glib.h>

/* If the file has shrunk when its bytes are let go, this gives up and names it, since zeros may
 * have been taken for its last bytes. */
GBytes *map_file(int descriptor, const char *name, GError **error);

/* For a handler of SIGBUS: the same, if the address lies in a mapped file. */
void mapping_blame(const void *address);

#endif
