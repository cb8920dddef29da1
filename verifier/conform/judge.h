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

/* What a probe's code is held to, in a form that can be put to older editions too. */
typedef struct Demand Demand;
struct Demand {
    const Cfg *graph;
    const Cell *cell;
    uint32_t first, last; /* the instructions that an excerpt shows */
    Breaches (*check)(const Demand *demand, const Profile *profile);
    bool (*is_same_fault)(const Breach *first, const Breach *second);
    const void *context; /* for `check` */
};

/* Adds a finding for each breach, which names the last edition that allowed it. */
GPtrArray *findings_add_breaches(GPtrArray *findings, const Target *target, const Demand *demand,
                                 const Breaches *breaches);

#endif
