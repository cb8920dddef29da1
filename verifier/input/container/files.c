/* Files, pipes and directories. */
#include "base/failure.h"
#include "base/mapping.h"
#include "input/container/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_STREAM_GIB = 4 };

/* A named file waits for its own turn, even if a directory before it holds it too. */
typedef enum FileState { FILE_NEW, FILE_AWAITED, FILE_READ } FileState;

static char *identity_of(const struct stat *status) {
    return g_strdup_printf("%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static void mark_file(Walk *walk, const struct stat *status, FileState state) {
    g_hash_table_insert(walk->files, identity_of(status), GINT_TO_POINTER(state));
}

static bool claim_file(Walk *walk, const struct stat *status, bool named) {
    g_autofree char *identity = identity_of(status);
    FileState state = GPOINTER_TO_INT(g_hash_table_lookup(walk->files, identity));
    if (state == FILE_READ || (state == FILE_AWAITED && !named))
        return false;
    mark_file(walk, status, FILE_READ);
    return true;
}

static void report_path(Walk *walk, const char *path, bool named, InputKind kind,
                        const char *problem) {
    g_autoptr(Input) input = input_new(path, named, NULL);
    walk_report(walk, input, kind, problem);
}

static GBytes *read_descriptor(int descriptor, const char *path, char **problem) {
    struct stat status;
    bool is_known = fstat(descriptor, &status) == 0;
    if (is_known && (S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode)) && !isatty(descriptor))
        return fail_with(problem, "is a device, not a file");
    /* Standard input may be a file of which a part has been read already. */
    if (is_known && S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0)
        return map_file(descriptor, path, problem);
    GString *all = read_rest(descriptor, (size_t)MAX_STREAM_GIB << 30);
    if (!all && errno == EFBIG)
        return fail_with(problem, "is past the limit of %d GiB for a pipe: save it as a file",
                         MAX_STREAM_GIB);
    return all ? g_string_free_to_bytes(all) : fail_with(problem, "%s", g_strerror(errno));
}

static void walk_descriptor(Walk *walk, int descriptor, const char *path, bool named) {
    g_autofree char *problem = NULL;
    memory_note_input(path);
    g_autoptr(Input) input = input_new(path, named, read_descriptor(descriptor, path, &problem));
    walk->file_size = g_bytes_get_size(input->bytes);
    walk->unpacked = 0;
    if (problem)
        walk_report(walk, input, INPUT_REFUSED, problem);
    else
        walk_whole(walk, input);
}

static void walk_file(Walk *walk, const char *path, bool named) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        report_path(walk, path, named, INPUT_REFUSED, g_strerror(errno));
        return;
    }
    walk_descriptor(walk, descriptor, path, named);
    close(descriptor);
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Not alphasort, whose order depends on the locale. */
static int compare_children(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool leads_nowhere(const char *path) {
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ELOOP || errno == ENOTDIR);
}

static void walk_dead_link(Walk *walk, const char *path) {
    g_autoptr(Input) link = input_new(path, false, NULL);
    g_autofree char *broken = input_broken_promise(link);
    if (broken)
        walk_report(walk, link, INPUT_REFUSED, "is a link that leads nowhere");
}

static void walk_directory(Walk *walk, const char *path, bool named) {
    struct dirent **children;
    int count = scandir(path, &children, is_child, compare_children);
    if (count < 0) {
        report_path(walk, path, named, INPUT_REFUSED, g_strerror(errno));
        return;
    }
    size_t visits = walk->visits;
    for (int index = 0; index < count; index++) {
        g_autofree char *child = g_build_filename(path, children[index]->d_name, NULL);
        if (!leads_nowhere(child))
            walk_path(walk, child, false);
        else
            walk_dead_link(walk, child);
        free(children[index]);
    }
    free(children);
    if (named && walk->visits == visits)
        report_path(walk, path, named, INPUT_NO_GPU_CODE, "holds no AMDGPU code");
}

void walk_path(Walk *walk, const char *path, bool named) {
    struct stat status;
    if (stat(path, &status) != 0)
        report_path(walk, path, named, INPUT_REFUSED, g_strerror(errno));
    else if (!claim_file(walk, &status, named))
        report_path(walk, path, named, INPUT_REPEATED, NULL);
    else if (S_ISDIR(status.st_mode))
        walk_directory(walk, path, named);
    else if (named || S_ISREG(status.st_mode))
        walk_file(walk, path, named);
    else
        report_path(walk, path, named, INPUT_NO_GPU_CODE, "is not a regular file");
}

void input_walk(const char *const *paths, size_t count, InputVisitor *visit, void *context) {
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {.visit = visit, .context = context, .files = files};
    struct stat status;
    for (size_t index = 0; index < count; index++)
        if (strcmp(paths[index], "-") != 0 && stat(paths[index], &status) == 0)
            mark_file(&walk, &status, FILE_AWAITED);
    for (size_t index = 0; index < count; index++) {
        walk.operand = paths[index];
        if (strcmp(paths[index], "-") == 0)
            walk_descriptor(&walk, STDIN_FILENO, "<stdin>", true);
        else
            walk_path(&walk, paths[index], true);
    }
}
