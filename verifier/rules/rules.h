/* The rules that need no intent. Each is a file or a folder here. */
#ifndef FENCELINE_RULES_RULES_H
#define FENCELINE_RULES_RULES_H

#include "value/facts.h"

/* Runs all but the groups that `skips` marks. */
void run_rules(Facts *facts, const bool skips[GROUP_COUNT]);

/* One rule alone: that every instruction can be followed. */
void check_readability(Facts *facts);

void check_cache_bits(Facts *facts, uint32_t index);
void check_qualifiers(Facts *facts);
void check_storage_classes(Facts *facts);
void check_writebacks(Facts *facts);
void check_invalidates(Facts *facts);
void check_registers(Facts *facts);
void check_lds_hazards(Facts *facts);
void check_barrier_counts(Facts *facts);
void check_split_barriers(Facts *facts);
void check_lds_bytes(Facts *facts);
void check_data_races(Facts *facts);
void check_handovers(Facts *facts);
void advise_on_waste(Facts *facts);
void advise_on_barriers(Facts *facts);

#endif
