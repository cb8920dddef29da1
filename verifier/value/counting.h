/* Loops that run a fixed number of times. */
#ifndef FENCELINE_VALUE_COUNTING_H
#define FENCELINE_VALUE_COUNTING_H

#include "value/term.h"

/* `condition` decides the one branch back to a loop's head, where the registers with `changes` hold
 * its loop terms. If that bounds the trips, those with a constant step become TERM_COUNTED. */
void bound_counters(Terms *terms, TermId condition, const TermId *registers, const bool *changes,
                    uint32_t register_count);

#endif
