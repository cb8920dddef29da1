/* One function under the register rules. Private to this folder. */
#ifndef FENCELINE_CHECK_REGISTERS_WALK_H
#define FENCELINE_CHECK_REGISTERS_WALK_H

#include "check/inspection.h"
#include "check/registers/claims.h"

/* A branch that a claim took. `Claim.trail` is the last of them, counted from 1; 0 is none. */
typedef struct Turn {
    uint32_t branch, trail;
} Turn;

typedef enum Use { USE_READ, USE_WRITE, USE_RETURN } Use;

/* An instruction that comes too early, with one of the claims that it breaks. */
typedef struct Hazard {
    Claim claim;
    Use use;
    unsigned register_number;
    uint8_t counts[MAX_COUNTERS]; /* the weakest wait that ends all of them */
} Hazard;

/* By counter: the highest count that would do for a wait, or NO_WAIT if no register needs it. */
typedef struct Slack {
    uint8_t counts[MAX_COUNTERS];
    bool passes_access[MAX_COUNTERS]; /* an access would then overtake what the wait now retires */
} Slack;

typedef struct Walk {
    Inspection *inspection;
    const Code *code;
    uint8_t *windows;     /* by instruction, or NULL where none is set */
    Turn *turns;          /* NULL until there is one, as are these two: */
    GHashTable *hazards;  /* by instruction */
    GHashTable *slack;    /* by wait */
    unsigned used_queues; /* known once there is `slack` */
    unsigned modes;       /* 0 until a stand-in asks */
    bool is_unchecked;
} Walk;

/* walk.c */
const InstructionClass *walk_class(Walk *walk, uint32_t index);
bool walk_operands(Walk *walk, uint32_t index, Operands *operands);

/* hazards.c. After a use that comes too early the claims are as if the missing wait were there, so
 * that one fault gives one finding. */
void judge_use(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class,
               const Operands *operands);
void judge_return(Walk *walk, const Claims *claims, uint32_t index);

/* calls.c */
void enter_function(Claims *claims, const Code *code);
void leave_function(Walk *walk, const Claims *claims, uint32_t index);

/* windows.c: sets `windows`. False if they cannot be known, which it reports. */
bool find_windows(Walk *walk);
void apply_windows(uint8_t windows, Operands *operands);

/* advice.c: takes note of what a wait is needed for, given some of the claims that reach it. */
void measure_slack(Walk *walk, const Claims *claims, uint32_t wait);

/* findings.c */
void report_unchecked(Walk *walk, uint32_t index, const char *why);
void report_hazards(Walk *walk);
void report_slack(Walk *walk);

#endif
