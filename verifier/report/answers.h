/* What `show`, `diff` and `explain` print. */
#ifndef FENCELINE_REPORT_ANSWERS_H
#define FENCELINE_REPORT_ANSWERS_H

#include "target/changes.h"
#include "target/function.h"
#include "target/spaces.h"

#include <stdio.h>

/* The sequences of cells, with the reason for each step and the meaning of its bits. */
typedef struct SequenceQuery {
    const Processor *processor;
    const Mode *mode; /* NULL for all */
    const Edition *edition;
    const GPtrArray *cells;
} SequenceQuery;

/* Each prints nothing and gives false when none of the cells can occur. */
bool sequences_write_text(const SequenceQuery *query, FILE *out);
bool sequences_write_json(const SequenceQuery *query, FILE *out);

/* What an address space is called and numbered. */
typedef struct SpaceQuery {
    const char *word; /* NULL when all spaces are asked for */
    /* By index into `all_spaces`: who means that space by the word, as strings; or NULL. */
    GPtrArray **readers;
    uint32_t notations, languages, architectures; /* those to show, as bits */
    const Processor *processor;                   /* whose instructions to show, or NULL */
} SpaceQuery;

void spaces_write_text(const SpaceQuery *query, FILE *out);
void spaces_write_json(const SpaceQuery *query, FILE *out);

/* What differs between two editions or two targets. */
void changes_write_text(const Changes *changes, FILE *out);
void changes_write_json(const Changes *changes, FILE *out);

/* The memory instructions of a function, each with its policy and the cells that it implements. */

/* Each appends one separator character, and then the function. */
void explain_as_text(const Function *function, GString *text);
void explain_as_json(const Function *function, GString *text);

#endif
