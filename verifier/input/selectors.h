/* The first operands that select a place and that Operands leaves out: the target of an export,
 * and a field of a hardware register. */
#ifndef FENCELINE_INPUT_SELECTORS_H
#define FENCELINE_INPUT_SELECTORS_H

#include "input/module.h"

/* Whether an export's target is among those of the stand-in. */
bool export_has_target(const Function *function, uint32_t index, const StandIn *stand_in);

/* Whether an instruction that names a hardware register may write the bit that holds the feature.
 * If so, sets `state` to the Switch that it leaves. */
bool writes_feature_bit(const Function *function, uint32_t index, const Feature *feature,
                        uint8_t *state);

#endif
