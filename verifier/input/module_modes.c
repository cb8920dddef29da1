/* The execution mode of a function: only a kernel's descriptor states one, so it flows down calls.
 * So do the features that a descriptor turns on. */
#include "input/module_form.h"

#include "input/assembly.h"

/* What flows is a byte: a bit for each mode, and above them one for separate samples. */
enum { MODE_BITS = 0x7f, SEPARATE_SAMPLES = 0x80 };

typedef struct CallGraph {
    Module *module;
    Workspace workspace;
    GHashTable *by_name; /* for a listing: Text to ListedFunction */
    uint8_t *modes;
    GArray *waiting; /* of size_t: functions whose modes have grown */
} CallGraph;

static const Processor *processor_of(const Module *module, size_t index) {
    return module->object ? module->processor : module->processors[index];
}

/* 0 for a function with no descriptor. */
static unsigned stated_modes(const Module *module, size_t index) {
    if (!processor_of(module, index))
        return 0;
    const Family *family = processor_of(module, index)->family;
    if (module->listing) {
        const Mode *mode = listing_mode(listing_function(module->listing, index), family);
        return mode ? 1U << (mode - family->modes) : 0;
    }
    const uint8_t *descriptor = module->object->functions[index].descriptor;
    for (unsigned i = 0; descriptor && i < family->mode_count; i++) {
        const Mode *mode = &family->modes[i];
        unsigned bit = descriptor[mode->descriptor_bit / 8] >> mode->descriptor_bit % 8 & 1;
        if (!mode->directive || bit == mode->descriptor_value)
            return 1U << i;
    }
    return 0;
}

static unsigned stated_bits(const Module *module, size_t index) {
    unsigned modes = stated_modes(module, index);
    const Feature *feature =
        modes ? processor_feature(processor_of(module, index), FEATURE_SEPARATE_SAMPLES) : NULL;
    int64_t value;
    bool separates =
        feature && feature->directive &&
        descriptor_field(module, index, feature->directive, feature->descriptor_bit, 1, &value) &&
        value == feature->value;
    return modes | (separates ? SEPARATE_SAMPLES : 0);
}

static void pass_modes(CallGraph *graph, size_t caller, size_t callee) {
    if (graph->modes[caller] & ~graph->modes[callee] && !stated_modes(graph->module, callee)) {
        graph->modes[callee] |= graph->modes[caller];
        g_array_append_val(graph->waiting, callee);
    }
}

static void follow_transfers(CallGraph *graph, size_t caller) {
    const CodeObject *object = graph->module->object;
    const CodeFunction *from = &object->functions[caller];
    const GArray *transfers = graph->workspace.decoder.transfers;
    FOR_EACH(const Transfer, transfer, transfers) {
        CodeTarget target = {0};
        if (!code_object_relocation(object, from, transfer->literal, transfer->base, &target) &&
            !transfer->through_table)
            target = code_object_target_at(object, from, transfer->destination);
        if (target.function)
            pass_modes(graph, caller, target.function - object->functions);
    }
}

/* Assembly names a function to call it, or to take its address for a call. */
static void follow_names(CallGraph *graph, size_t caller, const Code *code) {
    for (uint32_t i = 0; i < code->count; i++)
        for (Text rest = assembly_statement(code, i); !text_is_empty(rest);) {
            Text name = text_take_word(&rest);
            const ListedFunction *callee = g_hash_table_lookup(graph->by_name, &name);
            size_t index =
                callee ? (size_t)(callee - listing_function(graph->module->listing, 0)) : caller;
            if (processor_of(graph->module, index) == code->processor)
                pass_modes(graph, caller, index);
        }
}

static uint8_t *inherit_modes(Module *module) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(text_hash, text_equal);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(size_t));
    CallGraph graph = {module, .by_name = by_name, g_new(uint8_t, module->function_count), waiting};
    for (size_t i = 0; i < module->function_count; i++) {
        graph.modes[i] = stated_bits(module, i);
        module->kernel_modes |= graph.modes[i] & MODE_BITS;
        if (graph.modes[i])
            g_array_append_val(waiting, i);
        else if (module->listing && listing_function(module->listing, i)->name.at)
            g_hash_table_add(by_name, (gpointer)listing_function(module->listing, i));
    }
    for (unsigned next = 0; next < waiting->len; next++) {
        size_t caller = g_array_index(waiting, size_t, next);
        Function function = module_read_function(module, caller, &graph.workspace);
        if (module->object)
            follow_transfers(&graph, caller);
        else
            follow_names(&graph, caller, &function.code);
        g_free(function.damage);
    }
    workspace_clear(&graph.workspace);
    return graph.modes;
}

static unsigned inherited_bits(const Function *function) {
    Module *module = function->module;
    if (g_once_init_enter(&module->inherited_modes))
        g_once_init_leave(&module->inherited_modes, inherit_modes(module));
    return module->inherited_modes[function->index];
}

bool function_separates_samples(const Function *function) {
    unsigned bits = stated_bits(function->module, function->index);
    return (bits ? bits : inherited_bits(function)) & SEPARATE_SAMPLES;
}

/* 0 where neither a descriptor, a caller nor --mode tells. */
static unsigned known_modes(const Function *function) {
    const Module *module = function->module;
    const Family *family = function->code.processor->family;
    unsigned modes = family->mode_count > 1 ? stated_modes(module, function->index) : 1;
    if (modes || (modes = inherited_bits(function) & MODE_BITS))
        return modes;
    const Mode *given = module->settings->mode ? mode_named(family, module->settings->mode) : NULL;
    return given ? 1U << (given - family->modes) : 0;
}

unsigned function_modes(const Function *function) {
    unsigned modes = known_modes(function);
    return modes ? modes : 1;
}

unsigned function_possible_modes(const Function *function) {
    unsigned modes = known_modes(function),
             all = (1U << function->code.processor->family->mode_count) - 1;
    if (modes)
        return modes;
    return function->module->kernel_modes & all ? function->module->kernel_modes & all : all;
}

const Mode *function_mode(const Function *function) {
    return &function->code.processor->family->modes[__builtin_ctz(function_modes(function))];
}

const Profile *function_profile(const Function *function) {
    return profile_of(function->code.processor, function_mode(function),
                      function->module->settings->edition);
}
