#ifndef FENCELINE_CHECK_STORAGE_CLASSES_H
#define FENCELINE_CHECK_STORAGE_CLASSES_H

#include "check/inspection.h"

/* For a virtual instruction set whose fences order only the storage classes that they name. */
void check_storage_classes(Inspection *inspection);

#endif
