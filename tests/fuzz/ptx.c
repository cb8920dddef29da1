/* PTX. Other text is kept out of the corpus, which would else drift towards assembly. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!is_ptx((Text){(const char *)data, (const char *)data + size}))
        return -1;
    drive_bytes(data, size, NULL);
    return 0;
}
