/* What the search for data races, its verdicts and their wording share. Private to this folder. */
#ifndef FENCELINE_RULES_RACES_RACE_H
#define FENCELINE_RULES_RACES_RACE_H

#include "rules/lds/feasibility.h"
#include "rules/lds/in_flight.h"
#include "rules/lds/liveness.h"
#include "rules/lds/pairing.h"
#include "rules/rules.h"
#include "value/overlap.h"

/* Why a race is no error. From the worst: the first few leave a warning, and the rest a note. */
typedef enum Caveat {
    CAVEAT_NONE,
    CAVEAT_TRIAL,
    CAVEAT_GUARD,
    CAVEAT_BASE,
    CAVEAT_SIZE,
    CAVEAT_ADDRESS,
    FIRST_NOTE = CAVEAT_ADDRESS,
    CAVEAT_LAUNCH,
    CAVEAT_THREADS,
    CAVEAT_PATHS,
    CAVEAT_CALL,
    CAVEAT_FLAG,
    CAVEAT_REPLICATED,
    CAVEAT_UNUSED,
    NO_RACE
} Caveat;

/* Two accesses that different waves can make in one barrier interval. */
typedef struct Race {
    const LdsAccess *accesses[2]; /* in the order of a path that has both, if there is one */
    Overlap overlap;
    Caveat caveat;
    bool is_on_one_path;
} Race;

/* Of a path: whether it has passed the signal of a barrier, or is still in its first block. */
enum { OPEN, SIGNALLED, IN_FIRST_BLOCK, STAGES };

/* The search in one memory of one function. */
typedef struct Racer {
    Facts *facts;
    Addresses *addresses;
    RuleId rule;
    GArray *races;
    /* For race_verdicts.c, which makes the last two on first use. */
    Feasibility *feasibility;
    Search liveness, search;
    GHashTable *reaches, *unused; /* answers that were given before */
    GPtrArray *polls;
    Values *stored; /* which the addresses leave out */
    Evaluator data; /* of those */
} Racer;

/* What the waves of each side of a meeting do next. Its blocks are NO_BLOCK at the entry. */
typedef struct Interval {
    Meeting meeting;
    const AccessList *lists[2];
} Interval;

/* pointers.c. Their accesses are those to global memory, through pointers that are written. */
Addresses *global_addresses_new(Facts *facts, Budget *budget);

/* trial.c. NULL unless a group of one size may decide what the search has left open. It fills in
 * the function, which must outlast the addresses. */
Addresses *trial_addresses_new(const Racer *racer, Function *function);

/* race_verdicts.c. Takes the accesses in the order of the interval's sides, and may swap them. */
Caveat judge_race(Racer *racer, const Interval *interval, Race *race);

/* Whether only known tests and bounds checks decide which lanes make an access. */
bool has_plain_mask(const Addresses *addresses, const LdsAccess *access);

/* race_findings.c */
void report_races(Racer *racer);

/* Whether the code has an instruction between the signal of a barrier and the wait. */
bool lies_in_gap(const Facts *facts, uint32_t index);

#endif
