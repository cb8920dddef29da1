/* The probes of the sequences suite as LLVM IR. */
#ifndef FENCELINE_CONFORM_PROBE_IR_H
#define FENCELINE_CONFORM_PROBE_IR_H

#include "conform/probe.h"

static inline bool is_llvm_ir(const Language *language) {
    return g_str_equal(language->name, "llvm-ir");
}

/* On %p and %value, into %result. `pointer` is the type of %p, and `syncscope` may be NULL. */
void append_ir_operation(GString *ir, const Cell *cell, const char *pointer, const char *syncscope);

/* With no probes, the module holds one empty kernel. */
GString *probes_as_ir(const Target *target, const Probe *probes, size_t count);

#endif
