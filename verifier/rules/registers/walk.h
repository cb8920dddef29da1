/* One function under the register rules. Private to this folder. */
#ifndef FENCELINE_RULES_REGISTERS_WALK_H
#define FENCELINE_RULES_REGISTERS_WALK_H

#include "rules/registers/scoreboard.h"
#include "rules/rules.h"
#include "value/conditions.h"

/* A branch that an entry took. `ScoreEntry.path` is the last of them, counted from 1; 0 is none. */
typedef struct TakenBranch {
    uint32_t branch, path;
} TakenBranch;

typedef enum Use { USE_READ, USE_WRITE, USE_ISSUE, USE_RETURN } Use;

static inline RuleId rule_of(Use use, const ScoreEntry *entry) {
    if (use == USE_RETURN || entry->producer == NO_INSTRUCTION)
        return RULE_MISSING_CALL_WAIT;
    return use == USE_ISSUE  ? RULE_REPLAY_HAZARD
           : use == USE_READ ? RULE_EARLY_REGISTER_READ
                             : RULE_EARLY_REGISTER_WRITE;
}

/* What a walk may have to assume. Below these, each FeatureId stands for its feature being on. */
typedef enum Premise {
    PREMISE_MODE = FEATURE_COUNT, /* the function runs in the default mode */
    PREMISE_GLOBAL_POINTERS       /* flat accesses are global, where compilers rely on that */
} Premise;

/* An instruction that comes too early, with one of the entries that it breaks. */
typedef struct Hazard {
    uint32_t consumer;
    ScoreEntry entry;
    Use use;
    unsigned register_number;
    uint8_t counts[MAX_COUNTERS]; /* the weakest wait that ends all of them */
    unsigned queues;              /* in which those count */
    unsigned premises;            /* bit n: it is no fault without Premise n */
    Relations *relations;         /* what holds on its paths, or NULL */
    char *when;                   /* the same in words, or NULL */
    struct Hazard *leader;        /* the one whose wait mends it too, or itself */
    GArray *uses;                 /* of a leader: the other instructions that it mends, or NULL */
} Hazard;

/* Both are NULL until there is a hazard, and both are by instruction. */
typedef struct Hazards {
    GHashTable *hazards;
    GHashTable
        *menders; /* of one that comes too early only while another lacks its wait: that one */
} Hazards;

/* By counter: the highest count that would do for a wait, or NO_WAIT if no register needs it. */
typedef struct Slack {
    uint8_t counts[MAX_COUNTERS];
    bool passes_access[MAX_COUNTERS]; /* an access would then overtake what the wait now retires */
} Slack;

typedef struct RegisterWalk {
    Facts *facts;
    const Code *code;
    KnownBits *banks;   /* by instruction, or NULL where none is set; not the walk's own */
    uint32_t *skips;    /* the same: see find_skips */
    TakenBranch *taken; /* NULL until there is one, as are these two: */
    uint16_t *suspects; /* by first register: the queues of the entries that the sweep saw broken */
    GHashTable *slack;  /* by wait */
    Hazards found;
    unsigned used_queues; /* known once there is `slack` */
    bool advises, is_unchecked;
    bool are_clauses_clear; /* the sweep saw that no clause of scalar loads reads its results */

    /* Only while hazards are confirmed. */
    Hazards suspected;
    GPtrArray *met;               /* the hazards of the block at hand */
    const Conditions *conditions; /* where they have the vector registers too */
    bool has_looped;              /* the entries may have gone round a loop */

    unsigned assumed, denied; /* bit n: it has met Premise n, and is to take that as false */
    unsigned known_switches;  /* bit n: it has switches[n] */
    uint8_t switches[FEATURE_COUNT];
    KnownBits *replay_modes;          /* by instruction, or NULL where it never changes */
    uint8_t stand_ins[UINT8_MAX + 1]; /* by class, once known to hold for the whole function */
} RegisterWalk;

/* walk.c */
void walk_function(RegisterWalk *walk);
void walk_clear(RegisterWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegisterWalk, walk_clear)
bool walk_operands(RegisterWalk *walk, uint32_t index, Operands *operands);

/* The sweep's step, for one block at a time. The first gives an empty scoreboard to fill. The
 * second carries that on, with new entries up to `makers_end`, and says how far. */
typedef struct Flow Flow;
Scoreboard *flow_restart(Flow *flow);
uint32_t flow_through(Flow *flow, uint32_t first, uint32_t makers_end, uint32_t end);
uint32_t flow_extend_path(Flow *flow, uint32_t branch, uint32_t path);

