/* The registers that outstanding operations have yet to write or to read.
 *
 * Each claim ages and retires as an operation in a Pending does, and apart from all other claims.
 * So a part of a set can be carried along a path by itself. */
#ifndef FENCELINE_RULES_REGISTERS_CLAIMS_H
#define FENCELINE_RULES_REGISTERS_CLAIMS_H

#include "target/code.h"
#include "target/register_filter.h"

enum { FEW_CLAIMS = 8, NO_QUEUE = MAX_QUEUES, BOTH_HALVES = OPERAND_LOW_HALF | OPERAND_HIGH_HALF };

typedef struct Claim {
    union {
        struct {
            uint16_t first, count;
            uint8_t halves : 7;
            bool is_result : 1;
            uint8_t queue;
            uint8_t finish_queue; /* of a late read: where the whole operation counts */
            uint8_t orders;       /* those of Isa.orders in which it is the earlier */
        };
        uint64_t key; /* a set holds only the youngest of the claims with one key */
    };
    uint32_t producer;               /* NO_INSTRUCTION for the caller */
    uint32_t trail;                  /* for the owner of the set */
    uint8_t younger, finish_younger; /* on any path, at least so many came after it */
    bool is_fresh;                   /* it changed the set that it is in */
} Claim;

/* Starts as all zeros, and is never copied. */
typedef struct Claims {
    Claim *items;
    uint32_t count, capacity, last_found;
    unsigned queues;        /* those that any of them counts in */
    uint64_t firsts;        /* a bit for the first register of each, modulo 64 */
    RegisterFilter *filter; /* kept up with the set, or NULL */
    bool overlaps;          /* two claims may share a byte of the filter */
    Claim few[FEW_CLAIMS];  /* `items` until there are more */
} Claims;

void claims_clear(Claims *claims);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claims, claims_clear)

void claims_empty(Claims *claims);

/* Says whether the set changed. */
bool claims_add(Claims *claims, const Claim *claim);

/* Makes an empty set with no filter the same as another, with every claim fresh. */
void claims_copy(Claims *claims, const Claims *others);

/* Adds those of another set that are fresh there, after which they no longer are. */
void claims_take_fresh(Claims *claims, Claims *others);

/* Adds those that an operation makes as it issues. */
void claims_make(Claims *claims, const Isa *isa, const InstructionClass *class,
                 const Operands *operands, uint32_t index);

void claims_end(Claims *claims, unsigned queues, unsigned spared);

/* Makes the claims older by an operation. */
void claims_pass(Claims *claims, const Isa *isa, const InstructionClass *class);

bool wait_drains(const Isa *isa, const uint8_t counts[MAX_COUNTERS], unsigned queues);
bool claim_is_retired_by(const Claim *claim, const Isa *isa, const uint8_t counts[MAX_COUNTERS]);
void claims_wait(Claims *claims, const Isa *isa, const uint8_t counts[MAX_COUNTERS]);

static inline unsigned halves_of(const Operand *operand) {
    return operand->flags & BOTH_HALVES ? operand->flags & BOTH_HALVES : BOTH_HALVES;
}

#endif
