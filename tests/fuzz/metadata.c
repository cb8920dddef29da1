/* The YAML of an .amdgpu_metadata block. */
#include "input/module_form.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MetadataFault fault;
    g_autoptr(GHashTable) sizes =
        yaml_group_sizes((Text){(const char *)data, (const char *)data + size}, &fault);
    if (fault.cause && g_hash_table_size(sizes))
        abort();
    return 0;
}
