/* Code objects with their metadata and DWARF, bundles, packages, archives and host files. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    drive_bytes(data, size, NULL);
    return 0;
}
