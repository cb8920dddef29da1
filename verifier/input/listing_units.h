/* Cuts one translation unit of a listing into functions. A declaration may follow its label. */
#ifndef FENCELINE_INPUT_LISTING_UNITS_H
#define FENCELINE_INPUT_LISTING_UNITS_H

#include "input/listing.h"

typedef struct ListedUnit {
    Text processor, metadata;
    bool is_wave64;
    GHashTable *declared; /* of Declaration */
    uint32_t first_statement, first_label;
} ListedUnit;

void unit_init(ListedUnit *unit);
void unit_clear(ListedUnit *unit);

/* `descriptor` is empty unless this declares a kernel. */
void unit_declare_function(ListedUnit *unit, Text name, Text descriptor);

/* A name that starts a function unless the code before it runs into it. */
void unit_declare_symbol(ListedUnit *unit, Text name);

/* Such a name starts no function, however else it is declared. */
void unit_declare_branch_target(ListedUnit *unit, Text name);

/* Adds the functions scanned since the last call to the listing, and starts a new unit. */
void unit_finish(ListedUnit *unit, Listing *listing);

#endif
