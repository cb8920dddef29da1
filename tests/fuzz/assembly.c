/* Assembly and listings. A first line that names a processor stands for --target. */
#include "drive.h"
#include "input/assembler.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Running one would take all the time, and test LLVM. Source is still made ready for it. */
    g_setenv("FENCELINE_ASSEMBLER", "/", FALSE);
    const Processor *target = take_processor_line(&data, &size);
    drive_bytes(data, size, target);
    Text text = {(const char *)data, (const char *)data + size};
    g_auto(MarkedSource) preprocessed = marked_source_new(text, &(Includes){0}, true);
    marked_source_origin(&preprocessed, "<stdin>", size);
    return 0;
}
