/* What the two ways of reading AMDGPU text share. Private to this folder. */
#ifndef FENCELINE_INPUT_MODULE_TEXT_H
#define FENCELINE_INPUT_MODULE_TEXT_H

#include "input/module_form.h"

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

#endif
