/* Judges the access of a virtual instruction set by its qualifiers, and words the breach. */
#ifndef FENCELINE_SEQUENCE_QUALIFIERS_H
#define FENCELINE_SEQUENCE_QUALIFIERS_H

#include "sequence/breach.h"

/* The rule that its qualifiers break, or RULE_COUNT. */
RuleId judge_qualifiers(const Code *code, uint32_t index, const Step *access);

Finding *describe_qualifiers(const Code *code, const Breach *breach);

/* NULL unless it is an atomic whose ordering leaves out the memory that it accesses. */
Finding *note_unnamed_storage(const Code *code, uint32_t index);

#endif
