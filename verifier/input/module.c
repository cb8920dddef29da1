#include "base/bits.h"
#include "base/failure.h"
#include "input/module_form.h"

const Processor *module_admit(const ModuleSettings *settings, const Processor *processor,
                              ModuleFailure *failure) {
    if (settings->targets->len &&
        !g_ptr_array_find((GPtrArray *)settings->targets, processor, NULL)) {
        failure->unselected = processor;
        return NULL;
    }
    if (edition_documents(settings->edition, processor))
        return processor;
    return fail_with(&failure->refusal, ": edition %s does not document %s; --edition %s does",
                     settings->edition->name, processor->name,
                     editions[processor->last_edition].name);
}

Module *module_open(Input *input, const ModuleSettings *settings, ModuleFailure *failure) {
    memory_note_input(input->name);
    Module *module = g_atomic_rc_box_new0(Module);
    module->settings = settings;
    module->input = input_ref(input);
    *failure = (ModuleFailure){0};
    module->unit = unit_read(g_bytes_get_data(input->bytes, NULL), g_bytes_get_size(input->bytes));
    module->form = module->unit                ? &virtual_form
                   : input->kind == INPUT_TEXT ? &listing_form
                                               : &object_form;
    if (module->form->open(module, failure))
        return module;
    module_unref(module);
    return NULL;
}

Module *module_ref(Module *module) {
    return g_atomic_rc_box_acquire(module);
}

static void module_clear(gpointer data) {
    Module *module = data;
    g_clear_pointer(&module->object, code_object_close);
    g_clear_pointer(&module->marks, g_array_unref);
    g_clear_pointer(&module->listing, listing_free);
    g_clear_pointer(&module->unit, unit_free);
    g_clear_pointer(&module->provenance, provenance_free);
    g_free(module->processors);
    g_free(module->inherited_modes);
    g_free(module->group_sizes);
    g_free(module->metadata_faults);
    input_unref(module->input);
}

void module_unref(Module *module) {
    g_atomic_rc_box_release_full(module, module_clear);
}

size_t module_function_size(const Module *module, size_t index) {
    return module->form->function_size(module, index);
}

void workspace_clear(Workspace *workspace) {
    decoder_clear(&workspace->decoder);
    copies_clear(&workspace->copies);
    g_clear_pointer(&workspace->records, g_array_unref);
}

/* Code that never returns can only be an entry point. */
static bool never_returns(const Code *code) {
    for (uint32_t i = code->count; i-- > 0;)
        if (leaves_function(code, i))
            return false;
    return true;
}

Function module_read_function(Module *module, size_t index, Workspace *workspace) {
    Function function = {.edition = module->settings->edition,
                         .file = module->input->file,
                         .object = module->input->name,
                         .is_listed = module->listing,
                         .has_given_mode = module->settings->mode,
                         .module = module,
                         .index = index};
    memory_note_input(module->input->name);
    module->form->read_function(&function, workspace);
    function.code.is_kernel = function.code.is_kernel || never_returns(&function.code);
    return function;
}

char *function_name(const Function *function) {
    return function->module->form->function_name(function);
}

Place function_place(const Function *function, uint32_t instruction) {
    return function->module->form->place(function, instruction);
}

bool descriptor_field(const Module *module, size_t index, const char *directive, unsigned bit,
                      unsigned width, int64_t *value) {
    if (module->listing)
        return descriptor_setting(listing_function(module->listing, index)->descriptor, directive,
                                  value);
    const uint8_t *bytes = module->object->functions[index].descriptor;
    if (bytes)
        *value = (int64_t)(number_at(bytes + bit / 8, (bit % 8 + width + 7) / 8) >> bit % 8 &
                           ((UINT64_C(1) << width) - 1));
    return bytes;
}
