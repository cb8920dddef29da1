/* Judges what a compiler made of a probe. */
#ifndef FENCELINE_CONFORM_JUDGE_H
#define FENCELINE_CONFORM_JUDGE_H

#include "conform/probe.h"
#include "sequence/obligations.h"
#include "target/finding.h"

/* An array of Finding, or NULL when the code conforms. */
GPtrArray *judge_probe(const Target *target, const Probe *probe, const Code *code);

/* The rest serves every judge of code. */
typedef GPtrArray *GraphJudge(const Target *target, const Probe *probe, const Cfg *graph);

/* Code that cannot be followed is reported as that, and never reaches `judge`. */
GPtrArray *judge_readable(const Target *target, const Probe *probe, const Code *code,
                          GraphJudge *judge);

/* Adds a finding for each breach of the obligation at the sites of the prover, which names the last
 * edition that allowed it. Excerpts show the instructions from `first` to `last`. */
GPtrArray *findings_add_breaches(GPtrArray *findings, const Prover *prover, const Cell *cell,
                                 SequencePart part, uint32_t first, uint32_t last);

/* NO_INSTRUCTION unless there is exactly one. */
uint32_t find_marker(const Code *code, int32_t number);

#endif
