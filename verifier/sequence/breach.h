/* Puts what the analyses find into words. */
#ifndef FENCELINE_SEQUENCE_BREACH_H
#define FENCELINE_SEQUENCE_BREACH_H

#include "sequence/obligations.h"
#include "target/finding.h"

/* The excerpt covers the instructions from `first` to `last`, and the breach itself. */
Finding *finding_from_breach(const Code *code, const Breach *breach, uint32_t first, uint32_t last);

/* For an instruction at which a cache operation may still be outstanding. */
Finding *finding_overtaken(const Code *code, uint32_t due, uint32_t operation);

/* Makes it a warning, and appends to its message. */
void finding_doubt(Finding *finding, const char *unproved);

/* For a graph with an unreadable instruction. */
Finding *finding_unreadable(const Cfg *graph);

/* "store", "invalidate" and so on. */
const char *instruction_noun(const Code *code, uint32_t index);

#endif
