/* Whether what an LDS read loaded can be used, by a search for a use. A pipelined loop
 * often reads one tile too many, and a race for bytes that nobody wants does no harm.
 *
 *     ds_read v2
 *     s_barrier       dead from here,
 *     ds_read v2      since this comes before any use
 */
#ifndef FENCELINE_RULES_LDS_LIVENESS_H
#define FENCELINE_RULES_LDS_LIVENESS_H

#include "flow/search.h"
#include "value/facts.h"

Search liveness_search_new(const Cfg *graph, Budget *budget);

/* True only by proof, for the paths on which the read is in flight at `place`. That may be the read
 * itself. */
bool result_is_dead(Search *search, Site read, uint32_t place);

/* The same for the paths that come to `place` before any barrier, on which an earlier use counts
 * too. `leads_there` says whether a block is on such a path. */
typedef bool BlockTest(void *context, uint32_t block);
bool result_is_dead_towards(Search *search, Site read, uint32_t place, BlockTest *leads_there,
                            void *context);

/* Code that stores nothing is a fragment, and the rest of it may use what it reads. */
bool has_results(const Facts *facts);

#endif
