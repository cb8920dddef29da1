/* Mapping a file that another program may cut short meanwhile. */
#ifndef FENCELINE_BASE_MAPPING_H
#define FENCELINE_BASE_MAPPING_H

#include <glib.h>

/* If the file shrinks while its bytes are held, the program names it and exits with status 2. Left
 * alone it would die of SIGBUS, or take zeros for the file's last bytes. */
GBytes *map_file(int descriptor, const char *name, GError **error);

#endif
