#include "cli/output.h"

#include "base/janitor.h"
#include "cli/options.h"
#include "input/container/input.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned outputs_opened, outputs_closed;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* A refusal exits from where it stands, so only a run that reached its end is searched for leaks.
 */
int __lsan_is_turned_off(void) {
    return !outputs_opened || outputs_closed < outputs_opened;
}
#endif

char *true_name(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *base = g_path_get_basename(path);
    g_autofree char *true_folder = realpath(folder, NULL);
    char *whole = realpath(path, NULL);
    return whole ? whole : g_build_filename(true_folder ? true_folder : folder, base, NULL);
}

/* Either may be yet to be written. */
static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    if (!stat(first, &a))
        return S_ISREG(a.st_mode) && !stat(second, &b) && a.st_dev == b.st_dev &&
               a.st_ino == b.st_ino;
    g_autofree char *first_name = true_name(first), *second_name = true_name(second);
    return !strcmp(first_name, second_name);
}

void output_spare(const char *path, const char *input) {
    if (path && input && is_same_file(path, input))
        refuse("%s: is an input too; give -o another name", path);
}

/* Such as /dev/stdout, which may stand for a file that the shell has opened to append to. */
static bool names_open_stream(const char *path) {
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/");
}

void output_open(Output *output, const char *path, char *const *inputs) {
    struct stat status;
    outputs_opened++;
    *output = (Output){.stream = stdout, .name = path ? path : "standard output"};
    __fsetlocking(stdout, FSETLOCKING_BYCALLER); /* one thread writes, and JSON in tiny pieces */
    if (!path)
        return;
    bool exists = !stat(path, &status);
    if (exists && (!S_ISREG(status.st_mode) || names_open_stream(path))) {
        output->stream = fopen(path, "ae");
    } else {
        for (char *const *input = inputs; exists && *input; input++)
            output_spare(path, strcmp(*input, "-") ? *input : "/dev/stdin");
        /* Assembly may include it, unseen by all but the assembler. */
        if (exists && status.st_size && *inputs && is_named_like_code(path))
            refuse("%s: is named like code, so it may be an input too; give -o another name", path);
        /* A long run should not end by finding that its report has nowhere to go. */
        output->path =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : strdup(path);
        g_autofree char *folder = output->path ? g_path_get_dirname(output->path) : NULL;
        bool is_writable = folder && !access(folder, W_OK) && !(exists && access(path, W_OK));
        output->stream = is_writable ? open_memstream(&output->text, &output->size) : NULL;
    }
    if (!output->stream)
        refuse("%s: cannot be written: %s", path, g_strerror(errno));
    __fsetlocking(output->stream, FSETLOCKING_BYCALLER);
}

void output_close(Output *output) {
    g_autoptr(GError) error = NULL;
    if (ferror(output->stream) | fclose(output->stream))
        refuse("%s: cannot be written: %s", output->name, g_strerror(errno));
    if (output->path && !file_replace(output->path, output->text, output->size, &error))
        refuse("%s: cannot be written: %s", output->name, error->message);
    free(output->path);
    free(output->text);
    outputs_closed++;
}
