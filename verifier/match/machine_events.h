/* The control-flow graph reduced to the instructions that a node of the IR can stand for, with one
 * more kind of edge: past an arm that the lane mask turns off, where there is no branch. */
#ifndef FENCELINE_MATCH_MACHINE_EVENTS_H
#define FENCELINE_MATCH_MACHINE_EVENTS_H

#include "ir/program.h"
#include "value/values.h"

#define NO_EVENT UINT32_MAX

typedef struct MachineEvent {
    uint32_t index; /* of its instruction */
    uint32_t next[2];
    uint32_t line;
    Address address;
    TestSet tests;
    uint8_t effect; /* EFFECT_OTHER for no instruction of note, where paths part or meet */
    uint8_t measure, amount, bytes, update, memories;
    int8_t barrier; /* its number on AMDGPU, or 0 */
    bool is_flat;
    bool is_plain;    /* a load or a store, which may be atomic for all that it shows */
    bool is_exit;     /* a return, a tail call or the end */
    bool is_optional; /* it may be private, and so have no node */
    bool opens_loop;  /* it follows the head of a loop, with no choice between */
    bool is_marked;   /* it states an ordering, as only a virtual instruction can */
    bool may_float;   /* it may be a load that can move anywhere */
    uint32_t before[MEASURE_COUNT]; /* amounts at the events before it, in reverse postorder */
} MachineEvent;

typedef struct MachineEvents {
    MachineEvent *list; /* the entry is first */
    uint32_t count;
    uint32_t totals[MEASURE_COUNT];
    uint8_t widest[MEASURE_COUNT]; /* the greatest amount of one event */
    uint32_t fork_count;
    uint32_t floating_bytes; /* of the loads that were set apart, and are in no total */
    bool has_floating_apart; /* no other load floats */
    bool is_virtual;
    bool has_global; /* an instruction that reaches global memory alone */
    bool has_tests, has_lines, has_addresses;
} MachineEvents;

/* Whether the totals show that the code has less of a measure than the IR needs. */
static inline bool is_short_of(const Routine *routine, const MachineEvents *events,
                               Measure measure) {
    return events->totals[measure] < routine->totals.least[measure];
}

/* The same for any measure from `first` on. A signal has no code where barriers are not split. */
static inline bool is_short_from(const Routine *routine, const MachineEvents *events,
                                 Measure first) {
    while (first < MEASURE_SIGNALS && !is_short_of(routine, events, first))
        first++;
    return first < MEASURE_SIGNALS ||
           (events->totals[first] && is_short_of(routine, events, first));
}

/* `lines`, `tests` and `addresses` are by instruction, and each may be NULL. */
MachineEvents events_build(const Values *values, const Routine *routine, const uint32_t *lines,
                           const TestSet *tests, const Address *addresses);

#endif
