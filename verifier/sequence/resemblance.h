/* Code does not say which cell it was meant to be. A finding cites the one that it most resembles.
 */
#ifndef FENCELINE_SEQUENCE_RESEMBLANCE_H
#define FENCELINE_SEQUENCE_RESEMBLANCE_H

#include "target/finding.h"

/* Gives the finding a cell whose sequence has the cache operation at `operation`, and after it a
 * step with this action and this counter or cache operation. `access` may be NO_INSTRUCTION. */
void finding_cite(Finding *finding, const Profile *profile, const Code *code, uint32_t operation,
                  uint32_t access, Action action, unsigned operand);

#endif
