/* A folder of probes, for a compiler that runs elsewhere. Each file is one batch. A manifest says
 * what the files hold, and a script for each kind of compiler says how to compile them. */
#ifndef FENCELINE_CONFORM_FOLDER_H
#define FENCELINE_CONFORM_FOLDER_H

#include "conform/batch.h"

#define MANIFEST_NAME "manifest.json"

/* A file whose product is messages ends in an error with this text, which shows that they are
 * whole. */
#define LAST_MESSAGE "end_of_the_probes"

/* `targets` is an array of Target. Gives the number of probes. On a failure it sets `problem` to a
 * new message, and leaves the folder empty. */
unsigned folder_write(const char *path, const GArray *targets, const char *pattern, char **problem);

/* A file of the manifest. */
typedef struct FolderFile {
    Target target;
    GArray *probes;
    char *stem; /* the path without its extension */
} FolderFile;

/* An array of FolderFile pointers, which frees them; or NULL and a new message. */
GPtrArray *folder_read(const char *path, char **problem);

/* Settles a batch from the output that lies beside `batch->stem`. */
void folder_judge(Batch *batch);

/* A new string: where the product of a probe is expected. */
char *folder_output_path(const char *stem, const Probe *probe);

#endif
