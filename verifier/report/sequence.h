/* Prints the sequences of cells, with the reason for each step and the meaning of its bits. */
#ifndef FENCELINE_REPORT_SEQUENCE_H
#define FENCELINE_REPORT_SEQUENCE_H

#include "target/catalog.h"

#include <stdio.h>

typedef struct SequenceQuery {
    const Processor *processor;
    const Mode *mode; /* NULL for all */
    const Edition *edition;
    const GPtrArray *cells;
} SequenceQuery;

/* Each prints nothing and gives false when none of the cells can occur. */
bool sequences_write_text(const SequenceQuery *query, FILE *out);
bool sequences_write_json(const SequenceQuery *query, FILE *out);

#endif
