/* The YAML of an .amdgpu_metadata block. */
#ifndef FENCELINE_INPUT_YAML_METADATA_H
#define FENCELINE_INPUT_YAML_METADATA_H

#include "input/module.h"

/* A new table from the symbols of kernel descriptors to GroupSize. If the text cannot be parsed the
 * table is empty, and `fault` has a cause, with the line counted from 0. */
GHashTable *yaml_group_sizes(Text metadata, MetadataFault *fault);

#endif
