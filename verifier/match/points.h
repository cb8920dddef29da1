/* The code of a function with all left out that a node of the IR cannot stand for. */
#ifndef FENCELINE_MATCH_POINTS_H
#define FENCELINE_MATCH_POINTS_H

#include "flow/cfg.h"
#include "ir/program.h"

#define NO_POINT UINT32_MAX

typedef enum PointKind {
    POINT_PASS,  /* a place where paths part or meet */
    POINT_PLAIN, /* a load or a store, which may be atomic for all that it shows */
    POINT_UPDATE,
    POINT_SIGNAL,
    POINT_BARRIER,
    POINT_CALL,
    POINT_LEAVE, /* a return or a tail call */
    POINT_END
} PointKind;

typedef struct Point {
    uint32_t index; /* of its instruction */
    uint32_t next[2];
    uint32_t line;
    Address address;
    TrialSet trials;
    uint8_t kind, measure, amount, bytes, update, memories;
    bool is_optional;               /* it may be private, and so have no node */
    uint32_t before[MEASURE_COUNT]; /* amounts at the points before it, in reverse postorder */
} Point;

typedef struct Points {
    Point *list; /* the entry is first */
    uint32_t count;
    uint32_t totals[MEASURE_COUNT];
    uint32_t fork_count;
    bool has_global; /* an instruction that reaches global memory alone */
    bool has_trials, has_lines, has_addresses, has_fences;
} Points;

/* `lines`, `trials` and `addresses` are by instruction, and each may be NULL. */
Points points_build(const Cfg *graph, const Routine *routine, const uint32_t *lines,
                    const TrialSet *trials, const Address *addresses);

#endif
