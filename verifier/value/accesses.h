/* The memory accesses of a function, each with terms for its address and for who makes it. */
#ifndef FENCELINE_VALUE_ACCESSES_H
#define FENCELINE_VALUE_ACCESSES_H

#include "flow/cfg.h"
#include "value/term.h"

typedef struct Access {
    TermId address; /* in LDS; of a scalar load, the low half of its base */
    TermId active;
    uint32_t waves; /* a bit for each wave that may come here */
    uint32_t offsets[2];
    uint8_t offset_count, bytes;
} Access;

/* What decides the branch at the end of a block. */
typedef struct Condition {
    TermId term;
    bool is_exec;      /* it only skips code in which no lane is active */
    uint8_t operation; /* the branch's AluOperation */
} Condition;

typedef struct Accesses {
    Terms terms;
    GArray *list;          /* of Access */
    GHashTable *places;    /* from the key of a site to its place in the list, plus one */
    uint64_t *key_base;    /* by block: added to an instruction's index, it gives the site's key */
    Condition *conditions; /* by block */
    bool reads_directly;   /* some instruction takes an operand from LDS, which is in no list */
} Accesses;

/* `graph` comes from graph_in_phases. */
Accesses accesses_find(const Cfg *graph);
void accesses_clear(Accesses *accesses);

/* The instruction is a scalar load, or its class reaches LDS or copies. */
Access *access_at(const Accesses *accesses, Site site);

static inline bool may_touch_lds(const InstructionClass *class) {
    return class->copies || class->memories & MEMORY_LOCAL;
}

#endif