/* confirm.c and harmless.c */
void confirm_hazards(RegisterWalk *walk, Flow *flow);
bool is_harmless(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                 const Operands *operands, const Operand *operand);

/* merging.c: a new array of the leaders. */
GPtrArray *merge_hazards(RegisterWalk *walk);

/* premises.c */
bool walk_assumes(RegisterWalk *walk, Premise premise);
Switch walk_switch(RegisterWalk *walk, FeatureId id, uint32_t index);
bool walk_has(RegisterWalk *walk, FeatureId id, uint32_t index);
const InstructionClass *find_stand_in(RegisterWalk *walk, uint32_t index);

static inline const InstructionClass *walk_class(RegisterWalk *walk, uint32_t index) {
    const InstructionClass *classes = walk->code->isa->classes;
    unsigned own = walk->code->instructions[index].class_id;
    return G_LIKELY(!classes[own].has_stand_ins) ? &classes[own]
           : walk->stand_ins[own]                ? &classes[walk->stand_ins[own]]
                                                 : find_stand_in(walk, index);
}

/* hazards.c. After a use that comes too early the entries that the missing wait would retire
 * are marked as mended, so that one fault gives one finding. */
void judge_use(RegisterWalk *walk, Scoreboard *board, uint32_t index, const InstructionClass *class,
               const Operands *operands);
void judge_issue(RegisterWalk *walk, Scoreboard *board, uint32_t index,
                 const InstructionClass *class);
void judge_return(RegisterWalk *walk, const Scoreboard *board, uint32_t index);
GPtrArray *sorted_hazards(const Hazards *found);
void hazards_clear(Hazards *found);

static inline bool has_hazard(const Hazards *found, uint32_t index) {
    return found->hazards && g_hash_table_contains(found->hazards, GUINT_TO_POINTER(index));
}

/* The operand that an entry forbids, or NULL. One that is read comes before one that is written. */
const Operand *entry_conflict(RegisterWalk *walk, const ScoreEntry *entry, uint32_t index,
                              const InstructionClass *class, const Operands *operands);

/* calls.c */
void enter_function(Scoreboard *board, const Code *code);
void leave_function(RegisterWalk *walk, const Scoreboard *board, uint32_t index);

/* banks.c: sets `banks`. False if they cannot be known, which it reports. */
bool find_banks(RegisterWalk *walk);
void apply_banks(uint8_t banks, Operands *operands);

/* skips.c. A new array by instruction: 0 where it is sure to issue, and else a number that is the
 * same for all that one test may skip. */
uint32_t *find_skips(const Code *code);

/* As scoreboard_pass, for an access that may be skipped. */
void pass_skippable(const RegisterWalk *walk, Scoreboard *board, uint32_t index,
                    const InstructionClass *class);

/* indexes.c, for code that has indexing. The last frees what the first gave to Facts.indexes. */
typedef struct Indexes Indexes;
Indexes *find_indexes(Facts *facts);
void apply_index(const Facts *facts, uint32_t instruction, Operands *operands);
void judge_reach(const Facts *facts, const Scoreboard *board, uint32_t instruction,
                 const Operands *operands);
void conclude_indexes(Facts *facts);

/* advice.c: takes note of what a wait is needed for, given some of the entries that reach it. */
void measure_slack(RegisterWalk *walk, const Scoreboard *board, uint32_t wait);

/* verdicts.c: reports what the first walk of a function found. */
void conclude_walk(RegisterWalk *walk);

/* scalar_clauses.c and vccz.c. They leave out the instructions at which the walk found a hazard. */
bool may_replay_scalars(RegisterWalk *walk);
void screen_clause(RegisterWalk *walk, const RegisterFilter *filter, uint32_t last);
void check_scalar_clauses(RegisterWalk *walk);
void check_vccz(RegisterWalk *walk);

/* findings.c */
void report_unchecked(RegisterWalk *walk, uint32_t index, const char *why);
void report_hazards(RegisterWalk *walk);
void report_flat_hazards(RegisterWalk *walk);
void report_slack(RegisterWalk *walk);
void report_clause(RegisterWalk *walk, uint32_t first, uint32_t load, unsigned register_number);
void report_lone_load(RegisterWalk *walk, uint32_t load, unsigned register_number,
                      Severity severity);
void report_stale_vccz(RegisterWalk *walk, uint32_t load, uint32_t branch, bool is_outstanding);

#endif
