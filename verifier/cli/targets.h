/* What the options of conform and probes select: a suite, processors, modes and languages. */
#ifndef FENCELINE_CLI_TARGETS_H
#define FENCELINE_CLI_TARGETS_H

#include "cli/options.h"
#include "conform/compiler.h"

/* An array of Target. With no --target, or one that names their architecture, the processors are
 * one of each family that the compiler has. `compiler` may be NULL. Exits on a mistake. */
GArray *targets_chosen(const Options *options, const Compiler *compiler);

/* Whether the options leave a target in, as they narrow a folder of probes. Exits on a mistake. */
bool target_is_chosen(const Options *options, const Target *target);

/* A new string: why the selection holds no probe. `compiler` may be NULL. */
char *why_no_probes(const Options *options, const Compiler *compiler);

/* Says on standard error which processors --target all does not reach, and why. Probes need
 * sequences, and a run of them reports for itself what the compiler lacks. Only they may have no
 * compiler. */
void targets_name_left_out(const Options *options, const Compiler *compiler, bool are_probed);

#endif
