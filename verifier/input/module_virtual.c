/* PTX or SPIR-V as a module. */
#include "input/module_form.h"

static bool open_unit(Module *module, ModuleFailure *failure) {
    Unit *unit = module->unit;
    if (unit->refusal) {
        failure->lacks_target = !unit->processor;
        failure->refusal = g_steal_pointer(&unit->refusal);
        return false;
    }
    module->function_count = unit->functions->len;
    return (module->processor = module_admit(module->settings, unit->processor, failure));
}

static size_t size_of(const Module *module, size_t index) {
    return unit_function(module->unit, index)->count * sizeof(Instruction);
}

static void take_function(Function *function, Workspace *workspace G_GNUC_UNUSED) {
    function->code = unit_code(function->module->unit, function->index);
}

static char *name_of(const Function *function) {
    return g_strdup(unit_function(function->module->unit, function->index)->name);
}

static Place place_of(const Function *function, uint32_t instruction) {
    const Module *module = function->module;
    uint32_t record = unit_function(module->unit, function->index)->first + instruction;
    if (!module->unit->lines)
        return (Place){.address = unit_record(module->unit, record)->offset};
    return (Place){.line = g_array_index(module->unit->lines, uint32_t, record) +
                           module->input->first_line - 1};
}

const ModuleForm virtual_form = {open_unit, size_of, take_function, name_of, place_of};
