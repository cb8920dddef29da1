/* What a kernel's descriptor and metadata say of the work-groups that run it. */
#ifndef FENCELINE_INPUT_LAUNCH_H
#define FENCELINE_INPUT_LAUNCH_H

#include "input/module.h"

enum { MOST_GROUP_THREADS = 1024 };

typedef struct Launch {
    bool is_described;       /* it has a descriptor; without one the next three are 0 */
    uint32_t lds_bytes;      /* a launch may add more */
    uint32_t dimensions;     /* how many work-item ids it is given */
    bool preloads_arguments; /* some of them start in scalar registers */
} Launch;

Launch function_launch(const Function *function);

/* The first call for a module reads its metadata. A size that no hardware has counts as unstated.
 */
GroupSize function_group_size(const Function *function);

/* Where and why the metadata of a listing cannot be parsed. */
typedef struct MetadataFault {
    const char *cause;
    uint32_t line;
} MetadataFault;

/* NULL if function_group_size has all that the metadata says. */
const MetadataFault *function_metadata_fault(const Function *function);

/* A kernel that declares no LDS may be given some at its launch, so its code is searched too. */
bool function_can_have_lds(const Function *function);

#endif
