/* Prints what an address space is called and numbered. */
#ifndef FENCELINE_REPORT_SPACES_H
#define FENCELINE_REPORT_SPACES_H

#include "target/catalog.h"
#include "target/spaces.h"

#include <stdio.h>

typedef struct SpaceQuery {
    const char *word; /* NULL when all spaces are asked for */
    /* By index into `all_spaces`: who means that space by the word, as strings; or NULL. */
    GPtrArray **readers;
    uint32_t notations, languages, architectures; /* those to show, as bits */
    const Processor *processor;                   /* whose instructions to show, or NULL */
} SpaceQuery;

void spaces_write_text(const SpaceQuery *query, FILE *out);
void spaces_write_json(const SpaceQuery *query, FILE *out);

#endif
