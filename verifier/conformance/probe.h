/* A probe: one small function that asks a compiler for one cell. */
#ifndef FENCELINE_CONFORMANCE_PROBE_H
#define FENCELINE_CONFORMANCE_PROBE_H

#include "model/catalog.h"

/* The operands of the two marker instructions that bracket the operation. */
enum { MARKER_BEGIN = 101, MARKER_END = 102 };

typedef struct Target {
    const Processor *processor;
    const Mode *mode;
    const Edition *edition;
    const Profile *profile;
} Target;

/* No one shape is enough. A bare probe loses legitimate waits, and a loaded one, with other
 * accesses outstanding, hides a lost wait for a write-back. A function inherits outstanding
 * operations and a kernel none. Level 0 keeps every wait and hides the optimiser's faults. */
typedef struct Probe {
    const Cell *cell;
    bool is_loaded, is_kernel;
    uint8_t level; /* of optimisation */
} Probe;

/* An array of Probe, by level. `pattern` is a shell pattern for their symbols, or NULL for all. */
GArray *probes_of(const Target *target, const char *pattern);

/* Appends its symbol, such as store_release_system_global_notgsplit_bare_kernel_O2. */
void probe_append_symbol(const Target *target, const Probe *probe, GString *text);

/* An LLVM IR module that holds the probes. With none, it holds one empty kernel. */
GString *probes_module(const Target *target, const Probe *probes, size_t count);

#endif
