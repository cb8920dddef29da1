/* Assembly and disassemblies. A first line that names a processor stands for --target. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Processor *target = take_processor_line(&data, &size);
    drive_bytes(data, size, target);
    return 0;
}
