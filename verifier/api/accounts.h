/* What became of each file, each path on the command line and each target that it names, so that
 * none is passed over in silence. */
#ifndef FENCELINE_API_ACCOUNTS_H
#define FENCELINE_API_ACCOUNTS_H

#include "input/module.h"
#include "target/report.h"

#define NOT_SELECTED "has no code for the chosen targets"

/* A file has the last of these that any part of it has. */
typedef enum Fate {
    FATE_NO_GPU_CODE,
    FATE_UNSELECTED, /* by --target */
    FATE_UNREAD,     /* GPU code that cannot be read, and that another input may stand in for */
    FATE_REPEATED,
    FATE_REFUSED,
    FATE_CHECKED
} Fate;

/* Of one input. It holds none of the input's bytes. */
typedef struct Outcome {
    Fate fate;
    Input *input;
    char *reason;               /* of the first three fates */
    const Processor *processor; /* where it is known */
} Outcome;

/* Reports what was not read and what was passed over, and frees the array of Outcome. `targets` are
 * those that the user named, and may be none. */
void accounts_close(GArray *outcomes, const GPtrArray *targets, Report *report);

#endif
