/* The two halves of the barriers suite: lowering to machine code, and elimination. */
#ifndef FENCELINE_CONFORM_BARRIERS_PARTS_H
#define FENCELINE_CONFORM_BARRIERS_PARTS_H

#include "conform/suite.h"
#include "target/barriers.h"

/* The product of compiler-steps.csv that is MLIR with its needless barriers removed. */
#define PRODUCT_ELIMINATION "elimination"

static inline bool is_mlir(const Language *language) {
    return g_str_equal(language->name, "mlir");
}

/* Appends a text of the tables, a line at a time. `values` holds pairs of a placeholder and what it
 * stands for, up to a NULL. They are filled in order, so a value may hold later placeholders. */
void append_filled(GString *source, const char *text, const char *const *values);

/* These are as the members of a Suite. */
GString *lowering_write(const Target *target, const Probe *probes, size_t count);
void lowering_unwrap(const Target *target, GString *output);
GPtrArray *lowering_judge(const Target *target, const Probe *probe, const Code *code);
GString *elimination_write(const Target *target, const Probe *probes, size_t count);
GPtrArray *elimination_judge(const Target *target, const Probe *probe, const char *symbol,
                             const char *output);

#endif
