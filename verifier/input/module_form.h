/* The three forms that a module comes in. Private to this folder. */
#ifndef FENCELINE_INPUT_MODULE_FORM_H
#define FENCELINE_INPUT_MODULE_FORM_H

#include "input/module.h"

struct ModuleForm {
    bool (*open)(Module *module, ModuleFailure *failure);
    size_t (*function_size)(const Module *module, size_t index);
    void (*read_function)(Function *function, Workspace *workspace);
    char *(*function_name)(const Function *function);
    Place (*place)(const Function *function, uint32_t instruction);
};

extern const ModuleForm object_form, listing_form, virtual_form;

/* Gives the processor if it is to be checked. Otherwise says why not. */
const Processor *module_admit(const ModuleSettings *settings, const Processor *processor,
                              ModuleFailure *failure);

static inline bool ends_path(Effect effect) {
    return effect == EFFECT_END || effect == EFFECT_JUMP || effect == EFFECT_INDIRECT;
}

#endif
