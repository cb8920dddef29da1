/* Finds the newest older edition of the manual that allows what the chosen one does not. */
#ifndef FENCELINE_SEQUENCE_EDITIONS_H
#define FENCELINE_SEQUENCE_EDITIONS_H

#include "sequence/obligations.h"

typedef bool ProfileTest(const Profile *profile, const void *context);

/* Walks back from a profile's edition, in its mode, while the processor is documented. Gives the
 * first edition whose profile passes, or NULL. */
const Edition *older_edition_where(const Processor *processor, const Profile *profile,
                                   ProfileTest *passes, const void *context);

/* The first in which the obligation has no such breach. Each takes a pass over the function. */
const Edition *breach_allowed_until(const Prover *prover, const Obligation *obligation,
                                    const Breach *breach);

#endif
