/* The features of features.csv, as descriptors state them. Private to this folder. */
#ifndef FENCELINE_INPUT_TARGET_FEATURES_H
#define FENCELINE_INPUT_TARGET_FEATURES_H

#include "input/module.h"

/* Whether the function's own descriptor turns the feature on. */
bool descriptor_has_feature(const Module *module, size_t index, const Feature *feature);

/* module_modes.c: whether it, or that of a kernel that calls it, has FEATURE_SEPARATE_SAMPLES. */
bool function_separates_samples(const Function *function);

#endif
