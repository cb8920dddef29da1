/* What the generator says of editions, targets, cells and their sequences. */
#ifndef FENCELINE_TARGET_CATALOG_H
#define FENCELINE_TARGET_CATALOG_H

#include "base/lookup.h"
#include "row_ids.h"
#include "target/encoding.h"

enum { MAX_STEPS = 20, MAX_CACHE_OPERATIONS = 32 };

typedef struct Edition {
    const char *name;
    uint8_t index;     /* into `editions` */
    bool is_published; /* the manual as it stands, without its errata */
} Edition;

typedef struct Erratum {
    const char *name, *status, *correction;
} Erratum;

typedef struct Scope {
    const char *name;
    const char *syncscope, *one_as_syncscope; /* in LLVM IR; NULL is the default scope */
} Scope;

typedef struct Space {
    const char *name;
    const char *fence_tag;
    uint8_t number; /* in LLVM IR */
} Space;

typedef enum Operation {
    OPERATION_LOAD,
    OPERATION_STORE,
    OPERATION_ATOMICRMW,
    OPERATION_CMPXCHG,
    OPERATION_FENCE,
    OPERATION_BARRIER, /* only in `barriers`, never in `cells` */
    OPERATION_COUNT
} Operation;

typedef enum Ordering {
    ORDERING_NONE,
    ORDERING_UNORDERED,
    ORDERING_MONOTONIC,
    ORDERING_ACQUIRE,
    ORDERING_RELEASE,
    ORDERING_ACQ_REL,
    ORDERING_SEQ_CST,
    ORDERING_COUNT
} Ordering;

typedef struct Cell {
    StringId name; /* such as "store release agent-one-as global" */
    uint8_t operation, ordering;
    uint8_t failure; /* the ordering of a cmpxchg that fails */
    uint8_t scope;   /* index into `scopes`, if it is atomic */
    uint8_t space;   /* index into `spaces` */
    bool one_as, is_volatile, nontemporal, returns;
    uint8_t form;       /* index into `cell_forms`, or 0 */
    uint16_t returning; /* the same cell with `returns` set, or else this one */
} Cell;

/* A row of availability.csv. IR asks for it by a tag or by an intrinsic; the other is NULL. */
typedef struct CellForm {
    const char *name, *tag_key, *tag_value, *intrinsic;
    uint8_t operation, ordering, words; /* of an intrinsic */
    uint8_t since;                      /* index into `editions` */
} CellForm;

/* In its sequence the barrier instructions stand where an access would. */
typedef struct Barrier {
    Cell cell;         /* with the scope and the space of its fences */
    const char *names; /* a space apart */
} Barrier;

typedef enum Action { ACTION_ACCESS, ACTION_WAIT, ACTION_CACHE } Action;

/* A wait on several counters is several steps with one number. */
typedef struct Step {
    StringId text, reason, row;
    StringId erratum; /* one that changed it, or 0 */
    uint8_t action, number;
    union {
        uint8_t effect, counter, cache_operation;
    };
    uint8_t bits;            /* the policy of an access */
    uint8_t spare_bits;      /* that it may have besides, which mark memory as unchanging */
    uint8_t failure, fenced; /* as in Instruction.qualifiers */
    bool is_provisional;     /* its source could not be read, so a breach is a warning */
    bool is_numbered;        /* a barrier instruction, with the operand `barrier_id` */
    int16_t barrier_id;
} Step;

typedef struct Sequence {
    StringId equivalence; /* why it is another cell's sequence, or 0 */
    StringId row;
    StringId errata;  /* the names of those that change its cells, a space apart; or 0 */
    StringId printed; /* what the manual has in its place; 0 if it is the manual's own */
    uint8_t memories; /* that the access must be able to reach */
    bool returns;
    uint8_t step_count;
    uint16_t steps[MAX_STEPS];
    uint16_t alternative; /* the index of another sequence that serves as well, or 0 */
} Sequence;

/* Everything but the cell that a sequence depends on. */
typedef struct Profile {
    const Isa *isa;
    const char *variant;
    uint8_t edition, mode;
    bool is_published; /* it precedes its corrected twin; PTX and SPIR-V have none */
    const Step *steps;
    const Sequence *sequences;
    const uint16_t *sequence_of_cell; /* 0 for a cell that cannot occur */
    const uint16_t *sequence_of_barrier;
    uint32_t probe_loads;           /* bit n: `probe_loads[n]` can be used */
    uint32_t used_cache_operations; /* bit n: some sequence has cache operation n */
    /* By cache operation: 1 + the invalidate that follows it in every sequence of every mode, or 0.
     */
    uint8_t followers[MAX_CACHE_OPERATIONS];
} Profile;

