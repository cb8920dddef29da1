/* What the generator says of address spaces: their names, numbers and rules in each language. */
#ifndef FENCELINE_TARGET_SPACES_H
#define FENCELINE_TARGET_SPACES_H

#include "target/catalog.h"
#include "target/toolchain.h"

typedef struct AddressSpace {
    const char *name, *meaning;
    const struct AddressSpace *within; /* or NULL */
    bool is_writable;
    bool has_sequences;
    uint8_t sequenced_as; /* the SpaceId whose sequences it takes */
} AddressSpace;

typedef struct SpaceNumber {
    const AddressSpace *space;
    const char *row;
    uint32_t architectures; /* as bits */
    uint32_t number;
    uint16_t bits;
    bool has_null;
    int64_t null;
} SpaceNumber;

typedef enum NotationUse { USE_QUALIFIER, USE_VARIABLE, USE_NAME } NotationUse;

typedef struct Notation {
    const char *name, *title;
    NotationUse use;
} Notation;

typedef struct Spelling {
    const Notation *notation;
    const AddressSpace *space;
    const char *text;
    const char *written; /* in source that includes no vendor's header */
    const char *also;    /* one slash apart */
    const char *row;
    bool is_numbered; /* its texts hold {number} */
} Spelling;

typedef enum Standing { STANDING_RULED, STANDING_UNRULED, STANDING_REJECTED } Standing;

/* One way to name a space in one language on one architecture. There are hundreds, so they hold
 * indexes, which cost nothing when the program is loaded. */
typedef struct Placement {
    uint8_t language, architecture;
    uint16_t spelling; /* counts from 1; 0 is an unqualified pointer */
    uint16_t space;    /* what it means */
    uint16_t number;   /* where it lands */
    uint16_t reason;   /* counts from 1; 0 when it lands where one would expect */
    uint8_t standing;
    bool nests; /* the language's rules of conversion cover it */
} Placement;

typedef struct PlacementReason {
    const char *sentence, *row;
} PlacementReason;

typedef enum SpaceCase {
    CASE_SAME,
    CASE_WIDENING,
    CASE_NARROWING,
    CASE_DISJOINT,
    CASE_WRITABLE,
    CASE_READ_ONLY,
    CASE_COUNT
} SpaceCase;

typedef enum Verdict { VERDICT_IMPLICIT, VERDICT_EXPLICIT, VERDICT_FORBIDDEN } Verdict;

typedef struct SpaceRule {
    Verdict verdict;
    const char *document; /* NULL when none rules */
    const char *row;
} SpaceRule;

typedef SpaceRule SpaceRules[CASE_COUNT];

typedef struct SpaceReach {
    StringId isa, row;
    uint16_t space;       /* index into `all_spaces` */
    uint64_t classes[4];  /* a bit for each class of instruction that reaches it */
    StringId class_names; /* the same, one space apart */
    bool is_probed;       /* plain loads and stores reach it */
} SpaceReach;

extern const AddressSpace all_spaces[];
extern const SpaceNumber space_numbers[];
extern const Notation notations[];
extern const Spelling spellings[];
extern const Placement placements[]; /* by language, then architecture; the unqualified one first */
extern const PlacementReason placement_reasons[];
extern const SpaceRules space_rules[]; /* by language */
extern const SpaceReach space_reaches[];
extern const unsigned all_spaces_count, space_numbers_count, notations_count, spellings_count,
    placements_count, space_reaches_count;

/* NULL when there is none. Letter case does not matter. */
const AddressSpace *address_space_named(const char *name);

/* The space's own row, or else that of the nearest space around it, or NULL. */
const SpaceNumber *space_number_on(const AddressSpace *space, const Architecture *architecture);

/* The row that has a number, or NULL. */
const SpaceNumber *space_numbered(uint64_t number, const Architecture *architecture);

/* NULL when no instruction reaches the space. */
const SpaceReach *space_reach(const AddressSpace *space, const Isa *isa);

SpaceCase conversion_case(const AddressSpace *from, const AddressSpace *to);

/* The placements of a language on an architecture lie in a row. Gives the first and their count. */
const Placement *placements_of(const Language *language, const Architecture *architecture,
                               unsigned *count);

/* NULL for an unqualified pointer. */
static inline const Spelling *placement_spelling(const Placement *placement) {
    return placement->spelling ? &spellings[placement->spelling - 1] : NULL;
}

/* A new string: one of a spelling's texts, with its number filled in. */
char *spelling_with_number(const char *text, uint32_t number);

/* A new string: the placement as source spells it. It is empty for an unqualified pointer. */
char *placement_source(const Placement *placement);

#endif
