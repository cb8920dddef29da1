/* A scoreboard: the registers that outstanding operations have yet to write or to read.
 *
 *     load v0, load v1, wait for 1      leaves one entry: v1, at age 0
 *
 * Each entry ages and retires by flow/counters.h, apart from all others. So a part of a scoreboard
 * can be carried along a path by itself. */
#ifndef FENCELINE_RULES_REGISTERS_SCOREBOARD_H
#define FENCELINE_RULES_REGISTERS_SCOREBOARD_H

#include "target/code.h"
#include "target/register_filter.h"

enum { FEW_ENTRIES = 8, NO_QUEUE = MAX_QUEUES, BOTH_HALVES = OPERAND_LOW_HALF | OPERAND_HIGH_HALF };

typedef struct ScoreEntry {
    union {
        struct {
            uint16_t first, count;
            uint8_t halves : 6;
            bool is_mended : 1; /* the wait that a hazard lacks would have retired it */
            bool is_result : 1;
            uint8_t queue;
            uint8_t finish_queue; /* of a late read: where the whole operation counts */
            uint8_t orders;       /* those of Isa.orders in which it is the earlier */
        };
        uint64_t key; /* a set holds only the youngest of the entries with one key */
    };
    uint32_t producer;       /* NO_INSTRUCTION for the caller; once mended, that hazard */
    uint32_t path;           /* for the owner of the set */
    uint8_t age, finish_age; /* on any path, at least so many came after it */
    bool is_fresh;           /* it changed the set that it is in */
} ScoreEntry;

/* Starts as all zeros, and is never copied. */
typedef struct Scoreboard {
    ScoreEntry *items;
    uint32_t count, capacity, last_found;
    unsigned queues;             /* those that any of them counts in */
    uint64_t firsts;             /* a bit for the first register of each, modulo 64 */
    RegisterFilter *filter;      /* kept up with the set, or NULL */
    bool overlaps;               /* two entries may share a byte of the filter */
    ScoreEntry few[FEW_ENTRIES]; /* `items` until there are more */
} Scoreboard;

void scoreboard_clear(Scoreboard *board);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scoreboard, scoreboard_clear)

void scoreboard_empty(Scoreboard *board);

/* Says whether the set changed. */
bool scoreboard_add(Scoreboard *board, const ScoreEntry *entry);

/* Makes an empty set with no filter the same as another, with every entry fresh. */
void scoreboard_copy(Scoreboard *board, const Scoreboard *others);

/* Adds those of another set that are fresh there, after which they no longer are. */
void scoreboard_take_fresh(Scoreboard *board, Scoreboard *others);

/* Adds those that an operation makes as it issues. */
void scoreboard_make(Scoreboard *board, const Isa *isa, const InstructionClass *class,
                     const Operands *operands, uint32_t index);

void scoreboard_end(Scoreboard *board, unsigned queues, unsigned spared);

/* Makes the entries older by an operation. */
void scoreboard_pass(Scoreboard *board, const Isa *isa, const InstructionClass *class);

/* For the results of an unordered queue, whose `finish_age` has no other use. The first counts one
 * more operation there, and says whether that fills the counter for any; the second drops those. */
bool scoreboard_count_unordered(Scoreboard *board, const Isa *isa, unsigned queue);
void scoreboard_drop_counted(Scoreboard *board, const Isa *isa, unsigned queue);

bool wait_drains(const Isa *isa, const uint8_t counts[MAX_COUNTERS], unsigned queues);
bool entry_is_retired_by(const ScoreEntry *entry, const Isa *isa,
                         const uint8_t counts[MAX_COUNTERS]);
void scoreboard_wait(Scoreboard *board, const Isa *isa, const uint8_t counts[MAX_COUNTERS]);

static inline unsigned halves_of(const Operand *operand) {
    return operand->flags & BOTH_HALVES ? operand->flags & BOTH_HALVES : BOTH_HALVES;
}

#endif