typedef struct Mode {
    const char *name, *meaning;
    const char *feature;   /* that selects it in LLVM, or NULL */
    const char *attribute; /* of a function, that selects it in later releases, or NULL */
    const char *directive; /* that shows it in assembly; NULL in a family with one mode */
    uint16_t descriptor_bit;
    uint8_t descriptor_value;
} Mode;

typedef struct Family {
    const char *name, *title;
    const Mode *modes; /* the default first */
    const Profile *profiles;
    uint8_t mode_count;
    uint16_t profile_count;
    bool lacks_sequences; /* the manual has no table for it, so it is not in `families` */
} Family;

typedef struct Processor {
    const char *name, *variant;
    const Family *family;
    const Isa *isa;
    const Encoding *encoding;
    uint8_t elf_machine;
    uint8_t first_edition, last_edition;
    uint8_t features[FEATURE_COUNT]; /* indexes into `feature_rows` */
    uint8_t preference;              /* 1 is the family's usual example; 0 is no preference */
    uint32_t lds_granule;            /* in bytes, or 0 */

    /* Only in virtual instruction sets; see virtual/processors.csv. */
    const char *triple;
    uint8_t addressing, lacked_scopes;
} Processor;

typedef struct ProbeLoad {
    const char *result, *statement, *declaration;
} ProbeLoad;

typedef enum Severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE,
    SEVERITY_UNCHECKED,
    SEVERITY_COUNT
} Severity;

typedef enum RuleGroup {
    GROUP_NONE,
    GROUP_SEQUENCES,
    GROUP_REGISTERS,
    GROUP_LDS,
    GROUP_RACES,
    GROUP_WAIT_STATES,
    GROUP_COUNT
} RuleGroup;

/* The `runs` column of rules.csv. */
typedef enum RulePlace {
    RUNS_AMDGPU = 1,
    RUNS_VIRTUAL = 2,
    RUNS_AMDGPU_IR = 4,
    RUNS_VIRTUAL_IR = 8,
    RUNS_CONFORM = 16
} RulePlace;

typedef struct Rule {
    const char *id, *meaning;
    Severity severity;
    RuleGroup group;
    unsigned runs; /* RulePlace */
} Rule;

extern const char *const operation_names[OPERATION_COUNT], *const ordering_names[ORDERING_COUNT];
extern const char tables_digest[];
extern const Edition editions[]; /* oldest first */
extern const Edition published_editions[];
extern const Erratum errata[];
extern const Scope scopes[]; /* narrowest first */
extern const Space spaces[];
extern const Cell cells[]; /* those of the manual's tables, then their forms, for AMDGPU alone */
extern const CellForm cell_forms[]; /* the first is empty */
extern const unsigned all_cells_count, cell_forms_count;
extern const Barrier barriers[];
extern const unsigned barriers_count;
extern const Family *const families[];
extern const Processor processors[];
extern const ProbeLoad probe_loads[];
extern const Rule rules[RULE_COUNT];
extern const unsigned editions_count, scopes_count, spaces_count, cells_count, families_count,
    processors_count, probe_loads_count, errata_count;

/* The words after the operands that are in no Isa. One that takes a value ends in a colon. */
extern const char *const other_modifiers[];
extern const unsigned other_modifiers_count;

/* Each gives NULL for a name that the tables lack. Letter case does not matter. */
const Edition *edition_named(const char *name);
const Processor *processor_named(const char *name);
const Mode *mode_named(const Family *family, const char *name);

static inline const Edition *newest_edition(void) {
    return &editions[editions_count - 1];
}

static inline const Edition *edition_at(unsigned index, bool is_published) {
    return &(is_published ? published_editions : editions)[index];
}

bool edition_documents(const Edition *edition, const Processor *processor);

/* NULL when the edition does not document the processor. */
const Profile *profile_of(const Processor *processor, const Mode *mode, const Edition *edition);

/* NULL when the cell cannot occur. */
const Sequence *sequence_of(const Profile *profile, const Cell *cell);

static inline const Sequence *sequence_alternative(const Profile *profile,
                                                   const Sequence *sequence) {
    return sequence->alternative ? &profile->sequences[sequence->alternative] : NULL;
}

/* The first step that is an access or a barrier instruction. NULL for a fence that has none. */
const Step *sequence_access(const Profile *profile, const Sequence *sequence);

/* Whether a wavefront signals its arrival and waits for the others in two instructions. */
bool barrier_is_split(const Profile *profile, const Cell *barrier);

static inline const Step *sequence_step(const Profile *profile, const Sequence *sequence,
                                        unsigned index) {
    return &profile->steps[sequence->steps[index]];
}

#endif
