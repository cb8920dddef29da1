/* What a compiler made of a file of probes: IR, messages, MLIR or assembly. It follows one line,
 * the manifest of that file. Both are written to the working directory. */
#include "conform/conform.h"
#include "conform/folder.h"
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *newline = memchr(data, '\n', size);
    if (!newline)
        return -1;
    Span output = {newline + 1, data + size - newline - 1};
    if (!write_bytes(MANIFEST_NAME, data, newline - data))
        abort();
    g_autofree char *problem = NULL;
    g_autoptr(GPtrArray) files = folder_read(".", &problem);
    if (!files || span_has(output, 0, THIN_ARCHIVE_MAGIC))
        return -1;
    const FolderFile *file = files->pdata[0];
    g_autofree char *path = folder_output_path(file->stem, (Probe *)(void *)file->probes->data);
    if (!write_bytes(path, output.data, output.size))
        return -1; /* the name is too long */
    g_autoptr(Report) report = report_new(FORMAT_TAP, file->target.edition);
    report_add_candidate(report, ".", ".", ".");
    conform_folder(&(ConformSettings){.program = "fenceline", .jobs = 1}, files, report);
    write_every_format(report);
    remove(path);
    return 0;
}
