/* Writing a file whole. */
#ifndef FENCELINE_BASE_FILES_H
#define FENCELINE_BASE_FILES_H

#include <glib.h>
#include <stdbool.h>

/* As g_file_set_contents, but Ctrl-C waits until the temporary file is gone. For use while no other
 * thread runs. */
bool file_replace(const char *path, const char *text, size_t size, GError **error);

#endif
