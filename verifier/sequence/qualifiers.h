/* Puts a breach in a virtual instruction set into words. */
#ifndef FENCELINE_SEQUENCE_QUALIFIERS_H
#define FENCELINE_SEQUENCE_QUALIFIERS_H

#include "sequence/breach.h"

Finding *describe_qualifiers(const Code *code, const Breach *breach);

/* NULL unless it is an atomic whose ordering leaves out the memory that it accesses. */
Finding *note_unnamed_storage(const Code *code, uint32_t index);

#endif
