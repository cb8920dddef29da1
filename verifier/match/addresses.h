/* Taint analysis on the value graph: which roots of the IR an address may be made from, and how
 * far the accesses on one base reach. That tells like accesses apart.
 *
 *     store v[0:1] offset:4     argument 0, with 4 bytes below it: the IR's store to p[1]
 *     store v[0:1]              argument 0, with 4 bytes above it: its store to p[0]
 *     store v[2:3]              argument 1: neither
 */
#ifndef FENCELINE_MATCH_ADDRESSES_H
#define FENCELINE_MATCH_ADDRESSES_H

#include "ir/program.h"
#include "value/values.h"

/* Among the roots of an instruction: it may have none. */
#define NO_ROOT (1U << MOST_ROOTS)

/* A new array by instruction, or NULL when addresses tell nothing. `values` must name its loads. */
Address *addresses_of_code(const Values *values, const Routine *routine);

/* False only if the instruction with the address `found` cannot be the operation. */
static inline bool address_may_be(const Address *asked, const Address *found) {
    return !asked->roots || (found->roots & (asked->roots | NO_ROOT) &&
                             found->below <= asked->below && found->above <= asked->above);
}

#endif
