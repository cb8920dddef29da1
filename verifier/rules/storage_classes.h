#ifndef FENCELINE_RULES_STORAGE_CLASSES_H
#define FENCELINE_RULES_STORAGE_CLASSES_H

#include "rules/rules.h"

/* For a virtual instruction set whose fences order only the storage classes that they name. */
void check_storage_classes(Facts *facts);

#endif
