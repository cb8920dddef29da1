/* Puts a breach in a virtual instruction set into words. */
#ifndef FENCELINE_REPORT_QUALIFIERS_H
#define FENCELINE_REPORT_QUALIFIERS_H

#include "report/breach.h"

Finding *describe_qualifiers(const Code *code, const Breach *breach);

#endif
