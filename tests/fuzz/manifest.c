/* The manifest of a folder of probes. It is written to the working directory. */
#include "conformance/folder.h"
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!g_file_set_contents_full(MANIFEST_NAME, (const char *)data, (gssize)size,
                                  G_FILE_SET_CONTENTS_NONE, 0666, NULL))
        abort();
    g_autofree char *problem = NULL;
    g_autoptr(GPtrArray) files = folder_read(".", &problem);
    if (!files == !problem)
        abort();
    return 0;
}
