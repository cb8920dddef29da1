/* SPIR-V. Other bytes are kept out of the corpus. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!is_spirv((Text){(const char *)data, (const char *)data + size}))
        return -1;
    drive_bytes(data, size, NULL);
    return 0;
}
