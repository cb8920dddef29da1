/* Archives, compressed files, kpack, fat binaries, and code objects kept as plain data. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    drive_bytes(data, size, NULL);
    return 0;
}
