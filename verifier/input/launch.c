#include "input/launch.h"

/* From "Kernel Descriptor" in AMDGPUUsage. */
enum { IDS_BYTE = 53, IDS_SHIFT = 3, IDS_MASK = 3, PRELOAD_BYTE = 58, PRELOAD_MASK = 0x7f };

/* 0 where the directive is missing, as for the assembler, or is not a plain number. */
static uint32_t directive_value(Text descriptor, const char *directive) {
    int64_t value = 0;
    descriptor_setting(descriptor, directive, &value);
    return value;
}

Launch function_launch(const Function *function) {
    const Module *module = function->module;
    if (module->listing) {
        Text text = listing_function(module->listing, function->index)->descriptor;
        if (!text.at)
            return (Launch){0};
        return (Launch){true, directive_value(text, ".amdhsa_group_segment_fixed_size"),
                        directive_value(text, ".amdhsa_system_vgpr_workitem_id") + 1,
                        directive_value(text, ".amdhsa_user_sgpr_kernarg_preload_length")};
    }
    const uint8_t *bytes = module->object->functions[function->index].descriptor;
    uint32_t lds_bytes;
    if (!bytes)
        return (Launch){0};
    memcpy(&lds_bytes, bytes, sizeof lds_bytes);
    return (Launch){true, GUINT32_FROM_LE(lds_bytes), (bytes[IDS_BYTE] >> IDS_SHIFT & IDS_MASK) + 1,
                    bytes[PRELOAD_BYTE] & PRELOAD_MASK};
}

/* The numbers after a key, whether the YAML lists them in brackets or one on a line. */
static void read_numbers(Text entry, const char *key, uint32_t *numbers, unsigned count) {
    const char *found = text_find_outside_comments(entry, key);
    Text rest = {found ? found + strlen(key) : entry.end, entry.end};
    for (unsigned i = 0; i < count; i++) {
        int64_t value;
        while (!text_is_empty(rest) && strchr(" \t\r\n[,-", *rest.at))
            rest.at++;
        if (!text_take_integer(&rest, &value))
            return;
        numbers[i] = value;
    }
}

static void add_listed_kernel(GHashTable *sizes, Text entry) {
    static const char key[] = ".symbol:";
    const char *found = text_find(entry, key);
    if (!found)
        return;
    Text rest = {found + strlen(key), entry.end};
    text_take(&rest, '\'');
    GroupSize *size = g_new0(GroupSize, 1);
    read_numbers(entry, ".max_flat_workgroup_size:", &size->most, 1);
    read_numbers(entry, ".reqd_workgroup_size:", size->required, G_N_ELEMENTS(size->required));
    g_hash_table_insert(sizes, text_copy(text_take_name(&rest)), size);
}

/* Each kernel begins at a dash that is indented as the first one is. */
static GHashTable *listed_group_sizes(Text metadata) {
    GHashTable *sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *list = metadata.at ? text_find(metadata, "amdhsa.kernels:") : NULL;
    const char *dash = list ? text_find((Text){list, metadata.end}, "- ") : NULL;
    const char *newline = dash ? memrchr(list, '\n', dash - list) : NULL;
    if (!newline)
        return sizes;
    g_autofree char *opening = text_copy((Text){newline, dash + 1});
    for (const char *next; dash < metadata.end; dash = next + 1) {
        next = text_find((Text){dash, metadata.end}, opening);
        add_listed_kernel(sizes, (Text){dash, next ? next : metadata.end});
        if (!next)
            break;
    }
    return sizes;
}

/* A function with no descriptor runs in the groups of the kernels beside it. */
static void share_bound(Module *module, GroupSize *sizes) {
    uint32_t most = 0;
    g_autofree bool *is_kernel = g_new(bool, module->function_count);
    for (size_t i = 0; i < module->function_count; i++) {
        is_kernel[i] = function_launch(&(Function){.module = module, .index = i}).is_described;
        most = MAX(most, !is_kernel[i] ? 0 : sizes[i].most ? sizes[i].most : MOST_GROUP_THREADS);
    }
    for (size_t i = 0; i < module->function_count; i++)
        if (!is_kernel[i])
            sizes[i].most = most;
}

static GroupSize *read_group_sizes(Module *module) {
    GroupSize *sizes = g_new0(GroupSize, module->function_count);
    GHashTable *by_symbol = module->object ? code_object_group_sizes(module->object) : NULL;
    for (size_t i = 0; i < module->function_count; i++) {
        const ListedFunction *listed = module->object ? NULL : listing_function(module->listing, i);
        if (listed && (!i || listed->metadata.at != listed[-1].metadata.at)) {
            g_clear_pointer(&by_symbol, g_hash_table_unref);
            by_symbol = listed_group_sizes(listed->metadata);
        }
        g_autofree char *name = function_name(&(Function){.module = module, .index = i});
        g_autofree char *symbol = g_strconcat(name, ".kd", NULL);
        const GroupSize *size = g_hash_table_lookup(by_symbol, symbol);
        sizes[i] = size ? *size : (GroupSize){0};
    }
    g_hash_table_unref(by_symbol);
    share_bound(module, sizes);
    return sizes;
}

GroupSize function_group_size(const Function *function) {
    Module *module = function->module;
    if (g_once_init_enter(&module->group_sizes))
        g_once_init_leave(&module->group_sizes, read_group_sizes(module));
    GroupSize size = module->group_sizes[function->index];
    uint64_t required = 1;
    for (unsigned i = 0; i < G_N_ELEMENTS(size.required); i++)
        required *= MIN(size.required[i], MOST_GROUP_THREADS + 1);
    if (!required || required > MOST_GROUP_THREADS)
        return (GroupSize){.most = size.most <= MOST_GROUP_THREADS ? size.most : 0};
    size.most = required;
    return size;
}
