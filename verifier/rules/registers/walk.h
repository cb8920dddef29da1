/* One function under the register rules. Private to this folder. */
#ifndef FENCELINE_RULES_REGISTERS_WALK_H
#define FENCELINE_RULES_REGISTERS_WALK_H

#include "rules/registers/claims.h"
#include "rules/rules.h"
#include "target/function.h"

/* A branch that a claim took. `Claim.trail` is the last of them, counted from 1; 0 is none. */
typedef struct Turn {
    uint32_t branch, trail;
} Turn;

typedef enum Use { USE_READ, USE_WRITE, USE_ISSUE, USE_RETURN } Use;

/* What a walk may have to assume. Below these, each FeatureId stands for its feature being on. */
typedef enum Premise {
    PREMISE_MODE = FEATURE_COUNT, /* the function runs in the default mode */
    PREMISE_GLOBAL_POINTERS       /* the stand-ins that always hold are right */
} Premise;

/* An instruction that comes too early, with one of the claims that it breaks. */
typedef struct Hazard {
    Claim claim;
    Use use;
    unsigned register_number;
    uint8_t counts[MAX_COUNTERS]; /* the weakest wait that ends all of them */
    unsigned premises;            /* bit n: it is no fault without Premise n */
} Hazard;

/* By counter: the highest count that would do for a wait, or NO_WAIT if no register needs it. */
typedef struct Slack {
    uint8_t counts[MAX_COUNTERS];
    bool passes_access[MAX_COUNTERS]; /* an access would then overtake what the wait now retires */
} Slack;

typedef struct Walk {
    Facts *facts;
    const Code *code;
    uint8_t *windows;     /* by instruction, or NULL where none is set; not the walk's own */
    Turn *turns;          /* NULL until there is one, as are these two: */
    GHashTable *hazards;  /* by instruction */
    GHashTable *slack;    /* by wait */
    unsigned used_queues; /* known once there is `slack` */
    bool advises, is_unchecked;
    bool are_clauses_clear; /* the sweep saw that no clause of scalar loads reads its results */

    unsigned assumed, denied; /* bit n: it has met Premise n, and is to take that as false */
    unsigned known_switches;  /* bit n: it has switches[n] */
    uint8_t switches[FEATURE_COUNT];
    uint8_t *replay_modes;            /* a Switch by instruction, or NULL where it never changes */
    uint8_t stand_ins[UINT8_MAX + 1]; /* by class, once known to hold for the whole function */
} Walk;

/* walk.c */
void walk_function(Walk *walk);
void walk_clear(Walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)
bool walk_operands(Walk *walk, uint32_t index, Operands *operands);

/* premises.c */
Switch walk_switch(Walk *walk, FeatureId id, uint32_t index);
bool walk_has(Walk *walk, FeatureId id, uint32_t index);
const InstructionClass *find_stand_in(Walk *walk, uint32_t index);

static inline const InstructionClass *walk_class(Walk *walk, uint32_t index) {
    const InstructionClass *classes = walk->code->isa->classes;
    unsigned own = walk->code->instructions[index].class_id;
    return G_LIKELY(!classes[own].has_stand_ins) ? &classes[own]
           : walk->stand_ins[own]                ? &classes[walk->stand_ins[own]]
                                                 : find_stand_in(walk, index);
}

/* replay_modes.c: sets `replay_modes`, or else the switch. */
void find_replay_modes(Walk *walk);

/* hazards.c. After a use that comes too early the claims are as if the missing wait were there, so
 * that one fault gives one finding. */
void judge_use(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class,
               const Operands *operands);
void judge_issue(Walk *walk, Claims *claims, uint32_t index, const InstructionClass *class);
void judge_return(Walk *walk, const Claims *claims, uint32_t index);

/* The operand that a claim forbids, or NULL. One that is read comes before one that is written. */
const Operand *claim_conflict(Walk *walk, const Claim *claim, uint32_t index,
                              const InstructionClass *class, const Operands *operands);

/* calls.c */
void enter_function(Claims *claims, const Code *code);
void leave_function(Walk *walk, const Claims *claims, uint32_t index);

/* windows.c: sets `windows`. False if they cannot be known, which it reports. */
bool find_windows(Walk *walk);
void apply_windows(uint8_t windows, Operands *operands);

/* advice.c: takes note of what a wait is needed for, given some of the claims that reach it. */
void measure_slack(Walk *walk, const Claims *claims, uint32_t wait);

/* verdicts.c: reports what the first walk of a function found. */
void conclude_walk(Walk *walk);

/* scalar_clauses.c and vccz.c. They leave out the instructions at which the walk found a hazard. */
bool may_replay_scalars(Walk *walk);
void screen_clause(Walk *walk, const RegisterFilter *filter, uint32_t last);
void check_scalar_clauses(Walk *walk);
void check_vccz(Walk *walk);

/* findings.c */
void report_unchecked(Walk *walk, uint32_t index, const char *why);
void report_hazards(Walk *walk);
void report_flat_hazards(Walk *walk);
void report_slack(Walk *walk);
void report_clause(Walk *walk, uint32_t first, uint32_t load, unsigned register_number);
void report_lone_load(Walk *walk, uint32_t load, unsigned register_number, Severity severity);
void report_stale_vccz(Walk *walk, uint32_t load, uint32_t branch, bool is_outstanding);

#endif
