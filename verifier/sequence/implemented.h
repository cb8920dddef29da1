/* Which cells a piece of code implements: those whose obligations it discharges. */
#ifndef FENCELINE_SEQUENCE_IMPLEMENTED_H
#define FENCELINE_SEQUENCE_IMPLEMENTED_H

#include "target/code.h"

/* `cells` lists the strongest such Cell of each ordering. It is empty for an instruction that is
 * neither an access nor the last cache operation before one; for that one it lists fences. */
typedef void ImplementedVisitor(uint32_t index, const GPtrArray *cells, void *context);

/* Visits every access, wait, cache operation, barrier and call, in order. Only the instructions
 * near each in its own basic block count toward a sequence. */
void visit_implemented(const Code *code, const Profile *profile, ImplementedVisitor *visit,
                       void *context);

#endif
