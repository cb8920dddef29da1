/* Judges what a compiler made of a probe. */
#ifndef FENCELINE_CONFORMANCE_JUDGE_H
#define FENCELINE_CONFORMANCE_JUDGE_H

#include "conformance/probe.h"
#include "report/finding.h"

/* An array of Finding, or NULL when the code conforms. */
GPtrArray *judge_probe(const Target *target, const Probe *probe, const Code *code);

#endif
