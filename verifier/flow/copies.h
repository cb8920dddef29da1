/* How many copies of one class can be outstanding, where they finish in the order of issue.
 *
 *     copy A, copy B, load, wait for 2      A has age 2 and is retired, so one is left.
 */
#ifndef FENCELINE_FLOW_COPIES_H
#define FENCELINE_FLOW_COPIES_H

#include "flow/cfg.h"

/* It stands for that many or more. */
enum { MOST_COPIES = 64 };

/* On any path at most so many, on either side of an instruction. */
typedef struct Outstanding {
    uint8_t before, after;
} Outstanding;

/* NULL unless the instruction set has the class, and counts it. */
const InstructionClass *copies_class(const Isa *isa, const char *name);

/* A new array, by instruction. A caller's copies are left out. */
Outstanding *copies_outstanding(const Cfg *cfg, const InstructionClass *class);

#endif
