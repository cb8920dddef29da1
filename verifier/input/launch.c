/* What a kernel's descriptor and metadata say of the work-groups that run it. */
#include "input/module_form.h"

/* 0 where the directive is missing, as for the assembler, or is not a plain number. */
static uint32_t field_of(const Function *function, const char *directive, unsigned bit,
                         unsigned width) {
    int64_t value = 0;
    descriptor_field(function->module, function->index, directive, bit, width, &value);
    return value;
}

/* The bits are from "Kernel Descriptor" in AMDGPUUsage. */
Launch function_launch(const Function *function) {
    const Module *module = function->module;
    if (module->listing ? !listing_function(module->listing, function->index)->descriptor.at
                        : !module->object->functions[function->index].descriptor)
        return (Launch){0};
    return (Launch){true, field_of(function, ".amdhsa_group_segment_fixed_size", 0, 32),
                    field_of(function, ".amdhsa_system_vgpr_workitem_id", 427, 2) + 1,
                    field_of(function, ".amdhsa_user_sgpr_kernarg_preload_length", 464, 7)};
}

/* Places in the order of the scalar registers that a kernel may ask for. */
enum { DISPATCH_POINTER = 1, ARGUMENT_POINTER = 3, PRELOADED = 7 };

static uint32_t registers_before(const Function *function, unsigned place) {
    enum { FIRST_BIT = 448 };
    static const struct {
        const char *directive;
        uint8_t count;
    } optional[] = {{".amdhsa_user_sgpr_private_segment_buffer", 4},
                    {".amdhsa_user_sgpr_dispatch_ptr", 2},
                    {".amdhsa_user_sgpr_queue_ptr", 2},
                    {".amdhsa_user_sgpr_kernarg_segment_ptr", 2},
                    {".amdhsa_user_sgpr_dispatch_id", 2},
                    {".amdhsa_user_sgpr_flat_scratch_init", 2},
                    {".amdhsa_user_sgpr_private_segment_size", 1}};
    uint32_t count = 0;
    for (unsigned i = 0; i < place; i++)
        if (field_of(function, optional[i].directive, FIRST_BIT + i, 1))
            count += optional[i].count;
    return count;
}

ArgumentRegisters function_argument_registers(const Function *function) {
    return (ArgumentRegisters){
        registers_before(function, ARGUMENT_POINTER), registers_before(function, PRELOADED),
        field_of(function, ".amdhsa_user_sgpr_kernarg_preload_offset", 471, 9)};
}

/* In HSA's dispatch packet the sizes follow two half-words. */
SizePlaces function_size_places(const Function *function) {
    SizePlaces places = {0};
    uint32_t packet = registers_before(function, DISPATCH_POINTER),
             hidden = function_group_size(function).hidden_size;
    if (registers_before(function, DISPATCH_POINTER + 1) > packet)
        places.list[places.count++] = (struct SizePlace){packet, 2 * sizeof(uint16_t)};
    if (hidden)
        places.list[places.count++] =
            (struct SizePlace){registers_before(function, ARGUMENT_POINTER), hidden - 1};
    return places;
}

bool function_can_have_lds(const Function *function) {
    const Code *code = &function->code;
    bool has_lds = !code->is_kernel || function_launch(function).lds_bytes;
    for (uint32_t i = 0; !has_lds && i < code->count; i++)
        has_lds = class_at(code, i)->memories == MEMORY_LOCAL || class_at(code, i)->copies ||
                  code_reads_register(code, i, REGISTER_SHARED_BASE);
    return has_lds;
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
    LineCounter lines = {module->object ? NULL : module->listing->text.at, 1};
    MetadataFault fault = {0};
    for (size_t i = 0; i < module->function_count; i++) {
        const ListedFunction *listed = module->object ? NULL : listing_function(module->listing, i);
        if (listed && (!i || listed->metadata.at != listed[-1].metadata.at)) {
            g_clear_pointer(&by_symbol, g_hash_table_unref);
            by_symbol = yaml_group_sizes(listed->metadata, &fault);
            if (fault.cause)
                fault.line = listing_input_line(module->listing,
                                                line_of(&lines, listed->metadata.at) + fault.line) +
                             module->input->first_line - 1;
        }
        if (fault.cause && !module->metadata_faults)
            module->metadata_faults = g_new0(MetadataFault, module->function_count);
        if (fault.cause)
            module->metadata_faults[i] = fault;
        g_autofree char *name = function_name(&(Function){.module = module, .index = i});
        g_autofree char *symbol = g_strconcat(name, ".kd", NULL);
        const GroupSize *size = g_hash_table_lookup(by_symbol, symbol);
        sizes[i] = size ? *size : (GroupSize){0};
    }
    g_hash_table_unref(by_symbol);
    share_bound(module, sizes);
    return sizes;
}

static const GroupSize *group_sizes_of(Module *module) {
    if (g_once_init_enter(&module->group_sizes))
        g_once_init_leave(&module->group_sizes, read_group_sizes(module));
    return module->group_sizes;
}

const MetadataFault *function_metadata_fault(const Function *function) {
    group_sizes_of(function->module);
    const MetadataFault *faults = function->module->metadata_faults;
    return faults && faults[function->index].cause ? &faults[function->index] : NULL;
}

GroupSize function_group_size(const Function *function) {
    GroupSize size = group_sizes_of(function->module)[function->index];
    uint64_t required = 1;
    for (unsigned i = 0; i < G_N_ELEMENTS(size.required); i++)
        required *= MIN(size.required[i], MOST_GROUP_THREADS + 1);
    if (required && required <= MOST_GROUP_THREADS) {
        size.most = required;
        return size;
    }
    GroupSize given = function->module->settings->group_size;
    const uint32_t *tried = function->tried_shape;
    if (tried[0])
        given =
            (GroupSize){tried[0] * tried[1] * tried[2], .required = {tried[0], tried[1], tried[2]}};
    uint32_t most = size.most <= MOST_GROUP_THREADS ? size.most : 0;
    if (!given.most || (most && given.most > most))
        given = (GroupSize){.most = most};
    size.most = given.most;
    memcpy(size.required, given.required, sizeof size.required);
    return size;
}
