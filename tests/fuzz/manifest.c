/* The manifest of a folder of probes. It is written to the working directory. */
#include "conform/folder.h"
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!write_bytes(MANIFEST_NAME, data, size))
        abort();
    g_autofree char *problem = NULL;
    g_autoptr(GPtrArray) files = folder_read(".", &problem);
    if (!files == !problem)
        abort();
    return 0;
}
