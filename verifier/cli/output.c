#include "cli/output.h"

#include "cli/options.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void refuse_if_input(const char *path, const struct stat *status, char *const *inputs) {
    for (struct stat input; *inputs; inputs++)
        if (!stat(*inputs, &input) && input.st_dev == status->st_dev &&
            input.st_ino == status->st_ino)
            refuse("%s: is an input too; give -o another name", path);
}

void output_open(Output *output, const char *path, char *const *inputs) {
    struct stat status;
    *output = (Output){.stream = stdout, .name = path ? path : "standard output"};
    if (!path)
        return;
    bool exists = !stat(path, &status);
    if (exists && (!S_ISREG(status.st_mode) || g_str_has_prefix(path, "/dev/"))) {
        output->stream = fopen(path, "ae");
    } else {
        if (exists)
            refuse_if_input(path, &status, inputs);
        /* A long run should not end by finding that its report has nowhere to go. */
        output->path = exists ? realpath(path, NULL) : strdup(path);
        g_autofree char *folder = output->path ? g_path_get_dirname(output->path) : NULL;
        bool is_writable = folder && !access(folder, W_OK);
        output->stream = is_writable ? open_memstream(&output->text, &output->size) : NULL;
    }
    if (!output->stream)
        refuse("%s: cannot be written: %s", path, g_strerror(errno));
}

void output_close(Output *output) {
    g_autoptr(GError) error = NULL;
    if (ferror(output->stream) | fclose(output->stream))
        refuse("%s: cannot be written: %s", output->name, g_strerror(errno));
    if (output->path &&
        !g_file_set_contents(output->path, output->text, (gssize)output->size, &error))
        refuse("%s: cannot be written: %s", output->name, error->message);
    free(output->path);
    free(output->text);
}
