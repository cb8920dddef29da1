/* Whether a function runs with a feature of features.csv, and in which modes. */
#ifndef FENCELINE_INPUT_TARGET_FEATURES_H
#define FENCELINE_INPUT_TARGET_FEATURES_H

#include "input/module.h"

static inline const Feature *processor_feature(const Processor *processor, FeatureId id) {
    return &feature_rows[processor->features[id]];
}

/* From the target ID, or the descriptor of the kernel or of those that call the function. Of a
 * feature that a hardware register holds, this is only what a kernel starts with. */
Switch function_feature(const Function *function, FeatureId id);

/* False of a listing with no target ID, such as a disassembly: it promises nothing of features. */
static inline bool function_has_target_id(const Function *function) {
    const Listing *listing = function->module->listing;
    return !listing || !text_is_empty(listing_function(listing, function->index)->processor);
}

/* Whether the function's own descriptor turns the feature on. */
bool descriptor_has_feature(const Module *module, size_t index, const Feature *feature);

/* module_modes.c: whether it, or that of a kernel that calls it, has FEATURE_SEPARATE_SAMPLES. */
bool function_separates_samples(const Function *function);

/* Whether nothing in its file, and no option, settles the function's mode. */
static inline bool function_mode_is_assumed(const Function *function) {
    return function_possible_modes(function) != function_modes(function);
}

#endif
