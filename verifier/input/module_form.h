/* The three forms that a module comes in. Private to this folder. */
#ifndef FENCELINE_INPUT_MODULE_FORM_H
#define FENCELINE_INPUT_MODULE_FORM_H

#include "base/printable.h"
#include "input/module.h"

struct ModuleForm {
    bool (*open)(Module *module, ModuleFailure *failure);
    size_t (*function_size)(const Module *module, size_t index);
    void (*read_function)(Function *function, Workspace *workspace);
    char *(*function_name)(const Function *function);
    Place (*place)(const Function *function, uint32_t instruction);
};

extern const ModuleForm object_form, listing_form, virtual_form;

void provenance_free(Provenance *provenance);

/* Gives the processor if it is to be checked. Otherwise says why not. */
const Processor *module_admit(const ModuleSettings *settings, const Processor *processor,
                              ModuleFailure *failure);

/* A field of a kernel's descriptor: the directive in text, or else these bits. Leaves `value`
 * alone, and gives false, where it is not stated as a plain number. */
bool descriptor_field(const Module *module, size_t index, const char *directive, unsigned bit,
                      unsigned width, int64_t *value);

/* Whether its descriptor, or that of a kernel that calls it, has FEATURE_SEPARATE_SAMPLES. */
bool function_separates_samples(const Function *function);

static inline bool ends_path(Effect effect) {
    return effect == EFFECT_END || effect == EFFECT_JUMP || effect == EFFECT_INDIRECT;
}

/* The rest is what the two ways of reading AMDGPU text share. */

#define UNNAMED "(unnamed)"

static inline const Processor *only_target(const ModuleSettings *settings) {
    const Processor *given = settings->targets->len == 1 ? settings->targets->pdata[0] : NULL;
    return given && !dialect_of(given) ? given : NULL;
}

/* The processor of this name, or that of --target if the name is empty. Otherwise says why not. */
const Processor *listed_processor(const ModuleSettings *settings, Text name,
                                  ModuleFailure *failure);

/* Whether the name in NAME=VALUE is a word of the text. */
bool text_uses_definition(Text text, const char *definition);

/* Opens the module as the object that the assembler makes of its text. */
bool open_assembled(Module *module, ModuleFailure *failure);

/* From the YAML of an .amdgpu_metadata block, a new table from the symbols of kernel descriptors to
 * GroupSize. If the text cannot be parsed the table is empty, and `fault` has a cause, with the
 * line counted from 0. */
GHashTable *yaml_group_sizes(Text metadata, MetadataFault *fault);

#endif
