/* Addresses tell like accesses apart, such as a release store and the plain store before it. */
#ifndef FENCELINE_MATCH_ADDRESSES_H
#define FENCELINE_MATCH_ADDRESSES_H

#include "flow/cfg.h"
#include "ir/program.h"

/* A new array by instruction, or NULL when addresses tell nothing. */
Address *addresses_of_code(const Cfg *graph, const Routine *routine);

/* False only if the instruction with the address `found` cannot be the operation. */
static inline bool address_may_be(const Address *asked, const Address *found) {
    return !asked->arguments || ((!found->arguments || found->arguments & asked->arguments) &&
                                 found->below <= asked->below && found->above <= asked->above);
}

#endif
